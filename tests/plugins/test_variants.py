import numpy as np
import pytest

from grader.errors import InputError
from grader.plugins.plugin import formula_plugin
from grader.plugins.review import review
from tests.support.marking import plugin, posed


@pytest.mark.parametrize("exercise", ["mlp-forward", "tiny-transformer"])
@pytest.mark.slow
def test_keys_are_distinct_over_300_seeds(exercise):
    assert len({str(posed(exercise, seed).solution()) for seed in range(300)}) >= 285


def test_generated_networks_hide_no_mistake():
    for seed in range(100):
        problem = posed("mlp-forward", seed)
        config, key = problem.config, problem.solution()
        assert not np.array_equal(config["W1"], np.transpose(config["W1"]))
        assert all(config["b1"] + config["b2"])
        assert min(key["z"]) < 0 < max(key["z"])
        assert key["y"][0] < 0
        assert (config["activation"], config["output_activation"]) == ("relu", "none")


def test_generated_transformers_have_no_tie_saturation_or_kink():
    for seed in range(30):
        key = posed("tiny-transformer", seed).solution()
        for layer in ("layer1", "layer2"):
            assert 0.51 <= max(key[f"{layer}.shares"][1]) <= 0.95
            assert np.abs(np.diff(key[f"{layer}.ffn_norm"])).min() >= 0.05


def test_a_seed_means_the_same_as_text_and_as_a_number():
    assert plugin("mlp-forward").configure("7") == plugin("mlp-forward").draw(7)


@pytest.mark.parametrize("variant", ["nope", "", -1, 1.5, True, [1], "9" * 5000, "²"])
def test_a_bad_variant_lists_the_presets(variant):
    with pytest.raises(InputError, match=r"variant: .*second-input"):
        posed("mlp-forward", variant)


def test_shapes_follow_from_an_instructors_numbers():
    config = {"x": [1, 2, 3], "W1": [[1], [1], [1]], "b1": [1], "W2": [[2, -1]], "b2": [0, 0]}
    assert posed("mlp-forward", config=config).solution() == {"z": [7], "h": [7], "y": [14, -7]}


@pytest.mark.parametrize(
    ("config", "key", "cause"),
    [
        ({"W1": [[1, 2]]}, "W1", "[2, n]"),
        ({"x": [1, 2, 3]}, "W1", "m = 3: x"),
        ({"W1": [[1, 2], [3]]}, "W1", "[2, n]"),
        ({"x": 3}, "x", "[m]"),
        ({"x": [1, "2"]}, "x", "number"),
        ({"x": [1, True]}, "x", "number"),
        ({"x": [1, float("nan")]}, "x", "number"),
        ({"x": [1, 10**400]}, "x", "number"),
        ({"x": [1] * 17}, "x", "16"),
        ({"b1": None}, "b1", "[2]"),
        ({"activation": ["relu"]}, "activation", "sigmoid"),
        ({"w1": []}, "w1", "W1"),
        ([1], "config", "object"),
    ],
)
def test_a_bad_configuration_names_the_key_and_what_is_expected(config, key, cause):
    with pytest.raises(InputError) as refusal:
        posed("mlp-forward", config=config)
    assert cause in str(refusal.value.errors[key])


def test_too_many_cells_in_all_are_refused():
    config = {"tokens": ["各"] * 16, "positions": [[0, 1]] * 16, "layers": 6}
    with pytest.raises(InputError, match=r"positions: .*2000"):
        posed("tiny-transformer", config=config)


def reviewed(block):
    return review(formula_plugin("mine", f"# Mine\n\n```network\n{block}\n```", 1))


@pytest.mark.parametrize(("gate", "is_poor"), [("maximum(2 * a, b)", False), ("0 * a + b", True)])
def test_the_side_of_a_maximum_that_loses_may_have_no_gradient(gate, is_poor):
    lines = f"a = vary(1, 1, 40)\nb = vary(3, 1, 80)\nm = {gate}\nL = m * m\n"
    warnings = reviewed(lines + "da = grad(L, a)\ndb = grad(L, b)").warnings
    assert any("the gradient vanishes" in str(warning) for warning in warnings) == is_poor
