"""The newest typing survives, and lands in the boxes that it was meant for."""

import pytest

from grader.web.app import create_app
from tests.support.browser import assert_accessible, sign_in
from tests.support.programs import need_module
from tests.support.school import ASSIGNMENT, TEXTBOOK, Classroom

pytestmark = pytest.mark.slow

SHEET = "/courses/nn/hw/p"
PRACTICE = "/practice/mlp-forward"
RIGHT = {"z[0]": "1", "z[1]": "-1", "h[0]": "1", "h[1]": "0", "y[0]": "3"}
BLANK = dict.fromkeys(RIGHT, "")


@pytest.fixture
def expect():
    return need_module("playwright.sync_api").expect


@pytest.fixture
def course(live):
    classroom = Classroom(live.site, create_app(live.site))
    classroom.assign(max_attempts=2)
    return classroom


@pytest.fixture
def sheet(page, live, course):
    sign_in(page, live.site, "ada")
    page.goto(SHEET)
    return page


@pytest.fixture
def holds(expect):
    def check(page, texts):
        for name, text in texts.items():
            expect(box(page, name)).to_have_value(text)

    return check


def box(page, name):
    return page.locator(f'[name="{name}"]')


def fill(page, texts):
    for name, text in texts.items():
        box(page, name).fill(text)


def submit(page):
    with page.expect_navigation():
        page.click("form.answers button[type=submit]")


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def test_a_correction_survives_a_reload_after_a_refused_submit(sheet, holds, expect):
    fill(sheet, RIGHT | {"y[0]": "3 +"})
    submit(sheet)
    expect(sheet.locator("#result")).to_contain_text("Nothing was submitted")
    fill(sheet, {"y[0]": "3"})
    sheet.reload()
    holds(sheet, RIGHT)
    expect(sheet.locator("#reading-y")).to_have_text("Read as 3")


def test_typing_survives_a_submit_in_another_tab(sheet, holds):
    other = another_tab(sheet)
    fill(other, {"z[0]": "1", "y[0]": "7"})
    fill(sheet, {"h[0]": "41", "y[0]": "42"})
    submit(other)
    sheet.reload()
    holds(sheet, BLANK | {"z[0]": "1", "h[0]": "41", "y[0]": "42"})


def test_refused_typing_survives_a_submit_in_another_tab(sheet, holds):
    other = another_tab(sheet)
    fill(sheet, {"y[0]": "3 +"})
    submit(sheet)
    fill(other, {"z[0]": "1"})
    submit(other)
    sheet.goto(SHEET)
    holds(sheet, {"z[0]": "1", "y[0]": "3 +"})


def test_two_tabs_keep_the_newest_text_of_each_box(sheet, holds):
    other = another_tab(sheet)
    fill(sheet, {"z[0]": "11", "y[0]": "12"})
    fill(other, {"z[1]": "21", "y[0]": "22"})
    for tab in (sheet, other):
        tab.reload()
        holds(tab, BLANK | {"z[0]": "11", "z[1]": "21", "y[0]": "22"})


def test_typing_survives_back_and_forward_in_practice(sheet, holds):
    sheet.goto(PRACTICE)
    fill(sheet, RIGHT)
    submit(sheet)
    fill(sheet, {"y[0]": "41"})
    sheet.go_back()
    holds(sheet, RIGHT | {"y[0]": "41"})
    fill(sheet, {"h[0]": "42"})
    sheet.go_forward()
    holds(sheet, RIGHT | {"h[0]": "42", "y[0]": "41"})


def test_a_choice_is_kept_too(sheet, expect):
    sheet.goto("/practice/next-token")
    box(sheet, "round1.token[0]").last.check()
    sheet.reload()
    expect(box(sheet, "round1.token[0]").last).to_be_checked()


def test_typing_survives_a_change_of_the_decimals_asked_for(sheet, course, holds):
    fill(sheet, RIGHT)
    course.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"decimals": 1}]})
    sheet.reload()
    holds(sheet, RIGHT)


