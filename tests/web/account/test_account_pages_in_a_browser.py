"""The way in, as a person takes it in Chromium."""

import re

import pytest
from sqlalchemy import delete

from grader.services.coursework.enrolling import set_member
from grader.services.people.accounts import find_account
from grader.services.people.courses import create_course
from grader.services.people.invitations import invite_member
from grader.services.people.resets import issue_setup_link
from grader.services.people.roster import Person
from grader.settings import Settings
from grader.storage.tables import sign_ins
from tests.support.browser import assert_accessible, assert_fits_phone, log_in, sign_in
from tests.support.server import serving
from tests.support.visitor import PASSWORD

LONG_NAME = "a.very.long.name.without.any.space.in.it@students.university.example.edu"


def choose_password(page):
    page.fill("#password", PASSWORD)
    page.fill("#password_again", PASSWORD)
    with page.expect_navigation():
        page.press("#password_again", "Enter")


@pytest.mark.slow
def test_from_the_printed_link_to_an_invited_instructor_without_javascript(chromium, tmp_path):
    with (
        serving(Settings(data_dir=tmp_path)) as server,
        chromium.new_context(java_script_enabled=False, locale="en") as context,
    ):
        page = context.new_page()
        page.goto(next(line for line in server.process.stdout if "/setup/" in line).strip())
        page.fill("#username", "root")
        choose_password(page)
        page.get_by_role("link", name="People").click()
        page.fill("#username", "grace")
        page.get_by_role("button", name="Create invitation").click()
        link = page.input_value("#issued")
        page.get_by_role("button", name="Sign out").click()
        page.goto(link)
        choose_password(page)
        page.get_by_role("link", name="Account").click()
        assert "grace · Instructor" in page.inner_text("main")
        page.get_by_role("button", name="繁體中文").click()
        page.get_by_role("heading", name="帳號").wait_for()


def test_a_token_is_made_across_an_ended_sign_in_and_then_revoked(page, live):
    sign_in(page, live.site, "ada")
    page.goto("/account")
    page.fill("#name", "my script")
    with live.site.database.write() as connection:
        connection.execute(delete(sign_ins))
    page.get_by_role("button", name="Create token").click()
    log_in(page, "ada")
    page.get_by_role("button", name="Send it again").click()
    bearer = {"Authorization": f"Bearer {page.input_value('#issued')}"}
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.request.get("/api/v1/me", headers=bearer).json()["username"] == "ada"
    page.get_by_role("row", name=re.compile("my script")).get_by_role("button").click()
    page.get_by_text("The token is revoked.").wait_for()
    assert page.request.get("/api/v1/me", headers=bearer).status == 401


@pytest.mark.parametrize(("locale", "scheme"), [("en", "light"), ("zh-TW", "dark")])
@pytest.mark.slow
def test_each_page_is_accessible_and_fits_a_phone(open_page, live, locale, scheme):
    page, site = open_page(locale=locale, color_scheme=scheme), live.site

    def check(path=None):
        if path:
            page.goto(path)
        assert_accessible(page)
        assert_fits_phone(page)

    check(issue_setup_link(site).url(""))
    page.goto("/login")
    log_in(page, "nobody")
    check()
    sign_in(page, site, LONG_NAME, "admin")
    admin = find_account(site, LONG_NAME)
    create_course(site, admin, "nn", "Neural networks", "UTC")
    set_member(site, admin, "nn", Person("ada"))
    for path in (
        "/nothing",
        "/account",
        invite_member(site, admin, "nn", "ada").url(""),
        "/people",
    ):
        check(path)
    page.click("td button")
    link = page.input_value("#issued")
    check()
    check(link)
