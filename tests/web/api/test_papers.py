"""Exams on paper, over REST: papers, entries, spares, and marks that wait for release."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, product

import pytest
from sqlalchemy import select

from grader.services.base.rights import Caller
from grader.services.exams.codes import ALPHABET, as_code, code_of
from grader.services.exams.entries import Entry, enter_paper
from grader.services.exams.papers import ExamAddress
from grader.storage.tables import enrolments
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK, wrong_y
from tests.support.visitor import Visitor
from tests.support.words import WITH_WORDS, mark

PAPERS = f"{ASSIGNMENT}/papers"
OWN_NUMBERS = TEXTBOOK | {"variant": "per-student"}
SECOND = TEXTBOOK | {"slug": "q"}


def make_papers(classroom, **body):
    return {each["username"]: each for each in classroom.ta.post(PAPERS, body, 200)["items"]}


def spare(classroom):
    [made] = classroom.ta.post(f"{ASSIGNMENT}/spare-papers", {"count": 1})["items"]
    return made


def enter(client, paper, expect=200, seen=None, **answers):
    problems = {slug: {"answers": each, "seen": seen} for slug, each in answers.items()}
    return client.post(f"{PAPERS}/{paper['code']}/entries", {"problems": problems}, expect)


def give(classroom, paper, username, expect=200):
    return classroom.ta.put(f"{PAPERS}/{paper['code']}/writer", {"username": username}, expect)


def key(paper):
    return paper["problems"][0]["solution"]


def states(classroom):
    listed = classroom.ta.get(f"{ASSIGNMENT}/sittings")["items"]
    return {each["username"]: each["state"] for each in listed}


def points(classroom, *usernames):
    standings = (classroom.prof.get(f"{ASSIGNMENT}/standings/{name}") for name in usernames)
    return [standing["grade"]["points"] for standing in standings]


def release(classroom, released=True):
    classroom.prof.patch(ASSIGNMENT, {"released": released})


@pytest.fixture
def papers(classroom):
    """Everyone has the textbook's numbers."""
    classroom.assign(on_paper=True)
    return make_papers(classroom)


@pytest.fixture
def own_papers(classroom):
    classroom.assign(OWN_NUMBERS, on_paper=True)
    return make_papers(classroom)


def test_a_code_with_one_or_two_misread_characters_is_no_other_papers():
    codes = {code_of(number).replace("-", "") for number in range(1, 20_001)}
    assert len(codes) == 20_000
    assert not set(ALPHABET) & set("0OQ1IL5S8BGUZ")
    for code, (i, j) in product(sorted(codes)[::2000], combinations(range(6), 2)):
        misread = {
            code[:i] + a + code[i + 1 : j] + b + code[j + 1 :]
            for a, b in product(ALPHABET, repeat=2)
        }
        assert misread & codes == {code}
    assert as_code(" ｋｘ４ 7md") == "KX4-7MD"


def test_making_papers_again_changes_none_and_adds_a_late_student(classroom, own_papers):
    assert own_papers["ada"]["problems"] != own_papers["bob"]["problems"]
    classroom.prof.put(f"{COURSE}/roster/cy", {"section": "B"})
    assert states(classroom) == {"ada": "to_enter", "bob": "to_enter", "cy": "no_paper"}
    classroom.ta.post(f"{PROBLEM}/attempts?username=cy", {"answers": RIGHT}, 409)
    late = make_papers(classroom, section="B")
    assert list(late) == ["cy"]
    assert make_papers(classroom) == own_papers | late


