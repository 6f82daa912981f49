"""One problem in the assignment form. Its fields are named `KEY.setting`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wtforms.form import BaseForm

from grader.errors import AuthorError, InputError, Message
from grader.marking import Rules
from grader.plugins import Plugin
from grader.sdk.config import fields_of
from grader.services.assignments.model import PER_STUDENT, ProblemDraft
from grader.services.assignments.validation import drawn_keys
from grader.services.base.checks import refuse
from grader.services.base.site import Site
from grader.services.exercises import DEFAULT_VARIANT, Config, Posed, can_vary, pose
from grader.web.instructor.grids import Grid, Layout
from grader.web.pages import current_language
from grader.web.pages.fields import (
    Form,
    Number,
    Percentage,
    Several,
    Text,
    Values,
    Whole,
    faults_of,
    form_of,
    number_text,
    percentage_text,
)
from grader.web.worksheet.problems import preset_names

# The seed whose numbers stand in for a student's.
_SAMPLE_SEED = "0"
_EVERY_STEP = "*"


class ProblemFields(Form):
    slug = Text()
    exercise = Text()
    points = Number(required=True)
    title = Text(blank=None)
    introduction = Text(blank=None)
    variant = Text(blank=None)
    seed = Text(blank=None)
    decimals = Whole()
    atol = Number()
    rtol = Number()
    follow_through = Percentage(blank=1.0)
    ask = Several()
    # What the page showed: the steps that were ticked, and the variant behind the grids.
    usual = Several()
    shown = Text(blank=None)
    # The stored `ask`, in case someone deletes the problem while the page is open.
    stored_ask = Several()


@dataclass(frozen=True)
class StepChoice:
    name: str
    label: str
    is_usual: bool  # asked, unless the form says otherwise
    is_ticked: bool


@dataclass(frozen=True)
class ProblemForm:
    """One problem's part of the form. `saved` is the stored problem, or None for a new one."""

    key: str
    values: Values
    plugin: Plugin | None
    saved: ProblemDraft | None

    @cached_property
    def fields(self) -> ProblemFields:
        return ProblemFields(self.values, prefix=self.name(""))

    def name(self, setting: str) -> str:
        return f"{self.key}.{setting}"

    def value(self, setting: str) -> str:
        return self.values.get(self.name(setting), "")

    def has_fault(self, errors: Iterable[str], *settings: str) -> bool:
        return any(name.startswith(tuple(map(self.name, settings))) for name in errors)

    def read(self) -> ProblemDraft:
        """Raises InputError."""
        fields, weights = self.fields, self._weight_fields()
        config, faults = self._read_grids(self._grids(fields.shown.data or self.shown_variant))
        if self._has_own_steps and not fields.ask.data:
            faults[fields.ask.name] = Message("Tick at least one.")
        refuse(faults_of(fields) | faults_of(weights) | faults)
        given = {step: weight for step, weight in weights.data.items() if weight is not None}
        plain = ("slug", "exercise", "points", "title", "introduction", "decimals", "atol", "rtol")
        return ProblemDraft(
            **{name: fields[name].data for name in (*plain, "follow_through")},
            variant=self._variant,
            config=config or None,
            # They are edited on a page of their own.
            questions=self.saved.questions if self.saved else (),
            ask=fields.ask.data if self._has_own_steps else self._usual_rules.ask,
            # No steps are listed while the exercise is broken, and their weights then stay.
            weights=self.saved.weights if self.saved and not fields.usual.data else given,
        )

    # The numbers

    @property
    def presets(self) -> dict[str, str]:
        """Each preset's label. It includes the id, because warnings and the API use that."""
        if self.plugin is None:
            return {self.value("variant"): self.value("variant")}
        return {preset: f"{name} ({preset})" for preset, name in preset_names(self.plugin).items()}

    @property
    def shown_variant(self) -> str:
        variant = self._variant or DEFAULT_VARIANT
        return _SAMPLE_SEED if variant == PER_STUDENT else variant

    @cached_property
    def grids(self) -> list[Grid]:
        return self._grids(self.shown_variant)

    @property
    def drawn(self) -> tuple[str, ...]:
        """The keys that differ from student to student, unless the instructor gives them."""
        with suppress(AuthorError):
            if self.plugin and can_vary(self.plugin):
                return drawn_keys(self.plugin)
        return ()

    def _grids(self, variant: str) -> list[Grid]:
        given, *presets = (self._numbers(each) for each in (variant, *self.presets))
        given = given or self._numbers(DEFAULT_VARIANT)
        stored = (self.saved and self.saved.config) or {}
        declared = fields_of(self.plugin.exercise.config) if self.plugin else {}
        return [
            Grid(
                key,
                self.name(f"config.{key}"),
                self.values,
                given.get(key),
                example=next((each[key] for each in presets if each.get(key) is not None), None),
                options={o: o for o in declared[key].options} if key in declared else {},
                is_optional=key in declared and declared[key].optional,
            )
            for key in {**given, **declared, **stored}
        ]

    def _numbers(self, variant: str) -> Config:
        with suppress(InputError, AuthorError):
            if self.plugin:
                return self.plugin.configure(variant)
        return {}

    @staticmethod
    def _read_grids(grids: Iterable[Grid]) -> tuple[dict[str, Any], dict[str, Message]]:
        config: dict[str, Any] = {}
        faults: dict[str, Message] = {}
        for grid in grids:
            try:
                value = grid.read()
            except InputError as error:
                faults |= error.errors
            else:
                config |= {grid.key: value} if grid.is_own else {}
        return config, faults

    @property
    def _variant(self) -> str | None:
        variant: str | None = self.fields.seed.data or self.fields.variant.data
        return variant

    # The steps

    def sample(self, site: Site) -> Posed | None:
        """Pose the problem on the chosen numbers, which can change its steps.

        If those numbers do not work, use the default ones.
        """
        config, _ = self._read_grids(self.grids)
        for variant, overrides in ((self.shown_variant, config), (DEFAULT_VARIANT, None)):
            with suppress(InputError, AuthorError):
                if self.plugin:
                    numbers = self.plugin.configure(variant, overrides)
                    return pose(site, self.plugin, numbers, self._usual_rules)
        return None

    def steps(self, sample: Posed) -> list[StepChoice]:
        wording = sample.plugin.wording(sample.problem, current_language())
        usual = [step.name for step in sample.problem.asked]
        ticked = self.fields.ask.data if self._has_own_steps else usual
        names = (step.name for step in sample.problem.asking_all().asked)
        return [StepChoice(n, wording.label(n), n in usual, n in ticked) for n in names]

    @property
    def _has_own_steps(self) -> bool:
        """Whether the instructor has changed which steps are ticked.

        If not, the stored `ask` is kept, since it must not change once students have seen it.
        """
        return set(self.fields.ask.data) != set(self.fields.usual.data)

    @property
    def _usual_rules(self) -> Rules:
        if self.saved:
            return Rules(ask=self.saved.ask)
        names = self.fields.stored_ask.data
        return Rules(ask="all" if names == [_EVERY_STEP] else names or None)

    def _weight_fields(self) -> BaseForm:
        weights = {step: Number() for step in self.fields.ask.data}
        return form_of(weights, self.values, self.name("weight."))


def problem_values(key: str, problem: ProblemDraft) -> Iterator[tuple[str, str]]:
    variant = problem.variant or ""
    settings = {
        **{n: getattr(problem, n) or "" for n in ("slug", "exercise", "title", "introduction")},
        "seed" if variant.isdecimal() else "variant": variant,
        "follow_through": percentage_text(problem.follow_through),
        **{n: number_text(getattr(problem, n)) for n in ("points", "decimals", "atol", "rtol")},
        **{f"weight.{step}": number_text(weight) for step, weight in problem.weights.items()},
    }
    yield "problem", key
    for name in [_EVERY_STEP] if problem.ask == "all" else problem.ask or ():
        yield f"{key}.stored_ask", name
    yield from ((f"{key}.{name}", text) for name, text in settings.items())
    for name, value in (problem.config or {}).items():
        yield from Layout.of(value).values(f"{key}.config.{name}")
