"""A regrade that changes every mark, against marking alone, and submissions during one."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from statistics import median

from sqlalchemy import update

from benchmarks.drills.course import opened
from benchmarks.speed.bench import UNREACHED_RATE_LIMIT, Bench, Row
from benchmarks.speed.course import SLUG, Course, Homework
from benchmarks.speed.load import send
from benchmarks.speed.papers import ATTEMPTS, NETWORK, papers
from grader.marking import mark, read_answers
from grader.plugins import load_catalogue
from grader.services.assignments.model import revise
from grader.services.base.site import Site, tune_garbage_collector
from grader.services.regrades.regrading import regrade
from grader.storage.tables import problems

_ROUNDS = 3
_CONNECTIONS = 4


def measure(bench: Bench) -> Iterator[Row]:
    # Students submit without a pause for as long as a regrade takes, which has no upper bound.
    with (
        bench.course(bench.scaled(200), rate_limit=UNREACHED_RATE_LIMIT) as course,
        opened(course.settings) as site,
    ):
        homework = course.hand_out("hw", NETWORK)
        course.work_through(homework, ATTEMPTS)
        tune_garbage_collector()  # as a worker does, and for both sides alike
        rounds = [
            (_marking_alone(course), _regrade(site, course, homework, weight=2 + number))
            for number in range(min(bench.rounds, _ROUNDS))
        ]
        ratio = median(whole / alone for alone, whole in rounds)
        yield (
            f"regrade of {len(course.students) * ATTEMPTS:,} attempts",
            f"{ratio:.2f}× the marking alone; {median(whole for _, whole in rounds):.1f} s",
            "within 2×",
        )
        yield _meanwhile(site, course, homework)


def _marking_alone(course: Course) -> float:
    """Each student's problem is posed once. There is no database, and no time limit."""
    plugin = load_catalogue(seconds=0).plugins[NETWORK]
    started = time.perf_counter()
    for paper in papers(NETWORK, len(course.students)):
        problem = plugin.pose(paper.config)
        for answers in paper.answers:
            result = mark(problem, read_answers(problem, answers))
            result.to_json()
            result.evidence()
    return time.perf_counter() - started


def _regrade(site: Site, course: Course, homework: Homework, weight: float) -> float:
    """A mark records its weights, so a new one means that every mark is written again."""
    with site.database.write() as connection:
        revise(connection, homework.id)
        problem = update(problems).where(problems.c.assignment_id == homework.id)
        connection.execute(problem.values(weights={"y": weight}))
    started = time.perf_counter()
    job = regrade(
        site, course.instructor.caller, SLUG, homework.slug, apply=True, keep_running=lambda _: True
    )
    assert job.outcome["remarked"] >= len(course.students) * ATTEMPTS, job
    return time.perf_counter() - started


def _meanwhile(site: Site, course: Course, homework: Homework) -> Row:
    """The same students submit to the very problem that is being regraded."""
    submissions = course.submissions(homework)
    with ThreadPoolExecutor(1) as background:
        regrading = background.submit(_regrade, site, course, homework, weight=1)
        during = takewhile(lambda _: not regrading.done(), submissions)
        run = send(course.server.port, during, _CONNECTIONS).expect(201)
        regrading.result()
    figure = f"{run.rate:.0f} a second; the longest wait {max(run.waits) * 1e3:.0f} ms"
    return "submissions meanwhile", figure, "they go on"
