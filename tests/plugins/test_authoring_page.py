import os
import re
import subprocess
import sys
from pathlib import Path

from grader import sdk
from grader.formulas.functions import FUNCTIONS
from grader.formulas.solver import WHOLE_LINES
from tests.support.manual import ROOT, code_blocks, write_the_authoring_example

PAGE = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
FOR_FORMULAS, FOR_PYTHON = code_blocks("docs/authoring.md", "sh")


def run(commands, folder):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(["sh", "-ec", commands], cwd=folder, env=env, text=True)


def test_the_pages_formulas_and_commands_work(tmp_path):
    (tmp_path / "classifier.md").write_text(PAGE.split("````")[1].removeprefix("markdown\n"))
    printed = run(FOR_FORMULAS, tmp_path)
    assert "Warning" not in printed
    assert "(dropped-bias)" in printed


def test_the_page_lists_every_function_and_line():
    assert [
        name for name in (*FUNCTIONS, *WHOLE_LINES) if not re.search(rf"\b{name}\b", PAGE)
    ] == []


def test_the_pages_exercise_and_commands_work(tmp_path):
    write_the_authoring_example(tmp_path / "plugins" / "leaky-layer")
    printed = run(FOR_PYTHON, tmp_path)
    assert "Warning" not in printed
    assert "This activation lets a little of it through. (plain-relu)" in printed
    assert "Score: 83.3%" in printed


def test_the_page_covers_the_whole_contract():
    methods = [name for name in vars(sdk.Sheet) if not name.startswith("_")]
    assert [name for name in (*sdk.__all__, *methods) if name not in PAGE] == []
