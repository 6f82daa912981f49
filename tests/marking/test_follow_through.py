import numpy as np
import pytest

from benchmarks.students import Student, work_transformer
from tests.support.marking import marked, posed, posed_solver, statuses


def followed(result):
    return [name for name, step in result["steps"].items() if "follow" in str(step["cells"])]


def handed_in(problem, student):
    work_transformer(problem.config, student)
    return marked(problem, {step.name: student.paper[step.name].tolist() for step in problem.asked})


@pytest.mark.parametrize("rounds_each_step", [True, False])
@pytest.mark.parametrize("ask", [None, "all"])
def test_a_slip_of_twenty_units_in_any_cell_costs_only_that_cell(ask, rounds_each_step):
    problem = posed("tiny-transformer", ask=ask)
    for step in problem.asked:
        for cell in range(step.key.size):
            result = handed_in(problem, Student(rounds_each_step, slip=(step.name, cell, 0.02)))
            assert result["first_error"] == step.name
            assert result["score"] == pytest.approx(1 - 1 / step.key.size / len(problem.asked))


@pytest.mark.parametrize(
    "answers",
    [
        {"z": [1, 1], "h": [1, 1], "y": 4},
        {"z": [-1, -1], "h": [0, 0], "y": 1},
        {"z": [-3, -1], "h": [0, 0], "y": 1},
        {"z": [4, -6], "h": [4, 0], "y": 9},
    ],
)
def test_an_honest_slip_carries_even_when_it_leaves_equal_or_zero_cells(answers):
    result = marked(posed("mlp-forward"), answers)
    assert statuses(result) == {"z": "wrong", "h": "follow_through", "y": "follow_through"}


@pytest.mark.parametrize(
    ("exercise", "variant", "answers"),
    [
        ("parameter-count", "default", {"biases": [0, 0], "per_layer": [4, 2], "total": 6}),
        (
            "parameter-count",
            "transformer-ffn",
            {"weights": [1048567, 1048567], "per_layer": [1050615, 1049079], "total": 2099694},
        ),
        ("relu-kink", "default", {"y_relu": [3, 2, 1, 3, 6], "slopes": [-1, 3]}),
        ("relu-kink", "new-points", {"y_relu": [4, 10], "slopes": [-1, 3]}),
    ],
)
def test_one_slip_costs_one_step(exercise, variant, answers):
    problem = posed(exercise, variant)
    result = marked(problem, problem.solution() | answers)
    assert [name for name, step in result["steps"].items() if step["score"] < 1] == [*answers][:1]


def test_a_slip_that_zeroes_h_itself_carries():
    result = marked(posed("mlp-forward"), {"z": [1, -1], "h": [0, 0], "y": 1})
    assert statuses(result) == {"z": "correct", "h": "wrong", "y": "follow_through"}


@pytest.mark.parametrize(
    "answers",
    [
        {"z": [1, 1], "h": [1, 1], "y": 1},
        {"z": [1, 1], "h": [1, 1]},
        {"z": [5, 5], "h": [5, 5], "y": 16},
        {"z": [-3, -2], "h": [0, 0], "y": 1},
        {"z": [-2, -2], "h": [0, 0], "y": 1},
        {"z": [2, 2], "h": [1, 1], "y": 4},
        {"z": [0, 0], "h": [0, 0], "y": 1},
        {"z": [0, 0.0001], "h": [0, 0], "y": 1},
        {"z": [0, None], "h": [0, None], "y": 1},
    ],
)
def test_constants_and_zeros_earn_no_follow_through(answers):
    assert followed(marked(posed("mlp-forward"), answers)) == []


@pytest.mark.parametrize("ask", [None, "all"])
def test_a_constant_in_each_step_of_the_transformer_earns_no_follow_through(ask):
    problem = posed("tiny-transformer", ask=ask)
    consistent = {"shares": 0.5, "pair_scores": 4, "ffn": 0, "residual": 2, "out": 2, "scores": 2}
    answers = {
        step.name: np.full(step.shape, consistent.get(step.name.split(".")[-1], 1)).tolist()
        for step in problem.asked
    }
    assert followed(marked(problem, answers)) == []


@pytest.mark.parametrize("ask", [None, "all"])
def test_work_that_follows_from_a_zeroed_first_step_earns_no_follow_through(ask):
    problem = posed("tiny-transformer", ask=ask)

    class Zeroing(Student):
        def write(self, name, right, wrong=None):
            return super().write(name, right * (name != problem.asked[0].name))

    assert followed(handed_in(problem, Zeroing(rounds_each_step=True))) == []


def test_a_value_that_breaks_the_replay_gives_that_step_no_follow_through():
    def solve(sheet):
        sheet.step("first", 7.0)
        root = sheet.step("root", lambda x: 1 / float(x - 3), sheet.step("x", 4.0))
        sheet.step("double", root * 2)

    result = marked(posed_solver(solve), {"first": 7, "x": 3, "root": 5, "double": 10})
    assert list(statuses(result).values()) == ["correct", "wrong", "wrong", "follow_through"]


def test_a_value_beside_a_pole_does_not_let_anything_pass():
    result = marked(
        posed("tiny-transformer", ask=["layer2.out", "final"]),
        {"layer2.out": [[7.657, 0], [0.001, 0.002]], "final": [0.4, 0.95]},
    )
    assert statuses(result)["final"] == "wrong"


def test_a_choice_follows_from_the_students_own_numbers():
    problem = posed("parameter-edit", ask=["y", "affected"])
    result = marked(problem, {"y": [7, 5], "affected": ["yes", "yes"]})
    assert result["steps"]["affected"]["cells"] == ["correct", "follow_through"]


def test_one_mistake_in_an_unasked_step_costs_once():
    student = Student(mistake="skipped-norm", places=("layer1.norm",))
    result = handed_in(posed("tiny-transformer"), student)
    assert [name for name, step in result["steps"].items() if step["score"] < 1] == [
        "layer1.shares"
    ]
