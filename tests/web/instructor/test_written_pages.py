"""Written questions on the pages, sent as a browser without JavaScript sends them."""

import pytest

from tests.support import changing_plugin
from tests.support.forms import Form, send
from tests.support.lms.tool import RIGHT_BOXES
from tests.support.school import ASSIGNMENT, COURSE, PROBLEM, RIGHT
from tests.support.visitor import Visitor
from tests.support.words import KEYS, QUESTIONS, WHY, WITH_WORDS, WORDS, answers_of, mark, write

SHEET = "/courses/nn/hw/p"
QUEUES = "/teach/nn/assignments/hw/words"
EDITOR = "/teach/nn/assignments/hw/questions/p"
PRINT = "/teach/nn/assignments/hw/print"
ONLY_WORDS = {"only_words": ""}


@pytest.fixture
def database_kind():
    return "sqlite"


@pytest.fixture
def ada(classroom):
    return Visitor(classroom.app).sign_in_as(classroom.site, "ada")


def stored(classroom):
    return classroom.ada.get(WORDS)["items"][0]["text"]


def attempts(classroom):
    return classroom.ada.get(PROBLEM)["attempts_used"]


def start_marking(marker):
    return marker.post(QUEUES, {"problem": "p", "question": "why"}).location


# Answering


def test_words_are_saved_alone_or_with_the_numbers(classroom, ada):
    classroom.assign(WITH_WORDS)
    page = send(ada, SHEET, ada.get(SHEET), RIGHT_BOXES | ONLY_WORDS | {"words.why": "<b>1</b>"})
    assert (page.status_code, stored(classroom), attempts(classroom)) == (200, "<b>1</b>", 0)
    assert "<b>1" not in page.text
    assert not [key for key in KEYS if key in page.text]
    assert send(ada, SHEET, page, {"words.why": "Two."}).status_code == 303
    assert (stored(classroom), attempts(classroom)) == ("Two.", 1)
    for path in (SHEET, "/courses/nn/hw", "/courses/nn"):
        assert "Incomplete" in ada.get(path).text
    mark(classroom.ta, "cuts", comment="Good.")
    assert "15 / 16" in ada.get("/courses/nn/hw").text
    assert "Good." in ada.get(SHEET).text


def test_unreadable_numbers_do_not_lose_the_words(classroom, ada):
    classroom.assign(WITH_WORDS)
    boxes = dict.fromkeys(RIGHT_BOXES, "what?")
    assert send(ada, SHEET, ada.get(SHEET), boxes | {"words.why": "Kept."}).status_code == 422
    assert stored(classroom) == "Kept."


def test_a_broken_exercise_loses_no_words_and_stops_no_marking(classroom, ada, prof, tmp_path):
    changing_plugin.install(classroom, tmp_path, "corrected")
    classroom.assign(changing_plugin.PROBLEM | {"questions": [WHY]})
    page = ada.get(SHEET)
    changing_plugin.install(classroom, tmp_path, "crashes")
    refused = send(ada, SHEET, page, ONLY_WORDS | {"words.why": "Kept."})
    assert "Your words are saved." in refused.text
    assert "Kept." in prof.get(start_marking(prof)).text
    mark(classroom.ta, "cuts")
    classroom.prof.put(QUESTIONS, {"questions": [WHY | {"points": 2}]})
    assert classroom.grade() == 2


def test_a_stale_tab_cannot_undo_newer_words(classroom, ada):
    classroom.assign(WITH_WORDS)
    stale = ada.get(SHEET)
    write(classroom.ada, "From the phone.")
    assert send(ada, SHEET, stale, RIGHT_BOXES).status_code == 303
    clash = send(ada, SHEET, stale, ONLY_WORDS | {"words.why": "From the tab."})
    assert (clash.status_code, stored(classroom)) == (409, "From the phone.")
    assert "From the phone." in clash.text
    send(ada, SHEET, clash, ONLY_WORDS)
    assert stored(classroom) == "From the tab."


@pytest.mark.parametrize(("hours", "status"), [(2, 409), (4, 403)])
def test_words_that_meet_a_deadline_come_back(classroom, ada, clock, hours, status):
    times = {"due": clock.after(hours=1), "closes": clock.after(hours=3)}
    classroom.assign(WITH_WORDS, late_penalty=0.5, **times)
    page = ada.get(SHEET)
    clock.advance(hours=hours)
    held = send(ada, SHEET, page, ONLY_WORDS | {"words.why": "Slow."})
    assert (held.status_code, stored(classroom)) == (status, "")
    assert Form(held).fields["words.why"].strip() == "Slow."
    send(ada, SHEET, held, ONLY_WORDS)
    assert stored(classroom) == ("Slow." if status == 409 else "")


def test_words_for_a_question_that_was_removed_come_back(classroom, ada):
    classroom.assign(WITH_WORDS)
    page = ada.get(SHEET)
    classroom.prof.put(QUESTIONS, {"questions": []})
    refused = send(ada, SHEET, page, RIGHT_BOXES | {"words.why": "In vain."})
    assert "In vain." in refused.text
    assert send(ada, SHEET, refused, {}).status_code == 303


