"""The manual against the product."""

import json
import re

import pytest

from grader import engine, sdk
from grader.cli.main import COMMANDS
from tests.support.commands import grader
from tests.support.manual import ROOT, code_blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_public_names_are_those_that_are_promised():
    page = (ROOT / "docs/compatibility.md").read_text(encoding="utf-8")
    commands = re.search(r"^\| commands \|(.*?):", page, re.MULTILINE)[1]
    of_sdk, of_engine = re.split(r"From `grader\.\w+`|## Internal", page)[1:3]
    for text, names in ((commands, COMMANDS), (of_sdk, sdk.__all__), (of_engine, engine.__all__)):
        assert set(re.findall(r"`([\w-]+)`", text)) == set(names)


def test_the_documented_result_is_what_the_command_prints():
    [command], [result] = (code_blocks("docs/commands.md", kind) for kind in ("sh", "json"))
    answers, arguments = re.fullmatch(r"echo '(.*)' \| grader (.*)\n", command).groups()
    assert json.loads(grader(*arguments.split(), input=answers).stdout) == json.loads(result)


def test_the_readmes_exercise_works(tmp_path):
    [text] = re.findall(
        r"^````markdown\n(.*?)^````$", PAGES[0].read_text("utf-8"), re.MULTILINE | re.DOTALL
    )
    file = tmp_path / "one-layer.md"
    file.write_text(text, encoding="utf-8")
    assert grader("check", file).exit_code == 0
    solution = json.loads(grader("solve", file, "--json").stdout)["solution"]
    assert solution == {"z": [-1, 5], "h": [0, 5], "L": 25, "dW": [[0, 0], [20, 10]]}
