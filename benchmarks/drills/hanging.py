"""A plugin hangs: as it loads, in a web worker, or in the job worker."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import requests

from benchmarks.drills.course import ASSIGNMENT, Course, eventually, open_course, opened
from benchmarks.drills.crowd import Crowd
from grader.services.base.jobs import Job, leave_to_workers, view_job
from grader.services.base.rights import OPERATOR
from grader.services.base.site import Site
from grader.services.coursework.attempt_log import view_attempt
from grader.services.regrades.regrading import regrade
from grader.settings import Settings
from grader.web.app import create_app
from tests.support.server import children_of, serving

WAYS = {
    "loop": "while True: pass",
    "sleep": "time.sleep(3600)",
    # No other thread of the process can run meanwhile.
    "seize": "ctypes.PyDLL(None).sleep(3600)",
}
_PROBLEM = {"slug": "q", "exercise": "hangs", "points": 1, "variant": "default"}
_PLACE = f"{ASSIGNMENT}/problems/q"
_ANSWERS = {"h": [7, 0]}
_SOURCE = """
import ctypes, time
from pathlib import Path

from grader.engine import Array, relu
from grader.sdk import Config, Exercise, numbers

def hang_at(moment):
    if Path(__file__).with_name(moment).exists():
        {way}

class Net(Config):
    x: Array = numbers(2)

def solve(net, sheet):
    if net.x[0] == 7:
        hang_at("solving")
    sheet.step("h", relu, net.x)

hang_at("loading")
exercise = Exercise(
    id="hangs", version=1, topic="networks", config=Net, solve=solve,
    presets=dict(default=dict(x=[2, -1])),
)
"""


def at_load(settings: Settings, way: str) -> str:
    course, folder = _course_with_plugin(replace(settings, plugin_seconds=1), way)
    (folder / "loading").touch()
    with serving(course.settings) as server, Crowd(course, server.url) as crowd:
        crowd.wait_for_attempts()
        assert course.send("s0", f"{server.url}/api/v1/exercises/hangs").status_code == 404
    return crowd.audit()


def in_web_worker(settings: Settings, way: str, options: Sequence[str] = ()) -> str:
    course, folder = _course_with_plugin(settings, way)
    with opened(course.settings) as site:
        course.ask(create_app(site), "s0", "GET", _PLACE)
    (folder / "solving").touch()
    with serving(course.settings, *options) as server, Crowd(course, server.url) as crowd:
        crowd.wait_for_attempts()
        before, started = children_of(server.process.pid), time.monotonic()
        attempt = eventually(lambda: _submit(course, server.url), 180)
        seconds = time.monotonic() - started
        assert (attempt["score"], attempt["answers"]) == (None, _ANSWERS)
        crowd.wait_for_attempts()
        if way != "loop":
            eventually(lambda: set(children_of(server.process.pid)) - set(before))
            crowd.wait_for_attempts()
        (folder / "solving").unlink()
    with opened(course.settings) as site:
        assert regrade(site, OPERATOR, "nn", "hw", apply=True, problem="q").is_finished
        assert view_attempt(site, OPERATOR, attempt["id"]).attempt.score == 1
    # Requests that shared a seized worker are cut off, and sent again.
    seen = crowd.audit(None) if way == "seize" else crowd.audit()
    return f"kept unmarked after {seconds:.1f} s, and regraded; {seen}"


def in_job_worker(settings: Settings, way: str) -> str:
    course, folder = _course_with_plugin(settings, way)
    with opened(course.settings) as site:
        course.ask(create_app(site), "s0", "POST", f"{_PLACE}/attempts", {"answers": _ANSWERS})
    (folder / "solving").touch()
    with serving(course.settings), opened(course.settings) as site:
        started = time.monotonic()
        job = _regrade_in_worker(site)
        seconds = time.monotonic() - started
        assert (job.state, job.outcome["unfit"]) == ("done", 1)
        (folder / "solving").unlink()
        assert _regrade_in_worker(site).state == "done"
    return f"the regrade ended after {seconds:.1f} s, listing the attempt; the next one ran too"


def _regrade_in_worker(site: Site) -> Job:
    job = regrade(site, OPERATOR, "nn", "hw", keep_running=leave_to_workers)
    eventually(lambda: view_job(site, OPERATOR, "nn", job.id).is_finished, 180)
    return view_job(site, OPERATOR, "nn", job.id)


def _course_with_plugin(settings: Settings, way: str) -> tuple[Course, Path]:
    folder = settings.data_dir.with_name("hangs")
    folder.mkdir(parents=True)
    (folder / "exercise.py").write_text(_SOURCE.format(way=WAYS[way]))
    (folder / "statement.en.md").write_text("# A plugin that hangs\n\nWork out the step.\n")
    problem = {**_PROBLEM, "config": {"x": [7, -1]}}
    return open_course(replace(settings, exercise_path=(folder,)), problem), folder


def _submit(course: Course, url: str) -> dict[str, Any] | None:
    try:
        reply = course.send("s0", f"{url}{_PLACE}/attempts", {"answers": _ANSWERS})
    except requests.ConnectionError:
        return None
    assert reply.status_code == 201, reply.text
    return dict(reply.json())
