"""Attempts that earn no grade: a student's practice, and staff trying out a problem."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from grader.errors import Message
from grader.services.attempts.marks import Answers, mark_answers
from grader.services.attempts.store import (
    Receipt,
    Submission,
    answers_digest,
    find_by_key,
    receive,
    store_attempt,
)
from grader.services.base.rate_limit import count_try, person_key
from grader.services.base.refusals import Forbidden, StaleRead
from grader.services.base.rights import Access, Caller, accesses, require_person
from grader.services.base.site import Site
from grader.services.exercises import (
    DEFAULT_VARIANT,
    CoursePlugin,
    Posed,
    find_exercise,
    pose_practice,
    practice_catalogue,
)
from grader.services.people.courses import open_course


def practise(
    site: Site,
    caller: Caller,
    exercise: str,
    answers: Answers,
    variant: str = DEFAULT_VARIANT,
    key: str | None = None,
    course: str | None = None,
) -> Receipt:
    """`key` is the client's idempotency key. A course's own exercise needs its `course`."""
    now = site.clock()
    require_person(caller)
    plugin = find_exercise(practice_catalogue(site, caller, course), exercise)
    posed = pose_practice(site, plugin, variant)
    request: list[object] = [exercise, variant, answers]
    shared_as: str | None = variant
    if course and isinstance(plugin, CoursePlugin):
        caller = as_enrolment(open_course(site, caller, course))
        request.append(course)
        # An account's attempt with no variant is hidden from the staff of its courses.
        shared_as = variant if caller.is_confined else None
    person = person_key(caller.user_id, caller.enrolment_id)
    submission = receive(person, answers, key, now, request)
    with site.database.read() as connection:
        while True:
            with suppress(StaleRead):
                return find_by_key(connection, submission) or store_practice(
                    site, connection, caller, posed, shared_as, submission
                )


def as_enrolment(access: Access) -> Caller:
    """Limit the caller to this course, so that staff of their other courses see no attempt."""
    if access.enrolment_id is None or access.username is None:
        return access.caller
    inside: dict[str, Any] = {"course_id": access.course.id, "enrolment_id": access.enrolment_id}
    return replace(access.caller, username=access.username, **inside)


def store_practice(
    site: Site,
    connection: Connection,
    caller: Caller,
    posed: Posed,
    variant: str | None,
    submission: Submission,
) -> Receipt:
    """The attempt belongs to the caller's account, or to their enrolment if they are confined."""
    course = _confining_course(connection, caller)
    count_try(site, submission.person)
    mark = mark_answers(posed, submission.answers, submission.received_at)
    columns = {
        "user_id": None if caller.is_confined else caller.user_id,
        "enrolment_id": caller.enrolment_id,
        "course_id": caller.course_id,
        "exercise": posed.plugin.id,
        "digest": answers_digest(submission.answers, mark),
        "variant": variant,
        "config": posed.config,
    }
    with site.database.transaction(connection):
        attempt = store_attempt(
            site, connection, submission, mark, columns, username=caller.username, course=course
        )
    return Receipt(attempt, is_new=True)


def _confining_course(connection: Connection, caller: Caller) -> str | None:
    if not caller.is_confined:
        return None
    for access in accesses(connection, caller):
        return access.course.slug
    raise Forbidden(Message("You are no longer in this course."))
