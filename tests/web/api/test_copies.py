"""Copying an assignment or a course, over REST and on the pages."""

import pytest

from tests.support.authoring import (
    ANSWERS,
    NEURON,
    OWN,
    SHARED,
    WITH_PICTURE,
    picture,
    put_picture,
    save,
)
from tests.support.school import ASSIGNMENT, COURSE, PROBLEM, RIGHT, TEXTBOOK

NEXT = {"slug": "next", "title": "Next term", "shift_days": 182}
DATES = {"opens": "2030-01-07T08:00", "due": "2030-01-14T23:59", "closes": "2030-01-16T23:59"}
OWN_NUMBERS = {"slug": "p", "exercise": "lora", "points": 10}


def times(assignment):
    return [assignment[name] for name in DATES]


def test_a_copied_course_has_the_assignments_and_none_of_the_people(classroom):
    prof = classroom.prof
    old = classroom.assign(TEXTBOOK | {"weights": {"y": 2}}, max_attempts=2, keep="last", **DATES)
    classroom.ada.submit(RIGHT)
    classroom.integration("grades")
    assert prof.post(f"{COURSE}/copies", NEXT)["role"] == "instructor"

    new = prof.get("/courses/next/assignments/hw")
    assert times(new) == [
        "2030-07-08T00:00:00+00:00",
        "2030-07-15T15:59:00+00:00",
        "2030-07-17T15:59:00+00:00",
    ]
    assert (new["max_attempts"], new["keep"], new["problems"]) == (2, "last", old["problems"])
    assert [each["username"] for each in prof.get("/courses/next/roster")["items"]] == ["prof"]
    assert prof.get("/attempts", course="next")["items"] == []
    assert prof.get("/courses/next/tokens")["items"] == []
    classroom.ada.get("/courses/next", 404)
    assert (times(prof.get(ASSIGNMENT)), classroom.grade()) == (times(old), 12)
    prof.post(f"{COURSE}/copies", NEXT, 409)


def test_a_deadline_keeps_its_clock_time_in_another_zone_and_in_summer(classroom):
    classroom.assign(due="2030-01-14T23:59")
    classroom.prof.post(f"{COURSE}/copies", NEXT | {"timezone": "America/New_York"})
    assert classroom.prof.get("/courses/next/assignments/hw")["due"] == "2030-07-16T03:59:00+00:00"
    back = {"slug": "winter", "title": "Winter", "shift_days": 182}
    classroom.prof.post("/courses/next/copies", back)
    due = classroom.prof.get("/courses/winter/assignments/hw")["due"]
    assert due == "2031-01-14T04:59:00+00:00"


def test_a_copied_course_has_its_own_exercises_with_versions_and_pictures(classroom):
    prof = classroom.prof
    save(prof)
    put_picture(prof, picture())
    save(prof, WITH_PICTURE, 200)
    save(prof, NEURON.replace("A neuron", "Unused"), at=f"{COURSE}/exercises/unused")
    classroom.assign(SHARED)
    prof.post(f"{COURSE}/copies", NEXT)

    there = "/courses/next/exercises/neuron"
    assert prof.get(there)["version"] == prof.get(OWN)["version"] > 1
    assert prof.send("GET", f"{there}/pictures/net.png").data == (
        prof.send("GET", f"{OWN}/pictures/net.png").data
    )
    assert prof.get("/courses/next/exercises/unused")["title"] == "Unused"
    save(prof, WITH_PICTURE.replace("sum(z)", "-sum(z)"), 200)
    prof.put("/courses/next/roster/cy", {})
    marked = classroom.account("cy").submit(ANSWERS, to="/courses/next/assignments/hw/problems/p")
    assert marked["score"] == 1


