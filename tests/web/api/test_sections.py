"""Sections come from the roster, may have their own dates, and filter what staff see."""

import csv
import io

import pytest

from tests.support.databases import on_sqlite
from tests.support.quizzes import SAVED, collect_all, start
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK

OWN_NUMBERS = TEXTBOOK | {"variant": "per-student"}


@pytest.fixture
def room(classroom):
    """Ada is in Lab A, and Bob in Lab B."""
    move(classroom, "ada", "Lab A")
    move(classroom, "bob", "Lab B")
    return classroom


def move(room, username, section):
    return room.prof.put(f"{COURSE}/roster/{username}", {"section": section})["section"]


def times_of(student):
    shown = student.get(ASSIGNMENT)
    return shown["opens"], shown["due"], shown["closes"]


def sections(room):
    return [tuple(each.values()) for each in room.prof.get(f"{COURSE}/sections")["items"]]


@on_sqlite
def test_a_section_keeps_the_courses_spelling_and_ends_with_its_last_student(room):
    assert move(room, "bob", "lab 10；lab-a ") == "lab 10; Lab A"
    assert sections(room) == [("lab 10", 1), ("Lab A", 2)]
    assert room.prof.put(f"{COURSE}/roster/bob", {"name": "Bob"})["section"] == "lab 10; Lab A"
    assert move(room, "bob", "") is None
    assert sections(room) == [("Lab A", 1)]
    room.ada.get(f"{COURSE}/sections", 403)


@on_sqlite
def test_a_file_moves_students_only_if_it_names_sections(room):
    for silent in ("Username,Name\nada,Ada\n", "Username,Section\nada,\nbob,\n"):
        room.prof.post(f"{COURSE}/roster", expect=200, data=silent)
        assert sections(room) == [("Lab A", 1), ("Lab B", 1)]
    file = "Username,Section\nada,\nbob,Lab A and Lab B\ncy,Art and Design\n"
    room.prof.post(f"{COURSE}/roster", expect=200, data=file)
    assert sections(room) == [("Art and Design", 1), ("Lab A", 1), ("Lab B", 1)]


def test_a_section_opens_and_closes_at_its_own_times(room, clock):
    day = [clock.after(days=days) for days in range(6)]
    own = {"section": "lab b", "opens": day[2], "due": day[4]}
    made = room.assign(due=day[1], closes=day[3], late_penalty=0.5, section_dates=[own])
    assert made["section_dates"] == [own | {"closes": None}]
    assert times_of(room.ada) == (None, day[1], day[3])
    assert times_of(room.bob) == (day[2], day[4], day[4])
    assert "section_dates" not in room.ada.get(ASSIGNMENT)
    room.bob.get(PROBLEM, 403)

    clock.advance(days=2)
    assert [student.submit(RIGHT)["late"] for student in (room.ada, room.bob)] == [True, False]
    log = room.prof.get("/attempts")["items"]
    assert {each["username"]: each["late"] for each in log} == {"ada": True, "bob": False}
    assert (room.grade("ada"), room.grade("bob")) == (6, 12)
    clock.advance(days=1, hours=1)
    room.ada.submit(NO_RELU, 403)
    room.bob.submit(NO_RELU)

    room.prof.patch(ASSIGNMENT, {"title": "Renamed"})
    assert room.grade("bob") == 12
    room.prof.patch(ASSIGNMENT, {"section_dates": None})
    assert room.grade("bob") == 6


@on_sqlite
def test_of_several_sections_with_dates_the_most_generous_counts(room, clock):
    day = [clock.after(days=days) for days in range(6)]
    move(room, "ada", "Lab A; Lecture")
    move(room, "bob", "Lab A; Lab B")
    dates = [
        {"section": "Lab A", "opens": day[1], "due": day[2]},
        {"section": "Lab B", "opens": day[3], "due": day[4]},
    ]
    room.assign(due=day[5], section_dates=dates)
    assert times_of(room.ada) == (day[1], day[2], day[2])
    assert times_of(room.bob) == (day[1], day[4], day[4])
    assert times_of(room.member("cy")) == (None, day[5], day[5])


@on_sqlite
def test_an_extension_and_extra_time_come_on_top_of_a_sections_dates(room, clock):
    day = [clock.after(days=days) for days in range(6)]
    room.assign(due=day[3], section_dates=[{"section": "Lab A", "due": day[1]}])
    given = room.ta.put(f"{ASSIGNMENT}/extensions/ada", {"due": day[2]})
    assert (given["due"], given["warnings"]) == (day[2], [])
    room.prof.patch(ASSIGNMENT, {"section_dates": [{"section": "Lab A", "due": day[4]}]})
    standing = room.ta.get(f"{ASSIGNMENT}/standings/ada")
    assert (standing["due"], len(standing["warnings"])) == (day[4], 1)

    room.prof.patch(ASSIGNMENT, {"time_limit": 30})
    room.ta.put(f"{ASSIGNMENT}/extensions/ada", {"extra_minutes": 10})
    assert room.ada.get(ASSIGNMENT)["closes"] == clock.after(days=4, minutes=10)


@on_sqlite
def test_a_quiz_ends_when_the_students_section_closes(room, clock):
    early = {"section": "Lab A", "due": clock.after(minutes=10)}
    late = {"section": "Lab B", "opens": clock.after(hours=1)}
    room.assign(time_limit=20, due=clock.after(hours=2), section_dates=[early, late])
    start(room.bob, 403)
    assert start(room.ada)["ends_at"] == early["due"]
    room.ada.put(SAVED, {"answers": NO_RELU})
    clock.advance(minutes=10)
    collect_all(room.site)
    assert room.grade() == 10
    room.ada.get(f"{PROBLEM}/solution", 403)


