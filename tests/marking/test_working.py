"""The lines of a cell, the student's first wrong one, and help with one step."""

import json
import math

import numpy as np
import pytest

from benchmarks.wrong_lines import measure
from grader.engine.notation import has_phrase
from grader.marking import Rules, latex_of, mark, read_answers, symbols_of, working_of
from grader.marking.guidance import (
    CellWorking,
    WrongLine,
    settled_marks,
    steps_towards,
    values_of,
    with_own_numbers,
)
from grader.marking.lines import cell_name, last_lines, sources_of
from grader.marking.problem import pose
from grader.sdk import Config, Exercise, numbers
from tests.support.commands import grader
from tests.support.formulas import problem_of
from tests.support.marking import posed

NAMES = {
    name: getattr(math, name)
    for name in ["exp", "log", "log2", "sqrt", "sin", "cos", "tanh", "inf"]
}
PYTHON = {"__builtins__": {"max": max, "min": min, "abs": abs, "round": round}, **NAMES}


def step_of(problem, name):
    return next(step for step in problem.steps if step.name == name)


def working(problem, answers, step, place=0):
    return CellWorking(problem, read_answers(problem, answers), step_of(problem, step), place)


def test_solve_prints_each_cells_lines():
    printed = json.loads(grader("solve", "mlp-forward", "--json").stdout)["working"]
    assert printed["z"][0] == [{"formula": "2*1 + 1*(-1) + 0", "value": 1}]
    assert printed["h"][1] == [{"formula": "max(0, (-1))", "value": 0}]


def test_every_bundled_cell_has_working_and_every_line_is_true(catalogue):
    for plugin in catalogue:
        for preset in plugin.presets:
            problem = plugin.pose(plugin.configure(preset))
            cells = [
                (lines, key)
                for name, step in working_of(problem).items()
                if step_of(problem, name).kind in ("numeric", "exact")
                for lines, key in zip(step, step_of(problem, name).key.flat, strict=True)
            ]
            lasts = [
                last
                for step in problem.steps
                if step.askable and step.kind in ("numeric", "exact")
                for last in last_lines(problem)[step.name]
            ]
            assert sum(bool(last.python) for last in lasts) >= 0.95 * len(cells), (
                plugin.id,
                preset,
            )
            for lines, key in cells:
                assert lines[-1]["value"] == key
                for line in lines:
                    found = eval(line["formula"], PYTHON)
                    assert found == pytest.approx(line["value"], rel=1e-9, abs=1e-9), plugin.id


@pytest.mark.parametrize("inner", ["diag(u)", "sort(u)", "cumprod(u)", "u[argmax(u)]", "gelu(u)"])
def test_every_number_of_a_formula_exercise_ends_in_a_true_line(inner):
    problem = problem_of(f"x = [0.5, -1.5, 2]\nu = 2*x\nL = sum({inner})\ng = grad(L, u)")
    for name, cells in working_of(problem).items():
        found = [eval(lines[-1]["formula"], PYTHON) for lines in cells]
        assert found == pytest.approx(step_of(problem, name).key.ravel())


def test_no_bundled_formula_is_an_english_phrase(catalogue):
    for plugin in catalogue:
        for preset in plugin.presets:
            problem = plugin.pose(plugin.configure(preset))
            lines = (line for s in problem.steps for line in latex_of(s, symbols_of(problem)))
            assert not list(filter(has_phrase, lines)), plugin.id


def test_a_cell_opens_into_each_product_and_their_sum_on_the_students_own_values():
    own = working(posed("mlp-forward"), {"z": [4, -1], "h": [4, 0], "y": 10}, "y")
    assert [own.formula(line) for line in own.lines] == ["4×2", "0×1", "#1 + #2 + 1"]
    assert own.first_wrong({1: 9, 2: 0}) == WrongLine(1, may_be_earlier=False)
    assert own.first_wrong({1: 8, 2: 0}) == WrongLine(3, may_be_earlier=False)
    assert own.first_wrong({2: 0}) == WrongLine(3, may_be_earlier=True)


