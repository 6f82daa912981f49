"""Two real workers on PostgreSQL pay a class's grades through every kind of trouble."""

import os
import subprocess
from contextlib import ExitStack

import pytest

from grader.services.base.site import system_clock
from grader.services.lms.passback import sweep_outbox
from tests.support.databases import on_postgresql
from tests.support.lms.tool import until
from tests.support.school import NO_RELU, RIGHT, Client, wrong_y
from tests.support.server import GRADER, variables_for

STUDENTS = 300


@pytest.fixture
def clock():
    return system_clock


@pytest.fixture
def start_worker(settings):
    with ExitStack() as stack:

        def start():
            variables = os.environ | variables_for(settings)
            worker = stack.enter_context(subprocess.Popen([GRADER, "worker"], env=variables))
            stack.callback(worker.kill)
            return worker

        yield start


@on_postgresql
@pytest.mark.slow
def test_every_student_ends_with_the_latest_grade(
    site, app, lms, grader, course, teacher, link, start_worker
):
    names = [course.enrol(f"s{number}", name=f"s{number}").id for number in range(STUDENTS)]
    grader.work()
    roster, here = grader.roster(teacher.course), f"/courses/{teacher.course}"
    script = Client(app, grader.admin.post(f"{here}/tokens", {"scopes": ["submit"]})["token"])
    expected = {}

    def submit(students, answers, points):
        for name in students:
            acting = f"?username={roster[name]['username']}"
            script.post(f"{here}/assignments/hw/problems/p/attempts{acting}", {"answers": answers})
            expected[name] = pytest.approx(points)

    def hurry(condition):
        """Sweeps more often than the workers do."""
        until(lambda: sweep_outbox(site) or condition())

    def wait_for_calls(count):
        wanted = lms.calls["score"] + count
        hurry(lambda: lms.calls["score"] >= wanted)

    lms.trouble = "down"
    workers = [start_worker(), start_worker()]
    submit(names, wrong_y(0), 8)
    hurry(lambda: "HTTP 503" in teacher.get("").text)
    lms.trouble = "throttling"
    hurry(lambda: "slow down" in teacher.get("").text)
    lms.trouble = "conflict"
    wait_for_calls(40)
    assert link.column.points == {}

    lms.trouble = None
    until(lambda: len(link.column.grades) >= STUDENTS // 3)
    for worker in workers:
        worker.kill()
        worker.wait()
    assert len(link.column.grades) < STUDENTS
    start_worker()
    start_worker()
    submit(names[::2], NO_RELU, 10)
    until(lambda: len(link.column.grades) >= STUDENTS // 2)
    submit(names[::3], RIGHT, 12)
    until(lambda: link.column.points == expected, 60)
