"""Work ends up with the person who did it."""

import numpy as np
import pytest
from sqlalchemy import update

from grader.storage.columns import metadata, tables_with
from grader.storage.tables import attempts
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK, wrong_y

OWN_NUMBERS = TEXTBOOK | {"variant": "per-student"}


def solve(student):
    """Full marks on the student's own numbers."""
    config = student.get(PROBLEM)["config"]
    return student.submit(forward(config)), config


def forward(config):
    x, w1, b1, w2, b2 = (np.array(config[name]) for name in ("x", "W1", "b1", "W2", "b2"))
    z = x @ w1 + b1
    h = np.maximum(z, 0)
    return {"z": z.tolist(), "h": h.tolist(), "y": (h @ w2 + b2).tolist()}


def merge(classroom, keep, other, expect=200, **query):
    body = {"keep": keep, "merge": other}
    return classroom.prof.post(f"{COURSE}/merges", body, expect, query_string=query)


def detach(classroom, expect=200, **query):
    body = {"username": "1001", "account": "nn/1001"}
    return classroom.prof.post(f"{COURSE}/detachments", body, expect, query_string=query)


def test_every_reference_to_a_person_is_an_owner_or_an_issuer():
    """Merge, detach, export and erasure find tables by these names, and would miss any other."""
    for table in metadata.sorted_tables:
        for key in table.foreign_keys:
            kind = key.column.table.name.removesuffix("s")
            if kind in ("user", "enrolment") and table.name != "enrolments":
                assert key.parent.name in (f"{kind}_id", f"issuer_{kind}_id"), key
                assert key.parent.name != f"{kind}_id" or table in tables_with(f"{kind}_id"), key


def test_a_merge_keeps_all_the_work_and_each_attempt_s_numbers(classroom):
    prof = classroom.prof
    classroom.assign(OWN_NUMBERS)
    twin = classroom.invited("0071", student_number="0071", name="Ada L")
    (first, first_numbers), (second, second_numbers) = solve(twin), solve(classroom.ada)
    assert first_numbers != second_numbers
    prof.put(f"{ASSIGNMENT}/extensions/0071", {"extra_attempts": 2})

    preview = merge(classroom, "ada", "0071", dry_run=True)
    assert (preview["attempts"], preview["unlinked_account"]) == (1, "nn/0071")
    assert merge(classroom, "ada", "0071") == preview | {"dry_run": False}
    merge(classroom, "ada", "0071", 404)
    twin.get(COURSE, 404)
    for attempt, numbers in ((first, first_numbers), (second, second_numbers)):
        stored = classroom.ada.get(f"/attempts/{attempt['id']}")
        assert (stored["username"], stored["config"]) == ("ada", numbers)
    prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)
    assert [attempt["score"] for attempt in classroom.ada.get("/attempts")["items"]] == [1, 1]
    assert prof.get(f"{ASSIGNMENT}/standings/ada")["extension"]["extra_attempts"] == 2
    again = prof.post(f"{COURSE}/roster", expect=200, data=b"Student ID\n0071")
    assert again["counts"]["unchanged"] == 1


def test_a_dropped_duplicate_gives_back_its_grades_and_its_account(classroom):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    classroom.prof.delete(f"{COURSE}/roster/ada")
    classroom.prof.put(f"{COURSE}/roster/lovelace", {})
    for keep, other in (("bob", "bob"), ("bob", "ta"), ("ta", "prof")):
        merge(classroom, keep, other, 409)
    merge(classroom, "lovelace", "ada")
    assert classroom.grade("lovelace") == 10
    classroom.ada.submit(RIGHT)
    assert classroom.grade("lovelace") == 12


