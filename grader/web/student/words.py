"""The written questions on a worksheet: takes the words in its form, and says what to show.

A box is named `words.SLUG`, and `was:SLUG` identifies the stored text that it began with. Only a
box that was changed is sent, so a tab that was left open cannot undo newer words.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from flask import request

from grader.errors import InputError
from grader.plugins import Plugin
from grader.services.assignments.deadlines import UnacceptedPenalty
from grader.services.base.refusals import Conflict, Forbidden, TooOften
from grader.services.coursework.words import (
    OwnWords,
    WordsChanged,
    practice_questions,
    submit_words,
    text_version,
    view_words,
)
from grader.services.coursework.worksheets import ProblemAddress
from grader.web.context import arrival_time
from grader.web.failures import Failure, failure_of
from grader.web.pages import PageContext, current_language


@dataclass(frozen=True)
class WordsPart:
    """The questions, and what became of the words that this request brought."""

    questions: Sequence[OwnWords] = ()
    is_practice: bool = False
    is_saved: bool = False
    error: InputError | Forbidden | Conflict | TooOften | None = None
    # While a timed quiz runs, its saved boxes, by name. The quiz hands the words in when it ends.
    on_quiz: Mapping[str, str] | None = None

    @property
    def is_shown(self) -> bool:
        return bool(self.questions or self.error)

    @property
    def failure(self) -> Failure | None:
        return None if self.error is None else failure_of(self.error)

    @property
    def is_held(self) -> bool:
        return isinstance(self.error, UnacceptedPenalty)

    @property
    def has_clashed(self) -> bool:
        return isinstance(self.error, WordsChanged)

    def is_typed(self, own: OwnWords) -> bool:
        """Whether the form brought words for this question that differ from the stored ones."""
        text = _changed().get(own.question.slug)
        return text is not None and text_version(text) != text_version(own.text)

    def text(self, own: OwnWords) -> str:
        if self.on_quiz is not None:
            name = f"words.{own.question.slug}"
            return request.form.get(name, self.on_quiz.get(name, ""))
        return _changed()[own.question.slug] if self.is_typed(own) else own.text or ""

    def stored_version(self, own: OwnWords) -> str:
        return text_version(own.text)

    def was(self, own: OwnWords) -> str:
        """Unsaved words stay tied to the text that they began with, until a clash is shown."""
        sent = request.form.get(f"was:{own.question.slug}")
        is_pending = self.is_typed(own) and not self.has_clashed
        return sent if sent and is_pending else self.stored_version(own)

    @property
    def orphans(self) -> list[str]:
        """Words for a question that has been removed since the page was drawn."""
        asked = {own.question.slug for own in self.questions}
        return [text for slug, text in _changed().items() if slug not in asked]


NO_WORDS = WordsPart()


def take_words(ctx: PageContext, address: ProblemAddress) -> WordsPart:
    """Words are stored before the numbers are read, so no fault in those can lose them."""
    changed = _changed()
    seen = {slug: was for slug in changed if (was := request.form.get(f"was:{slug}"))}
    # A preview's boxes have no `was`, and a help button submits nothing.
    if not seen or "help" in request.form:
        return NO_WORDS
    penalty = request.form.get("penalty", 1.0, type=float)
    try:
        submit_words(ctx.site, ctx.caller, address, changed, arrival_time(), penalty, seen)
    except (InputError, Forbidden, Conflict, TooOften) as error:
        return WordsPart(error=error)
    return WordsPart(is_saved=True)


def assigned_words(
    ctx: PageContext, address: ProblemAddress, taken: WordsPart, *, is_preview: bool
) -> WordsPart:
    questions = view_words(ctx.site, ctx.caller, address, current_language())
    return replace(taken, questions=questions, is_practice=is_preview)


def practice_words(ctx: PageContext, plugin: Plugin) -> WordsPart:
    questions = practice_questions(ctx.site, ctx.caller, plugin, current_language())
    return WordsPart(questions, is_practice=True)


def _changed() -> dict[str, str]:
    form = request.form
    boxes = {name[6:]: text for name, text in form.items() if name.startswith("words.")}
    return {s: text for s, text in boxes.items() if text_version(text) != form.get(f"was:{s}")}