def test_staff_enter_by_name_and_the_latest_entry_counts(classroom, papers, clock):
    classroom.prof.patch(ASSIGNMENT, {"due": clock.after(hours=1), "max_attempts": 1})
    clock.advance(days=3)
    path = f"{PROBLEM}/attempts?username=ada"
    assert classroom.ta.post(path, {"answers": RIGHT})["score"] == 1
    corrected = classroom.prof.post(path, {"answers": NO_RELU})
    assert corrected["steps"]["h"]["mistake"] == "skipped-activation"
    assert (corrected["steps"]["y"]["status"], corrected["late"]) == ("follow_through", False)
    assert classroom.ta.post(path, {"answers": NO_RELU}, 200)["id"] == corrected["id"]
    [problem] = classroom.ta.get(f"{PAPERS}/{papers['ada']['code'].lower()}")["problems"]
    kept = [(each["submitted_by"], each["answers"]) for each in problem["entries"]]
    assert kept == [("prof", NO_RELU), ("ta", RIGHT)]
    assert points(classroom, "ada") == [10]
    for student in (classroom.ada, classroom.bob, classroom.integration("submit")):
        student.post(path, {"answers": RIGHT}, 403)


@on_sqlite
def test_a_corrected_typing_error_is_not_counted_as_the_students_mistake(classroom, papers):
    enter(classroom.ta, papers["ada"], p=NO_RELU)
    enter(classroom.ta, papers["ada"], p=RIGHT)
    release(classroom)
    assert not classroom.prof.get(f"{ASSIGNMENT}/insight")["problems"][0]["mistakes"]
    assert classroom.ada.get("/progress")["mistakes"] == []


def test_partial_blank_and_absent_papers(classroom):
    classroom.assign(on_paper=True, problems=[TEXTBOOK, SECOND])
    ada = make_papers(classroom)["ada"]
    refused = enter(classroom.ta, ada, 422, p=RIGHT, q={"y": "three"})
    assert (list(refused["errors"]), points(classroom, "ada")) == (["q/y"], [None])
    enter(classroom.ta, ada, p={"z": [1, -1]})
    assert (states(classroom)["ada"], points(classroom, "ada")) == ("to_enter", [4])
    assert enter(classroom.ta, ada, q={})["problems"][1]["entries"][0]["score"] == 0
    classroom.ta.put(f"{ASSIGNMENT}/absences/bob", expect=204)
    classroom.ta.put(f"{ASSIGNMENT}/absences/ada", expect=409)
    assert states(classroom) == {"ada": "entered", "bob": "absent"}
    assert points(classroom, "ada", "bob") == [4, None]
    assert classroom.prof.post(f"{ASSIGNMENT}/regrades", {}, 200)["unfit"] == []


def test_of_two_who_enter_one_paper_at_once_one_is_told(classroom, papers):
    def send(client, answers):
        body = {"problems": {"p": {"answers": answers, "seen": 0}}}
        return client.send("POST", f"{PAPERS}/{papers['ada']['code']}/entries", body).status_code

    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(send, (classroom.ta, classroom.prof), (RIGHT, NO_RELU)))
    assert sorted(statuses) == [200, 409]
    assert points(classroom, "ada") == [12 if statuses[0] == 200 else 10]


def test_a_spare_that_was_given_to_the_wrong_student_moves_with_its_entries(classroom, own_papers):
    extra, cy = spare(classroom), classroom.member("cy")
    enter(classroom.ta, extra, 409, p=key(extra))
    give(classroom, extra, "bob")
    enter(classroom.ta, extra, p=key(extra))
    release(classroom)
    assert (classroom.grade("bob"), classroom.grade("cy")) == (12, None)
    give(classroom, extra, "cy")
    assert (classroom.grade("bob"), classroom.grade("cy")) == (None, 12)
    assert cy.get(PROBLEM)["config"] == extra["problems"][0]["config"]
    assert classroom.bob.get("/attempts")["items"] == []
    assert make_papers(classroom)["bob"] == own_papers["bob"]
    assert classroom.prof.post(f"{ASSIGNMENT}/regrades", {}, 200)["changes"] == []


