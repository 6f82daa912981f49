"""An instructor's own numbers: what is refused, and what the edges mean."""

import numpy as np
import pytest

from grader.errors import InputError
from grader.marking import mark, read_answers, worked_solution
from tests.support.marking import plugin, posed
from tests.support.paper import STUDENTS

UNFIT = [
    ("positional-encoding", {"d": 5}, "d"),
    ("positional-encoding", {"length": 1000}, "length"),
    ("positional-encoding", {"base": 0}, "base"),
    ("rope", {"x": [1, 2, 3]}, "x"),
    ("rope", {"pairing": "split"}, "pairing"),
    ("rope", {"position": -1}, "position"),
    ("multi-head-attention", {"heads": 3}, "heads"),
    ("multi-head-attention", {"heads": 0}, "heads"),
    ("multi-head-attention", {"Wv": [[1] * 3] * 4, "Wo": [[1] * 4] * 3}, "heads"),
    ("multi-head-attention", {"bo": [1]}, "bo"),
    ("attention", {"Wk": [[1, 0]] * 3, "Wv": [[1, 0]] * 3}, "Wk"),
    ("attention", {"memory": [[1, 2, 3]]}, "Wk"),
    ("attention", {"Wk": [[1], [1]]}, "Wk"),
    ("attention", {"X": [[1, 0]] * 17}, "X"),
    ("softmax-loss", {"label": 3}, "label"),
    ("softmax-loss", {"label": -1}, "label"),
    ("convolution", {"K": [[1] * 5]}, "K"),
    ("convolution", {"pool": 4}, "pool"),
    ("convolution", {"stride": 0}, "stride"),
    ("sampling", {"temperature": 0}, "temperature"),
    ("sampling", {"top_k": 0}, "top_k"),
    ("sampling", {"top_p": 1.5}, "top_p"),
    ("normalization", {"kind": "batch"}, "kind"),
    ("normalization", {"eps": -1}, "eps"),
    ("mlp-backprop", {"target": [1, 2]}, "target"),
    ("mlp-backprop", {"loss": "hinge"}, "loss"),
    ("feed-forward", {"b1": [1]}, "b1"),
    ("swiglu", {"W_up": [[1], [1]]}, "W_up"),
    ("model-size", {"kv_heads": 5}, "kv_heads"),
    ("context-swap", {"other_tokens": ["各", "分工"]}, "other_tokens"),
    ("context-swap", {"other_tokens": ["貓", "各"]}, "other_tokens"),
    ("context-swap", {"other_tokens": ["各"] * 3}, "positions"),
    ("context-swap", {"candidates": ["位", "位"]}, "candidates"),
    ("next-token", {"positions": [[0, 0], [0, 1]]}, "positions"),
    ("next-token", {"candidates": ["位", "貓"]}, "candidates"),
    ("next-token", {"candidates": ["位", "位"]}, "candidates"),
    *((exercise, {"colour": 1}, "colour") for exercise in STUDENTS),
]


@pytest.mark.parametrize(("exercise", "config", "key"), UNFIT)
def test_an_unfit_configuration_names_its_key(exercise, config, key):
    with pytest.raises(InputError) as refusal:
        posed(exercise, config=config)
    assert str(refusal.value.errors[key])


@pytest.mark.parametrize(
    ("shares", "filters", "expected"),
    [
        ([0.1, 0.5, 0.3, 0.1], {"top_p": 0.8}, [0, 0.625, 0.375, 0]),  # exactly p is enough
        ([0.1, 0.5, 0.3, 0.1], {"top_p": 0.01}, [0, 1, 0, 0]),
        ([0.25, 0.25, 0.25, 0.25], {"top_k": 2}, [0.5, 0.5, 0, 0]),
        ([0.4, 0.3, 0.2, 0.1], {"top_k": 2, "top_p": 0.5}, [1, 0, 0, 0]),  # 0.4 has become 4/7
    ],
)
def test_the_edges_of_sampling(shares, filters, expected):
    config = {"logits": np.log(shares).tolist(), "temperature": 1, **filters}
    problem = posed("sampling", config=config, ask=["probabilities"])
    assert problem.solution()["probabilities"] == pytest.approx(expected)
    assert not problem.warnings()


@pytest.mark.parametrize("kind", ["rms", "layer"])
def test_zeros_with_no_epsilon_normalise_to_zeros(kind):
    problem = posed("normalization", config={"x": [0, 0], "kind": kind, "eps": 0})
    assert problem.solution()["out"] == [0, 0]


@pytest.mark.parametrize(
    ("exercise", "config", "one", "other"),
    [
        ("attention", {"scale": False}, "√2", "√d"),
        ("attention", {"memory": [[1, 2]]}, "`X Wk`", "`memory Wk`"),
        ("multi-head-attention", {"heads": 1}, "√2", "√4"),
        ("normalization", {"kind": "layer"}, "**RMSNorm**", "**LayerNorm**"),
        ("rope", {"pairing": "half"}, "x_{2i+1}", "x_{i + d/2}"),
        ("mlp-backprop", {"activation": "tanh"}, "ReLU", "1 - s^2"),
    ],
)
@pytest.mark.parametrize("language", ["en", "zh-Hans", "zh-Hant"])
def test_a_statement_follows_its_configuration(exercise, config, one, other, language):
    before, after = (
        plugin(exercise).wording(posed(exercise, config=changes), language).statement
        for changes in ({}, config)
    )
    assert (one in before, other in before) == (True, False)
    assert (one in after, other in after) == (False, True)


@pytest.mark.parametrize(
    ("exercise", "preset", "line"),
    [
        ("mlp-backprop", "default", "new.W1₁,₁ = 1 − 0.01×(−8) = 1.08"),
        ("convolution", "default", "out₁,₁ = 1×1 + 2×2 + 4×0 + 1×(−1) = 4"),
        ("rope", "half", "out₃ = 1×0.9093 + 3×(−0.4161) ≈ −0.3391"),
        ("softmax-loss", "large-logits", "powers₁ = e^(1000 − 1001) ≈ 0.3679"),
        ("attention", "default", "powers₁,₂ = 0"),
    ],
)
def test_a_worked_solution_puts_the_numbers_in(exercise, preset, line):
    assert any(line in worked.lines for worked in worked_solution(posed(exercise, preset)))


def test_a_top_p_of_1_drops_no_token_however_unlikely():
    problem = posed("sampling", config={"logits": [1, 2, -30], "temperature": 1, "top_p": 1})
    assert problem.solution()["probabilities"][2] > 0
    for language in ("en", "zh-Hans", "zh-Hant"):
        assert "in_top_p" not in plugin("sampling").wording(problem, language).statement


def test_scaling_by_the_width_of_all_heads_is_named_when_the_input_is_narrower():
    W = [[1, 0, 1, 1], [0, 1, 1, -1]]
    config = {"X": [[1, 0], [0, 2]], "Wq": W, "Wk": W, "Wv": W}
    problem = posed("multi-head-attention", config=config, ask=["head1.shares"])
    # The second row's scores are 0 and 4, and softmax([0, 4] / √4) is [0.119, 0.881].
    result = mark(problem, read_answers(problem, {"head1.shares": [[1, 0], [0.119, 0.881]]}))
    assert result.to_json()["steps"]["head1.shares"]["mistake"] == "wrong-scale"
