"""Ready-made written questions, in a formula file and in a plugin's statements."""

import pytest

from grader.formulas import FormulaError
from tests.support.formulas import plugin_of
from tests.support.manual import code_blocks

BLOCK = "x = [1, -1]\nh = relu(x)"
[DOCUMENTED] = code_blocks("docs/written.md", "markdown")


def test_the_documented_question_is_read_and_kept_out_of_the_statement():
    plugin = plugin_of(BLOCK, f"Find h.\n\n{DOCUMENTED}\n## Hint\n\nClip it.")
    [question] = plugin.questions("zh-Hans")
    assert (question.slug, question.prompt) == ("why-zero", "Why is $h_2$ zero?")
    assert (question.points, [item.points for item in question.rubric]) == (2, [1, 1, -1])
    wording = plugin.wording(plugin.pose(plugin.configure()))
    assert (wording.statement, wording.hint) == ("Find h.", "Clip it.")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("`why-zero`", "why-zero"),
        ("`why-zero`", "`why zero`"),
        ("## Written", "### Written"),
        ("### Rubric", "## Rubric"),
        ("### Model answer", "### Answer"),
        ("- 1: Says that its", "- Says that its"),
    ],
)
def test_a_misspelt_question_is_refused_and_not_shown_with_its_key(right, wrong):
    with pytest.raises(FormulaError) as refusal:
        plugin_of(BLOCK, DOCUMENTED.replace(right, wrong))
    assert refusal.value.line == 3


def test_a_heading_with_no_key_below_it_stays_in_the_statement():
    plugin = plugin_of(BLOCK, "## Written questions\n\nBring them to class.")
    assert "Bring them" in plugin.wording(plugin.pose(plugin.configure())).statement


def test_every_bundled_translation_asks_the_same_questions(catalogue):
    def outline(file):
        return [(each.slug, [item.points for item in each.rubric]) for each in file.questions]

    for plugin in catalogue:
        for file in plugin.statements.values():
            assert outline(file) == outline(plugin.statements["en"]), file.path
