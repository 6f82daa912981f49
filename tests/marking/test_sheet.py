"""What an author may write between steps."""

import numpy as np
import pytest

from grader.errors import AuthorError
from grader.marking import worked_solution
from tests.support.marking import marked, mistakes, posed, posed_solver, statuses


@pytest.mark.parametrize(
    ("glue", "from_slip"),
    [
        (lambda a: 2 * a[-1] + 1, [7, 21]),
        (lambda a: np.ones(2) @ a, [4, 12]),
        (lambda a: a.T[1], [2, 10]),
        (lambda a: a.sum(axis=1), [3, 13]),
        (lambda a: np.concatenate([a[0], a[1]])[2:], [3, 10]),
        (lambda a: np.where(a > 5, a, 0)[1], [0, 10]),
        (lambda a: a[[1, 0]][0], [3, 10]),
        (lambda a: [row.max() for row in a], [2, 10]),
    ],
)
def test_plain_numpy_between_steps_is_replayed(glue, from_slip):
    def solve(sheet):
        sheet.step("b", glue(sheet.step("a", np.array([[1, 2], [3, 4.00005]]))))

    result = marked(posed_solver(solve), {"a": [[1, 2], [3, 10]], "b": from_slip})
    assert statuses(result) == {"a": "wrong", "b": "follow_through"}


@pytest.mark.parametrize("escape", [float, bool, np.asarray, lambda a: a.__iadd__(1)])
def test_code_that_a_replay_could_not_follow_is_refused(escape):
    with pytest.raises(AuthorError):
        posed_solver(lambda sheet: escape(sheet.step("a", 1.0)))


def test_a_wiring_mistake_may_read_a_later_step():
    def solve(sheet):
        a = sheet.step("a", 2.0)
        b = sheet.step("b", a * 3)
        sheet.mistake("used-c", b, sheet.step("c", a + 5) * 3)

    assert mistakes(marked(posed_solver(solve), {"a": 2, "b": 21})) == {"b": "used-c"}


def test_the_worked_solution_puts_the_numbers_into_each_formula():
    z, h, y = worked_solution(posed("mlp-forward"))
    assert z.formula == "z = x W1 + b1"
    assert z.lines[0] == "z₁ = 2×1 + 1×(−1) + 0 = 1"
    assert h.lines == ("h₁ = max(0, 1) = 1", "h₂ = max(0, −1) = 0")
    assert y.lines == ("y₁ = 1×2 + 0×1 + 1 = 3",)
