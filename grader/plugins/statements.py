"""A plugin's words: one Markdown file for each language. `docs/authoring.md` gives the format."""

import re
import string
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2

from grader.engine.notation import exact_figure, figure
from grader.errors import AuthorError, Message
from grader.formulas import FormulaExercise, normal_name
from grader.marking import Problem, feedback_for
from grader.sdk.questions import BadQuestion, Question, take_questions

LANGUAGES = ("en", "zh-Hans", "zh-Hant")

SUBSTITUTION = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")

_SECTION = re.compile(r"^## (Hint|Labels|Options|Mistakes)[ \t]*$", re.MULTILINE)
_ENTRY = re.compile(r"^- `([^`]+)`[:：]\s*(.+(?:\n  .+)*)", re.MULTILINE)
_AS_PLAIN_TEXT = str.maketrans(
    {mark: f"\\{mark}" for mark in string.punctuation if mark not in "-,."}
)


@dataclass(frozen=True)
class StatementFile:
    """`is_template` is true only for a Python plugin, whose author is trusted."""

    path: Path | None
    language: str
    title: str
    body: str
    hint: str
    labels: Mapping[str, str]
    options: Mapping[str, str]
    mistakes: Mapping[str, str]
    is_template: bool = True
    reworded: Mapping[str, Message] = field(default_factory=dict)  # built-in feedback
    questions: tuple[Question, ...] = ()


@dataclass(frozen=True)
class Wording:
    """The words for one problem, in one language."""

    file: StatementFile
    statement: str  # Markdown, with formulas between dollar signs
    hint: str

    @property
    def title(self) -> str:
        return self.file.title

    def label(self, name: str) -> str:
        """The label of a step or a given. `layer2.norm` falls back on the label of `norm`."""
        while name and name not in self.file.labels:
            name = name.partition(".")[2]
        return self.file.labels.get(name, "")

    def option(self, option: str) -> str:
        return self.file.options.get(option, option)

    def feedback(self, mistake: str) -> Message | str:
        own = self.file.mistakes.get(mistake) or self.file.reworded.get(mistake)
        return own or feedback_for(mistake) or ""


def read_statements(folder: Path) -> dict[str, StatementFile]:
    files = [_read(path) for path in sorted(folder.glob("statement.*.md"))]
    if not files:
        raise AuthorError("There is no statement.", "Write `statement.en.md`.", folder)
    return {file.language: file for file in files}


def formula_statements(exercise: FormulaExercise, folder: Path | None) -> dict[str, StatementFile]:
    """The file's own words, and the translations in its folder, which need give only what differs.

    The file's language is not known, so it is shown as English unless `statement.en.md` exists.
    """
    document = exercise.document
    words = (document.title, document.statement, document.hint)
    own = StatementFile(None, "en", *words, exercise.labels, {}, exercise.feedback, False)
    files = {"en": replace(own, questions=document.questions)}
    for file in map(_read, sorted(folder.glob("statement.*.md")) if folder else ()):
        labels, mistakes = {**own.labels, **file.labels}, {**own.mistakes, **file.mistakes}
        file = replace(file, questions=file.questions or document.questions)
        files[file.language] = replace(file, labels=labels, mistakes=mistakes, is_template=False)
    return {tag: replace(file, reworded=exercise.reworded) for tag, file in files.items()}


def nearest_statement(files: Mapping[str, StatementFile], language: str) -> StatementFile:
    """A reader of one Chinese script is better served by the other than by English."""
    related = [tag for tag in files if tag.split("-")[0] == language.split("-")[0]]
    return next(files[tag] for tag in (language, *related, "en", *files) if tag in files)


def fill_in(file: StatementFile, problem: Problem) -> Wording:
    """A template may use the keys of the configuration, and `asks("grad.*")`."""

    def asks(*patterns: str) -> bool:
        return any(fnmatchcase(step.name, each) for step in problem.asked for each in patterns)

    config = problem.config
    if not file.is_template:
        statement, hint = (_substituted(text, config).strip() for text in (file.body, file.hint))
        return Wording(file, statement, hint)
    names = {"asks": asks, **config}
    try:
        statement, hint = (_template(text).render(names) for text in (file.body, file.hint))
    except jinja2.TemplateError as error:
        fix = "Between `{{ }}` or `{% %}`, name only keys of the configuration."
        raise AuthorError(f"The statement cannot be filled in: {error}.", fix, file.path) from error
    return Wording(file, statement.strip(), hint.strip())


def _substituted(text: str, config: Mapping[str, Any]) -> str:
    """`{{ name }}` becomes a given's value. Anything else in braces stays as it is."""
    values = {normal_name(name): value for name, value in config.items()}

    def written(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(written, value))}]"
        return exact_figure(float(value))

    def value_of(found: re.Match[str]) -> str:
        name = normal_name(found[1])
        return written(values[name]) if name in values else found[0]

    return SUBSTITUTION.sub(value_of, text)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise AuthorError("The statement is not UTF-8.", "Save it as UTF-8.", path) from error
    except OSError as error:
        raise AuthorError(
            f"{error.strerror}.", "Check the file's name and rights.", path
        ) from error


def _read(path: Path) -> StatementFile:
    rows: list[str | None] = list(read_text(path).split("\n"))
    try:
        questions = take_questions(rows)
    except BadQuestion as error:
        cause = f"The written question on line {error.line} cannot be read."
        raise AuthorError(cause, str(error.cause), path) from None
    heading, _, rest = "\n".join(row for row in rows if row is not None).strip().partition("\n")
    if not heading.startswith("# "):
        raise AuthorError("The statement has no title.", "Begin it with `# Title`.", path)
    body, *parts = _SECTION.split(rest)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    labels, options, mistakes = (
        {name: " ".join(text.split()) for name, text in _ENTRY.findall(sections.get(section, ""))}
        for section in ("Labels", "Options", "Mistakes")
    )
    language, title, hint = path.name.split(".")[1], heading[2:].strip(), sections.get("Hint", "")
    words = (title, body, hint, labels, options, mistakes)
    return StatementFile(path, language, *words, questions=questions)


@lru_cache(maxsize=512)
def _template(text: str) -> jinja2.Template:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, finalize=_as_markdown)
    return environment.from_string(text)


def _as_markdown(value: object) -> object:
    """Write a given as Markdown, escaped so that its words are never taken for markup."""
    if isinstance(value, list):
        return f"[{', '.join(str(_as_markdown(item)) for item in value)}]"
    if isinstance(value, str):
        return value.translate(_AS_PLAIN_TEXT)
    return figure(value) if isinstance(value, int | float) else value
