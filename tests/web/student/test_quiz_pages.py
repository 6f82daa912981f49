"""A timed quiz's pages without JavaScript, and the requests that their script sends."""

import json

import pytest

from tests.support.forms import Form, send
from tests.support.quizzes import SAVED, collect_all, start
from tests.support.school import ASSIGNMENT, COURSE, PROBLEM, TEXTBOOK

QUIZ = "/courses/nn/hw"
SHEET = f"{QUIZ}/p"
RIGHT = {"z[0]": "1", "z[1]": "-1", "h[0]": "1", "h[1]": "0", "y[0]": "3"}


@pytest.fixture
def started(classroom):
    classroom.assign(time_limit=20, max_attempts=2)
    start(classroom.ada)


def autosave(visitor, edits, expect=200):
    fields = {"edits": edits if isinstance(edits, str) else json.dumps(edits)}
    reply = visitor.post(f"{SHEET}/saved", fields, headers={"Accept": "application/json"})
    assert reply.status_code == expect, reply.text
    return reply.json


def boxes(page):
    return {name: text for name, text in Form(page).fields.items() if name in RIGHT}


def test_a_quiz_is_sat_without_javascript(classroom, ada, clock):
    problems = [TEXTBOOK | {"title": "Secret"}, TEXTBOOK | {"slug": "q"}]
    classroom.assign(time_limit=20, problems=problems, due=clock.after(minutes=15))
    for path, status in ((QUIZ, 200), (SHEET, 403), (f"{SHEET}?solution=1", 403)):
        page = ada.get(path)
        assert (page.status_code, "Secret" in page.text) == (status, False)
        assert "So you have less than the full time." in page.text
    assert ada.get(f"{SHEET}/saved").status_code == 403
    assert ada.post(f"{QUIZ}/quiz/start").location == SHEET

    page = ada.get(SHEET)
    assert "20:15:00" in page.text
    typed = RIGHT | {"y[0]": "3/"}
    assert send(ada, SHEET, page, typed | {"save": "next"}).location == f"{QUIZ}/q"
    assert send(ada, f"{QUIZ}/q", ada.get(f"{QUIZ}/q"), {"save": "next"}).location == QUIZ
    assert (boxes(ada.get(SHEET)), classroom.grade()) == (typed, None)
    assert ada.get(QUIZ).text.count("Answers saved") == 1

    clock.advance(minutes=15)
    late = send(ada, SHEET, page, RIGHT | {"save": ""})
    assert (late.status_code, boxes(late)) == (403, RIGHT)
    ended = ada.get(SHEET)
    assert "could not be read when the time ended" in ended.text
    assert (boxes(ended), classroom.grade()) == (typed, 8)


def test_a_form_from_another_tab_saves_only_what_was_typed_in_it(classroom, ada, started):
    first, second = ada.get(SHEET), ada.get(SHEET)
    send(ada, SHEET, first, {"z[0]": "1", "y[0]": "3", "save": ""})
    send(ada, SHEET, second, {"z[1]": "-1", "save": ""})
    assert boxes(ada.get(SHEET)) == RIGHT | {"h[0]": "", "h[1]": ""}


def test_the_text_that_was_typed_last_wins_in_any_order(classroom, ada, started):
    autosave(ada, {"z[0]": ["1", 30]})
    autosave(ada, {"z[0]": ["7", 10], "z[1]": ["-1", 20]})
    texts = autosave(ada, {"h[0]": ["5", 40], "h[1]": ["5", 40], "gone[0]": ["1", 40]})["texts"]
    assert (texts["z[0]"], texts["z[1]"]) == ("1", "-1")
    autosave(ada, {"h[0]": ["1, 0", 50]})
    ada.post(f"{QUIZ}/quiz/finish")
    assert classroom.grade() == 8


def test_a_submission_is_not_collected_again_and_a_refused_one_is_saved(
    classroom, ada, started, clock
):
    refused = send(ada, SHEET, ada.get(SHEET), RIGHT | {"y[0]": "?"})
    assert refused.status_code == 422
    assert classroom.ada.get(SAVED)["answers"]["z"] == ["1", "-1"]
    assert send(ada, SHEET, refused, RIGHT | {"z[0]": "[1, -1]"}).status_code == 303
    assert "Full marks." in ada.get(SHEET).text
    clock.advance(minutes=20)
    collect_all(classroom.site)
    assert [each["collected"] for each in classroom.ada.get("/attempts")["items"]] == [False]


def test_words_are_saved_and_handed_in_with_the_numbers(classroom, ada, clock):
    question = {"slug": "why", "prompt": "Why?", "points": 4}
    question["rubric"] = [{"slug": "cuts", "text": "ReLU cuts it off.", "points": 4}]
    classroom.assign(TEXTBOOK | {"questions": [question]}, time_limit=20, max_attempts=1)
    classroom.ada.get(f"{PROBLEM}/words", 403)
    start(classroom.ada)
    send(ada, SHEET, ada.get(SHEET), RIGHT | {"words.why": "It is"})
    # No attempt is left, and the words can still be changed.
    page = ada.get(SHEET)
    assert Form(page).fields["words.why"].strip() == "It is"
    assert send(ada, SHEET, page, {"words.why": "It is cut", "save": ""}).status_code == 303
    latest = ada.get(f"{SHEET}/saved").json["latest"]
    autosave(ada, {"words.why": ["It is <cut> off. ", latest + 1], "words.gone": ["A", latest + 1]})
    assert classroom.grade() == 12
    clock.advance(minutes=20)
    collect_all(classroom.site)
    [own] = classroom.ada.get(f"{PROBLEM}/words")["items"]
    assert (own["text"], own["status"], classroom.grade()) == ("It is <cut> off.", "waiting", None)
    assert "It is &lt;cut&gt; off." in ada.get(SHEET).text


@pytest.mark.parametrize(
    "edits",
    ["{", "[]", {"y[0]": "3"}, {"y[0]": [3, 1]}, {"y[0]": ["3", 2**60]}, {"y[0]": ["\0", 1]}],
)
def test_garbled_edits_are_refused(classroom, ada, started, edits):
    autosave(ada, edits, 422)
    assert classroom.ada.get(SAVED)["answers"] == {}


def test_staff_set_the_limit_and_give_extra_time(classroom, prof, clock):
    classroom.assign()
    edit, extra = "/teach/nn/assignments/hw/edit", "/teach/nn/extra-time"
    assert send(prof, edit, prof.get(edit), {"time_limit": "20", "save": ""}).status_code == 303
    assert send(prof, edit, prof.get(edit), {"title": "Quiz", "save": ""}).status_code == 303
    assert prof.post(extra, {"username": "ada", "percent": "lots"}).status_code == 422
    assert prof.post(extra, {"username": "ada", "percent": "50"}).status_code == 303
    theirs = "/teach/nn/assignments/hw/student?username=ada"
    assert prof.post(theirs, {"decision": "extension", "extra_minutes": "5"}).status_code == 303
    assert start(classroom.ada)["ends_at"] == clock.after(minutes=35)
    assert "20:35:00" in prof.get("/teach/nn/assignments/hw/students").text
    assert [prof.get(path).status_code for path in (QUIZ, SHEET)] == [200, 200]
    clock.advance(hours=1)
    assert prof.post(theirs, {"decision": "restart"}).status_code == 303
    assert classroom.ada.get(ASSIGNMENT)["started_at"] is None
    assert classroom.prof.get(f"{COURSE}/audit-log")["items"][0]["action"] == "start.cleared"
