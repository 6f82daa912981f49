"""The built wheel and a plugin's package, installed by pip away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig

import pytest
import requests

from grader.settings import Settings
from tests.support.manual import ROOT, code_blocks, write_the_authoring_example
from tests.support.server import serving, variables_for


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `grader` command of a new environment, which borrows only our dependencies."""
    home = tmp_path_factory.mktemp("installed")
    write_the_authoring_example(home / "plugin" / "leaky_layer")
    (home / "plugin" / "pyproject.toml").write_text(code_blocks("docs/authoring.md", "toml")[0])
    for project in (ROOT, home / "plugin"):
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", home, project)
    run(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    python = home / "venv" / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-deps", "--no-index", *home.glob("*.whl"))
    [site_packages] = (home / "venv").glob("lib/*/site-packages")
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import grader; print(grader.__file__)", cwd=home).startswith(
        str(home)
    )
    return home / "venv" / "bin" / "grader"


def test_it_serves_and_grades_both_its_own_exercises_and_a_packages(installed, tmp_path):
    settings = Settings(data_dir=tmp_path)
    token = run(installed, "token", "ada", env=os.environ | variables_for(settings)).strip()
    with serving(settings, program=installed) as server:
        for exercise, answers in (
            ("mlp-forward", {"z": "［1，－1］", "h": "［1，0］", "y": "sqrt(9)"}),
            ("leaky-layer", {"z": [5, -7], "h": [5, -0.7], "y": 4.3}),
        ):
            reply = requests.post(
                f"{server.url}/api/v1/exercises/{exercise}/attempts",
                json={"answers": answers},
                headers={"Authorization": f"Bearer {token}"},
            )
            assert (reply.status_code, reply.json()["score"]) == (201, 1)
        page = requests.get(f"{server.url}/login", headers={"Accept-Language": "zh-CN"})
        assert "登录" in page.text

    run(installed, "new", "mine", cwd=tmp_path)
    assert json.loads(run(installed, "check", "mine", "--json", cwd=tmp_path))[0]["faults"] == []
