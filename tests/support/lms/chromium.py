"""A Chromium that blocks third-party cookies and can reach loopback alone."""

from contextlib import contextmanager

from tests.support.programs import need_module, need_program

_FLAGS = [
    "--test-third-party-cookie-phaseout",
    "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-quic",
]


@contextmanager
def cookie_blocking_chromium():
    program = need_program("chromium")
    with need_module("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()
