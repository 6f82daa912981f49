"""The roster follows the LMS's."""

import pytest

from grader import lti
from grader.services.base.rights import OPERATOR, Right, authorize
from grader.services.lms.client import client_of
from grader.services.lms.courses import enrol_person
from tests.support.databases import on_sqlite
from tests.support.lms.tool import RIGHT_BOXES, Tab
from tests.support.school import RIGHT, Client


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
        monkeypatch.undo()
        listed = fetch(*asked)
        clock.advance(seconds=1)
        Tab(lms.start_url(link, course.enrol("cy", name="Cy").id))
        return listed

    monkeypatch.setattr(client_of(site), "fetch_roster", slowly)
    grader.work()
    assert set(grader.roster(teacher.course)) == {"Ada", "Bob", "Cy", "Teacher"}


@on_sqlite
def test_the_list_does_not_sign_out_a_manager_whom_moodle_has_just_sent(lms, grader, course, clock):
    course.enrol("boss", "manager", name="Boss")
    boss = Tab(lms.start_url(course, "boss"))
    slug = boss.course
    grader.work()
    assert set(grader.roster(slug)) == {"Ada", "Bob", "Boss", "Teacher"}
    assert "Content saved" in boss.post().go_on().text
    clock.advance(hours=25)
    Tab(lms.start_url(course, "teacher"))
    grader.work()
    assert "Boss" not in grader.roster(slug)


@on_sqlite
def test_a_student_who_comes_back_is_sent_their_grade_again(
    lms, grader, course, teacher, link, clock
):
    for name in ("ada", "bob"):
        Tab(lms.start_url(link, name)).post(**RIGHT_BOXES)
    course.users["ada"].active = False
    grader.work()  # Ada's grade is refused
    course.users["bob"].active = False
    link.column.grades.clear()  # Moodle deletes the grades of someone who is unenrolled
    teacher.post("lms/roster")
    grader.work()
    course.users["ada"].active = course.users["bob"].active = True
    clock.advance(seconds=2)
    teacher.post("lms/roster")
    grader.work()
    assert link.column.points == {"ada": 12, "bob": 12}


def test_a_file_and_the_lms_list_the_same_people(lms, grader, course, teacher, link):
    roster = f"/courses/{teacher.course}/roster"
    Tab(lms.start_url(link, "ada"))
    file = b"Student ID,Name,Email\n0071,Ada,ADA@example.edu\n0072,Cy,cy@example.edu"
    done = grader.admin.post(roster, expect=200, data=file)
    assert [change["action"] for change in done["changes"]] == ["changed", "added"]
    Tab(lms.start_url(link, course.enrol("cy", name="Cy", email="cy@example.edu").id))
    members = grader.admin.get(roster)["items"]
    assert [m["student_number"] for m in members if m["role"] == "student"] == ["0071", "0072"]


@on_sqlite
def test_a_grade_is_sent_once_the_lms_lists_its_student(grader, course, teacher, link):
    path = f"/courses/{teacher.course}"
    grader.admin.put(f"{path}/roster/cy", {"name": "Cy", "email": "cy@example.edu"})
    grader.admin.put(f"{path}/assignments/hw/overrides/cy", {"points": 9, "reason": "On paper."})
    grader.work()
    assert "not enrolled by the LMS" in teacher.get("?state=failed").text
    course.enrol("cy", name="Cy", email="cy@example.edu")
    teacher.post("lms/roster")
    grader.work()
    assert link.column.points == {"cy": 9}


def test_an_email_in_the_lms_takes_nobody_s_work(lms, grader, course, teacher, link):
    slug = teacher.course
    grader.admin.put(f"/courses/{slug}/roster/cy", {"email": "cy@example.edu"})
    script = grader.admin.post(f"/courses/{slug}/tokens", {"scopes": ["submit"]})["token"]
    problem = f"/courses/{slug}/assignments/hw/problems/p"
    Client(grader.admin.app, script).post(f"{problem}/attempts?username=cy", {"answers": RIGHT})
    Tab(lms.start_url(link, course.enrol("eve", name="Eve", email="cy@example.edu").id))
    assert grader.roster(slug)["Eve"]["username"] != "cy"


def test_a_mistyped_number_in_the_lms_takes_nobody_s_work(site, grader, teacher, link):
    slug = teacher.course
    details = {"name": "Cy Diaz", "student_number": "0072"}
    grader.admin.put(f"/courses/{slug}/roster/cy", details)
    script = grader.admin.post(f"/courses/{slug}/tokens", {"scopes": ["submit"]})["token"]
    problem = f"/courses/{slug}/assignments/hw/problems/p"
    Client(grader.admin.app, script).post(f"{problem}/attempts?username=cy", {"answers": RIGHT})
    with site.database.write() as connection:
        access = authorize(connection, OPERATOR, slug, Right.MANAGE_COURSE)
        for name, is_cy in (("Eve Moss", False), ("Cyrus Diaz", True)):
            person = lti.Person(id=name, role=lti.Role.STUDENT, name=name, student_number="0072")
            assert (
                enrol_person(connection, access, person, site.clock()).username == "cy"
            ) == is_cy
