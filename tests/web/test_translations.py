"""Every text has one sound translation in each Chinese script, and no translation is idle."""

import pytest

from tests.support.translations import (
    LOCALES,
    SOURCES,
    Text,
    entries_of,
    missing,
    placeholders,
    texts_in,
)

in_each_script = pytest.mark.parametrize("locale", LOCALES)


@pytest.fixture(scope="module")
def texts():
    return texts_in(SOURCES)


@in_each_script
def test_no_translation_is_missing_or_empty(texts, locale):
    if lacking := missing(texts, locale):
        advice = f"Add these to a file in grader/web/translations/{locale}/:"
        pytest.fail("\n\n".join([advice, *lacking]), pytrace=False)


@in_each_script
def test_no_translation_is_unused(texts, locale):
    assert [(f.name, text.english) for f, text, _ in entries_of(locale) if text not in texts] == []


@in_each_script
def test_a_translation_keeps_the_placeholders(locale):
    assert [
        (file.name, translation)
        for file, text, translation in entries_of(locale)
        if placeholders(translation) != placeholders(text.plural or text.english)
    ] == []


@in_each_script
def test_two_areas_never_disagree(locale):
    first = {}
    assert [
        (file.name, text.english, translation, first[text])
        for file, text, translation in entries_of(locale)
        if first.setdefault(text, translation) != translation
    ] == []


def test_texts_are_found_in_code_and_in_templates(tmp_path):
    (tmp_path / "code.py").write_text(
        'Message("A " "{b}", b="no")\nrefuse("field", "Cause")\nwhy = "Why"\nself.refuse("f", why)'
    )
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/page.html").write_text(
        '{{ _("One") }}{{ ngettext("Row", "Rows", 2) }}{{ pgettext("verb", "Open") }}'
        "{% trans %}Two\n  lines{% endtrans %}"
    )
    found = texts_in([tmp_path])
    assert set(found) == {
        Text("A {b}"),
        Text("Cause"),
        Text("Why"),
        Text("One"),
        Text("Row", "Rows"),
        Text("Open", context="verb"),
        Text("Two lines"),
    }
    assert 'msgid "A {b}"\nmsgstr ""' in missing(found, "zh_Hans")
