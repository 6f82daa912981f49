"""Attempts that count for nothing: a student's practice, and staff trying out a problem."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from grader.errors import Message
from grader.services.attempts.marks import Answers, mark_answers
from grader.services.attempts.store import (
    Attempt,
    IdempotencyKey,
    Receipt,
    answers_digest,
    check_answers,
    find_by_key,
    idempotency_key,
    insert_attempt,
    store_key,
)
from grader.services.base.rate_limit import count_use, person_key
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
    check_answers(answers)
    request: list[object] = [exercise, variant, answers]
    shared_as: str | None = variant
    if course and isinstance(plugin, CoursePlugin):
        caller = as_enrolment(open_course(site, caller, course))
        request.append(course)
        # An account's attempt with no variant is hidden from the staff of its courses.
        shared_as = variant if caller.is_confined else None
    request_key = idempotency_key(person_key(caller.user_id, caller.enrolment_id), key, *request)
    with site.database.read() as connection:
        while True:
            with suppress(StaleRead):
                return find_by_key(connection, request_key) or store_practice(
                    site, connection, caller, posed, shared_as, answers, request_key, now
                )


def as_enrolment(access: Access) -> Caller:
    """The caller as their enrolment, so that the staff of their other courses see no attempt."""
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
    answers: Answers,
    request_key: IdempotencyKey | None,
    now: datetime,
) -> Receipt:
    """Someone who is confined to a course practises within it, as their enrolment."""
    course = _confining_course(connection, caller)
    mark = mark_answers(posed, answers, now)
    with site.database.transaction(connection):
        count_use(
            connection,
            person_key(caller.user_id, caller.enrolment_id),
            site.settings.rate_limit,
            now,
        )
        attempt_id = insert_attempt(
            connection,
            mark,
            user_id=None if caller.is_confined else caller.user_id,
            enrolment_id=caller.enrolment_id,
            course_id=caller.course_id,
            submitted_at=now,
            exercise=posed.plugin.id,
            exercise_version=mark.exercise_version,
            digest=answers_digest(answers, mark),
            answers=answers,
            variant=variant,
            config=posed.config,
        )
        store_key(connection, request_key, attempt_id)
    attempt = Attempt(
        id=attempt_id,
        username=caller.username,
        exercise=posed.plugin.id,
        exercise_version=mark.exercise_version,
        course=course,
        variant=variant,
        answers=answers,
        submitted_at=now,
        score=mark.score,
        first_error=mark.first_error,
        steps=mark.steps,
    )
    return Receipt(attempt, is_new=True)


def _confining_course(connection: Connection, caller: Caller) -> str | None:
    if not caller.is_confined:
        return None
    for access in accesses(connection, caller):
        return access.course.slug
    raise Forbidden(Message("You are no longer in this course."))
