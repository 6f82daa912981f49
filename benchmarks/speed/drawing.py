"""What a student's own numbers cost: to draw at their first visit, and for a worker to pose."""

import time
from collections.abc import Iterator

from benchmarks.drills.course import opened
from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.course import PROBLEM, SLUG
from benchmarks.speed.papers import NETWORK, TRANSFORMER
from grader.services.coursework.worksheets import ProblemAddress, show_problem


def measure(bench: Bench) -> Iterator[Row]:
    with bench.course(bench.scaled(100)) as course, opened(course.settings) as site:
        some = course.students
        for exercise in (NETWORK, TRANSFORMER):
            course.assign(exercise, exercise)
            address, started = ProblemAddress(SLUG, exercise, PROBLEM), time.process_time()
            views = [show_problem(site, student.caller, address) for student in some]
            yield f"{exercise}, drawing and storing numbers", _each(started, len(some)), ""
            started = time.process_time()
            for view in views:
                view.posed.plugin.pose(view.posed.config).warnings()
            yield f"{exercise}, posing them in another worker", _each(started, len(some)), ""


def _each(started: float, count: int) -> str:
    return f"{(time.process_time() - started) / count * 1e3:.2f} ms of CPU"
