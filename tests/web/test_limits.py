import re
import time
from dataclasses import replace
from functools import partial
from itertools import count

import pytest

from grader.services.attempts import marks
from grader.services.base.allowances import Allowances, Tries
from grader.services.base.refusals import TooOften
from grader.services.people import passwords
from grader.web import limits
from grader.web.app import create_app
from tests.support.school import PROBLEM, RIGHT, Client, wrong_y
from tests.support.visitor import Visitor, account_with_password, hidden_fields

PAGE = "/courses/nn/hw/p"


@pytest.fixture
def database_kind():
    return "sqlite"


@pytest.fixture
def site(site, clock):
    return replace(site, allowances=Allowances(lambda: clock().timestamp()))


@pytest.fixture
def cost(monkeypatch):
    """Work takes no time, except that marking takes `marking` seconds and a hash takes 0.05."""
    spent = {"so far": 0.0, "marking": 0.0}

    def taking(seconds, real):
        def work(*arguments):
            spent["so far"] += seconds()
            return real(*arguments)

        return work

    monkeypatch.setattr(limits, "processor_seconds", lambda: spent["so far"])
    monkeypatch.setattr(marks, "mark", taking(lambda: spent["marking"], marks.mark))
    hashing = taking(lambda: 0.05, passwords.password_matches)
    monkeypatch.setattr(passwords, "password_matches", hashing)
    return spent


def test_a_student_who_uses_up_their_time_waits_alone_and_loses_nothing(classroom, clock, cost):
    classroom.assign()
    browser = Visitor(classroom.app).sign_in_as(classroom.site, "ada")
    form = {"z[0]": "1", "z[1]": "-1", "y[0]": "6/2", "csrf_token": browser.csrf_token()}
    lms = classroom.integration("submit")
    cost["marking"] = 4
    for number in range(3):
        classroom.ada.submit(wrong_y(number))
    refused = classroom.ada.submit(RIGHT, None)
    assert refused.status_code == 429
    assert 20 <= int(refused.headers["Retry-After"]) <= 21
    assert browser.post(PAGE, form | {"y[0]": "4"}).status_code == 303
    held = browser.post(PAGE, form)
    assert held.status_code == 429
    assert browser.get(PAGE).status_code == 200

    for number in range(5):
        classroom.ta.submit(wrong_y(number))
        lms.post(f"{PROBLEM}/attempts?username=bob", {"answers": wrong_y(number)}, 201)
    classroom.bob.submit(RIGHT)

    clock.advance(seconds=60)
    assert browser.post(PAGE, hidden_fields(held, PAGE)).status_code == 303
    assert classroom.prof.get("/attempts")["items"][0]["answers"]["y"] == ["6/2"]


def test_staff_may_use_five_times_as_much(classroom, cost):
    classroom.assign()
    cost["marking"] = 20
    assert [classroom.ta.submit(wrong_y(n), None).status_code for n in range(4)][2:] == [201, 429]


