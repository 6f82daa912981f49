"""Known mistakes in a few words of the visitor's language, where the API has only their ids."""

import re
from collections.abc import Iterable
from contextlib import suppress

from grader.errors import AuthorError, Message
from grader.marking import feedback_for
from grader.plugins.statements import Wording
from grader.services.base.refusals import NotFound
from grader.services.exercises import CourseCatalogue, find_exercise, pose_practice
from grader.web.figures import plain
from grader.web.pages import current_language, translate

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=。)")


class MistakeNames:
    """Two exercises may each explain one id in their own way."""

    def __init__(self, catalogue: CourseCatalogue, exercises: Iterable[str]) -> None:
        self._wordings: dict[str, Wording] = {}
        self.choices: dict[str, str] = {}
        for exercise in dict.fromkeys(exercises):
            with suppress(NotFound, AuthorError):
                posed = pose_practice(catalogue.site, find_exercise(catalogue, exercise))
                wording = posed.plugin.wording(posed.problem, current_language())
                self._wordings[exercise] = wording
                for mistake in (*(t.mistake for t in posed.problem.twins), *wording.file.mistakes):
                    self.choices.setdefault(mistake, self.of(mistake, exercise))

    def of(self, mistake: str, exercise: str = "") -> str:
        wording = self._wordings.get(exercise)
        return _gist(wording.feedback(mistake) if wording else feedback_for(mistake)) or mistake


def _gist(feedback: Message | str | None) -> str:
    """Feedback says what went wrong, and then what to do about it."""
    return _SENTENCE_END.split(plain(translate(feedback or "")))[0]
