"""Finds every text that needs translating, and what is wrong with its translations.

`python -m tests.support.translations PATH...` prints the entries that those paths still lack.
"""

import ast
import re
import sys
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from babel.messages.extract import extract
from babel.messages.pofile import normalize

from grader.web.languages import ENGLISH, LANGUAGES, locale_of, read_areas

ROOT = Path(__file__).parents[2]
SOURCES = (ROOT / "grader", ROOT / "exercises")
LOCALES = [locale_of(language) for language in LANGUAGES if language != ENGLISH]
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{[^{}]*\}|%\(\w+\)[-\d.]*[a-z]")
_GETTEXT = {"_", "gettext", "lazy_gettext", "ngettext", "pgettext"}
_JINJA_OPTIONS = {"trimmed": "true", "newstyle_gettext": "true", "silent": "false"}


@dataclass(frozen=True)
class Text:
    english: str
    plural: str | None = None
    context: str | None = None

    def as_entry(self):
        parts = {"msgctxt": self.context, "msgid": self.english, "msgid_plural": self.plural}
        lines = [f"{key} {normalize(text, width=0)}" for key, text in parts.items() if text]
        return "\n".join([*lines, 'msgstr[0] ""' if self.plural else 'msgstr ""'])


def texts_in(paths):
    """Each text, with the first file that has it."""
    found = {}
    for path in map(Path, paths):
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.suffix == ".py":
                texts = _in_python(file)
            elif "templates" in file.parts and file.is_file():
                texts = _in_template(file)
            else:
                texts = ()
            for text in texts:
                found.setdefault(text, file)
    return found


def entries_of(locale):
    """(file, text, translation) for each entry of each area."""
    for file, area in read_areas(locale).items():
        for entry in area:
            if entry.pluralizable:
                yield file, Text(*entry.id, entry.context), entry.string[0]
            elif entry.id:
                yield file, Text(entry.id, None, entry.context), "" if entry.fuzzy else entry.string


def missing(texts, locale):
    """As entries to paste into a .po file."""
    known = {text for _, text, translation in entries_of(locale) if translation.strip()}
    return [text.as_entry() for text in texts if text not in known]


def placeholders(text):
    return set(_PLACEHOLDER.findall(text))


def _in_python(file):
    nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
        if name in {"Message", *_GETTEXT} and (literals := _literals(call.args)):
            yield _text(name, literals)
        elif name == "refuse" and len(call.args) > 1:
            # A plugin's `refuse(field, cause)` makes a Message, and may name its cause first.
            cause = call.args[1]
            yield from map(Text, _literals([cause, *_assigned_to(cause, nodes)]))


def _literals(nodes):
    return [node.value for node in nodes if isinstance(getattr(node, "value", None), str)]


def _assigned_to(variable, nodes):
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    return [a.value for a in assignments if ast.unparse(a.targets[0]) == ast.unparse(variable)]


def _in_template(file):
    keywords = dict.fromkeys(_GETTEXT) | {"ngettext": (1, 2), "pgettext": ((1, "c"), 2)}
    found = extract("jinja2", BytesIO(file.read_bytes()), keywords, options=_JINJA_OPTIONS)
    for _, words, _, context in found:
        yield Text(*words, context) if isinstance(words, tuple) else Text(words, None, context)


def _text(function, literals):
    if function == "pgettext":
        return Text(literals[1], context=literals[0])
    return Text(*literals[: 2 if function == "ngettext" else 1])


if __name__ == "__main__":
    wanted = texts_in(sys.argv[1:] or SOURCES)
    for name in LOCALES:
        lacking = missing(wanted, name)
        print(f"# {name} lacks {len(lacking)}", *lacking, sep="\n\n", end="\n\n")
