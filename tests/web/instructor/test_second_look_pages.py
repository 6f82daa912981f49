"""Asking for a second look, answering and commenting, through the pages."""

import html
import re

import pytest

from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT
from tests.support.visitor import Visitor

pytestmark = on_sqlite

WORDS = "<b>Mine</b> & $x$ {{ 7 }}"
WORKSHEET = "/courses/nn/hw/p"


@pytest.fixture
def own(classroom):
    """The address of Ada's attempt, which has half of h wrong."""
    classroom.assign()
    return f"/attempts/{classroom.ada.submit(NO_RELU)['id']}"


@pytest.fixture
def ada(app, site, classroom):
    return Visitor(app).sign_in_as(site, "ada")


def form_with(page, text):
    """The hidden fields of the page's first form that holds this text."""
    form = next(each for each in re.findall("<form.*?</form>", page.text, re.S) if text in each)
    pairs = re.findall(r'<input type="hidden" name="(.*?)" value="(.*?)">', form, re.S)
    return {name: html.unescape(value) for name, value in pairs}


def test_a_double_click_asks_answers_and_comments_once(classroom, own, ada, prof):
    staff = f"/teach/nn{own}"
    for visitor, path, button, typed in (
        (ada, own, "Send the request", {"step": "h", "text": WORDS}),
        (prof, staff, "Send the answer", {"text": WORDS, "score": "75％"}),
        (prof, staff, "Save the comment", {"text": "Mind the ReLU."}),
    ):
        fields = form_with(visitor.get(path), button) | typed
        assert [visitor.post(path, fields).status_code for _ in range(2)] == [303, 303]
    talk = classroom.ta.get(f"{own}/discussion")
    assert (len(talk["second_looks"]), len(talk["comments"]), classroom.grade()) == (1, 2, 11)
    for page in (ada.get(own), prof.get(staff), prof.get("/teach/nn/second-looks?answered=1")):
        assert html.escape(WORDS) in page.text
        assert WORDS not in page.text
    assert "Score: 50% → 75%" in prof.get("/teach/nn/audit-log").text


def test_a_student_is_told_of_a_comment_until_they_have_opened_it(classroom, own, ada, prof):
    def told():
        return ["new comments" in ada.get(path).text for path in ("/", "/courses/nn", WORKSHEET)]

    assert told() == [False] * 3
    classroom.ta.put(f"{own}/changed-steps/h", {"score": 1, "reason": "As in the lecture."})
    prof.get(own)
    assert told() == [True] * 3
    assert "Marked by staff: 100%" in ada.get(WORKSHEET).text
    page = ada.get(own).text
    assert ("As in the lecture." in page, "First wrong step" in page) == (True, False)
    assert told() == [False] * 3


def test_a_stale_tab_changes_nothing_and_keeps_what_was_typed(classroom, own, prof):
    staff, typed = f"/teach/nn{own}", {"score": "0", "text": "No working is shown."}
    fields = form_with(prof.get(staff), 'id="score-h"')
    classroom.ta.put(f"{own}/changed-steps/h", {"score": 1, "reason": "Fine."})
    refused = prof.post(staff, fields | typed)
    assert (refused.status_code, classroom.grade()) == (409, 12)
    assert "→ 100%" in refused.text
    assert ">No working is shown.</textarea>" in refused.text
    assert prof.post(staff, form_with(refused, 'id="score-h"') | typed).status_code == 303
    assert classroom.grade() == 8
    prof.post(staff, form_with(prof.get(staff), 'id="score-h"') | {"take_back": ""})
    assert classroom.grade() == 10


@pytest.mark.parametrize("meanwhile", ["answered", "withdrawn"])
def test_an_answer_that_comes_too_late_is_shown_back(classroom, own, ada, prof, meanwhile):
    staff = f"/teach/nn{own}"
    ada.post(own, {"step": "h", "text": "Why?"})
    fields = form_with(prof.get(staff), "Send the answer")
    if meanwhile == "answered":
        classroom.ta.put(f"{own}/second-looks/{fields['look']}/answer", {"text": "It stands."})
    else:
        ada.post(own, form_with(ada.get(own), "Withdraw"))
    refused = prof.post(staff, fields | {"text": "A long answer.", "score": "100"})
    assert (refused.status_code, classroom.grade()) == (422, 10)
    assert "A long answer." in refused.text


def test_a_bad_mark_comes_back_with_its_reason(classroom, own, prof):
    for score in ("", "101", "most"):
        refused = prof.post(f"/teach/nn{own}", {"step": "h", "score": score, "text": "A reason."})
        assert (refused.status_code, refused.text.count(">A reason.</textarea>")) == (422, 1)
    assert classroom.grade() == 10


def test_pages_that_show_only_the_score_show_no_mark_of_a_step(classroom, own, ada):
    classroom.prof.patch(ASSIGNMENT, {"feedback": "score"})
    classroom.ta.put(f"{own}/changed-steps/h", {"score": 0.75, "reason": "Nearly."})
    pages = [ada.get(path).text for path in (own, WORKSHEET)]
    assert "Nearly." in pages[0]
    assert not any(re.search(r"\b(75|50)%|<option[^>]* selected>h", page) for page in pages)


def test_a_corrected_entry_points_to_the_one_that_counts(classroom, ada, prof):
    classroom.assign(on_paper=True)
    path = f"{PROBLEM}/attempts?username=ada"
    first = f"/attempts/{classroom.ta.post(path, {'answers': NO_RELU})['id']}"
    classroom.ta.put(f"{first}/changed-steps/h", {"score": 0.75, "reason": "Nearly."})
    second = f"/attempts/{classroom.ta.post(path, {'answers': RIGHT})['id']}"
    assert not any("new comments" in ada.get(page).text for page in ("/", "/courses/nn"))
    classroom.prof.patch(ASSIGNMENT, {"released": True})
    for visitor, prefix in ((ada, ""), (prof, "/teach/nn")):
        old, new = (visitor.get(prefix + entry).text for entry in (first, second))
        assert f'{second}">Open the entry that counts' in old
        assert ('name="text"' in old, 'name="text"' in new) == (False, True)
        assert "its changed mark no longer applies" in new
    found = prof.get(re.search('href="([^"]*)">Find their paper', new)[1])
    assert found.location.startswith("/teach/nn/assignments/hw/papers/")


def test_a_dropped_student_reads_their_comments_but_cannot_ask(classroom, own, ada):
    classroom.ta.post(f"{own}/comments", {"text": "Mind the ReLU."})
    classroom.prof.delete(f"{COURSE}/roster/ada")
    refused = ada.post(own, {"step": "h", "text": "Why is this?"})
    assert refused.status_code == 422
    assert [text in refused.text for text in ("Mind the", "Why is this?", "Send the request")] == [
        True,
        True,
        False,
    ]