def test_practice_shows_the_model_answer(classroom, ada):
    page = ada.get("/practice/relu-kink").text
    assert "Compare with the model answer" in page
    assert "A straight line has the same slope everywhere" in page
    assert "In your own words" not in ada.get("/practice/mlp-forward").text


# Setting questions


def test_an_instructor_takes_a_ready_made_question_and_writes_another(classroom, prof):
    classroom.assign({"slug": "p", "exercise": "relu-kink", "points": 10})
    page = send(prof, EDITOR, prof.get(EDITOR), {"ready_made": "why-no-line"})
    page = send(prof, EDITOR, page, {"add": ""})
    new = "questions." + Form(page).fields.getlist("questions")[1]
    item = f"{new}.rubric." + Form(page).fields[f"{new}.rubric"]
    page = send(prof, EDITOR, page, {"save": "", f"{item}.text": "Says so", f"{item}.points": "2"})
    assert (page.status_code, Form(page).invalid) == (422, {f"{new}.prompt"})
    assert send(prof, EDITOR, page, {"save": "", f"{new}.prompt": "Why?"}).status_code == 303
    assert classroom.prof.get(ASSIGNMENT)["points"] == 15
    edit = "/teach/nn/assignments/hw/edit"
    assert send(prof, edit, prof.get(edit), {"title": "New", "save": ""}).status_code == 303
    assert classroom.prof.get(ASSIGNMENT)["points"] == 15


def test_two_editors_keep_each_others_changes(classroom, prof):
    classroom.assign(WITH_WORDS)
    stale = prof.get(EDITOR)
    classroom.prof.put(QUESTIONS, {"questions": [WHY | {"prompt": "Theirs?"}]})
    merged = send(prof, EDITOR, stale, {"save": "", "questions.why.rubric.cuts.points": "2.5"})
    assert merged.status_code == 409
    assert send(prof, EDITOR, merged, {"save": ""}).status_code == 303
    [question] = classroom.prof.get(QUESTIONS)["questions"]
    assert (question["prompt"], question["rubric"][1]["points"]) == ("Theirs?", 2.5)


# Marking


def test_a_marker_goes_through_the_queue(classroom, prof):
    classroom.assign(WITH_WORDS)
    classroom.ada.submit(RIGHT)
    write(classroom.ada, "<script>one</script>")
    write(classroom.bob, "Two.")
    assert "Incomplete" in prof.get("/teach/nn/gradebook").text
    first = start_marking(prof)
    page = prof.get(first)
    assert "&lt;script&gt;one" in page.text
    assert "<script>one" not in page.text + prof.get(QUEUES).text
    assert send(prof, first, page, {}).status_code == 422
    second = send(prof, first, page, {"ticked": ["cuts", "sign"]}).location
    assert send(prof, second, prof.get(second), {"nothing": "on"}).location == QUEUES
    assert [classroom.grade("ada"), classroom.grade("bob")] == [16, 0]


def test_a_marker_is_shown_a_mark_or_words_that_came_meanwhile(classroom, prof):
    classroom.assign(WITH_WORDS)
    write(classroom.ada, "Old.")
    path = start_marking(prof)
    page = prof.get(path)
    write(classroom.ada, "New.")
    page = send(prof, path, page, {"ticked": "cuts", "comment": "Mine."})
    assert (page.status_code, "New." in page.text) == (409, True)
    path = f"{QUEUES}/{mark(classroom.ta, 'sign', comment='Theirs.')['id']}"
    page = send(prof, path, page, {})
    assert (page.status_code, "Theirs." in page.text, classroom.grade()) == (409, True, 1)
    send(prof, path, page, {})
    assert (classroom.grade(), answers_of(classroom.ta)[0]["comment"]) == (3, "Mine.")


def test_the_queue_keeps_to_its_section(classroom, prof):
    classroom.assign(WITH_WORDS)
    classroom.prof.put(f"{COURSE}/roster/bob", {"section": "B"})
    write(classroom.ada, "One.")
    write(classroom.bob, "Two.")
    assert "One." not in prof.get(f"{QUEUES}?section=B").text
    path = prof.post(f"{QUEUES}?section=B", {"problem": "p", "question": "why"}).location
    assert send(prof, path, prof.get(path), {"ticked": "cuts"}).location == f"{QUEUES}?section=B"
    assert [classroom.grade("ada"), classroom.grade("bob")] == [None, 3]


def test_a_paper_asks_in_its_language_and_the_queue_gives_its_code(classroom, prof):
    classroom.assign({"slug": "p", "exercise": "relu-kink", "points": 10}, on_paper=True)
    classroom.prof.put(QUESTIONS, {"questions": classroom.prof.get(QUESTIONS)["ready_made"]})
    paper = classroom.ta.post(f"{ASSIGNMENT}/papers", {}, 200)["items"][0]
    in_chinese = {"headers": {"Accept-Language": "zh-CN"}}
    printed = prof.post(PRINT, {"code": paper["code"]}, **in_chinese).text
    assert 'class="ruled"' in printed
    assert "Explain why" not in printed
    assert "words-key" not in printed
    classroom.ta.post(f"{PROBLEM}/attempts?username=ada", {"answers": {"one_line": "no"}})
    path = prof.post(QUEUES, {"problem": "p", "question": "why-no-line"}).location
    assert paper["code"] in prof.get(path).text
