"""Where an assignment stands for one student, now."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from grader.services.assignments.deadlines import last_moment
from grader.services.base.rights import Access, Course, Right
from grader.services.coursework.assignments import AssignmentView
from grader.services.grades.rule import GradeStatus, ProblemGrade, penalty_at

_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Entry:
    access: Access
    view: AssignmentView
    now: datetime

    @property
    def course(self) -> Course:
        return self.access.course

    @property
    def phase(self) -> Literal["upcoming", "open", "late", "closed"]:
        terms = self.view.terms
        if not terms.has_opened(self.now):
            return "upcoming"
        if terms.has_closed(self.now):
            return "closed"
        return "late" if terms.is_late(self.now) else "open"

    @property
    def penalty(self) -> float:
        """The share of its points that an attempt would lose if it were sent now."""
        return penalty_at(self.view.policy, self.view.terms, self.now)

    @property
    def is_running(self) -> bool:
        return self.view.terms.is_running(self.now)

    @property
    def is_cut_short(self) -> bool:
        """Whether a timed quiz that was started now would close before its minutes were up."""
        terms = self.view.terms
        start = max(self.now, terms.opens or self.now)
        return bool(
            terms.closes and terms.closes < start + timedelta(minutes=terms.time_limit or 0)
        )

    def seconds_until(self, deadline: datetime) -> float:
        return (last_moment(deadline) - self.now).total_seconds()

    @property
    def is_preview(self) -> bool:
        return not self.access.may(Right.SUBMIT)

    @property
    def needs_work(self) -> bool:
        """Whether another attempt could still raise the grade, or a question has no answer."""
        grade = self.view.grade
        if grade is None or self.view.policy.on_paper or self.phase not in ("open", "late"):
            return False
        if grade.status in (GradeStatus.EXCUSED, GradeStatus.OVERRIDDEN):
            return False
        if self.view.terms.awaits_start or self.view.terms.is_over(self.now):
            return self.view.terms.awaits_start
        return any(self._can_rise(problem) for problem in grade.problems)

    def _can_rise(self, problem: ProblemGrade) -> bool:
        if any(each.is_unanswered and each.out_of for each in problem.questions):
            return True
        for_words = sum(each.out_of for each in problem.questions)
        most = round((1 - self.penalty) * (problem.out_of - for_words), 9)
        has_attempts = self.view.terms.attempts_left(problem.attempts_used) != 0
        return has_attempts and (problem.for_numbers is None or problem.for_numbers < most)


def coming_up(entries: Iterable[Entry]) -> list[Entry]:
    """The assignments whose grade can still rise, with the nearest due time first."""
    wanted = (entry for entry in entries if entry.needs_work)
    return sorted(wanted, key=lambda entry: entry.view.terms.due or _NEVER)
