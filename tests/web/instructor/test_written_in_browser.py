"""A written question in Chromium, from setting it to marking it with the keyboard alone."""

import pytest

from grader.web.app import create_app
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.programs import need_module
from tests.support.school import PROBLEM, Classroom
from tests.support.words import WORDS

SHEET = "/courses/nn/hw/p"
BOX = '[name="words.why-no-line"]'
WORDS_OF_ADA = "The slope changes where a unit switches off.\n<b>A line has one slope.</b>"


def check_page(page):
    assert_accessible(page)
    assert_fits_phone(page)


def press(page, *keys):
    for key in keys[:-1]:
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press(keys[-1])


@pytest.mark.slow
@pytest.mark.usefixtures("real_server")
def test_a_question_is_set_answered_and_marked(open_page, live):
    expect = need_module("playwright.sync_api").expect
    classroom = Classroom(live.site, create_app(live.site))
    classroom.assign({"slug": "p", "exercise": "relu-kink", "points": 10})
    prof, ada = open_page(), open_page()
    sign_in(prof, live.site, "prof", "instructor")
    prof.goto("/teach/nn/assignments/hw")
    prof.get_by_role("link", name="Answers in words").click()
    prof.get_by_role("link", name="Add written questions").click()
    prof.get_by_role("button", name="Ask this question").click()
    prof.get_by_role("button", name="Save the questions").click()
    expect(prof.get_by_text("The questions are saved.")).to_be_visible()
    check_page(prof)

    sign_in(ada, live.site, "ada")
    ada.goto(SHEET)
    ada.fill(BOX, WORDS_OF_ADA)
    ada.locator("input.box").first.fill("7")
    ada.reload()
    expect(ada.locator(BOX)).to_have_value(WORDS_OF_ADA)
    expect(ada.get_by_text("These words are not saved yet.")).to_be_visible()
    ada.get_by_role("button", name="Save my words").click()
    expect(ada.get_by_text("Your words are saved.")).to_be_visible()
    expect(ada.get_by_text("These words are not saved yet.")).to_be_hidden()
    expect(ada.locator("input.box").first).to_have_value("7")
    assert classroom.ada.get(PROBLEM)["attempts_used"] == 0
    with ada.expect_navigation():
        ada.get_by_role("button", name="Submit answers").click()
    check_page(ada)
    classroom.bob.patch(WORDS, {"words": {"why-no-line": "It just does not."}})

    prof.get_by_role("link", name="Answers in words").click()
    check_page(prof)
    with prof.expect_navigation():
        prof.get_by_role("button", name="Start marking").click()
    expect(prof.locator(".written")).to_have_text(WORDS_OF_ADA)
    press(prof, "s")
    press(prof, "0", "Enter")
    for key in ("1", "2", "3", "3", "c"):
        prof.keyboard.press(key)
    prof.keyboard.type("So 1 point is left: say why.")
    expect(prof.locator("output")).to_have_text("2")
    check_page(prof)
    press(prof, "Control+Enter")
    expect(prof.get_by_text("Every answer to this question is marked.")).to_be_visible()
    assert classroom.grade("bob") == 0

    classroom.prof.patch("/courses/nn/assignments/hw", {"due": "2020-01-01T12:00"})
    ada.goto(SHEET)
    expect(ada.get_by_text("So 1 point is left: say why.")).to_be_visible()
    expect(ada.locator(".rubric .ticked")).to_have_count(2)
    check_page(ada)
    ada.goto("/practice/relu-kink")
    ada.get_by_text("Compare with the model answer").click()
    expect(ada.get_by_text("A straight line has the same slope everywhere")).to_be_visible()
    check_page(ada)
