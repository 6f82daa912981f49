"""An assignment and its problems: as an instructor drafts them, and as they are stored."""

import hmac
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Literal, get_args

from grader.errors import Message
from grader.marking import Rules
from grader.plugins import Plugin
from grader.services.exercises import Config, ExerciseVersion
from grader.services.refusals import NotFound
from grader.services.rows import from_row
from grader.services.versions import State, state_of

PER_STUDENT = "per-student"

Keep = Literal["best", "last"]
Feedback = Literal["score", "steps", "mistakes"]
Solutions = Literal["never", "after_close", "when_finished"]
CHOICES = {"keep": get_args(Keep), "feedback": get_args(Feedback), "solutions": get_args(Solutions)}

# Too many seeds to try them all in practice, and few enough for a signed 64-bit integer.
_SEED_BYTES = 7


@dataclass(frozen=True, kw_only=True)
class ProblemDraft:
    slug: str
    exercise: str
    points: float
    # Left out, it is the exercise's title.
    title: str | None = None
    # The instructor's Markdown, shown above the statement. It is never a template.
    introduction: str | None = None
    # Left out, it is "per-student"; or "default" with a config, or if nothing can be generated.
    variant: str | None = None
    config: Config | None = None
    ask: Literal["all"] | Sequence[str] | None = None
    decimals: int | None = None
    atol: float | None = None
    rtol: float | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    follow_through: float = 1.0

    @property
    def has_own_numbers(self) -> bool:
        """A config may replace every generated number, so it counts as shared."""
        return self.variant == PER_STUDENT and not self.config


@dataclass(frozen=True, kw_only=True)
class AssignedProblem(ProblemDraft):
    id: int
    seed: str = field(repr=False)
    voided: Sequence[str] = ()
    # The version that it is on, if its exercise is the course's own.
    own: ExerciseVersion | None = field(default=None, repr=False)

    @property
    def own_title(self) -> str | None:
        return self.own.title if self.own else None

    def numbers_for(self, plugin: Plugin, enrolment_id: int) -> Config:
        """Draw a student's numbers. Their seed goes nowhere else: practice would accept it."""
        variant: str | int = str(self.variant)
        if variant == PER_STUDENT:
            digest = hmac.digest(self.seed.encode(), str(enrolment_id).encode(), "sha256")
            variant = int.from_bytes(digest[:_SEED_BYTES])
        return plugin.configure(variant, self.config)

    def rules(self, asked: Sequence[str] | None = None) -> Rules:
        """Today's rules, on the steps that a worksheet asked if they are given."""
        return Rules(
            ask=asked or self.ask,
            decimals=self.decimals,
            atol=self.atol,
            rtol=self.rtol,
            # A later version may have added a step that this worksheet did not ask.
            weights={s: w for s, w in self.weights.items() if not asked or s in asked},
            follow_through=self.follow_through,
            voided=tuple(self.voided),
        )


@dataclass(frozen=True, kw_only=True)
class Policy:
    slug: str
    title: str
    opens: datetime | None = None
    due: datetime | None = None
    # None follows `due`, wherever that moves.
    closes: datetime | None = None
    late_penalty: float = 0.0
    max_attempts: int | None = None
    keep: Keep = "best"
    feedback: Feedback = "mistakes"
    solutions: Solutions = "after_close"


@dataclass(frozen=True, kw_only=True)
class AssignmentDraft(Policy):
    """A time without an offset is in the course's zone."""

    problems: Sequence[ProblemDraft]

    @property
    def settings(self) -> dict[str, object]:
        """Every setting, with a problem's under `problems.SLUG.NAME`."""
        return asdict(from_row(Policy, self)) | {
            f"problems.{problem.slug}.{name}": value
            for problem in self.problems
            for name, value in asdict(problem).items()
        }

    @property
    def state(self) -> State:
        return state_of(self.settings | {"problems": [each.slug for each in self.problems]})


def draft_of(policy: Policy, problems: Sequence[ProblemDraft]) -> AssignmentDraft:
    """Only what an instructor sets: no ids, seeds or voided steps."""
    drafts = tuple(from_row(ProblemDraft, problem) for problem in problems)
    return from_row(AssignmentDraft, policy, problems=drafts)


@dataclass(frozen=True, kw_only=True)
class Assignment(Policy):
    """It holds seeds and configurations. Students get an AssignmentView instead."""

    id: int
    course_id: int
    revision: str
    problems: tuple[AssignedProblem, ...]

    @property
    def points(self) -> float:
        return sum(problem.points for problem in self.problems)

    def problem(self, slug: str) -> AssignedProblem:
        for problem in self.problems:
            if problem.slug == slug:
                return problem
        raise NotFound(Message("This assignment has no problem called {slug}.", slug=slug))
