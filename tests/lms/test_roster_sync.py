"""The roster follows the LMS's."""

import pytest

from grader.services.lms.client import client_of
from tests.support.databases import on_sqlite
from tests.support.lms.tool import RIGHT_BOXES, Tab


@pytest.mark.parametrize(
    ("lms", "database_kind"), [("moodle", "sqlite"), ("canvas", "postgresql")], indirect=["lms"]
)
def test_every_page_is_read_and_a_dropped_student_keeps_their_work(
    lms, grader, course, teacher, link
):
    lms.page_size = 2
    course.enrol("parent", "observer", name="Parent")
    grader.admin.put(f"/courses/{teacher.course}/roster/guest", {"name": "Guest"})
    ada = Tab(lms.start_url(link, "ada")).post(**RIGHT_BOXES)
    grader.work()
    assert set(grader.roster(teacher.course)) == {"Ada", "Bob", "Teacher", "Guest"}

    course.users["ada"].active = False
    teacher.post("lms/roster")
    grader.work()
    assert set(grader.roster(teacher.course)) == {"Bob", "Teacher", "Guest"}
    assert ada.get("").path == "/login"

    course.users["ada"].active = True
    Tab(lms.start_url(link, "ada"))
    rows = grader.admin.get(f"/courses/{teacher.course}/gradebook")["items"]
    assert {row["name"]: row["grades"]["hw"] for row in rows}["Ada"] == 12


@on_sqlite
def test_a_failed_sync_says_why_drops_nobody_and_comes_round_again(
    lms, grader, course, teacher, clock
):
    lms.trouble = "down"
    grader.work()
    assert "HTTP 503" in teacher.get("").text
    lms.trouble = None
    clock.advance(minutes=6)
    grader.work()
    assert "HTTP 503" not in teacher.get("").text
    course.users.clear()
    teacher.post("lms/roster")
    grader.work()
    assert "listed nobody" in teacher.get("").text
    assert set(grader.roster(teacher.course)) == {"Ada", "Bob", "Teacher"}


@on_sqlite
def test_someone_who_arrives_while_the_list_is_read_is_not_dropped(
    site, lms, grader, course, teacher, link, clock, monkeypatch
):
    fetch = client_of(site).fetch_roster

    def slowly(*asked):
        listed = fetch(*asked)
        clock.advance(seconds=1)
        Tab(lms.start_url(link, course.enrol("cy", name="Cy").id))
        return listed

    monkeypatch.setattr(client_of(site), "fetch_roster", slowly)
    grader.work()
    assert set(grader.roster(teacher.course)) == {"Ada", "Bob", "Cy", "Teacher"}
