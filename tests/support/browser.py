"""Real Chromium on a real server: fixtures, and checks that any page should pass."""

import shutil
from dataclasses import dataclass
from functools import cache

import pytest

from grader.services.base.site import Site, system_clock
from grader.settings import Settings
from grader.storage.database import Database
from tests.support.lms.chromium import cookie_blocking_chromium
from tests.support.programs import need_module
from tests.support.server import serving
from tests.support.visitor import PASSWORD, account_with_password

PHONE = {"width": 375, "height": 740}
_SECRET = "a secret for tests"


@dataclass(frozen=True)
class Live:
    """`site` is the server's own database, for setting things up and looking at them."""

    url: str
    site: Site


# One thread can run one Playwright at a time, so no module keeps it beyond its own tests.
@pytest.fixture(scope="module")
def chromium():
    with cookie_blocking_chromium() as browser:
        yield browser


@pytest.fixture
def live(tmp_path, migrated_data_dir, catalogue):
    settings = Settings(data_dir=tmp_path / "live", secret_key=_SECRET)
    shutil.copytree(migrated_data_dir, settings.data_dir)
    database = Database(settings)
    with serving(settings) as server:
        yield Live(server.url, Site(settings, database, catalogue, _SECRET, system_clock))
    database.close()


@pytest.fixture
def open_page(chromium, live):
    """Takes Playwright's context options. A script error or a CSP violation fails the test."""
    contexts, faults = [], []

    def note(message):
        # Chromium also logs a page's own status, such as the 422 of a form with a mistake.
        failed_load = message.text.startswith("Failed to load resource")
        if message.type == "error" and (not failed_load or "/static/" in message.location["url"]):
            faults.append(f"{message.text} at {message.location['url']}")

    def open_one(**options):
        contexts.append(chromium.new_context(base_url=live.url, **{"locale": "en-GB", **options}))
        page = contexts[-1].new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(str(error)))
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(open_page):
    return open_page()


def sign_in(page, site, username, role="student"):
    """Makes the account if need be, which ends its other sign-ins."""
    account_with_password(site, username, role)
    page.goto("/login")
    log_in(page, username)


def log_in(page, username, password=PASSWORD):
    """Fill in the sign-in form that the page shows."""
    page.fill("#username", username)
    page.fill("#password", password)
    with page.expect_navigation():
        page.press("#password", "Enter")


def assert_accessible(page):
    violations = _axe().run(page).response["violations"]
    faults = [
        f"{violation['id']}: {violation['help']}: {node['html'][:200]}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not faults, "\n".join([page.url, *faults])


def assert_fits_phone(page):
    """A table or a figure may scroll within its own box, but the page must not."""
    before = page.viewport_size
    page.set_viewport_size(PHONE)
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(before)
    assert width <= PHONE["width"], f"{page.url} is {width} px wide"


@cache
def _axe():
    return need_module("axe_playwright_python.sync_playwright").Axe()
