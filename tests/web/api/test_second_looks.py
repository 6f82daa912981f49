"""Comments, changed marks and second looks. Expected grades are worked out by hand.

NO_RELU scores 1 for z, 1/2 for h and 1 for y, and each step is worth 4 of the 12 points.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from grader.services.base.jobs import leave_to_workers
from grader.services.base.rights import OPERATOR
from grader.services.regrades import regrading
from grader.services.worker import resume_job
from tests.support import changing_plugin
from tests.support.changing_plugin import by_hand, install
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK, wrong_y

QUEUE = f"{COURSE}/second-looks"


@pytest.fixture
def attempt(classroom):
    classroom.assign()
    return path_of(classroom.ada.submit(NO_RELU))


def path_of(attempt):
    return f"/attempts/{attempt['id']}"


def change(client, attempt, step, score, reason="The method is right.", expect=200):
    return client.put(f"{attempt}/changed-steps/{step}", {"score": score, "reason": reason}, expect)


def ask(client, attempt, step="h", text="Please look again."):
    looks = client.post(f"{attempt}/second-looks", {"step": step, "text": text})["second_looks"]
    return f"{attempt}/second-looks/{looks[-1]['id']}"


def regrade(classroom, **options):
    return classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True, **options}, 200)


def said(client, attempt):
    comments = client.get(f"{attempt}/discussion")["comments"]
    return [(each["kind"], each["step"], each["score"], each["text"]) for each in comments]


# Changed marks


def test_a_changed_mark_is_explained_announced_and_can_be_taken_back(classroom, attempt):
    ada, ta = classroom.ada, classroom.ta
    change(ta, attempt, "h", 1)
    seen = ada.get(attempt)
    assert (classroom.grade(), seen["status"], seen["first_error"]) == (12, "correct", None)
    assert (seen["steps"]["h"]["score"], seen["steps"]["h"]["marker_score"]) == (1, 0.5)
    assert classroom.prof.get(f"{COURSE}/grade-changes")["items"][-1]["cause"] == "changed_mark"
    assert json.loads(ta.send("GET", "/attempts.jsonl").text)["score"] == 1

    ta.delete(f"{attempt}/changed-steps/h", 200)
    assert (classroom.grade(), ada.get(attempt)["first_error"]) == (10, "h")
    assert said(ada, attempt) == [
        ("changed", "h", 1, "The method is right."),
        ("taken_back", "h", None, ""),
    ]
    first, changed, last = ta.get(attempt)["marks"]
    assert (first["steps"], changed["changes"], last["changes"]) == (last["steps"], {"h": 1}, None)
    log = classroom.prof.get(f"{COURSE}/audit-log")["items"][:2]
    assert [(e["action"], e["actor"], e["username"], e["details"]["score"]) for e in log] == [
        ("mark.taken_back", "ta", "ada", {"from": 1, "to": 0.5}),
        ("mark.changed", "ta", "ada", {"from": 0.5, "to": 1}),
    ]


def test_a_changed_mark_outlasts_regrades_voids_and_new_weights(classroom, attempt):
    prof = classroom.prof
    change(prof, attempt, "h", 0.75)
    assert set(regrade(classroom)["counts"].values()) == {0}
    assert classroom.grade() == 11
    for step, points in (("z", 10.5), ("h", 12)):
        prof.put(f"{PROBLEM}/voided-steps/{step}")
        regrade(classroom)
        assert classroom.grade() == points
        prof.delete(f"{PROBLEM}/voided-steps/{step}", 200)
        assert classroom.grade() == 11
    prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"weights": {"h": 4}}]})
    regrade(classroom)
    assert classroom.grade() == 10  # (1 + 4 × 0.75 + 1) / 6
    prof.delete(f"{attempt}/changed-steps/h", 200)
    assert classroom.grade() == 8


@on_sqlite
def test_a_step_can_be_changed_while_another_is_voided(classroom, attempt):
    classroom.prof.put(f"{PROBLEM}/voided-steps/z")
    change(classroom.ta, attempt, "y", 0)
    assert classroom.grade() == 3
    classroom.prof.delete(f"{PROBLEM}/voided-steps/z", 200)
    assert classroom.grade() == 6


@on_sqlite
def test_a_regrade_reports_a_changed_mark_that_the_marker_now_beats(classroom, prof, tmp_path):
    install(classroom, tmp_path, "subtracts-the-bias")
    classroom.assign(changing_plugin.PROBLEM)
    attempt = path_of(classroom.ada.submit(by_hand(classroom.ada.get(PROBLEM)["config"])))
    change(classroom.ta, attempt, "y", 0.5)
    install(classroom, tmp_path, "corrected")
    report = regrade(classroom)
    assert (report["counts"]["below_marker"], classroom.grade()) == (1, 10)
    assert [f"/attempts/{each}" for each in report["below_marker"]] == [attempt]
    assert (
        f'{attempt}">A changed mark'
        in prof.get(f"/teach/nn/assignments/hw/regrades/{report['id']}").text
    )
    classroom.ta.delete(f"{attempt}/changed-steps/y", 200)
    assert classroom.grade() == 12


@on_sqlite
def test_a_change_puts_a_preview_out_of_date_but_a_comment_does_not(classroom, attempt):
    prof = classroom.prof
    for act, status in (
        (lambda: prof.post(f"{attempt}/comments", {"text": "Neat."}), 200),
        (lambda: change(prof, attempt, "h", 1), 409),
    ):
        preview = prof.post(f"{ASSIGNMENT}/regrades", {}, 200)["id"]
        act()
        prof.post(f"{ASSIGNMENT}/regrades/{preview}/apply", expect=status)


def test_a_change_in_the_middle_of_a_regrade_is_not_lost(classroom, attempt, monkeypatch):
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"weights": {"h": 4}}]})
    site, write, waiting = classroom.site, regrading._remark_some, [0.75]

    def interrupted(*arguments):
        remarked = write(*arguments)
        with ThreadPoolExecutor() as pool:
            while waiting:
                pool.submit(change, classroom.ta, attempt, "h", waiting.pop()).result()
        return remarked

    job = regrading.regrade(site, OPERATOR, "nn", "hw", apply=True, keep_running=leave_to_workers)
    monkeypatch.setattr(regrading, "_remark_some", interrupted)
    resume_job(site, Event(), job.id)
    assert (waiting, classroom.grade()) == ([], 10)


@on_sqlite
def test_a_change_can_make_another_attempt_the_best(classroom, attempt):
    worse = classroom.ada.submit(wrong_y(0))
    assert change(classroom.ta, path_of(worse), "y", 0.25)["counted_id"] != worse["id"]
    assert change(classroom.ta, path_of(worse), "y", 0.75)["counted_id"] == worse["id"]
    assert classroom.grade() == 11


def test_racing_changes_all_count_and_repeats_add_nothing(classroom, attempt):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda step: change(classroom.ta, attempt, step, 0.25), "zhyzhy"))
    assert (classroom.grade(), len(said(classroom.ada, attempt))) == (3, 3)


@on_sqlite
def test_a_change_from_an_outdated_reading_is_refused(classroom, attempt):
    tag = classroom.ta.send("GET", f"{attempt}/discussion").headers["ETag"]
    change(classroom.prof, attempt, "h", 1)
    body, path = {"score": 0, "reason": "No."}, f"{attempt}/changed-steps/h"
    classroom.ta.send("PUT", path, body, headers={"If-Match": tag}, expect=412)
    classroom.ta.send("DELETE", path, headers={"If-Match": tag}, expect=412)
    assert classroom.grade() == 12


def test_bad_input_names_its_field_and_stores_nothing(classroom, attempt):
    ada, ta = classroom.ada, classroom.ta
    for step, score, reason, field in (
        ("h", 1.5, "Why", "score"),
        ("h", -0.1, "Why", "score"),
        ("h", None, "Why", "score"),
        ("h", "nan", "Why", "score"),
        ("h", 1, " \n", "reason"),
        ("h", 1, "a\0b", "reason"),
        ("h", 1, "字" * 2001, "reason"),
        ("w", 1, "Why", "step"),
    ):
        assert list(change(ta, attempt, step, score, reason, 422)["errors"]) == [field]
    for body, field in (
        ({"step": "h", "text": "\ud800"}, "text"),
        ({"step": "\0", "text": "?"}, "step"),
    ):
        assert list(ada.post(f"{attempt}/second-looks", body, 422)["errors"]) == [field]
    ta.post(f"{attempt}/comments", {"text": ""}, 422)
    ta.delete(f"{attempt}/comments/{2**70}", 404)
    ta.get(f"/attempts/{2**70}/discussion", 404)
    ta.get(QUEUE, 404, assignment="none")
    ta.post(f"{path_of(ada.practise(RIGHT))}/comments", {"text": "Good."}, 409)
    assert (said(ada, attempt), ta.get(QUEUE)["items"], classroom.grade()) == ([], [], 10)


@on_sqlite
def test_nobody_changes_their_own_mark(classroom, attempt):
    classroom.prof.put(f"{COURSE}/roster/ada", {"role": "ta"})
    change(classroom.ada, attempt, "h", 1, expect=403)


# Comments


def test_a_comment_is_new_until_its_student_reads_it(classroom, attempt):
    ada, ta = classroom.ada, classroom.ta
    for _ in range(2):
        ta.post(f"{attempt}/comments", {"text": "Mind the ReLU.\r\nSee me."})
    ta.post(f"{attempt}/discussion/read", expect=200)
    assert [(e["problem"], e["comments"]) for e in ada.get("/unread-comments")["items"]] == [
        ("p", 1)
    ]
    assert (ada.get(attempt)["new_comments"], classroom.bob.get("/unread-comments")["items"]) == (
        1,
        [],
    )
    [comment] = ada.post(f"{attempt}/discussion/read", expect=200)["comments"]
    assert (comment["text"], comment["actor"]) == ("Mind the ReLU.\nSee me.", "ta")
    assert (ada.get(attempt)["new_comments"], ada.get("/unread-comments")["items"]) == (0, [])


@on_sqlite
def test_an_assistant_removes_only_their_own_comment_and_no_reason(classroom, attempt):
    prof, ta = classroom.prof, classroom.ta
    for client in (prof, ta):
        client.post(f"{attempt}/comments", {"text": "Neat."})
    comments = change(ta, attempt, "h", 1)["comments"]
    for comment, status in zip(comments, (403, 200, 409), strict=True):
        ta.delete(f"{attempt}/comments/{comment['id']}", status)
    assert [kind for kind, *_ in said(classroom.ada, attempt)] == ["remark", "changed"]


# Second looks


def test_a_request_waits_with_its_evidence_until_it_is_answered(classroom, attempt):
    ada, ta = classroom.ada, classroom.ta
    look = ask(ada, attempt)
    assert ask(ada, attempt) == look
    ada.post(f"{attempt}/second-looks", {"step": "h", "text": "And again."}, 409)
    [queued] = ta.get(QUEUE, assignment="hw")["items"]
    assert (queued["username"], queued["request"]["text"]) == ("ada", "Please look again.")
    assert (queued["result"]["read"], queued["evidence"]["key"]) == ([1, -1], [1, 0])

    answer = {"text": "Half of that slip is forgiven.", "score": 0.75}
    for _ in range(2):
        ta.put(f"{look}/answer", answer)
    assert "ta has answered" in classroom.prof.put(f"{look}/answer", {"text": "No."}, 409)["detail"]
    ada.delete(look, 409)
    assert said(ada, attempt) == [("changed", "h", 0.75, answer["text"])]
    assert (classroom.grade(), ta.get(QUEUE)["items"]) == (11, [])
    assert [each["answer"] for each in ta.get(QUEUE, answered=True)["items"]] == [answer["text"]]


def test_of_two_racing_answers_one_stands(classroom, attempt):
    look = ask(classroom.ada, attempt)
    answers = {classroom.ta: {"text": "Yes.", "score": 1}, classroom.prof: {"text": "No."}}
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda who: who.send("PUT", f"{look}/answer", answers[who]), answers)
    assert sorted(reply.status_code for reply in replies) == [200, 409]
    [(*_, text)] = said(classroom.ada, attempt)
    assert classroom.grade() == {"Yes.": 12, "No.": 10}[text]


@on_sqlite
def test_open_requests_are_limited_paged_and_leave_with_a_dropped_student(classroom, attempt):
    ada, ta = classroom.ada, classroom.ta
    other = path_of(ada.submit(wrong_y(0)))
    looks = [ask(ada, attempt, step) for step in "zhy"] + [ask(ada, other, step) for step in "zh"]
    ada.post(f"{other}/second-looks", {"step": "y", "text": "This too."}, 409)
    ada.delete(looks[0], 200)
    ta.put(f"{looks[0]}/answer", {"text": "Too late."}, 404)
    ask(ada, other, "y")
    first = ta.get(QUEUE, limit=3)
    both = first["items"] + ta.get(QUEUE, cursor=first["next"])["items"]
    assert "".join(each["request"]["step"] for each in both) == "hyzhy"
    classroom.prof.delete(f"{COURSE}/roster/ada")
    assert ta.get(QUEUE)["items"] == []


@on_sqlite
def test_the_queue_can_be_filtered_by_section(classroom, prof, attempt):
    classroom.prof.put(f"{COURSE}/roster/bob", {"section": "B"})
    ask(classroom.ada, attempt, text="Ada asks.")
    ask(classroom.bob, path_of(classroom.bob.submit(NO_RELU)), text="Bob asks.")
    assert [each["username"] for each in classroom.ta.get(QUEUE, section="B")["items"]] == ["bob"]
    page = prof.get("/teach/nn/second-looks?assignment=hw&section=B").text
    assert ("Ada asks." in page, "Bob asks." in page) == (False, True)


# What a student may see


@on_sqlite
@pytest.mark.parametrize("feedback", ["score", "steps"])
def test_a_discussion_shows_no_more_than_the_feedback_allows(classroom, feedback):
    classroom.assign(feedback=feedback)
    attempt = path_of(classroom.ada.submit(NO_RELU))
    ask(classroom.ada, attempt, "z")  # It is right, and a refusal would tell so.
    change(classroom.ta, attempt, "h", 0.75)
    reply = classroom.ada.send("GET", f"{attempt}/discussion")
    assert not any(word in reply.text for word in ("skipped-activation", "evidence", '"key"'))
    [comment] = reply.json["comments"]
    assert (comment["text"], reply.json["mark"]["score"]) == ("The method is right.", 11 / 12)
    if feedback == "score":
        assert (comment["score"], reply.json["mark"]["steps"]) == (None, None)
        assert "ETag" not in reply.headers


# Exams on paper


def enter(classroom, answers):
    path = f"{PROBLEM}/attempts?username=ada"
    return path_of(classroom.ta.post(path, {"answers": answers}))


def test_a_discussion_waits_for_the_release_of_an_exam(classroom):
    ada, ta, grades = classroom.ada, classroom.ta, classroom.integration("grades")
    classroom.assign(on_paper=True)
    entry = enter(classroom, NO_RELU)
    change(ta, entry, "h", 0.75)

    def assert_hidden():
        for client in (ada, grades):
            talk = client.post(f"{entry}/discussion/read", expect=200)
            assert (talk["comments"], talk["second_looks"], talk["mark"]["score"]) == ([], [], None)
            assert client.get(entry)["new_comments"] == 0
        assert ada.get("/unread-comments")["items"] == grades.get(QUEUE)["items"] == []
        ada.post(f"{entry}/second-looks", {"step": "y", "text": "Is it right?"}, 403)

    assert_hidden()
    assert ta.get(f"{COURSE}/grade-changes")["items"] == []
    classroom.prof.patch(ASSIGNMENT, {"released": True})
    assert (classroom.grade(), ada.get(entry)["new_comments"]) == (11, 1)
    ask(ada, entry)
    classroom.prof.patch(ASSIGNMENT, {"released": False})
    assert_hidden()


def test_a_corrected_entry_takes_the_discussion_and_the_changes_that_still_apply(classroom):
    ada, ta = classroom.ada, classroom.ta
    classroom.assign(on_paper=True)
    first = enter(classroom, NO_RELU | {"y": 20})
    classroom.prof.patch(ASSIGNMENT, {"released": True})
    change(ta, first, "h", 0.75)
    change(ta, first, "y", 0.25)
    ask(ada, first, "y", "I wrote 2.0.")
    assert classroom.grade() == 8

    second = enter(classroom, NO_RELU)
    assert classroom.grade() == 11
    kinds = [(kind, step) for kind, step, *_ in said(ada, second)]
    assert kinds == [("changed", "h"), ("changed", "y"), ("lapsed", "y")]
    [queued] = ta.get(QUEUE)["items"]
    assert (f"/attempts/{queued['attempt_id']}", queued["result"]["read"]) == (second, [2])
    assert ta.get(f"{first}/discussion")["corrected_by"] == queued["attempt_id"]
    change(ta, first, "z", 0, expect=409)
    ada.post(f"{first}/second-looks", {"step": "z", "text": "And this?"}, 409)
    regrade(classroom)
    assert classroom.grade() == 11


# Personal data


def test_a_discussion_is_merged_exported_and_erased_with_its_people(classroom, attempt):
    root, prof = classroom.account("root", "admin"), classroom.prof
    classroom.ta.put(f"{ask(classroom.ada, attempt)}/answer", {"text": "Yes.", "score": 1})
    exported = root.get("/people/ada")
    assert [each["text"] for each in exported["second_looks"] + exported["comments"]] == [
        "Please look again.",
        "Yes.",
    ]
    root.delete("/people/ta", 200)
    prof.put(f"{COURSE}/roster/cy", {})
    prof.post(f"{COURSE}/merges", {"keep": "cy", "merge": "ada"}, 200)
    [queued] = prof.get(QUEUE, answered=True)["items"]
    assert (queued["username"], queued["answered_by"], classroom.grade("cy")) == (
        "cy",
        "(erased)",
        12,
    )
    root.delete("/people/ada", 200)
    assert prof.get(QUEUE, answered=True)["items"] == []
