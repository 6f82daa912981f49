"""A read-only spell of PostgreSQL, as a student meets it on a real server."""

from dataclasses import replace

import pytest
from sqlalchemy import make_url

from benchmarks.drills.postgresql import set_read_only
from grader.services.base.site import system_clock
from grader.web.app import create_app
from tests.support.browser import Live, assert_accessible, sign_in
from tests.support.databases import on_postgresql
from tests.support.programs import need_module
from tests.support.school import Classroom
from tests.support.server import serving

SHEET = "/courses/nn/hw/p"
TYPED = ["1", "-1", "2/2", "0", "3"]


@pytest.fixture
def live(site):
    with serving(site.settings) as server:
        yield Live(server.url, replace(site, clock=system_clock))


@pytest.mark.slow
@on_postgresql
def test_typed_answers_outlast_a_read_only_spell(cluster, live, page):
    expect = need_module("playwright.sync_api").expect
    room = Classroom(live.site, create_app(live.site))
    room.assign(max_attempts=1)
    sign_in(page, live.site, "ada")
    page.goto(SHEET)
    for box, text in zip(page.locator("input.box").all(), TYPED, strict=True):
        box.fill(text)
    again = page.get_by_role("button", name="Send it again")
    with set_read_only(cluster, make_url(live.site.settings.database_url).database):
        for button in (page.locator("form.answers button[type=submit]").first, again):
            with page.expect_navigation() as sent:
                button.click()
            assert sent.value.status == 503
        assert_accessible(page)
        assert page.request.get("/readyz").status == 503
        other_tab = page.context.new_page()
        other_tab.goto(SHEET)
        assert [box.input_value() for box in other_tab.locator("input.box").all()] == TYPED
    again.click()
    expect(page.locator("#result")).to_contain_text("Full marks")
    assert page.request.get("/readyz").status == 200
    assert room.grade() == 12
