"""One problem in the assignment form. Its fields are named `KEY.setting`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from werkzeug.datastructures import MultiDict

from grader.errors import AuthorError, InputError, Message
from grader.marking import Rules
from grader.plugins import Plugin
from grader.services.assignments.model import PER_STUDENT, ProblemDraft
from grader.services.exercises import DEFAULT_VARIANT, Posed, pose
from grader.services.site import Site
from grader.web.instructor.fields import Fields, json_text, number_text
from grader.web.pages import current_language
from grader.web.student.presets import preset_names

Values = MultiDict[str, str]


@dataclass(frozen=True)
class StepChoice:
    name: str
    label: str
    is_usual: bool  # asked, unless the form says otherwise
    is_ticked: bool


@dataclass(frozen=True)
class ProblemForm:
    """`saved` is the problem as it is stored, if it is."""

    key: str
    values: Values
    plugin: Plugin | None
    saved: ProblemDraft | None

    def name(self, setting: str) -> str:
        return f"{self.key}.{setting}"

    def value(self, setting: str) -> str:
        return self.values.get(self.name(setting), "")

    @property
    def presets(self) -> dict[str, str]:
        """With the id too, since warnings and the API go by that."""
        if self.plugin is None:
            return {self.value("variant"): self.value("variant")}
        return {preset: f"{name} ({preset})" for preset, name in preset_names(self.plugin).items()}

    def has_fault(self, errors: Iterable[str]) -> bool:
        return any(name.startswith(self.name("")) for name in errors)

    def read(self, fields: Fields) -> ProblemDraft:
        if self._has_own_steps:
            fields.require(self.name("ask"), self._ticked, Message("Tick at least one."))
        return ProblemDraft(
            slug=self.value("slug").strip(),
            exercise=self.value("exercise"),
            points=fields.required_number(self.name("points")),
            variant=self._variant,
            config=fields.json_object(self.name("config")),
            ask=self._ticked if self._has_own_steps else self._usual_rules.ask,
            decimals=fields.whole(self.name("decimals")),
            atol=fields.number(self.name("atol")),
            rtol=fields.number(self.name("rtol")),
            weights=self._weights(fields),
            follow_through=fields.share(self.name("follow_through"), blank=1.0),
        )

    def sample(self, site: Site) -> Posed | None:
        """On the numbers chosen, since they can change the steps; else on any that work."""
        config = Fields(self.values).json_object(self.name("config"))
        chosen = 0 if self._variant == PER_STUDENT else self._variant
        for variant, overrides in ((chosen, config), (DEFAULT_VARIANT, None)):
            with suppress(InputError, AuthorError):
                if self.plugin:
                    numbers = self.plugin.configure(variant, overrides)
                    return pose(site, self.plugin, numbers, self._usual_rules)
        return None

    def steps(self, sample: Posed) -> list[StepChoice]:
        wording = sample.plugin.wording(sample.problem, current_language())
        usual = [step.name for step in sample.problem.asked]
        ticked = self._ticked if self._has_own_steps else usual
        names = (step.name for step in sample.problem.asking_all().asked)
        return [StepChoice(n, wording.label(n), n in usual, n in ticked) for n in names]

    @property
    def _variant(self) -> str | None:
        return self.value("seed").strip() or self.value("variant") or None

    @property
    def _ticked(self) -> list[str]:
        return self.values.getlist(self.name("ask"))

    @property
    def _has_own_steps(self) -> bool:
        """Ticks left alone keep `ask` as it is stored, which a shown problem must not change."""
        return set(self._ticked) != set(self.values.getlist(self.name("usual")))

    @property
    def _usual_rules(self) -> Rules:
        return Rules(ask=self.saved.ask if self.saved else None)

    def _weights(self, fields: Fields) -> dict[str, float]:
        if self.name("usual") not in self.values:
            return dict(self.saved.weights) if self.saved else {}
        typed = {step: fields.number(self.name(f"weight.{step}")) for step in self._ticked}
        return {step: weight for step, weight in typed.items() if weight is not None}


def problem_values(key: str, problem: ProblemDraft) -> Sequence[tuple[str, str]]:
    variant = problem.variant or ""
    settings = {
        "slug": problem.slug,
        "exercise": problem.exercise,
        "seed" if variant.isdecimal() else "variant": variant,
        "config": json_text(problem.config) if problem.config else "",
        "follow_through": number_text(problem.follow_through * 100),
        **{n: number_text(getattr(problem, n)) for n in ("points", "decimals", "atol", "rtol")},
        **{f"weight.{step}": number_text(weight) for step, weight in problem.weights.items()},
    }
    return [("problem", key), *((f"{key}.{name}", text) for name, text in settings.items())]
