import pytest

from grader.reading import effort
from tests.support.quizzes import SAVED, start
from tests.support.school import ASSIGNMENT
from tests.support.visitor import Visitor

PAGE = "/courses/nn/hw/p"
# Each comes to its key. Two fit within the bound, and three do not.
COSTLY = {value: f"{value}*2^-72*" + "∛2" * 216 for value in (1, -1, 3)}
ANSWERS = {"z": f"{COSTLY[1]}; {COSTLY[-1]}", "h": [1, 0], "y": COSTLY[3]}


@pytest.fixture
def database_kind():
    return "sqlite"


def test_the_steps_of_a_submission_share_one_bound(classroom):
    classroom.assign()
    assert "too much to work out" in classroom.ada.submit(ANSWERS, 422)["errors"]["answers"]
    browser = Visitor(classroom.app).sign_in_as(classroom.site, "ada")
    page = browser.post(PAGE, {"z[0]": COSTLY[1], "z[1]": COSTLY[-1], "y[0]": COSTLY[3]})
    assert page.status_code == 422
    assert "too much to work out" in page.text
    assert COSTLY[3] in page.text
    live = browser.post("/read", {"shape": "3", "box": list(COSTLY.values())}).json
    assert "too much to work out" in live["words"]
    assert classroom.prof.get("/attempts")["items"] == []
    assert classroom.ada.submit(ANSWERS | {"y": 3})["score"] == 1


def test_a_live_reading_near_the_bound_never_rewrites_the_boxes(classroom):
    browser = Visitor(classroom.app).sign_in_as(classroom.site, "ada")
    assert not browser.post("/read", {"shape": "2", "box": [COSTLY[1]] * 2}).json.get("cells")


def test_a_stored_attempt_over_the_bound_opens_and_is_regraded(classroom, monkeypatch):
    classroom.assign()
    with monkeypatch.context() as before:
        before.setattr(effort, "MOST_EFFORT", 10**9)
        attempt = classroom.ada.submit(ANSWERS)
    monkeypatch.setattr(effort, "MOST_EFFORT", 1000)
    browser = Visitor(classroom.app).sign_in_as(classroom.site, "ada")
    assert 'value="-1"' in browser.get(f"{PAGE}?attempt={attempt['id']}").text
    regrade = classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)
    assert (regrade["done"], regrade["unfit"], classroom.grade()) == (1, [], 12)


def test_an_endless_list_is_refused_unread(classroom):
    classroom.assign()
    errors = classroom.ada.submit({"z": [0] * 300_000}, 422)["errors"]
    assert "40000 characters" in errors["answers"].replace(",", "")


def test_a_quiz_saves_nothing_that_it_could_not_read_later(classroom):
    classroom.assign(time_limit=20)
    start(classroom.ada)
    refused = classroom.ada.put(SAVED, {"answers": ANSWERS}, 422)
    assert "too much to work out" in refused["errors"]["answers"]
