"""A student asks staff to look at one step again, and staff work through those requests."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, func, insert, select, update

from grader.errors import Message
from grader.services.assignments.model import find_assignment
from grader.services.attempts.comments import CommentKind, Discussion, SecondLook, insert_comment
from grader.services.attempts.marks import IS_CURRENT_MARK
from grader.services.base.checks import refuse, text_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected
from grader.services.coursework.discussions import (
    Held,
    checked_text,
    holding,
    store_change,
)
from grader.services.people.sections import in_section
from grader.storage.tables import (
    MARKS_HIDDEN,
    assignments,
    attempts,
    comments,
    enrolments,
    marks,
    problems,
    second_looks,
)

MOST_OPEN = 5  # for one student on one assignment

_IS_OPEN = second_looks.c.answered_at.is_(None)
# A dropped student's requests leave the queue, and come back with the student.
_REQUESTS = (
    select(second_looks)
    .join_from(second_looks, attempts)
    .join(enrolments, enrolments.c.id == attempts.c.enrolment_id)
    .where(enrolments.c.dropped_at.is_(None))
)


# The student


def ask_second_look(
    site: Site, caller: Caller, attempt_id: int, step: str, text: str
) -> Discussion:
    """Each step of an attempt can be asked about once. A repeated request adds nothing.

    No refusal depends on the step's mark, which the assignment may withhold.
    """
    with holding(site, caller, attempt_id, Right.SUBMIT) as held:
        held.require_step(step)
        text, row = checked_text("text", text), held.row
        for earlier in held.discussion.second_looks:
            if (earlier.step, earlier.text) == (step, text):
                return held.discussion
            if earlier.step == step:
                raise Conflict(Message("You have already asked for a second look at this step."))
        waiting = _REQUESTS.with_only_columns(func.count()).where(
            _IS_OPEN,
            attempts.c.enrolment_id == row.enrolment_id,
            attempts.c.assignment_id == row.assignment_id,
        )
        if held.connection.execute(waiting).scalar_one() >= MOST_OPEN:
            raise Conflict(
                Message(
                    "You have {most} open requests on this assignment. "
                    "Wait for an answer, or withdraw one.",
                    most=MOST_OPEN,
                )
            )
        request = {"step": step, "text": text, "asked_at": held.now}
        place = {"course_id": row.course_id, "attempt_id": attempt_id}
        held.connection.execute(insert(second_looks), request | place)
        return held.reloaded()


def withdraw_second_look(site: Site, caller: Caller, attempt_id: int, look_id: int) -> Discussion:
    with holding(site, caller, attempt_id, Right.SUBMIT) as held:
        if _find(held, look_id).answered_at:
            raise Conflict(Message("This request has been answered already."))
        held.connection.execute(delete(second_looks).filter_by(id=look_id))
        return held.reloaded()


def _find(held: Held, look_id: int) -> SecondLook:
    for request in held.discussion.second_looks:
        if request.id == look_id:
            return request
    raise NotFound(Message("There is no such request. It may have been withdrawn."))


# Staff


def answer_second_look(
    site: Site,
    caller: Caller,
    attempt_id: int,
    look_id: int,
    text: str,
    score: float | None = None,
    *,
    expected: Expected = None,
) -> Discussion:
    """With a `score`, the step's mark is changed too, and the answer is the reason.

    The first answer stands. Sending that same answer again is no conflict.
    """
    with holding(site, caller, attempt_id, Right.REVIEW_ATTEMPTS) as held:
        request, text = _find(held, look_id), checked_text("text", text)
        if first := held.discussion.answer_to(request):
            if (first.actor_key, first.text, first.score) == (caller.key, text, score):
                return held.discussion
            raise Conflict(Message("{name} has answered this request already.", name=first.actor))
        if score is None:
            insert_comment(
                held.connection,
                held.access,
                attempt_id,
                CommentKind.REMARK,
                text,
                held.now,
                step=request.step,
                second_look_id=look_id,
            )
        else:
            held.require_step(request.step)
            store_change(held, request.step, score, text, expected, look_id)
        answered = update(second_looks).filter_by(id=look_id)
        held.connection.execute(answered.values(answered_at=held.now))
        held.audit("second_look.answered", {"step": request.step})
        return held.reloaded()


@dataclass(frozen=True)
class Queued:
    """A request, with its step's `result` and `evidence`. They are None while it is unmarked."""

    request: SecondLook
    attempt_id: int
    username: str
    name: str | None
    assignment: str
    assignment_title: str
    problem: str
    exercise: str
    result: Mapping[str, Any] | None
    evidence: Mapping[str, Any] | None
    answer: str | None
    answered_by: str | None


def list_second_looks(
    site: Site,
    caller: Caller,
    course: str,
    assignment: str | None = None,
    *,
    section: str | None = None,
    answered: bool = False,
    paging: Paging = FIRST_PAGE,
) -> Page[Queued]:
    """The open requests, oldest first, or the answered ones, newest first."""
    query = (
        _REQUESTS.add_columns(
            *enrolments.c["username", "name"],
            assignments.c.slug.label("assignment"),
            assignments.c.title.label("assignment_title"),
            problems.c.slug.label("problem"),
            attempts.c.exercise,
            *marks.c["steps", "evidence"],
            comments.c.text.label("answer"),
            comments.c.actor.label("answered_by"),
        )
        .join(assignments, assignments.c.id == attempts.c.assignment_id)
        .join(problems, problems.c.id == attempts.c.problem_id)
        .join(marks, IS_CURRENT_MARK)
        .outerjoin(comments, comments.c.second_look_id == second_looks.c.id)
        .where(~_IS_OPEN if answered else _IS_OPEN)
    )
    if caller.is_integration:
        query = query.where(~MARKS_HIDDEN)
    with site.database.read() as connection:
        course_id = authorize(connection, caller, course, Right.VIEW_WORK).course.id
        query = query.where(second_looks.c.course_id == course_id)
        query = query.where(in_section(connection, course_id, section))
        if assignment is not None:
            refuse({"assignment": text_fault(assignment)})
            found = find_assignment(site, connection, course_id, assignment)
            query = query.where(attempts.c.assignment_id == found.id)
        in_order = paging.newest_first if answered else paging.oldest_first
        rows = connection.execute(in_order(query, second_looks.c.id)).all()
    return paging.page(rows, _queued)


def _queued(row: Any) -> Queued:
    result, evidence = ((steps or {}).get(row.step) for steps in (row.steps, row.evidence))
    return from_row(
        Queued, row, request=from_row(SecondLook, row), result=result, evidence=evidence
    )


def count_open(site: Site, access: Access, assignment: str | None = None) -> int:
    """The number of open requests, or 0 for a caller who may not see them."""
    if not access.may(Right.VIEW_WORK):
        return 0
    query = _REQUESTS.with_only_columns(func.count())
    query = query.where(second_looks.c.course_id == access.course.id, _IS_OPEN)
    if assignment is not None:
        query = query.join(assignments, assignments.c.id == attempts.c.assignment_id)
        query = query.where(assignments.c.slug == assignment)
    with site.database.read() as connection:
        return connection.execute(query).scalar_one()
