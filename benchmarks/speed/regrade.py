"""A regrade that changes every mark, against marking alone, and submissions during one."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from statistics import median

from sqlalchemy import update

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.course import SLUG, Course
from benchmarks.speed.history import FIRST, work_through
from benchmarks.speed.load import send
from benchmarks.speed.papers import ATTEMPTS, NETWORK
from benchmarks.speed.servers import grader
from grader.marking import mark, read_answers
from grader.plugins import load_catalogue
from grader.services.assignments.model import Assignment, revise
from grader.services.base.site import tune_garbage_collector
from grader.services.regrades.regrading import regrade
from grader.storage.tables import problems

_ROUNDS = 3
_CONNECTIONS = 4


def measure(bench: Bench) -> Iterator[Row]:
    with bench.course() as course:
        assignment = work_through(course, NETWORK)
        tune_garbage_collector()  # as a worker does, and for both sides alike
        rounds = [
            (_marking_alone(course), _regrade(course, assignment, weight=2 + number))
            for number in range(min(bench.rounds, _ROUNDS))
        ]
        ratio = median(whole / alone for alone, whole in rounds)
        yield (
            f"regrade of {bench.students * ATTEMPTS:,} attempts",
            f"{ratio:.2f}× the marking alone; {median(whole for _, whole in rounds):.1f} s",
            "within 2×",
        )
        yield _meanwhile(course, assignment)


def _marking_alone(course: Course) -> float:
    """Each student's problem is posed once. There is no database, and no time limit."""
    plugin = load_catalogue(seconds=0).plugins[NETWORK]
    started = time.perf_counter()
    for _, paper in course.with_papers(NETWORK):
        problem = plugin.pose(paper.config)
        for answers in paper.answers:
            result = mark(problem, read_answers(problem, answers))
            result.to_json()
            result.evidence()
    return time.perf_counter() - started


def _regrade(course: Course, assignment: Assignment, weight: float) -> float:
    """A mark records its weights, so a new one means that every mark is written again."""
    with course.site.database.write() as connection:
        revise(connection, assignment.id)
        problem = update(problems).where(problems.c.assignment_id == assignment.id)
        connection.execute(problem.values(weights={"y": weight}))
    started = time.perf_counter()
    job = regrade(
        course.site, course.instructor, SLUG, FIRST, apply=True, keep_running=lambda _: True
    )
    assert job.outcome["remarked"] >= len(course.students) * ATTEMPTS, job
    return time.perf_counter() - started


def _meanwhile(course: Course, assignment: Assignment) -> Row:
    """The same students submit to the very problem that is being regraded."""
    submissions = course.submissions(assignment)
    with grader(course.site.settings) as server, ThreadPoolExecutor(1) as background:
        regrading = background.submit(_regrade, course, assignment, weight=1)
        during = takewhile(lambda _: not regrading.done(), submissions)
        run = send(server.port, during, _CONNECTIONS).expect(201)
        regrading.result()
    figure = f"{run.rate:.0f} a second; the longest wait {max(run.waits) * 1e3:.0f} ms"
    return "submissions meanwhile", figure, "they go on"