def test_every_route_is_limited(classroom, cost):
    site, app = classroom.site, classroom.app
    browser = Visitor(app).sign_in_as(site, "ada")
    routes = [f"{m} {rule.endpoint}" for rule in app.url_map.iter_rules() for m in rule.methods]
    for key in ("user:3", "browser of account 3"):
        for route in {*routes, "nowhere"}:
            site.allowances.enter(key, route)
            site.allowances.enter(key, route)
            site.allowances.charge(key, 2, route)
    token, served = {"Authorization": f"Bearer {classroom.ada.token}"}, set()
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<.*?>", "1", re.sub(r"<any\((\w+).*?>", r"\1", rule.rule))
        for method in rule.methods - {"OPTIONS"}:
            if browser.client.open(path, method=method, headers=token).status_code != 429:
                served.add(rule.endpoint)
    assert served == {"static", "health.alive", "health.ready"}
    assert browser.get("/no-such-page").status_code == 429


def test_a_flood_of_refused_forms_gets_no_page(classroom, cost):
    browser = Visitor(classroom.app).sign_in_as(classroom.site, "ada")
    classroom.site.allowances.charge("user:3", 11, "POST student.problem")
    assert browser.client.post(PAGE, data={"y[0]": "3"}).mimetype == "text/html"
    classroom.site.allowances.charge("refusals of user:3", 1)
    reply = browser.client.post(PAGE, data={"y[0]": "3"})
    assert (reply.status_code, reply.mimetype) == (429, "text/plain")


def test_an_address_pays_for_wrong_passwords_and_is_never_shut_out(site, app, cost):
    for name in ("ada", "bob"):
        Visitor(app).sign_in_as(site, name)
    assert site.allowances.debt("at 127.0.0.1") == 0
    assert Visitor(app).log_in("nobody").status_code == 422
    assert site.allowances.debt("at 127.0.0.1") > 0
    site.allowances.charge("at 127.0.0.1", 1000, "POST account.login")
    account_with_password(site, "cyd")
    assert Visitor(app).log_in("cyd").status_code == 303


def test_a_class_that_arrives_together_at_a_slow_machine_costs_its_address_nothing(
    site, app, monkeypatch
):
    monkeypatch.setattr(limits, "processor_seconds", partial(next, count(step=0.5)))
    for _ in range(20):
        assert Visitor(app).get("/login").status_code == 200
    assert site.allowances.debt("at 127.0.0.1") == 0


def test_a_flood_of_wrong_passwords_does_not_hold_up_a_classmates_usual_browser(site, app, cost):
    usual = Visitor(app).sign_in_as(site, "ada")
    usual.post("/logout")
    for _ in range(2):
        site.allowances.enter("at 127.0.0.1", "POST account.login")
    site.allowances.charge("at 127.0.0.1", 5, "POST account.login")
    assert Visitor(app).log_in("nobody").status_code == 429
    assert usual.log_in("ada").status_code == 303


def test_the_time_of_plugins_and_of_downloads_is_charged(classroom, monkeypatch):
    def burn(*arguments, real=marks.mark):
        until = time.thread_time() + 0.3
        while time.thread_time() < until:
            pass
        return real(*arguments)

    allowances = classroom.site.allowances
    monkeypatch.setattr(marks, "mark", burn)
    classroom.ada.practise(RIGHT)
    assert allowances.debt("user:3") >= 0.3
    endpoint, _ = classroom.app.url_map.bind("").match("/api/v1/attempts.csv")
    allowances.charge("user:3", 2, f"GET {endpoint}")
    downloads = [classroom.ada.send("GET", "/attempts.csv") for _ in range(3)]
    assert [each.status_code for each in downloads] == [200, 200, 429]
    before = allowances.debt("user:3")
    downloads[0].close()
    assert allowances.debt("user:3") > before
    assert classroom.ada.send("GET", "/attempts.csv").status_code == 200


def test_tries_are_counted_before_marking_whatever_becomes_of_them(classroom, clock, cost):
    classroom.assign()
    site = replace(classroom.site, settings=replace(classroom.site.settings, rate_limit=3))
    ada = Client(create_app(site), classroom.ada.token)
    ada.submit(RIGHT, key="first")
    ada.submit(RIGHT, 200)
    ada.submit({"y": "three"}, 422)
    cost["marking"] = 1
    ada.submit(wrong_y(0), 429)
    ada.practise(RIGHT, 429)
    assert cost["so far"] == 0
    ada.submit(RIGHT, 200, key="first")
    ada.get(PROBLEM)

    # Another worker finds out from the database, once.
    other = Client(create_app(replace(site, tries=Tries())), ada.token)
    clock.advance(minutes=1)
    for number in range(3):
        ada.submit(wrong_y(number))
    for _ in range(3):
        other.submit(RIGHT, 429)
    assert cost["so far"] == 4


def test_a_fast_typist_is_saved_at_every_key_while_readings_are_under_way():
    now = 0
    allowances = Allowances(lambda: now)
    for _ in range(2):
        allowances.enter("ada", "read")
    for key in range(8 * 60):
        now = key / 8
        allowances.enter("ada", "save")
        allowances.leave("ada", "save")
        allowances.charge("ada", 0.02, "save")
        allowances.charge("ada", 0.01, "read")
    with pytest.raises(TooOften):
        allowances.enter("ada", "read")


def test_nobody_waits_for_more_than_a_minute():
    allowances = Allowances(lambda: 0)
    allowances.charge("ada", 3600, "GET page")
    with pytest.raises(TooOften) as refusal:
        allowances.enter("ada", "GET page")
    assert refusal.value.seconds == 60