def test_marks_go_with_a_corrected_entry_and_with_the_paper_but_a_request_does_not(classroom):
    classroom.assign(WITH_WORDS, on_paper=True, released=True)
    ada = make_papers(classroom)["ada"]
    first = enter(classroom.ta, ada, p=wrong_y(0) | {"z": [1, None]})["problems"][0]["entries"][0]
    assert classroom.ada.get(ASSIGNMENT)["grade"]["status"] == "incomplete"
    mark(classroom.ta, "cuts")
    attempt = f"/attempts/{first['id']}"
    [look] = classroom.ada.post(f"{attempt}/second-looks", {"step": "y", "text": "I was ill"})[
        "second_looks"
    ]
    classroom.ta.put(f"{attempt}/second-looks/{look['id']}/answer", {"text": "Half", "score": 0.5})
    latest = enter(classroom.ta, ada, p=wrong_y(0))["problems"][0]["entries"][0]
    assert classroom.grade("ada") == 4 + 4 + 2 + 3
    give(classroom, ada, "bob")
    assert (classroom.grade("ada"), classroom.grade("bob")) == (None, 13)
    told = classroom.bob.send("GET", f"/attempts/{latest['id']}/discussion").text
    assert ("Half" in told, "I was ill" in told) == (True, False)


def test_neighbours_who_swapped_papers_swap_entries(classroom, own_papers):
    enter(classroom.ta, own_papers["ada"], p=key(own_papers["ada"]))
    enter(classroom.ta, own_papers["bob"], p={})
    give(classroom, own_papers["ada"], "bob")
    release(classroom)
    assert (classroom.grade("ada"), classroom.grade("bob")) == (0, 12)
    assert classroom.ada.get(PROBLEM)["config"] == own_papers["bob"]["problems"][0]["config"]


def test_what_is_printed_cannot_change_until_the_papers_are_discarded(classroom, own_papers):
    prof, ada = classroom.prof, own_papers["ada"]
    for change in ({"problems": [TEXTBOOK]}, {"problems": [SECOND]}, {"on_paper": False}):
        prof.patch(ASSIGNMENT, change, 409)
    prof.patch(ASSIGNMENT, {"problems": [OWN_NUMBERS | {"points": 6}, SECOND]})
    enter(classroom.ta, ada, 409, q=RIGHT)
    prof.delete(PAPERS)
    prof.get(f"{PAPERS}/{ada['code']}", 404)
    prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK]})
    enter(classroom.ta, make_papers(classroom)["ada"], p=RIGHT)
    prof.delete(PAPERS, 409)


@pytest.mark.parametrize("was_released", [False, True])
def test_nothing_reaches_a_student_or_an_integration_before_release(
    app, site, classroom, papers, was_released
):
    ada, prof, lms = classroom.ada, classroom.prof, classroom.integration("grades", "assignments")
    prof.patch(ASSIGNMENT, {"help": "always"})
    entry = enter(classroom.ta, papers["ada"], p=NO_RELU | {"y": 7654})["problems"][0]["entries"][0]
    prof.put(f"{ASSIGNMENT}/overrides/bob", {"points": 7.654, "reason": "Oral exam"})
    if was_released:
        release(classroom)
        assert (classroom.grade("ada"), classroom.grade("bob")) == (6, 7.654)
        assert ada.get(f"{PROBLEM}/solution")["solution"]["y"] == [3]
        ada.submit(RIGHT, 403)
        classroom.bob.get(PROBLEM, 403)
        release(classroom, False)

    for path in (PROBLEM, f"{PROBLEM}/solution"):
        ada.get(path, 403)
    ada.submit(RIGHT, 403)
    ada.post(f"{PROBLEM}/help", {"kind": "rule", "step": "h"}, 403)
    for path in ("insight", "flags"):
        lms.get(f"{ASSIGNMENT}/{path}", 403)
    for client in (ada, lms):
        assert [each["score"] for each in client.get("/attempts")["items"]] == [None]
        assert client.get("/attempts", status="partial")["items"] == []
        assert client.get("/attempts", mistake="skipped-activation")["items"] == []
    assert classroom.bob.get(ASSIGNMENT)["grade"]["points"] is None
    assert {each["grade"]["points"] for each in lms.get(f"{ASSIGNMENT}/standings")["items"]} == {
        None
    }
    assert {row["grades"]["hw"] for row in lms.get(f"{COURSE}/gradebook")["items"]} == {None}
    feed = {e["username"]: e["points"] for e in prof.get(f"{COURSE}/grade-changes")["items"]}
    assert feed == ({"ada": None, "bob": None} if was_released else {})

    logs = ("/attempts.csv", "/attempts.jsonl", f"/attempts/{entry['id']}")
    visitor, admin = Visitor(app).sign_in_as(site, "ada"), classroom.account("root", "admin")
    told = [
        *(client.send("GET", path).text for client in (ada, lms) for path in logs),
        *(
            lms.send("GET", path).text
            for path in (f"{ASSIGNMENT}/standings", f"{COURSE}/gradebook.csv")
        ),
        *(
            prof.send("GET", f"{COURSE}/gradebook.csv?format={f}").text
            for f in ("canvas", "moodle")
        ),
        json.dumps(lms.put(f"{ASSIGNMENT}/extensions/bob", {})),
        json.dumps(ada.get("/progress")),
        *(admin.send("GET", f"/people/{name}").text for name in ("ada", "bob")),
        *(visitor.get(path).text for path in ("/", "/attempts", "/progress", logs[2], PROBLEM)),
    ]
    secrets = (":7654", ">7654", "7.654", "skipped-activation", "Oral exam")
    assert [text for text in told if any(secret in text for secret in secrets)] == []
    assert visitor.get(logs[2]).status_code == 403
    assert points(classroom, "ada", "bob") == [6, 7.654]


