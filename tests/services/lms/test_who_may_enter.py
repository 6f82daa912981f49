"""The LMS decides what a launch opens, in which role, and in which zone and language."""

from dataclasses import replace

import pytest

from grader.services.base.rights import OPERATOR
from grader.services.base.versions import tag_of
from grader.services.lms import platforms
from tests.support.databases import on_sqlite
from tests.support.lms.strict.forgeries import ABSENT
from tests.support.lms.strict.names import NRPS
from tests.support.lms.tool import RIGHT_BOXES, Tab

canvas = pytest.mark.parametrize("lms", ["canvas"], indirect=True)


@pytest.fixture
def exam(grader, course, teacher):
    """A second assignment's link, which the LMS may hide."""
    grader.assign(teacher.course, "exam", title="Final exam")
    return course.add_link("Exam", {"assignment": "exam"}, 12)


def grades(grader, course):
    rows = grader.admin.get(f"/courses/{course}/gradebook")["items"]
    return {row["name"]: row["grades"] for row in rows if any(row["grades"].values())}


def test_a_launch_opens_only_its_own_assignment(lms, grader, teacher, link, exam):
    Tab(lms.start_url(exam, "ada"))  # in another browser, before the LMS hid it
    ada, home = Tab(lms.start_url(link, "ada")), f"/courses/{teacher.course}"
    assert "Homework" in ada.get(home).text
    assert "Final exam" not in ada.text
    for path in ("exam", "exam/p"):
        assert ada.get(f"{home}/{path}").page.status_code == 403
    assert "its own link in the LMS" in ada.post(f"{home}/exam/p", **RIGHT_BOXES).text
    assert grades(grader, teacher.course) == {}


@on_sqlite
def test_a_link_without_an_assignment_opens_none(lms, course, teacher):
    ada = Tab(lms.start_url(course.add_link(), "ada"))
    assert ada.get(f"/courses/{teacher.course}/hw/p").page.status_code == 403


@on_sqlite
def test_each_link_stays_open_for_twelve_hours_from_its_own_launch(lms, link, exam, clock):
    sitting = Tab(lms.start_url(exam, "ada"))
    clock.advance(hours=11)
    homework = Tab(lms.start_url(link, "ada"), sitting.session)
    assert sitting.get("").page.status_code == 200
    clock.advance(hours=2)
    assert (sitting.get("").page.status_code, homework.get("").page.status_code) == (403, 200)


def test_an_instructor_opens_more_and_shuts_it_again(lms, grader, teacher, link, exam):
    ada, home = Tab(lms.start_url(link, "ada")), f"/courses/{teacher.course}"
    seen = '{"opens_all": false, "open_assignments": []}'
    teacher.post(open_assignments="exam", seen=seen)
    assert ada.get(f"{home}/exam/p").page.status_code == 200
    assert teacher.post(opens_all="on", seen=seen).page.status_code == 409
    grader.assign(teacher.course, "later")
    assert ada.get(f"{home}/later/p").page.status_code == 403
    assert grader.admin.patch(f"{home}/lms", {"opens_all": True})["open_assignments"] == ["exam"]
    assert ada.get(f"{home}/later/p").page.status_code == 200
    teacher.post()
    assert ada.get(f"{home}/exam/p").page.status_code == 403


@on_sqlite
def test_two_courses_work_at_once_until_someone_else_launches(lms, grader, course, link):
    other = lms.copy_course(course)
    other.enrol("ada", name="Ada")
    first = Tab(lms.start_url(link, "ada"))
    second = Tab(lms.start_url(other.links[0], "ada"), first.session)
    for tab in (first, second):
        assert tab.post(**RIGHT_BOXES).page.status_code == 200
        assert grades(grader, tab.course) == {"Ada": {"hw": 12}}
    home = first.session.get(grader.url, headers={"Referer": first.page.url})
    assert home.url == f"{grader.url}/courses/{first.course}"
    Tab(lms.start_url(link, "bob"), first.session)
    assert second.get("").page.status_code == 404


@on_sqlite
def test_frames_that_launch_at_the_same_moment_both_work(lms, link, exam):
    one, two = Tab(lms.start_url(link, "ada")), Tab(lms.start_url(exam, "ada"))
    one.session.cookies.update(two.session.cookies)  # neither launch saw the other's cookies
    assert [one.session.get(tab.page.url).status_code for tab in (one, two)] == [200, 200]


@on_sqlite
def test_signing_out_ends_every_launch(lms, link, exam):
    ada = Tab(lms.start_url(link, "ada"))
    last = Tab(lms.start_url(exam, "ada"), ada.session)
    copied = ada.session.cookies.copy()
    last.post("/logout")
    ada.session.cookies = copied
    assert ada.get("").path == "/login"


@on_sqlite
@pytest.mark.parametrize("removed", ["registration", "deployment"])
def test_a_sign_in_ends_with_the_registration_or_deployment_that_issued_it(
    site, lms, grader, course, teacher, link, removed
):
    ada = Tab(lms.start_url(link, "ada"))
    [first] = platforms.list_registrations(site, OPERATOR)
    grader.trust(lms.install(grader.url))
    elsewhere = lms.add_course()
    elsewhere.enrol("bob")
    bob = Tab(lms.start_url(elsewhere.add_link(), "bob"))
    if removed == "registration":
        platforms.remove_platform(site, OPERATOR, first.id)
    else:
        without = replace(first.platform, deployments=frozenset())
        platforms.register_platform(site, OPERATOR, without, expected=[tag_of(first.state)])
    platforms.register_platform(site, OPERATOR, first.platform)
    assert (ada.get("").path, teacher.get("").path) == ("/login", "/login")
    assert bob.get("").path.startswith("/courses/")


