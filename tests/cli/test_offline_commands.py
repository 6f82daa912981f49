"""`show`, `solve` and `grade`, which need no database."""

import json

import pytest

from tests.support.commands import grader

RIGHT = {"z": "［1，－1］", "h": "［1，0］", "y": "3"}


def test_show_gives_the_asked_steps_and_no_key():
    shown = json.loads(grader("show", "mlp-forward", "--ask", "y, z", "--json").stdout)
    assert [(step["name"], step["shape"]) for step in shown["steps"]] == [("z", [2]), ("y", [1])]
    assert shown["config"]["x"] == [2, 1]
    assert "solution" not in shown
    assert "前向传播" in grader("show", "mlp-forward", "--language", "zh-Hans").stdout


def test_solve_takes_a_variant_and_a_configuration(tmp_path):
    (tmp_path / "config.json").write_text('{"b2": [10]}')
    options = ["--variant", "second-input", "--config", tmp_path / "config.json"]
    solved = json.loads(grader("solve", "mlp-forward", *options, "--json").stdout)
    assert solved["solution"] == {"z": [-2, 2], "h": [0, 2], "y": [12]}
    assert "y₁ = 0×2 + 2×1 + 10 = 12" in grader("solve", "mlp-forward", *options).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_grade_reads_a_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.json").write_text(json.dumps(RIGHT, ensure_ascii=False), encoding)
    graded = grader("grade", "mlp-forward", tmp_path / "a.json", "--json")
    assert json.loads(graded.stdout)["score"] == 1


def test_grade_explains_a_wrong_answer_and_still_exits_0():
    graded = grader("grade", "mlp-forward", "-", input='{"z": [1, -1], "h": [1, -1], "y": 2}')
    assert graded.exit_code == 0
    assert "activation was not applied" in graded.stdout
    assert "83.3%" in graded.stdout


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ('{"y": NaN}', "y"),
        ('{"y": 1, "y": 3}', "y"),
        ('{"\\ud800": 1}', "\ud800"),
        ('{"y": ', "answers"),
        ("[" * 100_000, "answers"),
        ('{"y": ' + "9" * 5000 + "}", "answers"),
    ],
    ids=range(6),
)
def test_unreadable_input_exits_2_and_names_the_field(text, field):
    graded = grader("grade", "mlp-forward", "-", "--json", input=text)
    assert graded.exit_code == 2
    assert list(json.loads(graded.stdout)["errors"]) == [field]


def test_an_unknown_exercise_suggests_the_nearest():
    shown = grader("show", "mlp_forward")
    assert shown.exit_code == 2
    assert "mlp-forward" in shown.stderr


def test_a_batch_goes_on_after_a_bad_line():
    lines = [
        json.dumps({"exercise": "mlp-forward", "answers": RIGHT, "note": "ignored"}),
        "{broken",
        "[]",
        json.dumps({"exercise": "mlp-forward", "answers": RIGHT, "decimal": 1}),
        json.dumps({"exercise": ["no"], "answers": RIGHT}),
        json.dumps({"exercise": "mlp-forward", "answers": RIGHT, "decimals": "3"}),
        json.dumps(
            {"exercise": "mlp-forward", "answers": {"y": 3.04}, "ask": ["y"], "decimals": 1}
        ),
    ]
    graded = grader("grade", "--batch", "-", input="\r\n".join(lines) + "\r\n")
    replies = [json.loads(line) for line in graded.stdout.splitlines()]
    outcomes = [reply.get("score") or list(reply["errors"]) for reply in replies]
    assert outcomes == [1, ["line"], ["line"], ["decimal"], ["exercise"], ["decimals"], 1]
