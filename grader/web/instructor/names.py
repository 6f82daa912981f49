"""What staff pages call steps and mistakes where they list those of several problems."""

import re
from collections.abc import Iterable
from contextlib import suppress

from grader.errors import AuthorError, Message
from grader.marking import feedback_for
from grader.services.base.refusals import NotFound
from grader.services.exercises import CourseCatalogue, find_exercise, pose_practice
from grader.web.figures import Notation, plain, symbol
from grader.web.pages import current_language, translate

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=。)")


class Names:
    """They are looked up by exercise, as each has its own. `mistakes` lists them all, by id."""

    def __init__(self, catalogue: CourseCatalogue, exercises: Iterable[str]) -> None:
        self._notations: dict[str, Notation] = {}
        self.mistakes: dict[str, str] = {}
        for exercise in dict.fromkeys(exercises):
            with suppress(NotFound, AuthorError):
                posed = pose_practice(catalogue.site, find_exercise(catalogue, exercise))
                wording = posed.plugin.wording(posed.problem, current_language())
                self._notations[exercise] = Notation(posed.problem, wording)
                for mistake in (*(t.mistake for t in posed.problem.twins), *wording.file.mistakes):
                    self.mistakes.setdefault(mistake, self.mistake(mistake, exercise))

    def step(self, name: str, exercise: str = "") -> str:
        """As the student's worksheet writes it: `dW1` may be ∂L/∂W₁."""
        notation = self._notations.get(exercise)
        return notation.name(name) if notation else symbol(name).text

    def mistake(self, mistake: str, exercise: str = "") -> str:
        notation = self._notations.get(exercise)
        feedback = notation.wording.feedback(mistake) if notation else feedback_for(mistake)
        return _gist(feedback) or mistake


def _gist(feedback: Message | str | None) -> str:
    """The first sentence of the feedback, which says what went wrong."""
    return _SENTENCE_END.split(plain(translate(feedback or "")))[0]
