"""The code in the manual, so that tests can run it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def code_blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def write_the_authoring_example(folder):
    folder.mkdir(parents=True)
    for file, language in (("exercise.py", "python"), ("statement.en.md", "markdown")):
        (folder / file).write_text(code_blocks("docs/authoring.md", language)[0], encoding="utf-8")
