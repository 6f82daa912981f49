"""An attempt's discussion: staff's comments and changed marks, and the student's requests.

Every change locks the student's standing. So it waits for a batch of a regrade, a corrected entry
or a colleague's change, and then builds on the mark that they left.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from grader.errors import InputError, Message
from grader.services.assignments.model import NOT_RELEASED
from grader.services.attempts.comments import (
    CommentKind,
    Discussion,
    current_mark,
    insert_comment,
)
from grader.services.attempts.marks import Mark, insert_mark, with_changes
from grader.services.attempts.store import load_attempts
from grader.services.base.audit import audit
from grader.services.base.checks import (
    MAX_REASON,
    range_fault,
    refuse,
    required_text_fault,
    text_fault,
    tidied,
)
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.refusals import Conflict, Forbidden, NotFound
from grader.services.base.rights import Access, Caller, Right, authorize, require_person
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, require_version, state_of
from grader.services.coursework.attempt_log import load_detail, own_visibility, view_attempt
from grader.services.grades.changes import announce_grades, lock_standings
from grader.storage.tables import (
    MARKS_HIDDEN,
    assignments,
    attempts,
    comments,
    courses,
    problems,
    second_looks,
)

MOST_COMMENTS = 100  # on one attempt, which keeps its page and its reply short


# Reading


def view_discussion(site: Site, caller: Caller, attempt_id: int) -> Discussion:
    return view_attempt(site, caller, attempt_id).discussion


def note_read(site: Site, shown: Discussion) -> None:
    """What the attempt's owner has just been shown is no longer new to them."""
    if shown.is_own and shown.unread:
        seen = update(comments).where(comments.c.id.in_([each.id for each in shown.unread]))
        with site.database.write() as connection:
            connection.execute(seen.filter_by(read_at=None).values(read_at=site.clock()))


@dataclass(frozen=True)
class Unread:
    """One of the caller's attempts, and how many of the comments on it are new to them."""

    attempt_id: int
    course: str
    assignment: str
    assignment_title: str
    problem: str
    problem_number: int
    comments: int


def unread_comments(
    site: Site,
    caller: Caller,
    course: str | None = None,
    assignment: str | None = None,
    paging: Paging = FIRST_PAGE,
) -> Page[Unread]:
    """The newest attempt comes first."""
    require_person(caller)
    place = (
        attempts.c.id,
        courses.c.slug.label("course"),
        assignments.c.slug.label("assignment"),
        assignments.c.title.label("assignment_title"),
        problems.c.slug.label("problem"),
        problems.c.position,
    )
    query = (
        select(*place, func.count().label("comments"))
        .join_from(attempts, comments)
        .join(courses, courses.c.id == attempts.c.course_id)
        .join(assignments, assignments.c.id == attempts.c.assignment_id)
        .join(problems, problems.c.id == attempts.c.problem_id)
        .where(comments.c.read_at.is_(None), ~MARKS_HIDDEN)
        .group_by(*place)
    )
    refuse({"course": text_fault(course), "assignment": text_fault(assignment)})
    if course is not None:
        query = query.where(courses.c.slug == course)
    if assignment is not None:
        query = query.where(assignments.c.slug == assignment)
    with site.database.read() as connection:
        own = attempts.c.enrolment_id.in_(own_visibility(connection, caller).enrolment_ids)
        rows = connection.execute(paging.newest_first(query.where(own), attempts.c.id)).all()
    return paging.page(
        rows, lambda row: from_row(Unread, row, attempt_id=row.id, problem_number=row.position + 1)
    )


# What every change shares


@dataclass(frozen=True)
class Held:
    """An attempt whose student's standing is locked, with its discussion as it was found."""

    connection: Connection
    access: Access
    row: Any
    discussion: Discussion
    now: datetime

    def audit(self, action: str, details: Mapping[str, object], reason: str | None = None) -> None:
        audit(
            self.connection,
            self.access,
            action,
            {"problem": self.row.problem, "attempt": self.row.id, **details},
            self.now,
            assignment=self.row.assignment,
            enrolment_id=self.row.enrolment_id,
            reason=reason,
        )

    def reloaded(self) -> Discussion:
        return load_detail(self.connection, self.access.caller, self.row.id).discussion

    def require_step(self, step: str) -> None:
        steps = self.discussion.steps
        if not steps:
            raise Conflict(Message("This attempt has not been marked yet."))
        if step not in steps:
            names = ", ".join(steps)
            cause = Message("No such step is asked. The steps are: {steps}.", steps=names)
            raise InputError({"step": cause})


