"""Inside another site's frame, in a Chromium that blocks third-party cookies."""

from urllib.parse import urlencode

import pytest

from grader.lti import Tool
from grader.services.base.rights import OPERATOR
from grader.services.lms.platforms import invite_platform
from tests.support.browser import assert_accessible, assert_fits_phone, chromium, log_in
from tests.support.databases import on_sqlite
from tests.support.lms.loopback import serve
from tests.support.lms.strict import StrictLms
from tests.support.lms.tool import RIGHT_BOXES, Tab
from tests.support.visitor import account_with_password

__all__ = ["chromium"]

pytestmark = [on_sqlite, pytest.mark.slow]
both = pytest.mark.parametrize("lms", ["moodle", "canvas"], indirect=True)


@pytest.fixture
def page(chromium):
    with chromium.new_context(locale="en-GB", ignore_https_errors=True) as context:
        context.set_default_timeout(15_000)
        yield context.new_page()


@pytest.fixture
def no_cookies_in_frames(app, monkeypatch):
    """As in a browser that keeps not even a Partitioned cookie there."""
    respond = app.wsgi_app

    def forget(environment, start_response):
        if environment.get("HTTP_SEC_FETCH_DEST") == "iframe":
            environment.pop("HTTP_COOKIE", None)
        return respond(environment, start_response)

    monkeypatch.setattr(app, "wsgi_app", forget)


def work_and_submit(place):
    for box, text in RIGHT_BOXES.items():
        place.locator(f'[name="{box}"]').fill(text)
    place.locator("form.answers button.primary").click()
    assert "100%" in place.locator("#result").inner_text()


@both
def test_the_framed_worksheet_submits(page, lms, grader, link):
    page.goto(grader.url + "/login")
    page.evaluate("document.cookie = 'third-party=1; SameSite=None; Secure'")
    page.goto(lms.course_page(link, "ada"))
    frame = page.frame_locator("#tool")
    work_and_submit(frame)
    assert frame.locator("body").evaluate("document.cookie") == ""
    grader.work()
    assert link.column.points == {"ada": 12}


def test_it_also_submits_over_https_where_the_cookies_are_stricter(page, app, lms, course, link):
    with serve(app, tls="adhoc") as port:
        course.client.login_url = f"https://127.0.0.1:{port}/lti/login"
        course.client.redirect_uris = [f"https://127.0.0.1:{port}/lti/launch"]
        page.goto(lms.course_page(link, "ada"))
        work_and_submit(page.frame_locator("#tool"))
    assert {cookie["name"][:7] for cookie in page.context.cookies()} == {"__Host-"}


@both
@pytest.mark.usefixtures("no_cookies_in_frames")
def test_with_no_cookies_at_all_a_new_window_takes_over(page, lms, grader, link):
    lms.calls.clear()
    page.goto(lms.course_page(link, "ada"))
    role = "button" if lms.is_canvas else "link"
    button = page.frame_locator("#tool").get_by_role(role, name="Open in a new window")
    button.wait_for()
    # Canvas's storage lets the launch finish in the frame. Moodle's has yet to begin.
    assert lms.calls["authorise"] == lms.is_canvas
    with page.expect_popup() as opened:
        button.click()
    work_and_submit(opened.value)


@both
def test_registration_and_deep_linking_work_in_a_frame(page, lms, grader):
    address = invite_platform(grader.site, OPERATOR, Tool(grader.url))
    page.goto(lms.framed(f"{address}&{urlencode(lms.registration_params())}"))
    page.wait_for_function("document.title === 'Closed'")
    course = lms.add_course()
    course.enrol("teacher", "instructor")
    if lms.is_canvas:
        grader.trust(lms.install(grader.url))
        course.client = list(lms.clients.values())[-1]
    page.goto(lms.course_page(course, "teacher"))
    frame = page.frame_locator("#tool")
    frame.get_by_label("Title").fill("Week 1")
    frame.locator('[value="mlp-forward"]').check()
    frame.get_by_role("button", name="Make it and use it").click()
    frame.get_by_text("Content saved").wait_for()
    assert (course.links[0].column.label, course.links[0].column.maximum) == ("Week 1", 10)


def test_an_unregistered_site_cannot_frame_the_grader(page, grader, course):
    with (
        StrictLms("moodle") as stranger,
        page.expect_console_message(lambda said: "frame-ancestors" in said.text),
    ):
        page.goto(stranger.framed(grader.url + "/login"))
    assert page.frame_locator("#tool").locator("#password").count() == 0


def test_the_pages_are_accessible_and_fit_a_phone(page, lms, grader, course, teacher, link):
    Tab(lms.start_url(link, "ada")).post(**RIGHT_BOXES)
    account_with_password(grader.site, "boss", "admin")
    page.goto(grader.url + "/login")
    log_in(page, "boss")
    pages = ("/lti/platforms", f"/teach/{teacher.course}/lms", "/lti/launch")
    for url in (*(grader.url + path for path in pages), lms.start_url(course, "teacher")):
        page.goto(url)
        page.locator("h1").wait_for()
        page.wait_for_load_state()
        assert_accessible(page)
        assert_fits_phone(page)
