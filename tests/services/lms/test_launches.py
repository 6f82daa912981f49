"""What a launch makes, where it lands, and what a bad one gets."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from requests.cookies import RequestsCookieJar

from grader.web.app import create_app
from tests.support.databases import on_sqlite
from tests.support.lms.strict import FORGERIES
from tests.support.lms.strict.forgeries import ABSENT
from tests.support.lms.strict.names import LTI
from tests.support.lms.tool import Tab
from tests.support.lms.visitor import launch_form, new_session

CAUSES = {
    "alg_none": "wrong_algorithm",
    "alg_hs256": "wrong_algorithm",
    "alg_rs512": "wrong_algorithm",
    "not_a_jwt": "malformed_token",
    "missing_nonce": "wrong_nonce",
    "missing_state": "wrong_state",
    "missing_version": "wrong_version",
}


@on_sqlite
def test_a_student_lands_on_the_worksheet_and_joins_no_account(lms, grader, teacher, link):
    namesake = grader.school.account("ada@example.edu")
    grader.school.account("ada")
    ada = Tab(lms.start_url(link, "ada"))
    assert (ada.page.status_code, ada.path) == (200, f"/courses/{teacher.course}/hw/p")
    member = grader.roster(ada.course)["Ada"]
    assert (member["role"], member["email"], member["joined"]) == ("student", "ada@example.edu", 0)
    assert namesake.get("/courses")["items"] == []
    assert ada.get(f"/teach/{ada.course}/lms").page.status_code == 403


@on_sqlite
@pytest.mark.parametrize("lms", ["canvas"], indirect=True)
def test_rights_come_from_the_role_in_the_course_alone(lms, grader, course, teacher, link):
    for role in ("student", "assistant", "observer", "test-student", "site-admin"):
        course.enrol(role, role, name=role)
        tab = Tab(lms.start_url(link, role))
        assert tab.page.status_code == 200
        assert ("does not list you" in tab.text) == (role in ("observer", "site-admin"))
    found = {name: (m["role"], m["is_test"]) for name, m in grader.roster(teacher.course).items()}
    assert found == {
        "Teacher": ("instructor", False),
        "student": ("student", False),
        "assistant": ("ta", False),
        "test-student": ("student", True),
    }
    course.enrol("teacher", "student", name="Teacher")
    Tab(lms.start_url(link, "teacher"))
    assert teacher.get("").path == "/login"


@on_sqlite
def test_a_launch_needs_no_name_email_or_context(lms, teacher, link):
    bare = Tab(lms.start_url(link, "ada", claims=dict.fromkeys(["name", "email"], ABSENT)))
    assert bare.path.endswith("/hw/p")
    outside = Tab(lms.start_url(link, "ada", claims={LTI + "context": ABSENT}))
    assert outside.path.endswith("/hw/p")
    assert outside.course != teacher.course


@on_sqlite
def test_a_student_waits_on_the_assignments_page_until_it_opens(lms, grader, teacher, link, clock):
    grader.admin.patch(f"/courses/{teacher.course}/assignments/hw", {"opens": clock.after(days=1)})
    ada = Tab(lms.start_url(link, "ada"))
    assert (ada.page.status_code, ada.path) == (200, f"/courses/{teacher.course}/hw")


@on_sqlite
def test_every_bad_launch_gets_a_page_a_log_line_and_no_sign_in(lms, grader, course, caplog):
    link = course.add_link()
    for name in FORGERIES:
        caplog.clear()
        tab, cause = Tab(lms.start_url(link, "ada", forge=name)), CAUSES.get(name, name)
        assert tab.page.status_code == 400
        assert f"<code>{cause}</code>" in tab.text
        assert re.search("Ask |Open |Try again|Sign in to the LMS", tab.text)
        assert f"LTI launch refused: {cause}: " in caplog.text
        assert tab.get("/").path == "/login"
    assert grader.admin.get("/courses")["items"] == []


@pytest.mark.parametrize("iss", ["https://unknown.invalid", "nul\0", ""])
def test_a_login_from_an_unknown_platform_is_refused(app, iss):
    reply = app.test_client().post("/lti/login", data={"iss": iss, "login_hint": "1"})
    assert reply.status_code == 400
    assert "could not be opened" in reply.text


def test_a_launch_is_good_once_on_any_node_and_only_in_its_own_browser(lms, site, link):
    session = new_session()
    form = launch_form(session, lms.start_url(link, "ada"))
    form.fields["held_state"] = form.fields["state"]
    assert "wrong_state" in form.submit(new_session()).text
    cookie = "; ".join(f"{each.name}={each.value}" for each in session.cookies)

    def replay(node):
        client = node.test_client(use_cookies=False)
        return client.post("/lti/launch", data=form.fields, headers={"Cookie": cookie}).status_code

    with ThreadPoolExecutor(6) as pool:
        assert (
            sorted(pool.map(replay, [create_app(site), create_app(site)] * 3)) == [303] + [400] * 5
        )


@on_sqlite
@pytest.mark.parametrize("place", ["document", "iframe"])
def test_over_plain_http_no_secure_cookie_is_needed(lms, teacher, link, place):
    session = new_session()
    session.cookies = RequestsCookieJar()  # like Safari, it makes no exception for loopback
    session.headers["Sec-Fetch-Dest"] = place
    assert Tab(lms.start_url(link, "ada"), session).path == f"/courses/{teacher.course}/hw/p"


@on_sqlite
def test_a_login_lasts_ten_minutes(lms, link, clock):
    session = new_session()
    form = launch_form(session, lms.start_url(link, "ada"))
    clock.advance(minutes=11)
    assert "used_state" in form.submit(session).text


def test_a_class_that_arrives_at_once_in_a_copied_course_shares_one(lms, grader, course, link):
    copy = lms.copy_course(course)
    starts = [lms.start_url(copy.links[0], copy.enrol(f"s{n // 2}").id) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        [path] = {tab.path for tab in pool.map(Tab, starts)}
    slug = path.split("/")[2]
    assert len(grader.admin.get(f"/courses/{slug}/roster")["items"]) == 4
    assert len(grader.admin.get(f"/courses/{slug}/assignments")["items"]) == 1


@on_sqlite
def test_only_registered_platforms_may_frame_a_page(app, lms, grader):
    def ancestors():
        policy = app.test_client().get("/login").headers["Content-Security-Policy"]
        return policy.partition("frame-ancestors ")[2]

    assert ancestors() == "'none'"
    grader.trust(lms.install(grader.url))
    assert ancestors() == lms.url


@on_sqlite
def test_schools_that_share_an_issuer_and_a_course_id_stay_apart(lms, grader, course, teacher):
    grader.trust(lms.install(grader.url))
    other = lms.add_course()
    other.enrol("teacher", "instructor")
    same_id = {LTI + "context": {"id": course.id}}
    tab = Tab(lms.start_url(other, "teacher", claims=same_id))
    assert tab.course != teacher.course
    assert tab.get(f"/teach/{teacher.course}/lms").page.status_code == 404