def test_what_was_accepted_is_no_longer_a_draft(sheet, course, holds, expect):
    box(sheet, "z[0]").fill("[2/2, -1]")
    with sheet.expect_navigation():
        sheet.keyboard.press("Control+Enter")
    holds(sheet, {"z[0]": "1", "z[1]": "-1"})
    course.member("ada").submit({"z": [5, 6]})
    sheet.reload()
    holds(sheet, {"z[0]": "5", "z[1]": "6"})
    expect(sheet.locator(".draft-note")).to_be_hidden()


def test_a_draft_outlives_the_last_attempt_until_it_is_discarded(sheet, course, holds, expect):
    fill(sheet, {"y[0]": "42"})
    for y in (2, 3):
        course.member("ada").submit({"y": y})
    sheet.reload()
    holds(sheet, {"y[0]": "42"})
    assert_accessible(sheet)
    sheet.once("dialog", lambda dialog: dialog.accept())
    sheet.get_by_role("button", name="Discard it").click()
    expect(sheet.locator("#step-y .sign")).to_be_visible()
    holds(sheet, {"y[0]": "3"})
    sheet.reload()
    holds(sheet, {"y[0]": "3"})


@pytest.mark.parametrize(
    "keys",
    ["1 -1\n1 0\n3", "1, -1\n(1, 0)\n3", "1；-1\nh = 1 0\n3", "2 - 1\n-1\n1\n0\n3"],
)
def test_enter_after_a_whole_vector_goes_to_the_next_step(sheet, holds, keys):
    box(sheet, "z[0]").focus()
    sheet.keyboard.type(keys)
    holds(sheet, RIGHT | ({"z[0]": "2 - 1"} if keys.startswith("2") else {}))


def test_so_does_tab(sheet, holds):
    box(sheet, "z[0]").press_sequentially("1 -1")
    sheet.keyboard.press("Tab")
    sheet.keyboard.type("1\n0\n3")
    holds(sheet, RIGHT)


def test_enter_after_a_mixed_number_ends_in_the_next_cell(sheet, expect):
    box(sheet, "z[0]").press_sequentially("1 1/2\n")
    expect(box(sheet, "z[1]")).to_be_focused()


def test_a_whole_vector_replaces_filled_boxes(sheet, holds):
    fill(sheet, dict.fromkeys(RIGHT, "9"))
    box(sheet, "z[0]").select_text()
    sheet.keyboard.type("1 -1\n[1, 0]\n3")
    holds(sheet, RIGHT)


@pytest.mark.parametrize("has_script", [True, False])
def test_a_whole_vector_replaces_a_submitted_one(open_page, live, course, holds, has_script):
    page = open_page(java_script_enabled=has_script)
    sign_in(page, live.site, "ada")
    page.goto(SHEET)
    fill(page, RIGHT | {"z[0]": "8", "z[1]": "9"})
    submit(page)
    fill(page, {"z[0]": "1 -1"})
    submit(page)
    holds(page, RIGHT)
    assert course.grade() == 12


def test_a_whole_vector_never_replaces_a_newer_cell(open_page, live, course, holds, expect):
    page = open_page(java_script_enabled=False)
    sign_in(page, live.site, "ada")
    page.goto(SHEET)
    fill(page, {"z[0]": "1 -1", "z[1]": "5"})
    for _ in range(2):
        submit(page)
        expect(page.locator("#result")).to_contain_text("Nothing was submitted")
        holds(page, {"z[0]": "1 -1", "z[1]": "5"})


def test_a_step_s_own_formula_may_label_a_whole_vector(sheet, holds):
    fill(sheet, RIGHT | {"h[0]": "9", "h[1]": "9"})
    box(sheet, "h[0]").fill("relu(z) = [1, 0]")
    sheet.keyboard.press("Enter")
    holds(sheet, RIGHT)
