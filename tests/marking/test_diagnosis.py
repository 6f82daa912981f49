import pytest

from benchmarks import marking_quality
from benchmarks.students import Student, work_normalization, work_transformer
from grader.marking import feedback_for
from tests.support.marking import marked, mistakes, posed, statuses

# z = [5, -4], h = [5, 0], y = -7
TELLING = {"x": [2, 1], "W1": [[1, -3], [2, 1]], "b1": [1, 1], "W2": [[-2], [1]], "b2": [3]}


@pytest.mark.parametrize(
    ("answers", "named"),
    [
        ({"z": [0, 6]}, {"z": "transposed-weights"}),
        ({"z": [4, -5]}, {"z": "dropped-bias"}),
        ({"h": [4, 0]}, {"h": "dropped-bias"}),
        ({"y": -11}, {"y": "skipped-activation"}),
        ({"y": 0}, {"y": "activation-on-output"}),
        ({"z": [5, 4]}, {"z": "sign-slip"}),
        ({"z": [4, -5], "h": [4, 0], "y": -8}, {"z": "dropped-bias", "y": "dropped-bias"}),
        ({"z": [9, -4]}, {}),
    ],
)
def test_a_mistake_in_the_network_is_named(answers, named):
    assert mistakes(marked(posed("mlp-forward", config=TELLING), answers)) == named


def test_no_mistake_is_named_when_two_would_give_the_answer():
    config = TELLING | {"b2": [4]}  # y = -6; without b2 or without ReLU it is -10
    assert mistakes(marked(posed("mlp-forward", config=config), {"h": None, "y": -10})) == {}


@pytest.mark.parametrize(
    ("shares", "mistake"),
    [
        ([[100, 0], [23.657, 76.343]], "percent-as-number"),
        ([[1, 0], [0.24, 0.76]], "too-few-decimals"),
        ([[0.304, 0.696], [0.237, 0.763]], "no-mask"),
        ([[0.881, 0.119], [0.237, 0.763]], "mask-as-zero"),
        ([[0.304, 0], [0.237, 0.763]], "mask-after-softmax"),
        ([[1, 0], [0.414, 0.586]], "softmax-without-exp"),
        ([[1, 0], [0.304, 0.696]], "unasked-scale"),
    ],
)
def test_a_mistake_in_the_shares_is_named(shares, mistake):
    result = marked(posed("tiny-transformer"), {"layer1.shares": shares})
    assert mistakes(result) == {"layer1.shares": mistake}
    assert feedback_for(mistake)


@pytest.mark.parametrize("rounds_each_step", [True, False])
@pytest.mark.parametrize(
    ("mistake", "step"), [("dropped-residual", "out"), ("residual-after-norm", "residual")]
)
def test_a_mistake_repeated_in_each_unasked_layer_is_named(mistake, step, rounds_each_step):
    problem = posed("tiny-transformer", 3, ask=["layer2.out"])
    places = (f"layer1.{step}", f"layer2.{step}")
    student = Student(rounds_each_step, problem.decimals, mistake=mistake, places=places)
    work_transformer(problem.config, student)
    result = marked(problem, {"layer2.out": student.paper["layer2.out"].tolist()})
    assert mistakes(result) == {"layer2.out": mistake}


@pytest.mark.parametrize("exercise", marking_quality.SUBJECTS)
@pytest.mark.slow
def test_a_short_run_of_the_benchmark_meets_its_bars(exercise):
    tallies = marking_quality.measure(exercise, variants=10)
    rate = {row: t.hits / t.tries for (row, column), t in tallies.items() if column == "replay"}
    assert rate["faultless students who lose marks"] == 0
    assert rate["slips that cost exactly their own step"] >= 0.99
    assert rate["cells given follow-through for one number in every box"] == 0
    assert rate["distinguishable planted mistakes named"] >= 0.95
    assert rate["planted mistakes misnamed"] <= 0.01
    assert rate["random slips given a false cause"] <= 0.02


def test_a_mistake_made_before_settles_a_tie_between_twins():
    problem = posed("tiny-transformer", 1)
    student = Student(mistake="layernorm-for-rmsnorm", places=("layer1.norm", "layer2.norm"))
    work_transformer(problem.config, student)
    result = marked(
        problem, {step.name: student.paper[step.name].tolist() for step in problem.asked}
    )
    assert mistakes(result)["layer2.shares"] == "layernorm-for-rmsnorm"


def test_a_guess_is_not_taken_for_a_habit():
    assert mistakes(marked(posed("tiny-transformer", ask=["final"]), {"final": [1, 1]})) == {}


@pytest.mark.parametrize(("variant", "step"), [("default", "mean_square"), ("layer", "variance")])
@pytest.mark.parametrize("ask", [None, ["out"]])
def test_the_sum_of_squares_for_their_mean_is_named_and_costs_one_step(variant, step, ask):
    problem = posed("normalization", variant, ask=ask)
    student = Student(rounds_each_step=True, mistake="sum-for-mean", places=(step,))
    result = marking_quality.handed_in(problem, work_normalization, student).to_json()
    assert mistakes(result) == {"out" if ask else step: "sum-for-mean"}
    assert list(statuses(result).values()).count("wrong") == 1
    assert feedback_for("sum-for-mean")


@pytest.mark.parametrize(
    ("exercise", "answers"),
    [
        ("attention", {"scores": [[1, 0, 1], [3, 2, 5], [4, 2, 6]]}),
        ("mlp-backprop", {"grad.W1": [[-8, -4], [0, 0]]}),
    ],
)
def test_a_transposed_matrix_is_named(exercise, answers):
    assert mistakes(marked(posed(exercise), answers)) == dict.fromkeys(answers, "transposed-answer")
    assert feedback_for("transposed-answer")


def test_the_transpose_of_what_follows_from_a_slip_is_named_too():
    answers = {"grad.z": [-5, 0], "grad.W1": [[-10, -5], [0, 0]]}
    assert mistakes(marked(posed("mlp-backprop"), answers))["grad.W1"] == "transposed-answer"


def test_zeros_after_a_dropped_step_are_not_given_a_cause_of_their_own():
    """Both biases were left out. A y of 0 is also what ReLU makes of the right y, which is -10."""
    config = {"x": [-4, -3], "W1": [[3, 3], [-4, -4]], "b1": [-3, 2], "W2": [[4], [-1]], "b2": [-8]}
    result = marked(posed("mlp-forward", config=config), {"z": [0, 0], "h": [0, 0], "y": 0})
    assert mistakes(result) == {"z": "dropped-bias"}
