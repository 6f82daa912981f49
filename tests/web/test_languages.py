"""Which language a visitor gets, and how times and numbers are written."""

import re
from datetime import UTC, datetime

from grader.errors import Message
from grader.web import languages
from grader.web.pages import translate
from tests.support.databases import on_sqlite
from tests.support.visitor import Visitor

pytestmark = on_sqlite

BY_HEADER = {
    "": "en",
    "*": "en",
    "fr": "en",
    "zh": "zh-Hans",
    "zh-CN,zh;q=0.9,en;q=0.8": "zh-Hans",
    "zh-SG": "zh-Hans",
    "zh-Hans-HK": "zh-Hans",
    "zh-TW,zh;q=0.9": "zh-Hant",
    "zh-hk": "zh-Hant",
    "zh_MO": "zh-Hant",
    "zh-Hant-CN": "zh-Hant",
    "en-US,zh-CN;q=0.5": "en",
    "ja,en;q=0.3,zh-TW;q=0.7": "zh-Hant",
    "zh;q=0": "en",
}


def language_of(visitor, header=""):
    page = visitor.get("/no-such-page", headers={"Accept-Language": header})
    return re.search('<html lang="(.*?)"', page.text)[1]


def test_the_browser_chooses_the_language(app):
    assert {header: language_of(Visitor(app), header) for header in BY_HEADER} == BY_HEADER


def test_the_switch_overrides_the_browser_and_follows_the_account(app, site):
    ada, laptop = Visitor(app).sign_in_as(site, "ada"), Visitor(app)
    ada.post("/language", {"language": "zh-Hant"})
    laptop.log_in("ada")
    assert language_of(ada, "en") == language_of(laptop, "en") == "zh-Hant"
    assert ada.post("/language", {"language": "../x"}).status_code == 422
    ada.post("/language", {"language": ""})
    assert language_of(ada, "zh") == "zh-Hans"


def test_each_region_gets_its_own_terms(app):
    for header, word in [("zh-CN", "登录"), ("zh-TW", "登入")]:
        page = Visitor(app).get("/login", headers={"Accept-Language": header})
        assert f"<h1>{word}</h1>" in page.text


def test_a_message_within_a_message_is_translated_and_its_values_are_not(app):
    inner = Message("This cannot be empty.")
    with app.test_request_context(headers={"Accept-Language": "zh-TW"}):
        assert translate(Message("{a} {b}", a=inner, b="Sign in")) == "此項不可空白。 Sign in"


def test_api_errors_follow_the_header(school):
    ada = school.account("ada")
    assert ada.send("GET", "/nothing").json["detail"] == "There is nothing at this address."
    in_chinese = ada.send("GET", "/nothing", headers={"Accept-Language": "zh-CN"})
    assert in_chinese.json["detail"] == "此地址没有内容。"


def test_a_time_shows_in_its_zone_and_only_full_marks_show_as_full(app):
    noon = datetime(2030, 1, 10, 12, tzinfo=UTC)
    with app.test_request_context():
        assert ">Jan 10, 2030 20:00 (Asia/Shanghai)<" in languages.moment(noon, "Asia/Shanghai")
        shares = [languages.percent(share) for share in (5 / 6, 0.99999, 1, None)]
        assert shares == ["83.3%", "99.9%", "100%", "–"]
    with app.test_request_context(headers={"Accept-Language": "zh"}):
        assert ">2030年1月10日 12:00<" in languages.moment(noon, named=False)
