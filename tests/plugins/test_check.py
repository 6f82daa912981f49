"""`grader check`, on plugins with planted faults."""

import json

import pytest

from tests.support.commands import grader

LAST_STEP = 'sheet.step("h", relu, z)'
IMPORTS = "from grader.engine import"
WITH_NUMPY = (IMPORTS, f"import numpy as np\n{IMPORTS} operation,")
FAULTS = {
    "duplicate step": ([(LAST_STEP, 'sheet.step("z", relu, z)')], "written twice"),
    "duplicate id": ([('id="mine"', 'id="mlp-forward"')], "duplicate"),
    "wrong shape": ([("net.x, net.W", "net.x[:1], net.W")], "Check the shapes"),
    "unfit preset": ([('"b": [1, -2]', '"b": [1]')], "b: Expected shape [2]"),
    "raises": ([(LAST_STEP, "1 / 0")], "exercise.py:15: ZeroDivisionError"),
    "syntax": ([(LAST_STEP, "if")], "SyntaxError"),
    "exits": ([(LAST_STEP, "raise SystemExit")], "SystemExit"),
    "infinite": ([(LAST_STEP, 'sheet.step("h", z / 0)')], "h is too large or undefined"),
    "random solver": (
        [WITH_NUMPY, (LAST_STEP, 'sheet.step("h", z + np.random.rand())')],
        "solver is not deterministic",
    ),
    "random generator": (
        [WITH_NUMPY, ("nonzero(random,", "nonzero(np.random.default_rng(),")],
        "`generate` is not deterministic",
    ),
    "generator hides a mistake": (
        [('"b": nonzero(random, 5, 3)', '"b": [0, 0, 0]')],
        "dropped-bias would not show",
    ),
    "generator misspells a key": ([('"b": nonzero', '"bias": nonzero')], "bias: There is no such"),
    "false batch": (
        [
            WITH_NUMPY,
            (LAST_STEP, 'sheet.step("h", operation("", batched=True)(lambda z: z - z.max()), z)'),
        ],
        "other values in a batch",
    ),
    "fails honest work": (
        [
            (LAST_STEP, 'sheet.step("h", z / 7, tolerance=Tolerance())'),
            ("Sheet, non", "Tolerance, Sheet, non"),
            ("    generate=generate,\n", ""),
        ],
        "faultless student lost marks at 'h'",
    ),
    "no hint": ([("## Hint", "")], "no hint"),
    "no label": ([("- `h`: after ReLU", "")], "'h' has no label"),
    "no feedback": (
        [(LAST_STEP, f'sheet.mistake("doubled", {LAST_STEP}, 2 * z)')],
        "'doubled' has no feedback",
    ),
    "unknown name in the statement": ([("input $x$", "{{ y }}")], "'y' is undefined"),
    "asks for no such step": ([("version=1,", 'version=1, ask=["z", "q"],')], "'q'"),
    "key changed": ([('"x": [1, 2]', '"x": [1, 3]')], "version is still 1"),
}


def test_the_starter_plugin_passes_with_no_warning(tmp_path):
    assert grader("new", "my-layer", "--dir", tmp_path).exit_code == 0
    checked = grader("check", tmp_path / "my-layer", "--json")
    [report] = json.loads(checked.stdout)
    assert (checked.exit_code, report["faults"], report["warnings"]) == (0, [], [])
    assert report["false_rejections"]["tries"] > 0


@pytest.mark.parametrize("name", ["Bad Name", "../up", "mlp-forward"])
def test_new_refuses_a_bad_or_taken_id(tmp_path, name):
    assert grader("new", name, "--dir", tmp_path).exit_code == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_reported_with_its_file_and_cause(plant, fault):
    changes, cause = FAULTS[fault]
    folder = plant(*changes)
    checked = grader("check", folder, "--seeds", "2")
    assert checked.exit_code == 1
    assert cause in checked.stdout
    assert str(folder) in checked.stdout


def test_a_changed_key_passes_under_a_new_version_and_can_be_recorded(plant):
    folder = plant(('"x": [1, 2]', '"x": [1, 3]'), ("version=1", "version=2"))
    assert "--record" in grader("check", folder).stdout
    assert grader("check", folder, "--record").exit_code == 0
    assert json.loads((folder / "keys.json").read_text())["keys"]["default"]["z"] == [6, -2]


def test_a_twin_that_never_applies_is_warned_of(plant):
    own = 'f = operation("")(lambda z: 2 * z); f.mistake("sign-slip")(lambda z: z[:1])'
    folder = plant(WITH_NUMPY, (LAST_STEP, f'{own}; {LAST_STEP}; sheet.step("b", f, z)'))
    assert "'sign-slip' never applies" in grader("check", folder, "--seeds", "1").stdout


def test_the_table_says_which_mistakes_a_preset_hides():
    [report] = json.loads(grader("check", "mlp-forward", "--json", "--seeds", "1").stdout)
    assert "transposed-weights" in report["hidden_by_preset"]["default"]
    assert "skipped-activation" in report["hidden_by_preset"]["equal-inputs"]
