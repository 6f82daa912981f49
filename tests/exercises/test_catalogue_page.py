"""`docs/exercises.md` lists what the bundled exercises really have."""

import re

from grader.plugins import load_catalogue
from grader.plugins.symptoms import applicable_twins
from tests.support.manual import ROOT
from tests.support.marking import posed

PAGE = (ROOT / "docs/exercises.md").read_text(encoding="utf-8")
ROWS = dict(re.findall(r"^\| \*\*`([a-z-]+)`\*\*(.*)$", PAGE, re.MULTILINE))


def test_the_page_is_in_course_order():
    assert list(ROWS) == [plugin.id for plugin in load_catalogue()]


def test_each_row_has_every_key_preset_and_mistake():
    for plugin in load_catalogue():
        problems = [posed(plugin.id, preset) for preset in plugin.presets]
        names = {*problems[0].config, *plugin.presets} - {"default"}
        names |= {twin.mistake for problem in problems for twin in applicable_twins(problem)}
        row = ROWS[plugin.id]
        row += "".join(ROWS[other] for other in re.findall(r"those of `([a-z-]+)`", row))
        assert names <= set(re.findall(r"`([\w.-]+)", row)), plugin.id
