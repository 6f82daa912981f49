"""The same requests with few and with many attempts stored, and memory while exporting them all."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice, repeat
from statistics import median

import requests

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.course import COURSE, SLUG, Course
from benchmarks.speed.history import FIRST, fill
from benchmarks.speed.load import MOST_SECONDS, prepare, send
from benchmarks.speed.papers import NETWORK
from benchmarks.speed.servers import Running, grader

_READS = {
    "a log page": (f"/api/v1/attempts?course={SLUG}", 10),
    "a log page, one student": (f"/api/v1/attempts?course={SLUG}&username=s0", 10),
    "a log page, the oldest assignment": (f"/api/v1/attempts?assignment={FIRST}", 10),
    "an assignment's insight": (f"{COURSE}/assignments/{FIRST}/insight", 1),
    "an assignment's gradebook": (f"{COURSE}/gradebook?assignment={FIRST}&limit=500", 2),
}


@dataclass(frozen=True, eq=False)
class _Filled:
    course: Course
    server: Running
    stored: int

    def wait_for(self, prepared: Iterator[bytes], count: int, status: int) -> float:
        return send(self.server.port, islice(prepared, count), 1).expect(status).median


def measure(bench: Bench) -> Iterator[Row]:
    with ExitStack() as stack:
        sizes = bench.few_assignments, bench.many_assignments
        few, many = both = [stack.enter_context(_filled(bench, size)) for size in sizes]
        yield "attempts stored", f"{many.stored:,} against {few.stored:,}", ""
        yield "storage", f"{_bytes_used(many.course) / many.stored:.0f} bytes an attempt", ""
        yield _export(many)
        submissions = {
            each: each.course.submissions(each.course.hand_out("new", NETWORK)) for each in both
        }
        yield _compare(bench, "submit", submissions, bench.students // 2, 201)
        for name, (path, count) in _READS.items():
            reads = {each: repeat(prepare(path, each.course.instructor_token)) for each in both}
            yield _compare(bench, name, reads, count, 200)


@contextmanager
def _filled(bench: Bench, assignments: int) -> Iterator[_Filled]:
    with bench.course() as course:
        stored = fill(course, assignments)
        with grader(course.site.settings) as server:
            yield _Filled(course, server, stored)


def _compare(
    bench: Bench, name: str, asked: Mapping[_Filled, Iterator[bytes]], count: int, status: int
) -> Row:
    _warming_up, *rounds = (
        [each.wait_for(prepared, count, status) for each, prepared in asked.items()]
        for _ in range(1 + bench.rounds)
    )
    ratio = median(slow / quick for quick, slow in rounds)
    return name, f"{ratio:.2f}×; {median(slow for _, slow in rounds) * 1e3:.1f} ms", "within 1.5×"


def _export(filled: _Filled) -> Row:
    started = time.perf_counter()
    with requests.get(
        f"http://127.0.0.1:{filled.server.port}/api/v1/attempts.csv",
        headers={"Authorization": f"Bearer {filled.course.instructor_token}"},
        stream=True,
        timeout=MOST_SECONDS,
    ) as reply:
        lines = sum(chunk.count(b"\n") for chunk in reply.iter_content(2**16))
    assert lines == 1 + filled.stored, f"The export has {lines} lines."
    figure = f"{filled.server.peak_megabytes():.0f} MB; {time.perf_counter() - started:.0f} s"
    return "a worker's memory, exporting them all", figure, "under 200 MB"


def _bytes_used(course: Course) -> int:
    database = course.site.database
    if database.file:
        return database.file.stat().st_size
    with database.read() as connection:
        size = connection.exec_driver_sql("SELECT pg_database_size(current_database())")
        return int(size.scalar_one())
