"""When a student may work: the deadlines and the attempt limit, with any extension.

`terms_of` combines an assignment's policy with a student's extension. Everything else asks the
resulting `Terms`, so a new kind of deadline belongs here.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from grader.errors import Message
from grader.services.assignments.model import Policy
from grader.services.base.refusals import Conflict, Forbidden

# The most by which a deadline lasts beyond the time that it names.
REST_OF_MINUTE = timedelta(minutes=1) - timedelta.resolution


@dataclass(frozen=True)
class Extension:
    due: datetime | None = None
    closes: datetime | None = None
    extra_attempts: int = 0


NO_EXTENSION = Extension()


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

    @property
    def takes_late_work(self) -> bool:
        return self.closes is not None and self.is_late(last_moment(self.closes))

    def has_opened(self, now: datetime) -> bool:
        return self.opens is None or now >= self.opens

    def has_closed(self, now: datetime) -> bool:
        return is_past(self.closes, now)

    def is_late(self, submitted_at: datetime) -> bool:
        return not self.on_paper and is_past(self.due, submitted_at)

    def attempts_left(self, used: int) -> int | None:
        return None if self.max_attempts is None else max(0, self.max_attempts - used)

    def require_opened(self, now: datetime) -> None:
        if not self.has_opened(now):
            raise Forbidden(Message("This assignment has not opened yet."))

    def require_open(self, now: datetime) -> None:
        if self.on_paper:
            raise Forbidden(Message("This exam is written on paper, so it takes no answers here."))
        self.require_opened(now)
        if self.has_closed(now):
            raise Forbidden(Message("This assignment has closed."))


def terms_of(policy: Policy, extension: Extension = NO_EXTENSION) -> Terms:
    """An extension never leaves a student less time than the class, even if the class gets more."""
    limit = None if policy.on_paper else policy.max_attempts
    return Terms(
        opens=policy.opens,
        due=extended(policy.due, extension.due),
        closes=extended(policy.closes or policy.due, policy.due, extension.due, extension.closes),
        max_attempts=None if limit is None else limit + extension.extra_attempts,
        on_paper=policy.on_paper,
    )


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


def last_moment(deadline: datetime) -> datetime:
    """A deadline on a whole minute lasts through that minute. Any other is exact."""
    return deadline if deadline.second or deadline.microsecond else deadline + REST_OF_MINUTE


def is_past(deadline: datetime | None, moment: datetime) -> bool:
    return deadline is not None and moment > last_moment(deadline)


def extended(deadline: datetime | None, *later: datetime | None) -> datetime | None:
    """The latest of these times. If there was no deadline, an extension does not create one."""
    return deadline and max([deadline, *filter(None, later)], key=last_moment)
