"""A timed quiz in Chromium: its countdown, its saves, and its end with nobody there."""

from datetime import UTC, datetime, timedelta

import pytest

from grader.web.app import create_app
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.lms.tool import until
from tests.support.programs import need_module
from tests.support.quizzes import SAVED
from tests.support.school import ASSIGNMENT, Classroom

QUIZ = "/courses/nn/hw"


@pytest.fixture
def expect():
    return need_module("playwright.sync_api").expect


@pytest.fixture
def room(live):
    room = Classroom(live.site, create_app(live.site))
    room.assign(time_limit=20, max_attempts=1)
    return room


def begin(page, room):
    sign_in(page, room.site, "ada")
    page.goto(QUIZ)
    page.get_by_role("button", name="Start the quiz").click()
    page.wait_for_url(f"**{QUIZ}/p")


def box(page, name):
    return page.locator(f'[name="{name}"]')


def close_in(room, seconds):
    room.prof.patch(
        ASSIGNMENT, {"due": (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()}
    )


@pytest.mark.slow
def test_a_quiz_whose_tab_is_closed_is_marked_when_its_time_ends(real_server, room, page, expect):
    begin(page, room)
    expect(page.get_by_role("timer")).to_contain_text("19:5")
    box(page, "z[0]").fill("1, -1")
    box(page, "h[0]").fill("1")
    box(page, "h[1]").fill("1/")
    expect(page.locator(".save-state")).to_have_text("All saved")
    assert_accessible(page)
    assert_fits_phone(page)
    # The tab goes before the pause that follows typing is over.
    box(page, "y[0]").fill("3")
    page.close(run_before_unload=True)
    until(lambda: room.ada.get(SAVED)["answers"].get("y") == ["3"], 10)
    assert room.grade() is None

    close_in(room, 1)
    until(lambda: room.prof.get("/attempts")["items"])
    [attempt] = room.prof.get("/attempts")["items"]
    assert (attempt["collected"], room.grade()) == (True, 10)


def test_typing_outlasts_a_lost_connection_and_reaches_a_second_tab(room, page, expect):
    begin(page, room)
    other = page.context.new_page()
    other.goto(page.url)
    page.context.set_offline(True)
    box(page, "z[0]").fill("1")
    box(other, "z[1]").fill("-1")
    expect(page.locator(".save-fault")).to_contain_text("Not saved yet")
    other.close()
    assert room.ada.get(SAVED)["answers"] == {}
    page.context.set_offline(False)
    expect(box(page, "z[1]")).to_have_value("-1")
    expect(page.locator(".save-state")).to_have_text("All saved")
    assert room.ada.get(SAVED)["answers"] == {"z": ["1", "-1"]}

    page.get_by_role("button", name="Save and go on").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Hand in the quiz").click()
    expect(page.get_by_text("Your quiz is handed in.")).to_be_visible()
    assert room.grade() == 4


@pytest.mark.slow
def test_an_open_page_shows_its_marks_at_the_end_whatever_its_own_clock_says(room, page, expect):
    page.clock.set_system_time(datetime(2001, 1, 1, tzinfo=UTC))
    begin(page, room)
    close_in(room, 4)
    box(page, "z[0]").fill("[1, -1]")
    expect(page.get_by_role("timer")).to_contain_text("00:0")
    expect(page.get_by_text("These answers were saved when")).to_be_visible(timeout=15_000)
    expect(box(page, "z[0]")).not_to_be_editable()
    assert room.grade() == 4
