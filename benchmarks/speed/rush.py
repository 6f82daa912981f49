"""A class of 2,000 hands in through the pages just before an assignment closes."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.client import HTTPException
from random import Random
from statistics import median
from typing import Any

import numpy as np
from sqlalchemy import select

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.course import Course, Homework
from benchmarks.speed.papers import NETWORK, papers
from benchmarks.speed.visitor import UnexpectedStatus, Visitor
from grader.storage.tables import attempts, marks

STUDENTS = 2000
_TRIES = 2
# A student whom slow pages have held up still sends this long after the last planned moment.
_SPARE_SECONDS = 2
# The assignment closes a little later, so whatever is sent must be taken as on time.
_CLOSES_AFTER = _SPARE_SECONDS + 2
_LEAD_SECONDS = 2
_WARMING_VISITS = 8


@dataclass
class _Student:
    """`moments` are when they mean to open the worksheet, and then to send each attempt."""

    enrolment_id: int
    visitor: Visitor
    answers: Sequence[Mapping[str, Any]]
    moments: Sequence[float]
    waits: list[float] = field(default_factory=list)
    acknowledged: list[tuple[int, Mapping[str, Any]]] = field(default_factory=list)
    failure: str | None = None

    def work(self, homework: Homework, last_moment: float) -> None:
        """They give up at their first failure, or if slow pages have left them no time."""
        opening, *sendings = self.moments
        try:
            with self._at(opening):
                self.visitor.get(homework.page)
                page = self.visitor.get(homework.worksheet)
            for moment, answers in zip(sendings, self.answers, strict=False):
                if time.time() > last_moment:
                    return
                with self._at(moment):
                    page = self.visitor.submit(homework.worksheet, page, answers)
                [attempt_id] = re.findall(r"attempt=(\d+)", self.visitor.address)
                self.acknowledged.append((int(attempt_id), answers))
        except UnexpectedStatus as error:
            self.failure = str(error.status)
        except (OSError, HTTPException):
            self.failure = "no reply"

    @contextmanager
    def _at(self, moment: float) -> Iterator[None]:
        time.sleep(max(0, moment - time.time()))
        started = time.monotonic()
        try:
            yield
        finally:
            self.waits.append(time.monotonic() - started)
            self.visitor.leave()


def measure(bench: Bench) -> Iterator[Row]:
    size = bench.scaled(STUDENTS)
    with bench.course(size) as course:
        own = papers(NETWORK, size)
        with ThreadPoolExecutor(2) as pool:
            visitors = [*pool.map(course.sign_in, course.students)]
        _warm_up(course, visitors[:_WARMING_VISITS])
        starts = time.time() + _LEAD_SECONDS
        ends = starts + bench.rush_seconds
        closes = datetime.fromtimestamp(round(ends + _CLOSES_AFTER), UTC)
        homework = course.hand_out("hw", NETWORK, due=closes.isoformat(), closes=closes.isoformat())
        students = [
            _Student(who, visitor, paper.answers, _moments(Random(who), starts, ends))
            for who, visitor, paper in zip(course.enrolment_ids, visitors, own, strict=True)
        ]
        cost = bench.cost(
            course.server, lambda: _all_at_work(students, homework, ends + _SPARE_SECONDS)
        )
        yield "students", f"{size:,} in {bench.rush_seconds:.0f} s", ""
        yield _audit(course, homework, students, closes)
        held_up = sum(len(student.acknowledged) < _TRIES for student in students)
        yield "students whom slow pages kept from an attempt", str(held_up), "0"
        waits = sorted(wait for student in students for wait in student.waits)
        figures = median(waits), waits[int(len(waits) * 0.99)], waits[-1]
        written = ", ".join(f"{wait * 1e3:,.0f} ms" for wait in figures)
        yield "waits for two requests: median, p99, longest", written, ""
        yield "cores in use", f"{cost.whole / bench.rush_seconds:.2f}", ""
        yield "a worker's peak memory", f"{course.server.peak_megabytes():.0f} MB", "under 200 MB"


def _warm_up(course: Course, visitors: Sequence[Visitor]) -> None:
    """On a real night, the workers compiled the pages' templates long ago."""
    earlier = course.hand_out("earlier", NETWORK)
    for visitor, paper in zip(visitors, earlier.papers, strict=False):
        visitor.get(earlier.page)
        visitor.submit(earlier.worksheet, visitor.get(earlier.worksheet), paper.answers[-1])
        visitor.leave()


def _moments(random: Random, starts: float, ends: float) -> list[float]:
    """Worksheets are opened early on, and last attempts pile up towards the end."""
    return sorted(random.uniform(starts, ends) for _ in range(1 + _TRIES))


def _all_at_work(students: Sequence[_Student], homework: Homework, last_moment: float) -> None:
    """Each has a thread, so a slow reply to one does not put off another's request."""
    with ThreadPoolExecutor(len(students)) as pool:
        list(pool.map(lambda student: student.work(homework, last_moment), students))


def _audit(
    course: Course, homework: Homework, students: Sequence[_Student], closes: datetime
) -> Row:
    """Hold the database against what each student typed and was told."""
    failures = Counter(student.failure for student in students if student.failure)
    assert not failures, f"Not all of {len(students)} students got through: {dict(failures)}."
    query = select(*attempts.c["id", "enrolment_id", "answers", "submitted_at"], marks.c.score)
    query = query.outerjoin_from(attempts, marks).where(attempts.c.assignment_id == homework.id)
    with course.database.read() as connection:
        rows = connection.execute(query).all()
    told = sum(len(student.acknowledged) for student in students)
    assert len(rows) == told, f"{len(rows)} attempts are stored, and {told} were acknowledged."
    stored = {row.id: row for row in rows}
    for student in students:
        for attempt_id, answers in student.acknowledged:
            row = stored[attempt_id]
            assert row.enrolment_id == student.enrolment_id, row
            assert row.score is not None, row
            assert row.submitted_at <= closes, row
            for step, value in answers.items():
                assert np.array_equal(np.array(row.answers[step], float), value), row
    return "attempts", f"{len(rows):,} stored on time; none lost or doubled; no 5xx", "all of that"
