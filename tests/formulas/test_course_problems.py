"""Problems from public books and courses.

In `course_problems.jsonl` each names its source. The numbers and the `printed` answers are the
source's, the `exact` values are PyTorch's, and the wording is model-written.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from grader.marking import Rules, mark, worked_solution
from grader.plugins import formula_plugin
from grader.plugins.check import check_plugin
from grader.plugins.check.students import work_through
from tests.support.marking import marked
from tests.support.working import evaluated

LINES = Path(__file__).with_name("course_problems.jsonl").read_text(encoding="utf-8").splitlines()
PROBLEMS = {source["id"]: source for source in map(json.loads, LINES)}


@pytest.fixture(params=PROBLEMS)
def source(request):
    return PROBLEMS[request.param]


def posed(source, **rules):
    plugin = formula_plugin(source["id"], source["text"], 1)
    return plugin.pose(plugin.configure(), Rules(**rules))


def test_the_key_is_pytorchs(source):
    solution = posed(source).solution()
    assert solution.keys() == source["exact"].keys()
    for name, exact in source["exact"].items():
        np.testing.assert_allclose(solution[name], exact, rtol=1e-9, atol=1e-12, err_msg=name)
        assert np.shape(solution[name]) == np.shape(exact)


def test_the_printed_answers_get_full_marks(source):
    answers = source["printed"] or source["exact"]
    problem = posed(source, ask=list(answers), decimals=source["decimals"])
    assert marked(problem, answers)["score"] == 1


@pytest.mark.parametrize("is_stated", [True, False])
def test_rounding_costs_nothing_and_a_slip_costs_its_own_step(source, is_stated):
    problem = posed(source, decimals=source["decimals"] if is_stated else None)
    with np.errstate(all="ignore"):
        assert mark(problem, work_through(problem)).score == 1
        for step in problem.asked:
            slip = np.zeros(step.shape)
            slip.flat[-1] = (
                1 if step.kind == "exact" else 30 * problem.key_tolerances[step.name].max()
            )
            result = mark(problem, work_through(problem, slips={step.name: slip}))
            assert [m.step.name for m in result.steps if m.status == "wrong"] == [step.name]


def test_every_line_of_the_worked_solution_is_true(source):
    for worked in worked_solution(posed(source, decimals=11)):
        for line, value in zip(worked.lines, worked.step.key.flat, strict=True):
            working = line.replace("≈", "=").partition(" = ")[2].rsplit(" = ", 1)[0]
            assert evaluated(working) == pytest.approx(value, rel=1e-6, abs=1e-8), line


@pytest.mark.slow
def test_the_check_finds_no_fault(source):
    assert check_plugin(formula_plugin(source["id"], source["text"], 1), seeds=3).faults == []
