"""A formula file at the terminal, and in a folder of exercises."""

import json

import pytest

from grader.plugins import load_catalogue
from tests.support.commands import grader
from tests.support.formulas import text_of

LAYER = text_of("x = vary([2, 1], -9, 9)  # input\nw = [3, -1]\ny = w @ x", "![](net.png) {{ w }}")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my-layer.md").write_text(LAYER)
    return tmp_path / "my-layer.md"


def test_each_command_takes_a_file(file):
    shown = json.loads(grader("show", file, "--json").stdout)
    assert (shown["id"], shown["config"]) == ("my-layer", {"x": [2, 1], "w": [3, -1]})
    assert "y = 3×2 + (−1)×1 = 5" in grader("solve", file).stdout
    assert "Score: 100" in grader("grade", file, "-", input='{"y": 5}').stdout
    line = json.dumps({"exercise": str(file), "config": {"x": [0, 1]}, "answers": {"y": -1}})
    assert json.loads(grader("grade", "--batch", "-", input=line).stdout)["score"] == 1
    assert grader("check", file, "--seeds", "3").exit_code == 0


def test_a_fault_is_reported_with_its_file_and_line(file):
    file.write_text(LAYER.replace("w @ x", "w ^ x"))
    for command in ("solve", "check"):
        result = grader(command, file)
        assert result.exit_code == 1
        assert f"{file}: Line 8: Type **" in result.output


def test_a_changed_key_needs_a_new_version_once_it_is_recorded(file):
    assert grader("check", file, "--record", "--seeds", "1").exit_code == 0
    file.write_text(LAYER.replace("w @ x", "w @ x + 1"))
    assert "version is still 1" in grader("check", file, "--seeds", "1").stdout
    file.write_text(LAYER.replace("w @ x", "w @ x + 1\nversion(2)"))
    assert grader("check", file, "--seeds", "1").exit_code == 0


def test_new_writes_a_file_that_passes_with_no_warning(tmp_path):
    assert grader("new", "mine", "--formulas", "--dir", tmp_path).exit_code == 0
    [report] = json.loads(grader("check", tmp_path / "mine.md", "--json", "--seeds", "5").stdout)
    assert (report["faults"], report["warnings"]) == ([], [])


def test_a_folder_adds_languages_and_pictures_and_a_broken_file_disables_only_itself(file):
    own = file.parent / "other"
    own.mkdir()
    (own / "other.md").write_text(LAYER)
    (own / "statement.zh-Hans.md").write_text(
        "# 一层\n\n{{ w }} {{ 7*7 }}\n\n## Labels\n\n- `y`: 输出"
    )
    (own / "net.png").write_bytes(b"")
    (file.parent / "notes.md").write_text("# Notes")
    (file.parent / "broken.md").write_text(text_of("y = ("))
    catalogue = load_catalogue([file.parent])
    assert [fault.where.name for fault in catalogue.faults] == ["broken.md"]
    assert catalogue.find("my-layer").title("zh-Hans") == "A problem"
    plugin = catalogue.find("other")
    wording = plugin.wording(plugin.pose(plugin.configure()), "zh-Hans")
    assert (wording.title, wording.statement) == ("一层", "[3, −1] {{ 7*7 }}")
    assert (wording.label("x"), wording.label("y")) == ("input", "输出")
    assert plugin.pictures == {"net.png": own / "net.png"}
