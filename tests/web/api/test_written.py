"""Written questions over REST: setting, answering and marking them, and the grade that results."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest

from tests.support.databases import on_sqlite
from tests.support.quizzes import SAVED, collect_all, start
from tests.support.school import ASSIGNMENT, COURSE, PROBLEM, RIGHT, TEXTBOOK
from tests.support.words import (
    ANSWERS,
    KEYS,
    QUESTIONS,
    WHY,
    WITH_WORDS,
    WORDS,
    answers_of,
    mark,
    write,
)

QUEUE = {"problem": "p", "question": "why"}
KINK = {"slug": "p", "exercise": "relu-kink", "points": 10}


def rows_of(reply):
    return list(csv.DictReader(io.StringIO(reply.data.decode("utf-8-sig"))))


def changed(**points):
    question = deepcopy(WHY)
    for item in question["rubric"]:
        item["points"] = points.get(item["slug"], item["points"])
    return question


# The grade


def test_a_grade_is_incomplete_everywhere_until_the_words_are_marked(classroom):
    prof, ada = classroom.prof, classroom.ada
    assert classroom.assign(WITH_WORDS)["points"] == 16
    ada.submit(RIGHT)
    assert classroom.grade() == 12
    assert write(ada, "It is clipped.")["status"] == "waiting"
    assert classroom.grade() is None
    grade = ada.get(ASSIGNMENT)["grade"]
    assert (grade["status"], grade["problems"][0]["for_numbers"]) == ("incomplete", 12)
    assert prof.get(f"{COURSE}/gradebook")["items"][0]["statuses"] == {"hw": "incomplete"}
    assert prof.get(f"{COURSE}/grade-changes")["items"][-1]["status"] == "incomplete"
    for format, cell in (("plain", "incomplete"), ("canvas", ""), ("moodle", "")):
        rows = rows_of(prof.send("GET", f"{COURSE}/gradebook.csv?format={format}"))
        assert [row["Homework"] for row in rows if "ada" in row.values()] == [cell]
    mark(classroom.ta, "cuts", comment="And why?")
    assert classroom.grade() == 15
    [own] = ada.get(WORDS)["items"]
    assert (own["status"], own["points"], own["comment"]) == ("marked", 3, "And why?")
    assert prof.get(f"{COURSE}/audit-log")["items"][0]["action"] == "words.marked"


@on_sqlite
def test_points_stay_between_nothing_and_the_questions_own(classroom):
    classroom.assign(TEXTBOOK | {"questions": [changed(sign=2)]})
    write(classroom.ada, "Because.")
    for ticked, points in (((), 0), (("wrong",), 0), (("cuts", "wrong"), 1), (("cuts", "sign"), 4)):
        assert mark(classroom.ta, *ticked)["points"] == classroom.grade() == points
    [answer] = answers_of(classroom.ta)
    classroom.ta.put(f"{ANSWERS}/{answer['id']}/mark", {"ticked": ["other"]}, 422)
    classroom.ta.delete(f"{ANSWERS}/{answer['id']}/mark")
    assert classroom.grade() is None


def test_changing_an_items_points_updates_everyone(classroom):
    classroom.assign(WITH_WORDS)
    for name, ticked in (("ada", ["cuts"]), ("bob", ["cuts", "sign"])):
        write(getattr(classroom, name), "Because.")
        mark(classroom.ta, *ticked, username=name)
    classroom.ta.put(QUESTIONS, {"questions": [changed(cuts=2)]}, 403)
    classroom.prof.put(QUESTIONS, {"questions": [changed(cuts=2)]})
    assert [classroom.grade("ada"), classroom.grade("bob")] == [2, 3]


@on_sqlite
@pytest.mark.parametrize(("keep", "points"), [("best", 3), ("last", 1)])
def test_words_that_change_after_marking_are_marked_anew(classroom, clock, keep, points):
    classroom.assign(WITH_WORDS, keep=keep)
    write(classroom.ada, "First.\nTry.")
    mark(classroom.ta, "cuts")
    assert write(classroom.ada, " First.\r\nTry.\r\n")["status"] == "marked"
    for text in ("Second.", "Third."):
        clock.advance(minutes=1)
        assert write(classroom.ada, text)["status"] == "waiting"
    assert classroom.grade() is None
    assert [each["text"] for each in answers_of(classroom.ta)] == ["First.\nTry.", "Third."]
    mark(classroom.ta, "sign")
    assert classroom.grade() == points


@on_sqlite
def test_late_words_lose_the_penalty_and_never_cost_those_that_were_on_time(classroom, clock):
    times = {"due": clock.after(days=1), "closes": clock.after(days=3)}
    classroom.assign(WITH_WORDS, late_penalty=0.5, **times)
    classroom.ada.submit(RIGHT)
    write(classroom.ada, "On time.")
    clock.advance(days=2)
    assert write(classroom.ada, "Late, and better.")["late"]
    first, _ = answers_of(classroom.ta)
    assert mark(classroom.ta, "cuts", "sign")["points"] == 2
    assert classroom.grade() is None
    classroom.ta.put(f"{ANSWERS}/{first['id']}/mark", {"ticked": ["cuts"]})
    assert classroom.grade() == 15
    classroom.ta.put(f"{ASSIGNMENT}/extensions/ada", {"due": clock.after(hours=1)})
    assert classroom.grade() == 16
    clock.advance(days=2)
    write(classroom.ada, "Too late.", 403)


@pytest.mark.parametrize(
    ("before", "waiting"), [({"keep": "last", "late_penalty": 0.5}, 1), ({"late_penalty": 0}, 2)]
)
def test_words_that_were_on_time_outlast_a_change_of_policy(classroom, clock, before, waiting):
    classroom.assign(WITH_WORDS, due=clock.after(days=1), closes=clock.after(days=3), **before)
    write(classroom.ada, "On time.")
    clock.advance(days=2)
    write(classroom.ada, "Late.")
    write(classroom.ada, "Later.")
    [queue] = classroom.ta.get(f"{ASSIGNMENT}/marking-queues")["items"]
    assert queue["waiting"] == len(answers_of(classroom.ta)) == waiting
    mark(classroom.ta, "cuts", "sign")
    classroom.prof.patch(ASSIGNMENT, {"keep": "best", "late_penalty": 0.5})
    earlier = classroom.ta.post(f"{ANSWERS}/next", QUEUE, 200)["answer"]
    assert earlier["text"] == "On time."
    classroom.ta.put(f"{ANSWERS}/{earlier['id']}/mark", {"ticked": ["cuts"]})
    assert classroom.grade() == 3


@on_sqlite
def test_words_use_no_attempt_and_can_be_taken_back(classroom):
    classroom.assign(WITH_WORDS, max_attempts=1)
    write(classroom.ada, "Before.")
    classroom.ada.submit(RIGHT)
    write(classroom.ada, "After.")
    assert write(classroom.ada, " ")["status"] == "unanswered"
    assert (classroom.grade(), answers_of(classroom.ta)) == (12, [])


def test_a_late_change_on_a_quiz_leaves_the_other_words_on_time(classroom, clock):
    problem = TEXTBOOK | {"questions": [WHY, WHY | {"slug": "how"}]}
    times = {"due": clock.after(minutes=10), "closes": clock.after(days=1)}
    classroom.assign(problem, time_limit=30, late_penalty=0.5, **times)
    start(classroom.ada)
    for words in ({"why": "Early."}, {"how": "Late."}):
        classroom.ada.put(SAVED, {"words": words})
        clock.advance(minutes=16)
    collect_all(classroom.site)
    for answer in answers_of(classroom.ta):
        classroom.ta.put(f"{ANSWERS}/{answer['id']}/mark", {"ticked": ["cuts", "sign"]})
    assert classroom.grade() == 4 + 2


# Keys


@on_sqlite
@pytest.mark.parametrize("more_time", ["extension", "section"])
def test_the_key_is_hidden_until_nobody_can_write(classroom, clock, more_time):
    ada = classroom.ada
    classroom.assign(WITH_WORDS | {"variant": "per-student"}, due=clock.after(days=1))
    later = {"due": clock.after(days=3)}
    if more_time == "extension":
        classroom.ta.put(f"{ASSIGNMENT}/extensions/bob", later)
    else:
        classroom.prof.put(f"{COURSE}/roster/bob", {"section": "B"})
        classroom.prof.patch(ASSIGNMENT, {"section_dates": [later | {"section": "B"}]})
    write(ada, "Because.")
    marked = mark(classroom.ta, "cuts")
    for days in (0, 2):
        clock.advance(days=days)
        paths = (WORDS, PROBLEM, ASSIGNMENT, f"{COURSE}/assignments")
        seen = json.dumps([ada.get(path) for path in paths])
        assert not [key for key in (*KEYS, '"cuts"') if key in seen]
    for path in (QUESTIONS, ANSWERS, f"{ANSWERS}.csv", f"{ANSWERS}/{marked['id']}"):
        ada.get(path, 403)
    ada.get(f"{ASSIGNMENT}/marking-queues", 403)
    ada.put(f"{ANSWERS}/{marked['id']}/mark", {"ticked": ["sign"]}, 403)
    classroom.bob.get(WORDS, 403, username="ada")
    clock.advance(days=2)
    [own] = ada.get(WORDS)["items"]
    assert (own["question"], own["ticked"]) == (WHY, ["cuts"])
    classroom.prof.patch(ASSIGNMENT, {"solutions": "never"})
    assert not ada.get(WORDS)["items"][0]["key_visible"]


@on_sqlite
@pytest.mark.parametrize("exercise", ["relu-kink", "parameter-count"])
def test_a_ready_made_question_is_asked_only_when_chosen(classroom, clock, exercise):
    prof, ada = classroom.prof, classroom.ada
    assert classroom.assign(KINK | {"exercise": exercise}, due=clock.after(days=1))["points"] == 10
    assert ada.get(WORDS)["items"] == []
    [offered] = prof.get(QUESTIONS)["ready_made"]
    practice = ada.get(f"/exercises/{exercise}/questions")
    assert practice["items"] == [offered]
    assert offered["model_answer"][-30:] not in json.dumps(ada.get(PROBLEM))
    assert "public" in prof.put(QUESTIONS, {"questions": [offered]})["warnings"][0]
    assert ada.get(ASSIGNMENT)["points"] == 13
    for language in ("zh-Hans", "zh-Hant"):
        [theirs] = prof.get(QUESTIONS, language=language)["ready_made"]
        [own] = ada.get(WORDS, language=language)["items"]
        assert own["question"]["prompt"] == theirs["prompt"] != offered["prompt"]
    [hidden] = ada.get(f"/exercises/{exercise}/questions")["items"]
    assert (hidden["rubric"], hidden["model_answer"]) == ([], "")
    clock.advance(days=2)
    assert ada.get(f"/exercises/{exercise}/questions") == practice


# Marking


def test_two_markers_get_different_answers_and_cannot_overwrite_each_other(classroom, clock):
    prof, ta = classroom.prof, classroom.ta
    classroom.assign(WITH_WORDS)
    write(classroom.ada, "One.")
    write(classroom.bob, "Two.")

    def take(marker):
        return marker.post(f"{ANSWERS}/next", QUEUE, 200)["answer"]

    third = classroom.member("cy", "ta")
    with ThreadPoolExecutor() as pool:
        taken = list(pool.map(take, (prof, ta)))
    assert {each["username"] for each in taken} == {"ada", "bob"}
    assert take(third) is None
    clock.advance(minutes=11)
    path = f"{ANSWERS}/{take(third)['id']}"
    seen = {"If-Match": ta.send("GET", path).headers["ETag"]}
    third.send("PUT", f"{path}/mark", {"ticked": ["cuts"]}, expect=200, headers=seen)
    ta.send("PUT", f"{path}/mark", {"ticked": []}, expect=412, headers=seen)
    [queue] = ta.get(f"{ASSIGNMENT}/marking-queues")["items"]
    assert (queue["waiting"], queue["marked"], classroom.grade()) == (1, 1, 3)


@on_sqlite
def test_a_mark_never_lands_on_words_that_the_marker_has_not_read(classroom):
    classroom.assign(WITH_WORDS)
    write(classroom.ada, "Read by the marker.")
    [read] = answers_of(classroom.ta)
    write(classroom.ada, "Sent meanwhile.")
    classroom.ta.put(f"{ANSWERS}/{read['id']}/mark", {"ticked": ["cuts"]}, 404)
    assert classroom.grade() is None


@on_sqlite
def test_words_stay_text_in_a_spreadsheet(classroom):
    classroom.assign(WITH_WORDS)
    write(classroom.ada, "=1+1\n斜率")
    [row] = rows_of(classroom.ta.send("GET", f"{ANSWERS}.csv"))
    assert (row["text"], row["points"], row["status"]) == ("'=1+1\n斜率", "", "waiting")


@on_sqlite
def test_a_marker_can_keep_to_one_section(classroom):
    classroom.assign(WITH_WORDS)
    classroom.prof.put(f"{COURSE}/roster/bob", {"section": "B"})
    write(classroom.ada, "One.")
    write(classroom.bob, "Two.")
    taken = classroom.ta.post(f"{ANSWERS}/next", QUEUE | {"section": "B"}, 200)["answer"]
    [queue] = classroom.ta.get(f"{ASSIGNMENT}/marking-queues", section="B")["items"]
    assert (taken["username"], queue["waiting"]) == ("bob", 1)


def test_words_on_paper_are_marked_from_the_paper_and_hidden_until_release(classroom):
    prof, ada = classroom.prof, classroom.ada
    classroom.assign(WITH_WORDS, on_paper=True)
    papers = classroom.ta.post(f"{ASSIGNMENT}/papers", {}, 200)["items"]
    # Bob has written words, and left every box empty.
    for paper, answers in zip(papers, (RIGHT, {}), strict=True):
        entry = {"problems": {"p": {"answers": answers}}}
        classroom.ta.post(f"{ASSIGNMENT}/papers/{paper['code']}/entries", entry, 200)
    assert mark(classroom.ta, "cuts", comment="Good.")["text"] is None
    ada.get(WORDS, 403)
    write(ada, "Afterwards.", 403)
    classroom.integration("grades").get(ANSWERS, 403)
    assert ada.get(ASSIGNMENT)["grade"]["problems"] == []
    prof.patch(ASSIGNMENT, {"released": True})
    assert [classroom.grade("ada"), classroom.grade("bob")] == [15, None]
    [own] = ada.get(WORDS)["items"]
    assert (own["ticked"], own["comment"]) == (["cuts"], "Good.")
    prof.put(QUESTIONS, {"questions": [WHY, WHY | {"slug": "overlooked"}]})
    assert classroom.grade("ada") is None


# Edits and bad input


def test_no_edit_removes_words_or_ticks(classroom):
    prof = classroom.prof
    classroom.assign(TEXTBOOK | {"questions": [WHY | {"points": 0}]})
    write(classroom.ada, "Because.")
    prof.delete(ASSIGNMENT, 409)
    prof.patch(ASSIGNMENT, {"on_paper": True}, 409)
    prof.put(QUESTIONS, {"questions": []}, 409)
    prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK]}, 409)
    mark(classroom.ta, "cuts")
    prof.put(QUESTIONS, {"questions": [WHY | {"rubric": WHY["rubric"][:1]}]}, 409)
    reworded = WHY | {"prompt": "Why so?", "rubric": WHY["rubric"][:0:-1]}
    prof.put(QUESTIONS, {"questions": [WHY | {"slug": "new"}, reworded]})
    prof.patch(ASSIGNMENT, prof.get(ASSIGNMENT))
    assert (classroom.grade(), prof.get(ASSIGNMENT)["points"]) == (3, 20)


def test_no_edit_removes_words_that_are_typed_on_a_running_quiz(classroom):
    classroom.assign(TEXTBOOK | {"questions": [WHY, WHY | {"slug": "how"}]}, time_limit=30)
    start(classroom.ada)
    classroom.ada.put(SAVED, {"words": {"why": "Because."}})
    classroom.prof.put(QUESTIONS, {"questions": []}, 409)
    classroom.prof.put(QUESTIONS, {"questions": [WHY]})


@on_sqlite
def test_bad_input_is_refused_by_field(classroom):
    classroom.assign(WITH_WORDS)
    for fault, field in (
        ({"prompt": " "}, "prompt"),
        ({"prompt": r"$\def\a{1}$"}, "prompt"),
        ({"points": -1}, "points"),
        ({"rubric": []}, "rubric"),
        ({"rubric": WHY["rubric"][:1] * 2}, "rubric"),
    ):
        refusal = classroom.prof.put(QUESTIONS, {"questions": [WHY | fault]}, 422)
        assert list(refusal["errors"]) == [f"questions.0.{field}"]
        refusal = classroom.assign(TEXTBOOK | {"questions": [WHY | fault]}, 422, slug="other")
        assert list(refusal["errors"]) == [f"problems.0.questions.0.{field}"]
    for words in ({"why": "x" * 10_001}, {"why": "a\0b"}, {"other": "x"}, {"why": 1}, {}):
        classroom.ada.patch(WORDS, {"words": words}, 422)
    write(classroom.prof, "Staff only try a problem out.", 403)


# Whose words they are


def test_words_are_merged_exported_and_erased_with_their_person(classroom):
    classroom.assign(WITH_WORDS)
    root = classroom.account("root", "admin")
    classroom.ada.submit(RIGHT)
    write(classroom.bob, "Mine.")
    classroom.prof.post(f"{COURSE}/merges", {"keep": "ada", "merge": "bob"}, 200)
    classroom.ta.post(f"{ANSWERS}/next", QUEUE, 200)
    assert classroom.grade() is None
    [exported] = root.get("/people/ada")["written_answers"]
    assert (exported["text"], "claimed_by" in exported) == ("Mine.", False)
    root.delete("/people/ada", 200)
    assert classroom.ta.get(ANSWERS)["items"] == []


def test_a_merge_of_two_papers_counts_the_words_of_the_one_that_stays(classroom, clock):
    prof, ta = classroom.prof, classroom.ta
    classroom.assign(WITH_WORDS, on_paper=True, released=True)
    for paper in ta.post(f"{ASSIGNMENT}/papers", {}, 200)["items"]:
        clock.advance(minutes=1)
        entry = {"problems": {"p": {"answers": RIGHT}}}
        ta.post(f"{ASSIGNMENT}/papers/{paper['code']}/entries", entry, 200)
    mark(ta, "sign", username="bob")
    prof.post(f"{COURSE}/merges", {"keep": "ada", "merge": "bob"}, 200)
    assert classroom.grade() == 13
    assert ta.post(f"{ANSWERS}/next", QUEUE, 200)["answer"] is None


def test_a_detach_sets_a_strangers_words_aside_and_gives_back_the_rest(classroom, clock):
    classroom.assign(WITH_WORDS)
    stranger = classroom.invited("cy")
    classroom.integration("submit").patch(f"{WORDS}?username=cy", {"words": {"why": "Cy's own."}})
    mark(classroom.ta, "cuts", username="cy")
    clock.advance(minutes=1)
    write(stranger, "The stranger's.")
    who = {"username": "cy", "account": stranger.get("/me")["username"]}
    done = classroom.prof.post(f"{COURSE}/detachments", who, 200)
    assert done["set_aside_as"]
    assert [each["text"] for each in answers_of(classroom.ta, "cy")] == ["Cy's own."]
    assert classroom.grade("cy") == 3
