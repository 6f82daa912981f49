"""The requests that reach the server when a student comes back to a worksheet in Chromium."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from benchmarks.speed.bench import Bench, Row, target
from benchmarks.speed.course import PASSWORD, Course
from benchmarks.speed.papers import NETWORK
from benchmarks.speed.visitor import typed
from tests.support.browser import log_in
from tests.support.lms.chromium import cookie_blocking_chromium

# A student stops between numbers for longer than the page waits before it reads one.
_PAUSE_MS = 450
_KINDS = {"/static/<path:filename>": "static", "/read": "readings"}


def measure(bench: Bench) -> Iterator[Row]:
    with bench.courses(1) as courses, cookie_blocking_chromium() as chromium:
        for course in courses:
            homework = course.hand_out("hw", NETWORK)
            page = chromium.new_context(base_url=course.server.url, locale="en-GB").new_page()
            page.goto("/login")
            log_in(page, course.students[0].caller.username, PASSWORD)
            for turn, (name, most) in enumerate([("first", ""), ("second", "8 or fewer")]):
                page.wait_for_load_state("networkidle")
                page.goto("about:blank")
                before = _requests(course)
                _visit(page, homework.worksheet, homework.papers[0].answers[turn])
                made = _requests(course) - before
                figure = f"{made.total()}: {made['static']} static, {made['readings']} readings"
                name = f"requests in a {name} visit, {course.release.name}"
                yield name, figure, target(course, most)
            size = page.evaluate("performance.getEntriesByType('navigation')[0].encodedBodySize")
            yield f"the page of marks as sent, {course.release.name}", f"{size / 1e3:.1f} kB", ""


def _visit(page: Any, path: str, answers: Mapping[str, Any]) -> None:
    page.goto(path, wait_until="networkidle")
    for name, text in typed(answers).items():
        page.locator(f'[name="{name}"]').select_text()
        page.keyboard.type(text)
        page.wait_for_timeout(_PAUSE_MS)
    with page.expect_navigation(wait_until="networkidle"):
        page.click("form.answers button[type=submit]")
    assert "attempt=" in page.url, page.inner_text("#result")


def _requests(course: Course) -> Counter[str]:
    """So far, by kind. They are read from the server's log, which no cache can add to."""
    lines = (course.settings.data_dir / "log").read_text().splitlines()
    entries = (json.loads(line) for line in lines if '"route"' in line)
    return Counter(_KINDS.get(entry["route"], "pages") for entry in entries)