@on_sqlite
def test_homework_that_moves_to_paper_is_not_released_and_worked_homework_stays(classroom):
    classroom.assign(released=True)
    assert classroom.prof.patch(ASSIGNMENT, {"on_paper": True})["released"] is False
    classroom.prof.patch(ASSIGNMENT, {"on_paper": False})
    classroom.ta.post(PAPERS, expect=409)
    classroom.ada.submit(wrong_y(0))
    classroom.ta.post(f"{PROBLEM}/attempts?username=ada", {"answers": RIGHT}, 403)
    classroom.prof.patch(ASSIGNMENT, {"on_paper": True}, 409)


def test_a_paper_stays_with_its_writer_through_a_detach_and_a_merge(classroom):
    classroom.invited("dee")
    classroom.assign(OWN_NUMBERS, on_paper=True, released=True)
    paper = make_papers(classroom)["dee"]
    enter(classroom.ta, paper, p=key(paper))
    classroom.prof.post(f"{COURSE}/detachments", {"username": "dee", "account": "nn/dee"}, 200)
    assert (states(classroom)["dee"], classroom.grade("dee")) == ("entered", 12)
    classroom.prof.post(f"{COURSE}/merges", {"keep": "bob", "merge": "dee"}, 200)
    assert (states(classroom)["bob"], classroom.grade("bob")) == ("entered", 12)
    assert classroom.bob.get(PROBLEM)["config"] == paper["problems"][0]["config"]


def test_erasure_removes_a_students_entries_and_a_typists_name(classroom, papers):
    admin = classroom.account("root", "admin")
    for paper in papers.values():
        enter(classroom.ta, paper, p=RIGHT)
    assert len(admin.get("/people/ada")["other"]["sittings"]) == 1
    for name in ("ada", "ta"):
        admin.delete(f"/people/{name}", 200)
    left = [(each["username"], each["submitted_by"]) for each in admin.get("/attempts")["items"]]
    assert left == [("bob", "(erased)")]


@on_sqlite
def test_a_student_is_told_of_no_problem_until_their_paper_is_returned(classroom):
    def told(student):
        replies = (student.send("GET", path) for path in (ASSIGNMENT, f"{COURSE}/assignments"))
        return {word in reply.text for reply in replies for word in ("Secret", "mlp-forward")}

    classroom.assign(TEXTBOOK | {"title": "Secret"}, on_paper=True)
    assert (told(classroom.ada), classroom.ada.get(ASSIGNMENT)["points"]) == ({False}, 12)
    enter(classroom.ta, make_papers(classroom)["ada"], p=RIGHT)
    release(classroom)
    assert (told(classroom.ada), told(classroom.bob)) == ({True}, {False})


