import numpy as np
import pytest

from grader.services.people.accounts import ensure_account
from grader.services.people.invitations import invite_member
from grader.web.app import create_app
from tests.support.browser import PHONE, assert_accessible, assert_fits_phone, log_in, sign_in
from tests.support.programs import need_module
from tests.support.school import COURSE, Classroom
from tests.support.visitor import PASSWORD

SHEET = "/courses/nn/hw/p"


@pytest.fixture
def expect():
    return need_module("playwright.sync_api").expect


@pytest.fixture
def course(live):
    classroom = Classroom(live.site, create_app(live.site))
    classroom.assign(max_attempts=3, due="2099-01-01T12:00")
    return classroom


def box(page, name):
    return page.locator(f'[name="{name}"]')


def submit(page):
    with page.expect_navigation():
        page.click("form.answers button[type=submit]")


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+V")


def check_page(page):
    assert_accessible(page)
    assert_fits_phone(page)


@pytest.mark.usefixtures("real_server")
def test_from_invitation_to_a_slip_its_diagnosis_and_full_marks(page, live, course, expect):
    course.prof.put(f"{COURSE}/roster/cy", {"role": "student"})
    invitation = invite_member(live.site, ensure_account(live.site, "prof", None), "nn", "cy")
    page.goto(invitation.url(live.url))
    page.fill("#password", PASSWORD)
    page.fill("#password_again", PASSWORD)
    page.get_by_role("button", name="Join the course").click()
    page.wait_for_url("/")
    check_page(page)
    page.get_by_role("link", name="Homework").first.click()
    page.wait_for_url("/courses/nn/hw")
    check_page(page)
    page.get_by_role("link", name="Forward pass").click()
    page.wait_for_url(SHEET)

    box(page, "z[0]").focus()
    page.keyboard.type("1\n-1\n1\n-1\n2\n")
    expect(page.get_by_role("button", name="Submit answers")).to_be_focused()
    with page.expect_navigation():
        page.get_by_role("button", name="Submit answers").dblclick()
    expect(page.locator("#result")).to_contain_text("83.3%")
    expect(page.locator(".first-error")).to_contain_text("The activation was not applied.")
    expect(page.locator("#step-h .sign")).to_have_text(["✓", "✗"])
    expect(page.locator("#step-y")).to_contain_text("Right, given your earlier value")
    expect(page.locator(".facts")).to_contain_text("2 of 3")
    check_page(page)

    box(page, "h[1]").fill("0")
    expect(page.locator("#step-h .sign").last).to_be_hidden()
    box(page, "y[0]").fill("3")
    submit(page)
    expect(page.locator("#result")).to_contain_text("Full marks.")
    expect(page.locator(".draft-note")).to_be_hidden()
    assert course.grade("cy") == 12
    for path in ("/attempts/1", "/attempts", "/courses/nn", "/practice"):
        assert page.goto(path).ok
        check_page(page)


@pytest.mark.slow
def test_every_exercise_is_solved_through_its_page(open_page, live, catalogue):
    page = open_page(viewport=PHONE)
    sign_in(page, live.site, "ada")
    for plugin in catalogue:
        problem = plugin.pose(plugin.configure())
        page.goto(f"/practice/{plugin.id}")
        for step in problem.asked:
            answer(page, step, problem.decimals)
        submit(page)
        assert "Full marks." in page.inner_text("#result"), plugin.id
        page.goto(f"/practice/{plugin.id}?solution=1")
        assert_fits_phone(page)


def answer(page, step, decimals):
    if not step.options:
        box(page, f"{step.name}[0]").fill(str(step.key.round(decimals).tolist()))
    elif page.locator(f'select[name="{step.name}[0]"]').count():
        for cell, place in enumerate(np.ravel(step.key)):
            box(page, f"{step.name}[{cell}]").select_option(step.options[int(place)])
    else:
        box(page, f"{step.name}[0]").nth(int(step.key.item())).check()