@contextmanager
def holding(site: Site, caller: Caller, attempt_id: int, right: Right) -> Iterator[Held]:
    """A transaction for one change: by staff, or with `Right.SUBMIT` by the attempt's owner."""
    with site.database.write() as connection:
        load_detail(connection, caller, attempt_id)  # An outsider learns nothing more.
        [row], locked = load_attempts(connection, [attempt_id]), None
        if row.assignment_id is None:
            raise Conflict(Message("Practice has no comments and no second looks."))
        access = authorize(connection, caller, row.course, right)
        # A merge or a detach may give the attempt another owner while this waits for the lock.
        while locked != row.enrolment_id:
            locked = row.enrolment_id
            lock_standings(connection, row.assignment_id, [locked])
            [row] = load_attempts(connection, [attempt_id])
        is_own = row.enrolment_id == access.enrolment_id
        if right is Right.SUBMIT and not is_own:
            raise Forbidden(Message("Only the student who made an attempt can do this."))
        if right is not Right.SUBMIT and is_own:
            raise Forbidden(Message("This is your own attempt. Ask a colleague to look at it."))
        if right is Right.SUBMIT and row.marks_hidden:
            raise Forbidden(NOT_RELEASED)
        discussion = load_detail(connection, caller, attempt_id).discussion
        if discussion.corrected_by:
            raise Conflict(Message("A later entry has corrected this one. Use that entry."))
        yield Held(connection, access, row, discussion, site.clock())


def checked_text(field: str, text: str) -> str:
    text = tidied(text)
    refuse({field: required_text_fault(text, MAX_REASON)})
    return text


# Staff's comments


def add_comment(site: Site, caller: Caller, attempt_id: int, text: str) -> Discussion:
    """Repeating one's own last comment adds nothing."""
    with holding(site, caller, attempt_id, Right.REVIEW_ATTEMPTS) as held:
        text, said = checked_text("text", text), held.discussion.comments
        last = said[-1] if said else None
        if last and (last.actor_key, last.step, last.text) == (caller.key, None, text):
            return held.discussion
        if len(said) >= MOST_COMMENTS:
            raise Conflict(
                Message("An attempt can have at most {most} comments.", most=MOST_COMMENTS)
            )
        insert_comment(held.connection, held.access, attempt_id, CommentKind.REMARK, text, held.now)
        held.audit("comment.added", {})
        return held.reloaded()


def remove_comment(site: Site, caller: Caller, attempt_id: int, comment_id: int) -> Discussion:
    """A TA can remove only their own. Removing an answer opens its request again."""
    with holding(site, caller, attempt_id, Right.REVIEW_ATTEMPTS) as held:
        comment = next((each for each in held.discussion.comments if each.id == comment_id), None)
        if comment is None:
            raise NotFound(Message("This attempt has no such comment."))
        if comment.kind != CommentKind.REMARK:
            raise Conflict(Message("This explains a changed mark, so it cannot be removed."))
        if comment.actor_key != caller.key:
            held.access.require(Right.CHANGE_GRADES)
        held.connection.execute(delete(comments).filter_by(id=comment.id))
        answered = update(second_looks).filter_by(id=comment.second_look_id)
        held.connection.execute(answered.values(answered_at=None))
        held.audit("comment.removed", {})
        return held.reloaded()


# Changing a step's mark


def change_step(
    site: Site,
    caller: Caller,
    attempt_id: int,
    step: str,
    score: float | None,
    reason: str | None,
    *,
    expected: Expected = None,
) -> Discussion:
    """Give the step a score from 0 to 1 in place of the marker's. None takes that back.

    The student reads the reason, which only taking back can do without.
    """
    with holding(site, caller, attempt_id, Right.REVIEW_ATTEMPTS) as held:
        held.require_step(step)
        reason = (reason or "").strip()
        if reason or score is not None:
            reason = checked_text("reason", reason)
        last = held.discussion.last_change(step)
        is_repeat = held.discussion.state[f"{step}.score"] == score and (
            score is None or (last is not None and last.text == reason)
        )
        if not is_repeat:
            store_change(held, step, score, reason, expected)
        return held.reloaded()


def store_change(
    held: Held,
    step: str,
    score: float | None,
    reason: str,
    expected: Expected,
    second_look_id: int | None = None,
) -> None:
    """Add the new mark and the comment that explains it, and announce the grade."""
    refuse({"score": range_fault(score, 0, 1)})
    connection, row, state = held.connection, held.row, held.discussion.state
    require_version(expected, state, state_of(state | {f"{step}.score": score}))
    old = replace(current_mark(connection, row.id), marked_at=held.now)
    wanted = {**(old.changes or {}), step: score}
    new = with_changes(old, {name: given for name, given in wanted.items() if given is not None})
    insert_mark(connection, row.id, new)
    insert_comment(
        connection,
        held.access,
        row.id,
        CommentKind.TAKEN_BACK if score is None else CommentKind.CHANGED,
        reason,
        held.now,
        step=step,
        score=score,
        second_look_id=second_look_id,
    )
    moved = {"from": row.steps[step]["score"], "to": _score_of(new, step)}
    action = "mark.taken_back" if score is None else "mark.changed"
    held.audit(action, {"step": step, "score": moved}, reason or None)
    announce_grades(connection, row.assignment_id, "changed_mark", held.now, [row.enrolment_id])


def _score_of(mark: Mark, step: str) -> float:
    assert mark.steps is not None
    return float(mark.steps[step]["score"])