@on_sqlite
def test_an_absent_student_may_have_a_slash_in_their_name(classroom, papers):
    classroom.prof.put(f"{COURSE}/roster/2026/17", {})
    for method, state in (("PUT", "absent"), ("DELETE", "to_enter")):
        classroom.ta.send(method, f"{ASSIGNMENT}/absences/2026/17", expect=204)
        assert states(classroom)["2026/17"] == state


def test_a_void_that_lowers_nobody_holds_for_later_entries_and_corrections(classroom, papers):
    enter(classroom.ta, papers["ada"], p=wrong_y(0))
    classroom.prof.put(f"{PROBLEM}/voided-steps/z", {"only_raise": True})
    enter(classroom.ta, papers["ada"], p=wrong_y(1))
    enter(classroom.ta, papers["bob"], p=wrong_y(2))
    # Without z, one of two steps is right, which would be 6 points.
    assert points(classroom, "ada", "bob") == [8, 8]
    assert classroom.prof.post(f"{ASSIGNMENT}/regrades", {}, 200)["changes"] == []


@pytest.fixture
def marked_paper(classroom):
    """Ada's has 8 points for its numbers, 2 from staff for y, and 3 for its words."""
    classroom.assign(WITH_WORDS, on_paper=True, released=True)
    paper = make_papers(classroom)["ada"]
    [entry] = enter(classroom.ta, paper, p=wrong_y(0))["problems"][0]["entries"]
    classroom.ta.put(f"/attempts/{entry['id']}/changed-steps/y", {"score": 0.5, "reason": "Half"})
    mark(classroom.ta, "cuts")
    return paper


def test_a_spare_that_was_given_by_mistake_costs_no_marks(classroom, marked_paper):
    extra = spare(classroom)
    for username in ("ada", "bob"):
        give(classroom, extra, username)
        assert (classroom.grade("ada"), classroom.grade("bob")) == (13, None)


def test_a_paper_that_was_put_aside_takes_its_marks_to_its_writer(classroom, marked_paper):
    give(classroom, spare(classroom), "ada")
    give(classroom, marked_paper, "bob")
    assert (classroom.grade("ada"), classroom.grade("bob")) == (None, 13)
    assert classroom.ada.get(ASSIGNMENT)["grade"]["status"] == "missing"


def test_a_second_sitting_gets_none_of_the_first_ones_marks(classroom, marked_paper):
    extra = spare(classroom)
    give(classroom, extra, "ada")
    enter(classroom.ta, extra, p=wrong_y(0))
    assert classroom.ada.get(ASSIGNMENT)["grade"]["status"] == "incomplete"
    mark(classroom.ta, "sign")
    assert classroom.grade("ada") == 8 + 1


@on_sqlite
def test_a_typist_with_no_account_is_still_erased_after_a_merge(classroom, site, papers):
    for username in ("kim", "kim2"):
        classroom.prof.put(f"{COURSE}/roster/{username}", {"role": "ta"})
    with site.database.read() as connection:
        place = connection.execute(select(enrolments).filter_by(username="kim2")).one()
    typist = Caller("kim2", None, course_id=place.course_id, enrolment_id=place.id)
    enter_paper(site, typist, ExamAddress("nn", "hw"), papers["ada"]["code"], {"p": Entry(RIGHT)})
    classroom.prof.post(f"{COURSE}/merges", {"keep": "kim", "merge": "kim2"}, 200)
    classroom.account("root", "admin").delete("/people/nn/kim", 200)
    assert classroom.prof.get("/attempts")["items"][0]["submitted_by"] == "(erased)"


@on_sqlite
def test_a_papers_solution_is_exactly_what_its_boxes_ask_for(classroom):
    classroom.assign(TEXTBOOK | {"ask": ["h", "y"]}, on_paper=True)
    answers = key(make_papers(classroom)["ada"])
    assert answers == {"h": [1, 0], "y": [3]}
    assert classroom.ta.post(f"{PROBLEM}/attempts?username=ada", {"answers": answers})["score"] == 1
