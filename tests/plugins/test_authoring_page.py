import os
import subprocess
import sys
from pathlib import Path

from grader import sdk
from tests.support.manual import ROOT, code_blocks, write_the_authoring_example


def test_the_pages_exercise_and_commands_work(tmp_path):
    write_the_authoring_example(tmp_path / "plugins" / "leaky-layer")
    [commands] = code_blocks("docs/authoring.md", "sh")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    printed = subprocess.check_output(
        ["sh", "-ec", commands], cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
    )
    assert "Warning" not in printed
    assert "This activation lets a little of it through. (plain-relu)" in printed
    assert "Score: 83.3%" in printed


def test_the_page_covers_the_whole_contract():
    page = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
    methods = [name for name in vars(sdk.Sheet) if not name.startswith("_")]
    assert [name for name in (*sdk.__all__, *methods) if name not in page] == []