def test_after_a_detach_the_stranger_s_work_is_set_aside(classroom):
    prof = classroom.prof
    classroom.assign(OWN_NUMBERS, max_attempts=1)
    stranger = classroom.invited("1001", name="Ann Lee")
    prof.put(f"{ASSIGNMENT}/extensions/1001", {"extra_attempts": 1})
    attempt, numbers = solve(stranger)
    assert detach(classroom, dry_run=True)["attempts"] == 1
    assert classroom.grade("1001") == 12

    done = detach(classroom)
    stranger.get(COURSE, 404)
    assert classroom.grade("1001") is None
    ann = classroom.join(done["invitation"].rpartition("/")[2])
    detach(classroom, 409)
    problem = ann.get(PROBLEM)
    assert (problem["attempts_left"], problem["config"] != numbers) == (2, True)
    assert ann.get("/attempts")["items"] == []
    [aside] = prof.get("/attempts", username=done["set_aside_as"])["items"]
    assert aside["id"] == attempt["id"]
    assert prof.get(f"/attempts/{attempt['id']}")["config"] == numbers
    own = ann.submit(wrong_y(0))
    assert classroom.grade("1001") == round(12 * own["score"], 10) < 12


def test_set_aside_work_can_be_given_to_the_student_who_did_it(classroom):
    classroom.assign()
    classroom.invited("1001").submit(RIGHT)
    merge(classroom, "bob", detach(classroom)["set_aside_as"])
    assert (classroom.grade("bob"), classroom.grade("1001")) == (12, None)


@pytest.mark.parametrize("how", ["by an LMS", "earlier"])
def test_a_detach_leaves_the_student_what_the_stranger_cannot_have_done(classroom, clock, how):
    prof, lms = classroom.prof, classroom.integration("submit")
    classroom.assign(OWN_NUMBERS)
    prof.put(f"{COURSE}/roster/1001", {})
    numbers = lms.get(PROBLEM, username="1001")["config"]
    sent = {"answers": forward(numbers)}
    own = lms.post(f"{PROBLEM}/attempts", sent, query_string={"username": "1001"})
    if how == "earlier":  # as after a sign-in link
        with classroom.site.database.write() as connection:
            connection.execute(update(attempts).values(submitted_by=None))
        clock.advance(days=1)
    classroom.invited("1001").submit(wrong_y(0))

    assert detach(classroom)["attempts"] == 1
    assert prof.get(f"/attempts/{own['id']}")["config"] == numbers
    prof.patch(ASSIGNMENT, {"problems": [OWN_NUMBERS | {"atol": 0.05}]})
    prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)
    assert classroom.grade("1001") == 12


def test_set_aside_work_is_exported_and_erased_with_the_stranger(classroom):
    admin = classroom.account("admin", "admin")
    classroom.assign()
    attempt = classroom.invited("1001", name="Ann Lee").submit(RIGHT)
    detach(classroom)
    [stranger] = admin.get("/people", search="nn/1001")["items"]
    path = f"/people/nn/1001?id={stranger['id']}"
    data = admin.get(path)
    assert ([each["id"] for each in data["attempts"]], "Ann" in str(data)) == (
        [attempt["id"]],
        False,
    )
    assert admin.delete(path, 200)["attempts"] == 1
    classroom.prof.get(f"/attempts/{attempt['id']}", 404)
    assert admin.get("/people/1001")["enrolments"][0]["name"] == "Ann Lee"


def test_set_aside_work_that_is_put_on_the_roster_is_no_longer_the_stranger_s(classroom):
    admin = classroom.account("admin", "admin")
    classroom.assign()
    classroom.invited("1001").submit(RIGHT)
    name = detach(classroom)["set_aside_as"]
    classroom.prof.put(f"{COURSE}/roster/{name}", {"name": "Cy Diaz"})
    [stranger] = admin.get("/people", search="nn/1001")["items"]
    assert admin.delete(f"/people/nn/1001?id={stranger['id']}", 200)["attempts"] == 0
    assert classroom.prof.get(f"{ASSIGNMENT}/standings/{name}")["grade"]["points"] == 12


def test_a_merge_does_not_lock_out_the_account_in_use_for_a_dropped_one(classroom):
    classroom.prof.delete(f"{COURSE}/roster/ada")
    current = classroom.invited("0071")
    assert merge(classroom, "ada", "0071")["unlinked_account"] == "ada"
    current.get(COURSE)
    classroom.ada.get(COURSE, 404)
