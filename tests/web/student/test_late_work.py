"""A student is warned before a late attempt is spent, and sees what it cost."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest

from grader.web.app import create_app
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.programs import need_module
from tests.support.school import ASSIGNMENT, TEXTBOOK, Classroom, wrong_y
from tests.support.visitor import Visitor, hidden_fields

SHEET = "/courses/nn/hw/p"
RIGHT = {"z[0]": "1", "z[1]": "-1", "h[0]": "1", "h[1]": "0", "y[0]": "3"}
TEN_POINTS = TEXTBOOK | {"points": 10}
# The clock starts at 20:00:00 in the course's zone.
TIMES = {"due": "2030-01-10T20:05", "closes": "2030-01-11T20:05"}
WARNING = "an attempt now loses 50% of its points. It can earn at most 5."
REPLACES = "It will replace the 6.67 that you have now, even if it earns less."


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


def send(visitor, page, boxes=RIGHT):
    form = hidden_fields(page, f"{SHEET}#result")
    return visitor.post(SHEET, form | boxes, follow_redirects=True)


def test_a_form_from_before_the_deadline_is_held_back_once(classroom, ada, clock):
    classroom.assign(TEN_POINTS, late_penalty=0.5, keep="last", max_attempts=2, **TIMES)
    left_open = send(ada, ada.get(SHEET), RIGHT | {"y[0]": "100"})
    clock.advance(minutes=6)
    for _ in range(2):  # as on a double click
        warned = send(ada, left_open)
        assert warned.status_code == 409
        assert f"{WARNING} {REPLACES} To send these answers late" in words(warned)
    assert classroom.grade() == pytest.approx(20 / 3)
    assert "50% is taken off: it earns 5 instead of 10." in words(send(ada, warned))
    assert classroom.grade() == 5


def test_a_penalty_that_was_raised_is_warned_of_again(classroom, ada, clock):
    classroom.assign(late_penalty=0.1, **TIMES)
    clock.advance(hours=1)
    left_open = ada.get(SHEET)
    assert send(ada, left_open, RIGHT | {"y[0]": "100"}).status_code == 200
    classroom.prof.patch(ASSIGNMENT, {"late_penalty": 0.5})
    warned = send(ada, left_open)
    assert warned.status_code == 409
    assert "If it earns less, you keep the 4 that you have now." in words(warned)


@pytest.mark.parametrize("reason", ["last minute", "no penalty", "extension", "repeat"])
def test_an_attempt_that_loses_nothing_is_not_held_back(classroom, ada, clock, reason):
    classroom.assign(late_penalty=0 if reason == "no penalty" else 0.5, **TIMES)
    left_open = ada.get(SHEET)
    if reason == "extension":
        classroom.prof.put(f"{ASSIGNMENT}/extensions/ada", {"due": TIMES["closes"]})
    if reason == "repeat":
        send(ada, ada.get(SHEET))
    clock.advance(minutes=5, seconds=59 if reason == "last minute" else 60)
    assert send(ada, left_open).status_code == 200
    assert classroom.grade() == 12


def test_student_and_staff_see_the_seconds_the_penalty_and_the_points(classroom, ada, clock):
    classroom.assign(late_penalty=0.25, **TIMES)
    prof = Visitor(classroom.app).sign_in_as(classroom.site, "prof", "instructor")
    clock.advance(minutes=5, seconds=30)
    send(ada, ada.get(SHEET), RIGHT | {"y[0]": "100"})
    clock.advance(seconds=37)
    send(ada, ada.get(SHEET))
    for visitor, start in [(ada, ""), (prof, "/teach/nn")]:
        on_time, late = (words(visitor.get(f"{start}/attempts/{n}")) for n in (1, 2))
        assert "20:05:30" in on_time
        assert "None: it was on time Points for this attempt 8 / 12" in on_time
        assert "20:06:07" in late
        assert (
            "20:05:59 (Asia/Shanghai) Late penalty 25% (−3) Points for this attempt 9 / 12" in late
        )
        assert "20:06:07" in words(visitor.get(f"{start}/attempts"))
    assert "20:06:07" in words(ada.get(SHEET))
    until_due = words(prof.get(f"/teach/nn/attempts?until={TIMES['due']}"))
    assert ("20:05:30" in until_due, "20:06:07" in until_due) == (True, False)


def test_a_deadline_that_ends_within_a_minute_shows_its_seconds(classroom, ada):
    classroom.assign(due="2030-01-11T23:59:20")
    for path in ("/", "/courses/nn", "/courses/nn/hw", SHEET):
        assert "23:59:20" in words(ada.get(path))


@pytest.mark.parametrize("has_script", [True, False])
def test_a_worksheet_left_open_warns_before_the_attempt_is_spent(open_page, live, has_script):
    expect = need_module("playwright.sync_api").expect
    course = Classroom(live.site, create_app(live.site))
    now = datetime.now(UTC)
    due, closes = ((now + timedelta(hours=hours)).isoformat() for hours in (1, 9))
    course.assign(TEN_POINTS, late_penalty=0.5, keep="last", due=due, closes=closes)
    page = open_page(java_script_enabled=has_script)
    sign_in(page, live.site, "ada")
    course.member("ada").submit(wrong_y(0))
    past = datetime.now(UTC).isoformat()
    page.goto(SHEET)
    page.fill('[name="y[0]"]', "3")
    note = page.locator(".deadline-note:visible")
    expect(note).to_have_count(0)

    course.prof.patch(ASSIGNMENT, {"due": past})
    if has_script:
        page.clock.set_system_time(now + timedelta(hours=2))
        expect(note).to_contain_text(f"{WARNING} {REPLACES}")
    page.get_by_role("button", name="Submit answers").click()
    expect(page.locator("#result")).to_contain_text(f"{WARNING} {REPLACES}")
    assert course.grade() == pytest.approx(20 / 3)
    if has_script:
        assert_accessible(page)
        assert_fits_phone(page)

    page.get_by_role("button", name="Submit late").click()
    expect(page.locator("#result")).to_contain_text("it earns 5 instead of 10")
    assert course.grade() == 5
    if has_script:
        page.clock.set_system_time(now + timedelta(hours=12))
        expect(note).to_contain_text("The closing time has passed.")
