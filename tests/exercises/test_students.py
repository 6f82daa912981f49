"""Work done on paper, rounded all the way: honest work passes, and each known mistake is named."""

import numpy as np
import pytest

from tests.support.marking import marked, mistakes, plugin, posed, statuses
from tests.support.paper import STUDENTS, work

OF_ATTENTION = "no-mask mask-as-zero mask-after-softmax softmax-wrong-axis softmax-without-exp"
PLANTED = [
    ("softmax-loss", "default", "log-base-10 softmax-without-exp"),
    ("mlp-backprop", "default", "skipped-activation-gradient updated-weights-in-backprop"),
    ("mlp-backprop", "sigmoid", "skipped-activation-gradient gradient-ascent"),
    ("convolution", "default", "flipped-kernel"),
    ("convolution", "pooled", "flipped-kernel"),
    ("feed-forward", "default", "dropped-bias skipped-activation activation-on-output"),
    ("swiglu", "default", "swapped-gate skipped-activation sigmoid-for-silu transposed-weights"),
    ("normalization", "default", "layernorm-for-rmsnorm skipped-norm missing-root"),
    ("normalization", "layer", "sample-variance mean-not-removed skipped-norm"),
    ("attention", "default", f"{OF_ATTENTION} missing-scale wrong-scale transposed-weights"),
    ("attention", "cross", "softmax-wrong-axis missing-scale"),
    ("multi-head-attention", "default", f"{OF_ATTENTION} wrong-scale transposed-weights"),
    ("multi-head-attention", "encoder", "dropped-bias"),
    ("positional-encoding", "default", "degrees-for-radians positions-from-one cosine-first"),
    ("rope", "default", "degrees-for-radians wrong-pairing turned-backwards dropped-position"),
    ("rope", "half", "wrong-pairing"),
    ("context-swap", "default", "no-mask dropped-position dropped-residual residual-after-norm"),
    ("next-token", 0, "dropped-position dropped-residual"),
    ("sampling", "default", "temperature-multiplied softmax-without-exp"),
    ("sampling", "top-k", "not-renormalised"),
    ("sampling", "top-p", "top-p-stops-short"),
    ("model-size", "default", "ungrouped-heads uncounted-gate misread-tying uncounted-final-norm"),
    ("model-size", "llama-2-7b", "misread-tying"),
]
# Each of these exercises' own mistakes is planted too. These are the ones found in their formulas.
INFERRED = {
    "logistic-regression": "dropped-bias log-base-10 gradient-ascent",
    "computation-graph": "forgotten-path",
    "classifier-backprop": "dropped-bias skipped-activation log-base-10 sign-slip "
    "transposed-weights skipped-activation-gradient",
    "momentum": "gradient-ascent",
    "adam": "gradient-ascent",
    "batch-norm": "sum-for-mean sample-variance missing-root dropped-bias",
    "conv-channels": "flipped-kernel dropped-bias",
    "cnn-shapes": "",
    "rnn-forward": "transposed-weights dropped-bias skipped-activation activation-on-output",
    "rnn-backprop": "skipped-activation skipped-activation-gradient forgotten-path",
    "lstm-cell": "dropped-bias skipped-activation",
    "beam-search": "",
    "perplexity": "log-base-10 sum-for-mean",
    "lora": "transposed-weights",
}


def hand_in(exercise, problem, mistake=None):
    steps = work(exercise, problem.config, mistake)
    answers = {step.name: np.asarray(steps[step.name]).tolist() for step in problem.asked}
    return marked(problem, answers)


@pytest.mark.parametrize("exercise", STUDENTS)
def test_rounding_on_the_way_costs_nothing_whichever_step_is_asked(exercise):
    for variant in (*plugin(exercise).presets, *range(8)):
        if variant == "large-logits":
            continue  # this student does not subtract the highest logit
        problem = posed(exercise, variant)
        assert hand_in(exercise, problem)["score"] == 1, variant
        for step in problem.asked:
            alone = posed(exercise, variant, ask=[step.name], decimals=3)
            assert hand_in(exercise, alone)["score"] == 1, (variant, step.name)


@pytest.mark.parametrize(
    ("exercise", "preset", "mistake"),
    [(exercise, preset, mistake) for exercise, preset, ids in PLANTED for mistake in ids.split()],
)
def test_a_planted_mistake_is_named(exercise, preset, mistake):
    result = hand_in(exercise, posed(exercise, preset), mistake)
    assert result["steps"][result["first_error"]]["mistake"] == mistake
    assert set(mistakes(result).values()) == {mistake}


@pytest.mark.parametrize("exercise", INFERRED)
@pytest.mark.parametrize("variant", ["default", 0, 1])
def test_every_mistake_of_a_formula_exercise_is_named(exercise, variant):
    problem = posed(exercise, variant)
    planted = {twin.mistake for twin in problem.work.wiring_mistakes}
    planted |= set(INFERRED[exercise].split())
    results = {mistake: hand_in(exercise, problem, mistake) for mistake in planted}
    named = {
        mistake: result["first_error"] and result["steps"][result["first_error"]]["mistake"]
        for mistake, result in results.items()
    }
    assert named == {mistake: mistake for mistake in planted}


@pytest.mark.parametrize(
    ("exercise", "config", "mistake"),
    [
        ("attention", {"scale": False}, "unasked-scale"),
        ("attention", {}, "wrong-scale"),
        ("multi-head-attention", {}, "wrong-scale"),
        ("multi-head-attention", {}, "no-mask"),
        ("normalization", {}, "layernorm-for-rmsnorm"),
        ("normalization", {"kind": "layer"}, "sample-variance"),
        ("rope", {}, "degrees-for-radians"),
        ("convolution", {"padding": 1, "K": [[1, 2, 3]] * 3, "pool": 2}, "flipped-kernel"),
    ],
)
def test_a_mistake_is_named_from_the_final_result_alone(exercise, config, mistake):
    result = hand_in(exercise, posed(exercise, config=config, ask=["out"]), mistake)
    assert mistakes(result) == {"out": mistake}


def test_two_mistakes_with_one_result_are_not_told_apart():
    """Without its position, or without a residual, the last row ends up along the first axis."""
    result = hand_in("next-token", posed("next-token"), "dropped-position")
    assert result["first_error"] == "round1.final"
    assert result["steps"]["round1.final"]["mistake"] is None


def test_removing_the_mean_in_rmsnorm_costs_one_step():
    result = hand_in("normalization", posed("normalization"), "layernorm-for-rmsnorm")
    assert list(statuses(result).values()) == ["wrong", "follow_through", "follow_through"]


def test_a_wrongly_picked_token_is_followed_into_the_next_round():
    marks = statuses(hand_in("next-token", posed("next-token"), "other-token"))
    assert [name for name, status in marks.items() if status == "wrong"] == ["round1.token"]
    assert marks["round2.probabilities"] == "follow_through"
