"""When a student may work: the deadlines, time limit and attempt limit, with any extension.

`terms_of` combines an assignment's policy with a student's extension and situation. Everything else
asks the resulting `Terms`, so a new kind of deadline belongs here.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from grader.errors import Message
from grader.rosters import is_in_section
from grader.services.assignments.model import AssignmentDraft, Policy, SectionDates
from grader.services.base.refusals import Conflict, Forbidden

# The most by which a deadline lasts beyond the time that it names.
REST_OF_MINUTE = timedelta(minutes=1) - timedelta.resolution


@dataclass(frozen=True)
class Extension:
    due: datetime | None = None
    closes: datetime | None = None
    extra_attempts: int = 0
    extra_minutes: int = 0


@dataclass(frozen=True)
class Situation:
    """What a student's terms depend on, besides an extension."""

    started_at: datetime | None = None
    # Set if the student handed in before their time ran out.
    finished_at: datetime | None = None
    # The percentage that this student gets on top of every time limit in the course.
    extra_time: int = 0
    section: str | None = None


NO_EXTENSION = Extension()
USUAL_SITUATION = Situation()


class NotStarted(Forbidden):
    """The assignment has a time limit, and the student has not started it."""


class UnacceptedPenalty(Conflict):
    """An attempt would lose more for being late than its sender has been told."""


@dataclass(frozen=True)
class Terms:
    """The times and the attempt limit that apply to one student. None means no limit."""

    opens: datetime | None
    due: datetime | None
    closes: datetime | None
    max_attempts: int | None
    # Staff enter a paper at any time, so it is never late.
    on_paper: bool = False
    time_limit: int | None = None  # in minutes
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def awaits_start(self) -> bool:
        return self.time_limit is not None and self.started_at is None

    @property
    def ends_at(self) -> datetime | None:
        """When a timed quiz that has been started ends. It is exact, even on a whole minute."""
        if self.time_limit is None or self.started_at is None:
            return None
        runs_out = self.started_at + timedelta(minutes=self.time_limit)
        return min(filter(None, [runs_out, self.closes, self.finished_at]))

    @property
    def takes_late_work(self) -> bool:
        return self.closes is not None and self.is_late(last_moment(self.closes))

    def has_opened(self, now: datetime) -> bool:
        """A started quiz stays open if its opening is moved, since the student's time runs on."""
        return self.opens is None or now >= self.opens or self.ends_at is not None

    def has_closed(self, now: datetime) -> bool:
        if self.time_limit is not None:
            return self.closes is not None and now >= self.closes
        return is_past(self.closes, now)

    def is_over(self, now: datetime) -> bool:
        """Whether the assignment has closed, or the student's own time has ended."""
        return self.has_closed(now) or (self.ends_at is not None and now >= self.ends_at)

    def is_running(self, now: datetime) -> bool:
        """Whether the student has started a timed quiz, and still has time."""
        return self.ends_at is not None and now < self.ends_at

    def is_late(self, submitted_at: datetime) -> bool:
        return not self.on_paper and is_past(self.due, submitted_at)

    def attempts_left(self, used: int) -> int | None:
        return None if self.max_attempts is None else max(0, self.max_attempts - used)

    def require_opened(self, now: datetime) -> None:
        if not self.has_opened(now):
            raise Forbidden(Message("This assignment has not opened yet."))

    def require_visible(self, now: datetime) -> None:
        """Refuse unless the student may see the problems."""
        self.require_opened(now)
        if self.awaits_start:
            raise NotStarted(Message("This quiz shows its problems only once you have started it."))

    def require_open(self, now: datetime) -> None:
        if self.on_paper:
            raise Forbidden(Message("This exam is written on paper, so it takes no answers here."))
        self.require_visible(now)
        if self.has_closed(now):
            raise Forbidden(Message("This assignment has closed."))
        if self.is_over(now):
            raise Forbidden(Message("Your time for this quiz has ended."))