@pytest.mark.parametrize("how", ["one", "file", "list"])
def test_moving_a_student_changes_their_grade_in_the_feed(room, clock, how):
    later = [{"section": "Lab B", "due": clock.after(days=1)}]
    times = {"due": clock.after(days=-1), "closes": clock.after(days=1)}
    room.assign(late_penalty=0.25, section_dates=later, **times)
    room.ada.submit(RIGHT)
    assert room.grade() == 9
    if how == "one":
        move(room, "ada", "Lab B")
    elif how == "file":
        room.prof.post(f"{COURSE}/roster", expect=200, data="Username,Section\nada,Lab B\n")
    else:
        ada = {"username": "ada", "lms_id": "7", "section": "Lab B"}
        room.prof.put(f"{COURSE}/roster", {"members": [ada]})
    assert room.grade() == 12
    assert room.prof.get(f"{COURSE}/grade-changes")["items"][-1]["cause"] == "section"


@pytest.mark.parametrize("problem", [TEXTBOOK, OWN_NUMBERS])
def test_no_solution_is_shown_until_every_section_has_closed(room, clock, problem):
    # The assignment's own dates never close, but they apply to nobody.
    dates = [
        {"section": "Lab A", "due": clock.after(days=1)},
        {"section": "Lab B", "opens": clock.after(days=3), "due": clock.after(days=4)},
    ]
    room.assign(problem, section_dates=dates)
    for days, status in [(2, 403), (1.5, 403), (1, 200)]:
        clock.advance(days=days)
        room.ada.get(f"{PROBLEM}/solution", status)
    room.member("cy")
    room.ada.get(f"{PROBLEM}/solution", 403)


def test_shared_numbers_stay_secret_while_a_later_section_has_attempts_left(room, clock):
    later = [{"section": "Lab B", "due": clock.after(days=3)}]
    policy = {"solutions": "when_finished", "max_attempts": 1, "section_dates": later}
    room.assign(due=clock.after(days=1), **policy)
    clock.advance(days=2)
    room.ada.get(f"{PROBLEM}/solution", 403)
    room.bob.submit(RIGHT)
    room.ada.get(f"{PROBLEM}/solution")


def test_a_new_zone_moves_a_sections_clock_times(room):
    room.assign(section_dates=[{"section": "Lab A", "due": "2030-02-01T23:59"}])
    assert room.ada.get(ASSIGNMENT)["due"] == "2030-02-01T15:59:00+00:00"
    room.prof.patch(COURSE, {"timezone": "Europe/Paris", "keep_clock_times": True})
    assert room.ada.get(ASSIGNMENT)["due"] == "2030-02-01T22:59:00+00:00"


@on_sqlite
def test_a_copy_moves_a_sections_dates(room):
    room.assign(section_dates=[{"section": "Lab A", "due": "2030-02-01T23:59"}])
    room.prof.post(f"{COURSE}/copies", {"slug": "next", "title": "Next", "shift_days": 7})
    [dates] = room.prof.get("/courses/next/assignments/hw")["section_dates"]
    assert (dates["section"], dates["due"]) == ("Lab A", "2030-02-08T15:59:00+00:00")


@on_sqlite
@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        ([{"section": "Lab C", "due": "2030-03-01T10:00"}], "section called Lab C"),
        ([{"section": "Lab A"}, {"section": "lab-a"}], "none twice"),
        ([{"section": "Lab A; Lab B"}], "one section"),
        ([{"section": "Lab A", "opens": "2030-03-01T10:00"}], "Lab A: It cannot be due before"),
        ([{"section": "Lab A", "closes": "2030-01-20T10:00"}], "Lab A: It cannot close before"),
    ],
)
def test_dates_that_cannot_work_are_refused(room, dates, cause):
    assert cause in str(room.assign(due="2030-02-01T10:00", section_dates=dates, expect=422))


@on_sqlite
def test_an_emptied_section_does_not_block_an_edit(room, clock):
    late_work = {"section": "Lab A", "due": clock.after(days=1), "closes": clock.after(days=2)}
    made = room.assign(OWN_NUMBERS, late_penalty=0.5, section_dates=[late_work])
    assert made["warnings"] == []
    move(room, "ada", "Lab B")
    assert room.prof.patch(ASSIGNMENT, made)["section_dates"] == made["section_dates"]


def test_a_section_filters_what_staff_see(room):
    room.assign()
    room.ada.submit(RIGHT)
    room.bob.submit(NO_RELU)
    for path in (f"{COURSE}/roster", f"{COURSE}/gradebook", f"{ASSIGNMENT}/standings"):
        assert [row["username"] for row in room.ta.get(path, section="lab b")["items"]] == ["bob"]
        room.ta.get(path, 422, section="Lab C")
    [attempt] = room.ta.get("/attempts", course="nn", section="Lab B")["items"]
    assert attempt["username"] == "bob"
    room.ada.get("/attempts", 422, course="nn", section="Lab B")
    [insight] = room.ta.get(f"{ASSIGNMENT}/insight", section="Lab B")["problems"]
    assert insight["scores"]["mean"] == pytest.approx(5 / 6)
    [flags] = room.ta.get(f"{ASSIGNMENT}/flags", section="Lab A")["problems"]
    assert flags["attempted"] == 1

    file = room.ta.send("GET", f"{COURSE}/gradebook.csv?format=canvas&section=Lab+B").data
    _, row = csv.DictReader(io.StringIO(file.decode("utf-8-sig")))
    assert (row["SIS Login ID"], row["Section"], row["Homework"]) == ("bob", "Lab B", "10")
