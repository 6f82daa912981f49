"""A launch inside another site's frame, in Chromium with third-party cookies blocked."""

import pytest

from grader import lti
from tests.support.lms.chromium import cookie_blocking_chromium


@pytest.fixture(scope="module")
def browser():
    with cookie_blocking_chromium() as browser:
        yield browser


@pytest.mark.parametrize(
    ("lms", "partitioned", "heading"),
    [
        ("moodle", False, "wrong_state"),  # shows that the browser does block cookies
        ("moodle", True, "Welcome, Ada Example"),
        ("canvas", False, "Welcome, Ada Example"),
    ],
    indirect=["lms"],
)
def test_a_partitioned_cookie_or_the_platforms_storage_carries_the_state(
    browser, lms, tool, link, partitioned, heading
):
    tool.partitioned = partitioned
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(lms.course_page(link, "ada"))
        assert page.frame_locator("#tool").locator("h1").inner_text() == heading


def test_the_close_message_ends_a_registration(browser, lms, tool):
    page_text = f"<script>parent.postMessage({{subject: '{lti.CLOSE_SUBJECT}'}}, '*')</script>"
    tool.app.add_url_rule("/done", "done", lambda: page_text)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(lms.framed(tool.url + "/done"))
        assert page.wait_for_function("document.title === 'Closed'").json_value()
