import numpy as np
import pytest

from benchmarks.students import Student, work_transformer
from grader.sdk import Tolerance
from tests.support.marking import marked, posed, posed_solver, statuses


def passes(answer, key, **rules):
    problem = posed_solver(lambda sheet: sheet.step("a", key), **rules)
    return marked(problem, {"a": answer})["score"] == 1


@pytest.mark.parametrize("rules", [{"decimals": 2}, {"atol": 0.01}])
def test_edges_are_inclusive_in_decimal_terms(rules):
    answers = [0.29, 0.31, 0.3101, 0.2899]
    assert [passes(answer, 0.3, **rules) for answer in answers] == [True, True, False, False]


def test_edges_hold_for_large_keys():
    assert passes(123456.301, 123456.3)
    assert not passes(123456.3011, 123456.3)


def test_with_no_decimals_the_margin_is_half_a_unit():
    assert [passes(answer, 3, decimals=0) for answer in (3.5, 2.5, 4)] == [True, True, False]


def test_a_relative_tolerance_scales_with_the_key():
    assert [passes(answer, 100, rtol=0.1) for answer in (90, 110, 111)] == [True, True, False]


def test_an_author_may_state_a_tolerance_and_an_instructor_overrule_it():
    def solve(sheet):
        sheet.step("a", 1.0, tolerance=Tolerance(atol=0.5))

    assert marked(posed_solver(solve), {"a": 1.5})["score"] == 1
    assert marked(posed_solver(solve, atol=0.1), {"a": 1.5})["score"] == 0


def test_a_count_is_exact_whatever_the_tolerance():
    problem = posed("parameter-count", "transformer-ffn", ask=["total"], rtol=0.01)
    assert marked(problem, {"total": 2_099_713})["score"] == 0


def test_exact_cells_cause_no_drift():
    result = marked(posed("mlp-forward"), {"z": [1, -1], "h": [1, 0], "y": 3.002})
    assert result["first_error"] == "y"


def test_rounding_an_unasked_step_is_forgiven_however_it_is_amplified():
    def solve(sheet):
        sheet.step("big", sheet.scratch("third", 1 / 3) * 3000)

    problem = posed_solver(solve, decimals=3)
    assert [marked(problem, {"big": big})["score"] for big in (999, 1000, 997)] == [1, 1, 0]
    assert "big" in str(problem.warnings()[0])


def test_a_tolerance_too_tight_for_the_decimals_is_warned_of():
    assert "too tight" in str(posed("tiny-transformer", atol=1e-6).warnings()[0])


def test_a_share_that_is_off_by_three_units_is_wrong():
    result = marked(posed("tiny-transformer"), {"layer1.shares": [[1, 0], [0.240, 0.763]]})
    assert result["steps"]["layer1.shares"]["cells"][1] == ["wrong", "correct"]


@pytest.mark.parametrize("rounds_each_step", [True, False])
@pytest.mark.parametrize("decimals", [0, 1, 2, 3, 5])
@pytest.mark.parametrize("variant", ["default", 1, 2])
def test_honest_rounding_earns_full_marks_whatever_is_asked(variant, decimals, rounds_each_step):
    student = Student(rounds_each_step, decimals)
    work_transformer(posed("tiny-transformer", variant).config, student)
    random = np.random.default_rng(decimals)
    for size in (1, 2, 6, 18):
        ask = random.choice(list(student.paper), size, replace=False).tolist()
        problem = posed("tiny-transformer", variant, ask=ask, decimals=decimals)
        assert marked(problem, {name: student.paper[name].tolist() for name in ask})["score"] == 1


def test_honest_rounding_through_blank_steps_is_not_wrong():
    for variant in range(10):
        problem, student = posed("tiny-transformer", variant, ask="all"), Student(True)
        work_transformer(problem.config, student)
        result = marked(problem, {"layer2.out": student.paper["layer2.out"].tolist()})
        assert statuses(result)["layer2.out"] == "correct"


@pytest.mark.parametrize("probabilities", [[0.731, 0.269, 0], [0.665, 0.245, 0.09]])
def test_a_threshold_that_rounding_tips_may_fall_either_way(probabilities):
    config = {"logits": [2, 1, 0], "temperature": 1, "top_k": None, "top_p": 0.91}
    problem = posed("sampling", config=config, ask=["probabilities"])
    assert marked(problem, {"probabilities": probabilities})["score"] == 1


def test_blank_steps_beside_a_pole_do_not_let_anything_pass():
    problem = posed("normalization", config={"x": [0.01, 0.02, -0.03]})
    assert marked(problem, {"out": [0.9, 0.1, -1]})["score"] == 0
