"""The assignment form's text: from a stored assignment, and back into a draft."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from grader.errors import Message
from grader.plugins import Catalogue
from grader.services.assignments.model import (
    CHOICES,
    PER_STUDENT,
    AssignmentDraft,
    Policy,
    ProblemDraft,
)
from grader.services.exercises import DEFAULT_VARIANT
from grader.web.instructor.fields import Fields, local_text, number_text, slug_from
from grader.web.instructor.problem_form import ProblemForm, Values, problem_values

TIMES = ("opens", "due", "closes")
_USUAL_POINTS = 10


@dataclass(frozen=True)
class AssignmentForm:
    """`policy` and `saved` are what is stored. A problem keeps its key as others come and go."""

    catalogue: Catalogue
    zone: str
    policy: Policy
    saved: Mapping[str, ProblemDraft]
    values: Values

    def fill(self) -> None:
        policy = self.policy
        self.values.update(
            {name: getattr(policy, name) for name in ("slug", "title", *CHOICES)}
            | {name: local_text(getattr(policy, name), self.zone) for name in TIMES}
            | {"late_penalty": number_text(policy.late_penalty * 100)}
            | {"max_attempts": number_text(policy.max_attempts)}
        )
        for problem in self.saved.values():
            self._append(problem)

    @property
    def problems(self) -> list[ProblemForm]:
        return [self._problem(key) for key in self.values.getlist("problem")]

    def add(self, exercise: str) -> None:
        if plugin := self.catalogue.find(exercise):
            taken = {*self.saved, *(problem.value("slug") for problem in self.problems)}
            slug = slug_from(plugin.id, "problem", taken)
            variant = PER_STUDENT if plugin.generates else DEFAULT_VARIANT
            self._append(
                ProblemDraft(slug=slug, exercise=plugin.id, points=_USUAL_POINTS, variant=variant)
            )

    def rearrange(self, remove: str | None, move_up: str | None) -> None:
        keys = [key for key in self.values.getlist("problem") if key != remove]
        if move_up in keys[1:]:
            place = keys.index(str(move_up))
            keys.insert(place - 1, keys.pop(place))
        self.values.setlist("problem", keys)

    def read(self, taken_slugs: Collection[str] = ()) -> AssignmentDraft:
        fields = Fields(self.values)
        title = fields.text("title") or ""
        settings: dict[str, Any] = {
            **{name: fields.time(name, getattr(self.policy, name), self.zone) for name in TIMES},
            **{name: fields.text(name) or getattr(self.policy, name) for name in CHOICES},
        }
        slug = self.policy.slug or fields.text("slug")
        draft = AssignmentDraft(
            slug=slug or slug_from(title, "assignment", taken_slugs),
            title=title,
            late_penalty=fields.share("late_penalty", blank=0.0),
            max_attempts=fields.whole("max_attempts"),
            problems=[problem.read(fields) for problem in self.problems],
            **settings,
        )
        fields.check()
        return draft

    def _field_of(self, error: str) -> str:
        """Where to show what the service says of, for one, `problems.0.config.x`."""
        match error.split("."):
            case ["problems", index, setting, *_]:
                return self.problems[int(index)].name(setting)
        return error

    def located(self, errors: Mapping[str, Message]) -> dict[str, Message]:
        found = {}
        for name, cause in errors.items():
            inner = name.partition(".config.")[2]
            said = Message("{name}: {cause}", name=inner, cause=cause) if inner else cause
            found[self._field_of(name)] = said
        return found

    def _problem(self, key: str) -> ProblemForm:
        exercise = self.values.get(f"{key}.exercise", "")
        saved = self.saved.get(self.values.get(f"{key}.slug", ""))
        same = saved if saved and saved.exercise == exercise else None
        return ProblemForm(key, self.values, self.catalogue.find(exercise), same)

    def _append(self, problem: ProblemDraft) -> None:
        key = next(f"p{n}" for n in count(1) if f"p{n}.exercise" not in self.values)
        self.values.update(problem_values(key, problem))