def test_a_non_editing_teacher_is_an_assistant_throughout(
    lms, grader, course, teacher, link, clock
):
    course.enrol("tutor", "non-editing-teacher", name="Tutor")
    tutor = Tab(lms.start_url(link, "tutor"))
    assert tutor.path == f"/teach/{teacher.course}/assignments/hw"
    assert tutor.get("hw/edit").page.status_code == 403
    clock.advance(hours=25)
    Tab(lms.start_url(link, "ada"))
    grader.work()
    assert grader.roster(teacher.course)["Tutor"]["role"] == "ta"
    course.users["tutor"].role = "student"
    Tab(lms.start_url(link, "tutor"))
    assert grader.roster(teacher.course)["Tutor"]["role"] == "student"


@on_sqlite
def test_without_a_roster_nobody_new_is_made_an_instructor(lms, grader, course, teacher, link):
    course.enrol("tutor", "non-editing-teacher", name="Tutor")
    for name in ("tutor", "teacher"):
        Tab(lms.start_url(link, name, claims={NRPS: ABSENT}))
        lms.trouble = "throttling"
        Tab(lms.start_url(link, name))
        lms.trouble = None
    roles = {name: member["role"] for name, member in grader.roster(teacher.course).items()}
    assert roles == {"Teacher": "instructor", "Tutor": "ta"}


@on_sqlite
@pytest.mark.parametrize("who", ["teacher", "colleague"])
def test_switching_role_to_student_is_a_preview(lms, grader, course, teacher, link, exam, who):
    course.enrol(who, "instructor", name=who).switched_role = "student"
    preview = Tab(lms.start_url(link, who))
    assert preview.path == f"/courses/{teacher.course}/hw/p"
    assert "Nothing here is graded" in preview.text
    assert preview.post(**RIGHT_BOXES).page.status_code == 200
    assert preview.get(f"/courses/{teacher.course}/exam/p").page.status_code == 403
    assert preview.get(f"/teach/{teacher.course}/gradebook").page.status_code == 403
    assert grader.roster(teacher.course)[who]["role"] == "instructor"
    grader.work()
    assert (grades(grader, teacher.course), lms.calls["score"]) == ({}, 0)


@on_sqlite
def test_a_preview_leaves_the_teachers_other_tab_working(lms, course, teacher, link):
    course.users["teacher"].switched_role = "student"
    Tab(lms.start_url(link, "teacher"), teacher.session)
    assert "The course is saved" in teacher.post(opens_all="on").text


@on_sqlite
@canvas
def test_a_designer_places_and_edits_assignments_and_sees_no_work(lms, course, teacher):
    course.enrol("dee", "designer", name="Dee")
    Tab(lms.start_url(course, "dee")).post(title="W2", points="5", exercise="mlp-forward").go_on()
    dee, teach = Tab(lms.start_url(course.links[1], "dee")), f"/teach/{teacher.course}"
    assert (dee.page.status_code, dee.path) == (200, f"{teach}/assignments/w2/edit")
    assert dee.get(teach).path == f"/courses/{teacher.course}"
    for page in ("gradebook", "attempts", "roster"):
        assert dee.get(f"{teach}/{page}").page.status_code == 403


@on_sqlite
@pytest.mark.parametrize(
    ("offered", "due", "zone"),
    [
        ("Asia/Shanghai", None, "Asia/Shanghai"),
        ("99", None, "UTC"),
        ("Asia/Shanghai", "2031-01-01T23:59", "UTC"),
    ],
)
def test_a_new_course_takes_its_instructors_zone(
    lms, grader, course, teacher, link, offered, due, zone
):
    grader.admin.patch(f"/courses/{teacher.course}/assignments/hw", {"due": due})
    course.users["ada"].timezone, course.users["teacher"].timezone = "Europe/Paris", offered
    for name in ("ada", "teacher"):
        Tab(lms.start_url(link, name))
    assert grader.admin.get(f"/courses/{teacher.course}")["timezone"] == zone


def test_a_new_zone_asks_whether_deadlines_keep_their_clock_time(lms, grader, teacher, link):
    Tab(lms.start_url(link, "ada"))
    hw = f"/courses/{teacher.course}/assignments/hw"
    ada = grader.roster(teacher.course)["Ada"]["username"]
    grader.admin.patch(hw, {"due": "2031-01-01T23:59"})
    grader.admin.put(f"{hw}/extensions/{ada}", {"due": "2031-01-03T23:59"})
    form = {"title": "Networks", "timezone": "Asia/Shanghai"}
    assert "Choose what the new zone does" in teacher.post("settings", **form).text
    teacher.post(**form, keep_clock_times="yes")
    assert grader.admin.get(hw)["due"].startswith("2031-01-01T15:59")
    assert "2031-01-03T15:59" in grader.admin.send("GET", f"{hw}/standings/{ada}").text
    teacher.post(title="Networks", timezone="Asia/Tokyo", keep_clock_times="no")
    assert grader.admin.get(hw)["due"].startswith("2031-01-01T15:59")


@on_sqlite
@pytest.mark.parametrize(
    ("lms", "locale", "language"),
    [("moodle", "zh_tw", "zh-Hant"), ("canvas", "zh-Hans", "zh-Hans"), ("moodle", "fr", "en")],
    indirect=["lms"],
)
def test_the_language_is_the_lms_s_until_the_student_chooses(lms, course, link, locale, language):
    course.users["ada"].locale = locale
    ada = Tab(lms.start_url(link, "ada"))
    assert f'<html lang="{language}">' in ada.text
    ada.post("/language", language="en")
    assert '<html lang="en">' in Tab(lms.start_url(link, "ada"), ada.session).text