@pytest.mark.slow
def test_choices_pictures_and_solutions_are_accessible_in_the_dark_in_chinese(open_page, live):
    page = open_page(locale="zh-TW", color_scheme="dark", viewport=PHONE)
    sign_in(page, live.site, "ada")
    for exercise, step in [("relu-kink", "y_relu"), ("attention", "out")]:
        page.goto(f"/practice/{exercise}")
        box(page, f"{step}[0]").fill("9")
        submit(page)
        assert "最先出錯的步驟" in page.inner_text(".first-error")
        with page.expect_navigation():
            page.get_by_role("link", name="查看詳解").click()
        check_page(page)


def test_pasting_moving_and_reading(open_page, live, expect):
    page = open_page(permissions=["clipboard-read", "clipboard-write"])
    sign_in(page, live.site, "ada")
    page.goto("/practice/parameter-edit")
    box(page, "z[0]").focus()
    paste(page, "3\t-1\n-1\t2\n")
    expect(page.locator("#reading-z")).to_have_text("Read as [[3, −1], [−1, 2]]")
    expect(box(page, "z[3]")).to_have_value("2")
    for key, name in [("Down", "z[2]"), ("Right", "z[3]"), ("Up", "z[1]"), ("Down", "z[3]")]:
        page.keyboard.press(f"Arrow{key}")
        expect(box(page, name)).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.type("[[6/2, 0], [0, 2]]\n")
    expect(box(page, "h[0]")).to_have_value("3")
    page.keyboard.type("7 +")
    expect(page.locator("#reading-y")).to_contain_class("unreadable")


def test_enter_moves_through_choices_and_never_submits(page, live, expect):
    sign_in(page, live.site, "ada")
    page.goto("/practice/next-token")
    box(page, "round1.probabilities[1]").fill("0.3")
    for key, name in [
        ("Enter", "round1.token[0]"),
        ("Enter", "round2.final[0]"),
        ("Shift+Enter", "round1.token[0]"),
        ("Shift+Enter", "round1.probabilities[1]"),
    ]:
        page.keyboard.press(key)
        expect(page.locator(":focus")).to_have_attribute("name", name)
    assert "attempt=" not in page.url
    page.keyboard.press("Control+Enter")
    page.wait_for_url("**attempt=1#result")


def test_a_row_of_four_boxes_needs_no_scrolling(page, live):
    sign_in(page, live.site, "ada")
    page.goto("/practice/sampling?variant=both")
    hidden = "rows => rows.map(row => row.scrollWidth - row.clientWidth)"
    for size in (page.viewport_size, PHONE):
        page.set_viewport_size(size)
        assert set(page.eval_on_selector_all(".step .scroll", hidden)) == {0}


def test_a_phone_has_a_minus_key(open_page, live, expect):
    page = open_page(viewport=PHONE, has_touch=True, is_mobile=True)
    sign_in(page, live.site, "ada")
    page.goto("/practice/mlp-forward")
    box(page, "z[1]").tap()
    page.get_by_role("button", name="Minus sign").tap()
    page.keyboard.type("1")
    expect(box(page, "z[1]")).to_have_value("-1")
    expect(box(page, "z[1]")).to_have_attribute("inputmode", "decimal")


def test_a_draft_survives_a_reload_and_is_nobody_elses(page, live, course, expect):
    sign_in(page, live.site, "ada")
    page.goto(SHEET)
    box(page, "y[0]").fill("31415")
    page.reload()
    expect(box(page, "y[0]")).to_have_value("31415")
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("/login*")
    sign_in(page, live.site, "bob")
    page.goto(SHEET)
    expect(box(page, "y[0]")).to_have_value("")
    assert "31415" not in page.evaluate("JSON.stringify(localStorage)")


def test_without_javascript_answers_outlive_the_sign_in(open_page, live, course, expect):
    page = open_page(java_script_enabled=False)
    sign_in(page, live.site, "ada")
    page.goto(SHEET)
    for name, text in {"z[0]": "[1, -1]", "h[0]": "1 0", "y[0]": "3"}.items():
        box(page, name).fill(text)
    page.context.clear_cookies()
    submit(page)
    log_in(page, "ada")
    page.locator("main form button").click()
    expect(page.locator("#result")).to_contain_text("Full marks.")
    expect(box(page, "z[1]")).to_have_value("-1")
