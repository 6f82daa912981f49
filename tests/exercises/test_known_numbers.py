"""The textbook's numbers for the nine-parameter network and the two-layer Transformer."""

import numpy as np
import pytest

from tests.support.marking import marked, posed, statuses

TRANSFORMER = {
    "layer1.shares": [[1, 0], [0.236571, 0.763429]],
    "layer1.out": [[4.828427, 0], [2.270628, 1.763428]],
    "layer2.shares": [[1, 0], [0.243899, 0.756101]],
    "layer2.out": [[7.656854, 0], [3.808690, 2.419301]],
    "final": [1.193743, 0.758272],
    "scores": [2.387486, 1.516545],
}
OTHER_CONTEXT = {
    name: value if "shares" in name else np.flip(value, -1).tolist()
    for name, value in TRANSFORMER.items()
}
KNOWN = [
    ("mlp-forward", "default", {"z": [1, -1], "h": [1, 0], "y": [3]}),
    ("mlp-forward", "second-input", {"z": [-2, 2], "h": [0, 2], "y": [3]}),
    ("mlp-forward", "equal-inputs", {"z": [0, 0], "h": [0, 0], "y": [1]}),
    (
        "parameter-edit",
        "default",
        {
            "z": [[3, -1], [-1, 2]],
            "h": [[3, 0], [0, 2]],
            "y": [[7], [3]],
            "affected": ["yes", "no"],
        },
    ),
    (
        "parameter-edit",
        "bias",
        {
            "z": [[-1, -1], [-4, 2]],
            "h": [[0, 0], [0, 2]],
            "y": [[1], [3]],
            "affected": ["yes", "no"],
        },
    ),
    (
        "relu-kink",
        "default",
        {
            "y_relu": [3, 2, 1, 3, 5],
            "y_linear": [-1, 0, 1, 2, 3],
            "slopes": [-1, 2],
            "one_line": "no",
        },
    ),
    (
        "relu-kink",
        "new-points",
        {"y_relu": [4, 7], "y_linear": [-2, 4], "slopes": [-1, 2], "one_line": "no"},
    ),
    ("affine-collapse", "default", {"W": [[6]], "b": [7]}),
    ("affine-collapse", "network", {"W": [[1], [-1]], "b": [1]}),
    (
        "parameter-count",
        "default",
        {"weights": [4, 2], "biases": [2, 1], "per_layer": [6, 3], "total": 9}
        | {"zero_biases_count": "yes", "h_counts": "no"},
    ),
    ("parameter-count", "transformer-ffn", {"total": 2_099_712}),
    ("lost-information", "default", {"h": [0, 0], "other_x": [2, 2]}),
    (
        "rescale-input",
        "default",
        {"new.x": [200, 1], "new.W1": [[0.01, -0.01], [-1, 1]], "z": [1, -1]},
    ),
    ("tiny-transformer", "default", TRANSFORMER),
    ("tiny-transformer", "other-context", OTHER_CONTEXT),
]


@pytest.mark.parametrize(("exercise", "preset", "known"), KNOWN)
def test_the_key_is_the_known_numbers_and_they_earn_full_marks(exercise, preset, known):
    problem = posed(exercise, preset, ask=list(known))
    for name, value in known.items():
        if np.array(value).dtype.kind == "U":
            assert problem.solution()[name] == value
        else:
            np.testing.assert_allclose(problem.solution()[name], value, 0, 1e-6, strict=False)
            assert np.shape(problem.solution()[name]) == np.shape(value)
    assert marked(problem, known)["score"] == 1


def test_the_transformer_asks_six_of_its_eighteen_steps():
    assert [step.name for step in posed("tiny-transformer").asked] == list(TRANSFORMER)
    assert len(posed("tiny-transformer", ask="all").asked) == 18


def test_the_textbooks_printed_figures_are_correct_work():
    printed = {
        "layer1.shares": "［［100%，0］，［23.657%，76.343%］］",
        "layer1.out": [[4.828, 0], "［2.271，1.763］"],
        "final": "[1.194, 0.758]",
        "scores": [2.388, 1.516],
    }
    assert marked(posed("tiny-transformer", ask=list(printed)), printed)["score"] == 1


def test_with_the_bias_edit_the_first_unit_fires_only_past_a_gap_of_two():
    problem = posed("parameter-edit", "bias", {"inputs": [[3, 1], [3.5, 1]]})
    assert [row[0] for row in problem.solution()["h"]] == [0, 0.5]


def test_points_on_one_side_of_the_kink_fit_a_line():
    assert posed("relu-kink", config={"x": [1, 2, 5]}).solution()["one_line"] == "yes"


@pytest.mark.parametrize(
    ("other", "status"),
    [
        ([2, 2], "correct"),
        ([-7.5, -7.5], "correct"),
        ([0, 0], "wrong"),
        ([0.0001, 0.0001], "wrong"),
        ([2, 1], "wrong"),
        ([1e308, -1e308], "wrong"),
        ([2, None], "wrong"),
        (None, "missing"),
    ],
)
def test_any_other_input_with_the_same_h_is_accepted(other, status):
    result = marked(posed("lost-information"), {"h": [0, 0], "other_x": other})
    assert statuses(result)["other_x"] == status


def test_an_open_answer_follows_through():
    result = marked(posed("lost-information", "one-unit-fires"), {"h": [3, 0], "other_x": [4, 1]})
    assert statuses(result) == {"h": "wrong", "other_x": "follow_through"}


@pytest.mark.parametrize("yes", ["yes", "Yes", "是", True])
def test_a_choice_is_read_in_any_language(yes):
    problem = posed("parameter-count", ask=["zero_biases_count", "h_counts"])
    result = marked(problem, {"zero_biases_count": yes, "h_counts": yes})
    assert statuses(result) == {"zero_biases_count": "correct", "h_counts": "wrong"}


def test_slopes_beyond_the_points_come_from_the_weights():
    problem = posed("relu-kink", config={"x": [1, 2], "b1": [-5, 0]})
    assert problem.solution()["slopes"] == [-1, 2]


def test_a_weight_divided_by_a_thousand_is_not_zero():
    problem = posed("rescale-input", config={"factor": 1000})
    assert marked(problem, {"new.W1": [[0, 0], [-1, 1]]})["first_error"] == "new.W1"
