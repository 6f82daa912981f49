"""The processor time of staff pages at the end of a term, with 3,000 students against 300."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import requests

from benchmarks.speed.bench import Bench, Row, milliseconds, ratio, target
from benchmarks.speed.course import COURSE, SLUG, Course
from benchmarks.speed.history import WEEKS, fill
from benchmarks.speed.load import MOST_SECONDS
from benchmarks.speed.releases import CURRENT
from benchmarks.speed.visitor import UnexpectedStatus, Visitor

SIZES = (300, 3000)
_TEACH = f"/teach/{SLUG}"
# A page that has taken this long over its rounds gets no more.
_ENOUGH_SECONDS = 3


@dataclass(frozen=True)
class _Page:
    """`shows` is a text that the reply must hold. Each round puts another week into the path."""

    name: str
    path: str
    shows: str
    target: str


_PAGES = (
    _Page("the course page", _TEACH, "week11", "within 2×"),
    _Page("a gradebook page", f"{_TEACH}/gradebook", "s0001", "within 2×"),
    _Page("a gradebook search", f"{_TEACH}/gradebook?search=s0002", "s0002", "within 2×"),
    _Page("a roster search", f"{_TEACH}/roster?search=s0002", "s0002", "within 2×"),
    _Page("a page of the attempt log", f"{_TEACH}/attempts", "week11", "within 2×"),
    _Page("the gradebook export", f"{_TEACH}/gradebook.csv", "s0003", "within 12×"),
    _Page("the insight page", f"{_TEACH}/assignments/{{}}", "<svg", "within 12×"),
    _Page("insight, over REST", f"{COURSE}/assignments/{{}}/insight", "stuck", "within 12×"),
    _Page("flags, over REST", f"{COURSE}/assignments/{{}}/flags", "borrowed", "within 12×"),
    _Page("a week's attempts, exported", f"{_TEACH}/attempts.csv?assignment={{}}", "s0003", ""),
)


def measure(bench: Bench) -> Iterator[Row]:
    with ExitStack() as stack:
        few, many = (stack.enter_context(bench.courses(bench.scaled(size))) for size in SIZES)
        stored = {course: fill(course) for course in (*few, *many)}
        yield "attempts stored", f"{stored[many[0]]:,} against {stored[few[0]]:,}", ""
        yield "storage", f"{_bytes_used(many[0]) / stored[many[0]]:,.0f} bytes an attempt", ""
        visitors = {course: course.sign_in(course.instructor) for course in stored}
        for page in _PAGES:
            for pair in zip(few, many, strict=True):
                try:
                    yield _compare(bench, page, [(course, visitors[course]) for course in pair])
                except UnexpectedStatus as failure:
                    # An earlier release may give up on so large a course.
                    if pair[0].release == CURRENT:
                        raise
                    yield f"{page.name}, {pair[0].release.name}", str(failure), ""
        for course in many:
            name = f"a worker's peak memory, {course.release.name}"
            yield name, f"{course.server.peak_megabytes():.0f} MB", target(course, "under 200 MB")


def _compare(bench: Bench, page: _Page, both: Sequence[tuple[Course, Visitor]]) -> Row:
    rounds: list[list[float]] = []
    started = time.monotonic()
    # The first round warms up. It is the only one for a page so slow that warming up is nothing.
    while len(rounds) <= bench.rounds and time.monotonic() < started + _ENOUGH_SECONDS:
        path = page.path.format(f"week{len(rounds) % WEEKS}")
        asks = [(c.server, partial(_ask, c, visitor, path, page.shows)) for c, visitor in both]
        rounds.append([bench.cost(*ask).whole for ask in asks])
    quick, slow = zip(*(rounds[1:] or rounds), strict=True)
    large = both[1][0]
    figure = f"{ratio(slow, quick)}; {milliseconds(slow)}; {large.server.peak_megabytes():.0f} MB"
    return f"{page.name}, {large.release.name}", figure, target(large, page.target)


def _ask(course: Course, visitor: Visitor, path: str, shows: str) -> None:
    if path.startswith(COURSE):
        signed = {"Authorization": f"Bearer {course.instructor.token}"}
        reply = requests.get(course.server.url + path, headers=signed, timeout=5 * MOST_SECONDS)
        if not reply.ok:
            raise UnexpectedStatus(f"GET {path}", reply.status_code)
        text = reply.text
    else:
        text = visitor.get(path)
        visitor.leave()
    assert shows in text, f"{path} does not show {shows}: {text[:500]}"


def _bytes_used(course: Course) -> int:
    if course.database.file:
        return course.database.file.stat().st_size
    with course.database.read() as connection:
        size = connection.exec_driver_sql("SELECT pg_database_size(current_database())")
        return int(size.scalar_one())
