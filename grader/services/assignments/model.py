"""An assignment and its problems: as an instructor drafts them, and as they are stored.

Each worker caches assignments by their `revision`, which every edit replaces.
"""

import hmac
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal, Self, get_args

from sqlalchemy import Connection, bindparam, select, update

from grader.errors import Message
from grader.marking import Rules
from grader.plugins import Plugin
from grader.sdk.questions import Question
from grader.services.base.refusals import Forbidden, NotFound, StaleRead
from grader.services.base.rows import from_row, to_row
from grader.services.base.site import Site
from grader.services.base.versions import State, state_of
from grader.services.exercises import VERSIONS, Config, ExerciseVersion
from grader.storage.statements import Prebuilt
from grader.storage.tables import assignments, problem_versions, problems

PER_STUDENT = "per-student"
NOT_RELEASED = Message("This exam is written on paper. Its marks are not released yet.")

Keep = Literal["best", "last"]
Feedback = Literal["score", "steps", "mistakes"]
Solutions = Literal["never", "after_close", "when_finished"]
WhenToHelp = Literal["with_solution", "always"]
CHOICES = {
    "keep": get_args(Keep),
    "feedback": get_args(Feedback),
    "solutions": get_args(Solutions),
    "help": get_args(WhenToHelp),
}

# Too many seeds to try them all in practice, and few enough for a signed 64-bit integer.
_SEED_BYTES = 7


@dataclass(frozen=True, kw_only=True)
class ProblemDraft:
    slug: str
    exercise: str
    points: float
    # None means the exercise's title.
    title: str | None = None
    # The instructor's Markdown, shown above the statement. It is never a template.
    introduction: str | None = None
    # None means "per-student", or "default" if there is a config or no numbers can be drawn.
    variant: str | None = None
    config: Config | None = None
    ask: Literal["all"] | Sequence[str] | None = None
    decimals: int | None = None
    atol: float | None = None
    rtol: float | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    follow_through: float = 1.0
    # They are answered in words, and their points come on top of `points`.
    questions: Sequence[Question] = ()

    @property
    def out_of(self) -> float:
        return self.points + sum(question.points for question in self.questions)

    @property
    def has_questions(self) -> bool:
        return bool(self.questions)

    @property
    def has_own_numbers(self) -> bool:
        """Whether each student gets different numbers. A config may replace them all."""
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
        """Draw a student's numbers. Their seed is never shown, since practice would accept it."""
        variant: str | int = str(self.variant)
        if variant == PER_STUDENT:
            digest = hmac.digest(self.seed.encode(), str(enrolment_id).encode(), "sha256")
            variant = int.from_bytes(digest[:_SEED_BYTES])
        return plugin.configure(variant, self.config)

    def rules(self, asked: Sequence[str] | None = None) -> Rules:
        """The current marking rules.

        Pass `asked` to apply them to the steps of a stored worksheet.
        """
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


TIMES = ("opens", "due", "closes")


@dataclass(frozen=True)
class SectionDates:
    """A section's own times. One that is None is the assignment's."""

    section: str
    opens: datetime | None = None
    due: datetime | None = None
    closes: datetime | None = None

    @property
    def times(self) -> dict[str, datetime | None]:
        return {name: getattr(self, name) for name in TIMES}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        times = (stored[name] and datetime.fromisoformat(stored[name]) for name in TIMES)
        return cls(stored["section"], *times)


@dataclass(frozen=True, kw_only=True)
class Policy:
    slug: str
    title: str
    opens: datetime | None = None
    due: datetime | None = None
    # None means that it closes when it is due.
    closes: datetime | None = None
    section_dates: Sequence[SectionDates] = ()
    late_penalty: float = 0.0
    max_attempts: int | None = None
    # The minutes that each student has, from when they start.
    time_limit: int | None = None
    keep: Keep = "best"
    feedback: Feedback = "mistakes"
    solutions: Solutions = "after_close"
    help: WhenToHelp = "with_solution"
    # Students write on printed papers, and staff enter their answers.
    on_paper: bool = False
    released: bool = False

    @property
    def keeps_best(self) -> bool:
        """On paper, a later entry corrects an earlier one, so only the last can count."""
        return self.keep == "best" and not self.on_paper

    @property
    def marks_hidden(self) -> bool:
        """Whether students, an LMS and integrations must be told nothing of the marks."""
        return self.on_paper and not self.released

    def require_released(self) -> None:
        if self.marks_hidden:
            raise Forbidden(NOT_RELEASED)


