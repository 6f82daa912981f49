import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.drills.course import eventually
from grader.errors import AuthorError
from grader.plugins import load_catalogue, time_limit
from grader.plugins.time_limit import TimeLimit
from grader.services.base.jobs import leave_to_workers
from grader.services.base.rights import OPERATOR
from grader.services.base.site import Cache
from grader.services.regrades.regrading import regrade
from grader.web.context import SITE
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT

SOURCE = """
from grader.engine import Array, operation, relu
from grader.sdk import Config, Exercise, numbers

class Net(Config):
    x: Array = numbers(2)

@operation("twice {h}")
def twice(h):
    while h[0] == 13:
        pass
    return 2 * h

def solve(net, sheet):
    sheet.step("y", twice, sheet.step("h", relu, net.x))

exercise = Exercise(
    id="doubling", version=1, topic="networks", config=Net, solve=solve,
    presets=dict(default=dict(x=[2, -1])),
)
"""


def catalogue_with(folder, source, seconds=1):
    folder.mkdir()
    (folder / "exercise.py").write_text(source)
    (folder / "statement.en.md").write_text("# Doubling\n\nWork out each step.\n")
    return load_catalogue([folder], seconds)


@on_sqlite
def test_a_value_that_sends_marking_into_a_loop_costs_nobody_an_attempt(classroom, site, tmp_path):
    catalogue = catalogue_with(tmp_path / "doubling", SOURCE)
    classroom.app.extensions[SITE] = replace(site, catalogue=catalogue)
    problem = {"slug": "p", "exercise": "doubling", "points": 1, "variant": "default"}
    classroom.assign(problem, max_attempts=1)
    before = set(threading.enumerate())
    kept = classroom.ada.submit({"h": [13, 0], "y": [26, 0]})
    assert kept["score"] is None
    fault = classroom.prof.get(f"/attempts/{kept['id']}")["marks"][0]["fault"]
    assert "exercise.py:1" in fault
    assert "still running after 1 s" in fault
    eventually(lambda: set(threading.enumerate()) <= before, 10)
    assert classroom.bob.submit({"h": [2, 0], "y": [4, 0]})["score"] == 1
    assert classroom.ada.submit({"h": [2, 0], "y": [4, 0]})["score"] == 1
    report = classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, expect=None).json
    assert report["state"] == "done"


@on_sqlite
def test_starting_a_preview_runs_no_plugin_under_the_write_lock(classroom, site, tmp_path):
    solved = tmp_path / "solved"
    source = SOURCE.replace("sheet):\n", f"sheet):\n    open({str(solved)!r}, 'w').close()\n")
    site = replace(site, catalogue=catalogue_with(tmp_path / "doubling", source))
    classroom.app.extensions[SITE] = site
    classroom.assign({"slug": "p", "exercise": "doubling", "points": 1, "variant": "default"})
    solved.unlink()
    regrade(
        replace(site, posed_problems=Cache(1)), OPERATOR, "nn", "hw", keep_running=leave_to_workers
    )
    assert not solved.exists()


def test_a_plugin_that_hangs_as_it_loads_disables_only_itself(tmp_path):
    catalogue = catalogue_with(tmp_path / "stuck", "while True:\n    pass\n", seconds=0.2)
    [fault] = catalogue.faults
    assert "still running" in fault.cause
    assert catalogue.find("mlp-forward")


def test_a_plugin_with_a_slow_import_still_loads(tmp_path):
    catalogue = catalogue_with(tmp_path / "doubling", f"import time\ntime.sleep(1.2)\n{SOURCE}")
    assert catalogue.faults == ()
    assert catalogue.find("doubling")


def test_a_plugin_that_keeps_hanging_is_left_alone_for_a_while(monkeypatch):
    limit, release = TimeLimit(Path("exercise.py"), 0.2), threading.Event()
    for _ in range(3):
        with pytest.raises(AuthorError, match="still running"):
            limit.run(release.wait)
    release.set()
    with pytest.raises(AuthorError, match="left alone"):
        limit.run(pytest.fail)
    later = time.time() + 61
    monkeypatch.setattr(time_limit.time, "time", lambda: later)
    assert limit.run(lambda: 42) == 42