def test_a_copied_assignment_draws_new_numbers_and_has_no_work(classroom):
    classroom.assign(OWN_NUMBERS, **DATES)
    before = classroom.ada.get(PROBLEM)
    copy = classroom.prof.post(f"{ASSIGNMENT}/copies", {"slug": "again", "shift_days": 1})
    assert (copy["title"], copy["due"]) == ("Homework", "2030-01-15T15:59:00+00:00")
    after = classroom.ada.get(f"{COURSE}/assignments/again/problems/p")
    assert after["config"] != before["config"]
    classroom.prof.post(f"{ASSIGNMENT}/copies", {"slug": "again"}, 409)


def test_an_assignment_brings_its_exercise_without_replacing_one_of_the_same_name(classroom):
    prof = classroom.prof
    save(prof)
    classroom.assign(SHARED)
    prof.post("/courses", {"slug": "other", "title": "Other"})
    theirs = NEURON.replace("sum(z)", "-sum(z)")
    save(prof, theirs, at="/courses/other/exercises/neuron")
    for slug in ("one", "two"):
        copy = prof.post(f"{ASSIGNMENT}/copies", {"course": "other", "slug": slug})
        assert copy["problems"][0]["exercise"] == "neuron-2"
    assert prof.get("/courses/other/exercises/neuron")["text"] == theirs


def test_a_copied_exam_is_not_released(classroom):
    classroom.assign(on_paper=True, released=True)
    copy = classroom.prof.post(f"{ASSIGNMENT}/copies", {"slug": "resit"})
    assert (copy["on_paper"], copy["released"]) == (True, False)


def test_a_copy_that_would_be_closed_is_refused(classroom, clock):
    classroom.assign(**DATES)
    clock.advance(days=7)
    refusal = classroom.prof.post(f"{ASSIGNMENT}/copies", {"slug": "again"}, 422)
    assert "closed already" in refusal["errors"]["shift_days"]
    classroom.prof.get(f"{COURSE}/assignments/again", 404)


@pytest.mark.parametrize(
    ("field", "value"),
    [("shift_days", 10**12), ("shift_days", -30000), ("timezone", "Mars"), ("title", " ")],
)
def test_a_refused_copy_leaves_no_course(classroom, field, value):
    classroom.assign(**DATES)
    assert field in classroom.prof.post(f"{COURSE}/copies", NEXT | {field: value}, 422)["errors"]
    classroom.prof.get("/courses/next", 404)


def test_copying_needs_the_right_to_edit_at_both_ends(classroom):
    classroom.assign()
    other = classroom.account("other", "instructor")
    other.post("/courses", {"slug": "theirs", "title": "Theirs"})
    into_theirs = {"course": "theirs", "slug": "hw"}
    other.post(f"{ASSIGNMENT}/copies", into_theirs, 404)
    classroom.prof.post(f"{ASSIGNMENT}/copies", into_theirs, 404)
    classroom.prof.put(f"{COURSE}/roster/other", {"role": "ta"})
    other.post(f"{ASSIGNMENT}/copies", into_theirs, 403)
    other.post(f"{COURSE}/copies", NEXT, 403)
    classroom.integration("assignments").post(f"{COURSE}/copies", NEXT, 403)


def test_the_page_moves_the_earliest_date_to_the_chosen_day(prof, classroom):
    classroom.assign(**DATES)
    assert "it is Monday, January 7, 2030." in prof.get("/teach/nn/copy").text
    form = {"title": "Autumn", "timezone": "Asia/Shanghai"}
    assert prof.post("/teach/nn/copy", form).status_code == 422
    assert prof.post("/teach/nn/copy", form | {"shift_days": "2030-09-02"}).location == (
        "/teach/autumn"
    )
    due = classroom.prof.get("/courses/autumn/assignments/hw")["due"]
    assert due == "2030-09-09T15:59:00+00:00"


def test_the_page_finds_a_free_short_name(prof, classroom):
    classroom.assign()
    reply = prof.post("/teach/nn/assignments/hw/copy", {"title": "HW", "target": "nn"})
    assert reply.location == "/teach/nn/assignments/hw-2/edit"