@dataclass(frozen=True, kw_only=True)
class AssignmentDraft(Policy):
    """An assignment as an instructor sets it. A time without an offset is in the course's zone."""

    problems: Sequence[ProblemDraft]

    @property
    def settings(self) -> dict[str, object]:
        """Every setting, with keys such as `problems.SLUG.points` and `section_dates.NAME.due`."""
        return (
            asdict(from_row(Policy, self))
            | {"section_dates": [dates.section for dates in self.section_dates]}
            | {
                f"section_dates.{dates.section}.{name}": time
                for dates in self.section_dates
                for name, time in dates.times.items()
            }
            | {
                f"problems.{problem.slug}.{name}": value
                for problem in self.problems
                for name, value in asdict(problem).items()
            }
        )

    @property
    def state(self) -> State:
        return state_of(self.settings | {"problems": [each.slug for each in self.problems]})


def draft_of(policy: Policy, problems: Sequence[ProblemDraft]) -> AssignmentDraft:
    """Only what an instructor sets: no ids, seeds or voided steps."""
    drafts = tuple(from_row(ProblemDraft, problem) for problem in problems)
    return from_row(AssignmentDraft, policy, problems=drafts)


@dataclass(frozen=True, kw_only=True)
class Assignment(Policy):
    """A stored assignment. It holds secret seeds, so students get an AssignmentView instead."""

    id: int
    course_id: int
    revision: str
    problems: tuple[AssignedProblem, ...]

    @property
    def points(self) -> float:
        return sum(problem.out_of for problem in self.problems)

    def problem(self, slug: str) -> AssignedProblem:
        for problem in self.problems:
            if problem.slug == slug:
                return problem
        raise NotFound(Message("This assignment has no problem called {slug}.", slug=slug))


HAS_SECTION_DATES = assignments.c.section_dates != []


# Loading and locking


def find_assignment(site: Site, connection: Connection, course_id: int, slug: str) -> Assignment:
    row = _REVISION.first(connection, course_id=course_id, slug=slug)
    if row is None:
        raise no_such_assignment(slug)
    return assignment_at(site, connection, row.id, row.revision)


def no_such_assignment(slug: str) -> NotFound:
    return NotFound(Message("This course has no assignment called {slug}.", slug=slug))


def course_assignments(site: Site, connection: Connection, course_id: int) -> list[Assignment]:
    query = select(*assignments.c["id", "revision"]).where(assignments.c.course_id == course_id)
    rows = connection.execute(query.order_by(assignments.c.id)).all()
    return [assignment_at(site, connection, row.id, row.revision) for row in rows]


def assignment_at(
    site: Site, connection: Connection, assignment_id: int, revision: str
) -> Assignment:
    return site.assignments.get(revision, lambda: load_assignment(connection, assignment_id))


def load_assignment(connection: Connection, assignment_id: int) -> Assignment:
    """The assignment is read first, so that its problems are never older than its revision."""
    row = connection.execute(select(assignments).where(assignments.c.id == assignment_id)).one()
    query = select(problems).where(problems.c.assignment_id == assignment_id)
    rows = connection.execute(query.order_by(problems.c.position)).all()
    versions = connection.execute(_OWN_VERSIONS, {"problems": [each.id for each in rows]})
    own = {each.problem_id: from_row(ExerciseVersion, each) for each in versions}
    found = (
        from_row(
            AssignedProblem,
            each,
            own=own.get(each.id),
            questions=tuple(map(Question.from_json, each.questions)),
        )
        for each in rows
    )
    dates = tuple(map(SectionDates.from_json, row.section_dates))
    return from_row(Assignment, row, problems=tuple(found), section_dates=dates)


def policy_row(policy: Policy) -> dict[str, Any]:
    """The values to store in `assignments`."""
    dates = [state_of(asdict(each)) for each in policy.section_dates]
    return to_row(policy, assignments) | {"section_dates": dates}


def new_revision() -> str:
    """A revision is random, because a counter would repeat a cached number after a rollback."""
    return secrets.token_hex(12)


def revise(connection: Connection, assignment_id: int) -> None:
    """Call this before changing an assignment or its problems. It also locks out other edits.

    For the rest of the transaction use `load_assignment`: the cache must not see it half changed.
    """
    row = update(assignments).where(assignments.c.id == assignment_id)
    connection.execute(row.values(revision=new_revision()))


def hold_revision(connection: Connection, assignment: Assignment) -> None:
    """Block edits until the transaction ends. Raises StaleRead if there has been one already."""
    query = select(assignments.c.revision).where(assignments.c.id == assignment.id)
    if connection.scalar(query.with_for_update(read=True)) != assignment.revision:
        raise StaleRead


_OWN_VERSIONS = (
    VERSIONS.add_columns(problem_versions.c.problem_id)
    .join(problem_versions)
    .where(problem_versions.c.problem_id.in_(bindparam("problems")))
)
_REVISION = Prebuilt(
    select(*assignments.c["id", "revision"]).where(
        assignments.c.course_id == bindparam("course_id"), assignments.c.slug == bindparam("slug")
    )
)