class Dates(NamedTuple):
    opens: datetime | None
    due: datetime | None
    closes: datetime | None

    def for_section(self, own: SectionDates) -> "Dates":
        """A section that is due after the class has closed stays open until then."""
        due = own.due or self.due
        return Dates(own.opens or self.opens, due, own.closes or extended(self.closes or due, due))

    def for_member(self, section_dates: Sequence[SectionDates], section: str | None) -> "Dates":
        """Of those of their sections that have their own dates, the most generous counts."""
        theirs = [self.for_section(d) for d in section_dates if is_in_section(section, d.section)]
        if not theirs:
            return Dates(self.opens, self.due, extended(self.closes or self.due, self.due))
        opens, due, closes = zip(*theirs, strict=True)
        return Dates(
            None if None in opens else min(opens),
            None if None in due else extended(*due),
            None if None in closes else extended(*closes),
        )


def terms_of(
    policy: Policy, extension: Extension = NO_EXTENSION, situation: Situation = USUAL_SITUATION
) -> Terms:
    """An extension never leaves a student less time than the class, even if the class gets more.

    Extra time on a quiz moves its deadlines too. Otherwise it would be lost whenever a quiz is open
    for only as long as it takes.
    """
    limit = None if policy.on_paper else policy.max_attempts
    extra = extra_minutes(policy.time_limit, extension.extra_minutes, situation.extra_time)
    usual = Dates(policy.opens, policy.due, policy.closes)
    dates = usual.for_member(policy.section_dates, situation.section)
    due = extended(dates.due, extension.due)
    closes = extended(dates.closes, extension.due, extension.closes)
    return Terms(
        opens=dates.opens,
        due=put_off(due, extra),
        closes=put_off(closes, extra),
        max_attempts=None if limit is None else limit + extension.extra_attempts,
        on_paper=policy.on_paper,
        time_limit=policy.time_limit and policy.time_limit + extra,
        started_at=situation.started_at,
        finished_at=situation.finished_at,
    )


def usual_terms(policy: Policy) -> list[Terms]:
    """The terms of the class, and of each section that has its own dates."""
    sections = (None, *(dates.section for dates in policy.section_dates))
    return [terms_of(policy, situation=Situation(section=section)) for section in sections]


def extra_minutes(time_limit: int | None, minutes: int, percentage: int) -> int:
    """All of a student's extra time on a quiz, rounded up to whole minutes."""
    return 0 if time_limit is None else minutes + math.ceil(time_limit * percentage / 100)


def put_off(deadline: datetime | None, minutes: int) -> datetime | None:
    return deadline + timedelta(minutes=minutes) if deadline and minutes else deadline


def order_faults(
    opens: datetime | None, due: datetime | None, closes: datetime | None
) -> dict[str, Message]:
    if due and closes and closes < due:
        return {"closes": Message("It cannot close before it is due.")}
    if opens and due and due < opens:
        return {"due": Message("It cannot be due before it opens.")}
    if opens and closes and closes < opens:
        return {"closes": Message("It cannot close before it opens.")}
    return {}


def at_same_clock_time(
    moment: datetime | None, old_zone: str, new_zone: str, days: int = 0
) -> datetime | None:
    """The moment, `days` later, at which the new zone's clocks show what the old zone's did."""
    if moment is None:
        return None
    local = moment.astimezone(ZoneInfo(old_zone)) + timedelta(days=days)
    return local.replace(tzinfo=ZoneInfo(new_zone)).astimezone(UTC)


def with_times_moved(
    draft: AssignmentDraft, move: Callable[[datetime | None], datetime | None]
) -> tuple[AssignmentDraft, dict[str, Message]]:
    """Move every time, the sections' too. The faults are those of times that have swapped."""
    usual = Dates(*map(move, (draft.opens, draft.due, draft.closes)))
    own = tuple(SectionDates(d.section, *map(move, d.times.values())) for d in draft.section_dates)
    faults = order_faults(*usual)
    for dates in own:
        faults |= order_faults(*usual.for_section(dates))
    return replace(draft, **usual._asdict(), section_dates=own), faults


def last_moment(deadline: datetime) -> datetime:
    """A deadline on a whole minute lasts through that minute. Any other is exact."""
    return deadline if deadline.second or deadline.microsecond else deadline + REST_OF_MINUTE


def is_past(deadline: datetime | None, moment: datetime) -> bool:
    return deadline is not None and moment > last_moment(deadline)


def extended(deadline: datetime | None, *later: datetime | None) -> datetime | None:
    """The latest of these times. If there was no deadline, an extension does not create one."""
    return deadline and max([deadline, *filter(None, later)], key=last_moment)