def test_a_step_that_was_not_typed_is_opened_and_its_values_are_not_shown():
    own = working(posed("mlp-forward"), {"y": 3}, "y")
    assert [own.formula(line) for line in own.lines] == [
        *("2×1", "1×(−1)", "#1 + #2 + 0", "2×(−1)", "1×1", "#4 + #5 + 0"),
        *("max(0, #3)", "max(0, #6)", "#7×2", "#8×1", "#9 + #10 + 1"),
    ]
    assert own.first_wrong({}) is None


def test_the_lines_do_not_tell_which_token_the_key_picks():
    own = working(posed("next-token"), {"round2.final": [1, 1]}, "round2.final")
    assert {own.formula(line) for line in own.lines if line.name == "appended"} == {None}


def test_a_value_from_unrecorded_code_is_in_no_formula():
    def solve(net, sheet):
        sheet.step("y", sheet.scratch("inverse", np.linalg.inv(net.W)) * 2)

    class Matrix(Config):
        W: np.ndarray = numbers(2, 2)

    config = {"W": [[2, 1], [1, 3]]}
    exercise = Exercise(id="x", version=1, config=Matrix, solve=solve, presets={"default": config})
    problem = pose(exercise, config, Rules(), {})
    own = working(problem, {"y": [[5, 5], [5, 5]]}, "y")
    assert [own.formula(line) for line in own.lines] == [None, "#1×2"]
    assert [step.name for step in steps_towards(problem, own.step)] == ["y"]


@pytest.mark.parametrize("students", [3, pytest.param(40, marks=pytest.mark.slow)])
def test_one_slip_is_found_and_a_faultless_student_is_shown_none(catalogue, students):
    counts = measure(catalogue, students, variants=0)
    told = {
        key: sum(n for (_, *rest), n in counts.items() if tuple(rest) == key)
        for key in [("slip", "right"), ("slip", "wrong"), ("faultless", "wrong")]
    }
    assert told["faultless", "wrong"] == 0
    assert told["slip", "right"] > max(99 * told["slip", "wrong"], 30 * students)


def test_a_mark_is_shown_only_once_later_steps_cannot_change_it():
    problem = posed("mlp-forward")

    def statuses(**answers):
        marks = settled_marks(problem, read_answers(problem, answers))
        return {name: each and each.status for name, each in marks.items()}

    assert statuses(z=[1, 1], h=[1, 1]) == {"z": "wrong", "h": None}
    assert statuses(z=[1, 1], h=[1, 1], y=4)["h"] == "follow_through"
    assert statuses(z=[4, -1], h=[4, 0]) == {"z": "wrong", "h": "follow_through"}


def test_hints_use_the_students_numbers_and_name_the_others():
    problem = posed("mlp-forward")
    answers, y = read_answers(problem, {"z": [4, -1], "h": [4, None]}), step_of(problem, "y")
    assert with_own_numbers(problem, answers, y, {}) == ["y₁ = 4×2 + h₂×1 + 1"]
    assert values_of(problem, answers, y).tolist() == [9]


def test_a_hint_puts_the_numbers_into_the_unasked_steps_too():
    problem = problem_of("x = [2, -1]\nz = 3*x\ny = sum(z)", ask=("y",))
    hint = with_own_numbers(problem, {"y": np.array(np.nan)}, step_of(problem, "y"), {})
    assert hint == ["z₁ = 3×2", "z₂ = 3×(−1)", "y = z₁ + z₂"]


def test_a_cell_comes_from_its_row_and_column():
    problem = posed("mlp-forward")
    assert set(sources_of(problem, step_of(problem, "z"))[1]) == {
        *(("x", 0), ("x", 1), ("W1", 1), ("W1", 3), ("b1", 1))
    }


def test_a_cell_of_a_slice_is_named_as_the_slice_is_titled():
    assert cell_name("K", (2, 2, 3), 7) == "K[1]₁,₂"


def test_a_mistake_is_named_though_the_student_rounded_inside_the_step():
    problem = problem_of("x = [20, 30]\nw = [0.3, 0.7]\nb = 5\nz = x @ tanh(w) + b")
    without_bias = 20 * 0.291 + 30 * 0.604
    assert abs(without_bias - (problem.steps[-1].key - 5)) > 0.01
    [step] = mark(problem, {"z": np.array(without_bias)}).steps
    assert step.mistake == "dropped-bias"
