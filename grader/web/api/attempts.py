"""Routes for submitting answers and reading the attempt log.

Attempts are written out directly: dumping their steps through a schema would cost more than
marking them. The schemas still document these replies, and a test holds the two together.
"""

from flask import Response, request

from grader.services.attempts.search import Filters
from grader.services.attempts.store import KEY_HEADER, MAX_KEY, Receipt
from grader.services.coursework import attempt_log, practice, submitting
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.exercises import DEFAULT_VARIANT
from grader.web.api.assignments import PROBLEM
from grader.web.api.json_io import json_reply
from grader.web.api.routes import PREFIX, Call, Routes, content
from grader.web.api.schemas.assignments import ActingQuerySchema
from grader.web.api.schemas.attempts import (
    AttemptDetailSchema,
    AttemptGradeSchema,
    AttemptQuerySchema,
    AttemptSchema,
    PracticeSubmissionSchema,
    SubmissionSchema,
)
from grader.web.api.schemas.basics import PagingSchema, page_of
from grader.web.api.schemas.exercises import CourseQuerySchema
from grader.web.context import arrival_time

routes = Routes("attempts", "Submitting answers, and the log of attempts.")

_REPEATABLE = {
    "parameters": [
        {
            "in": "header",
            "name": KEY_HEADER,
            "description": "The same key and body give the first attempt again.",
            "schema": {"type": "string", "maxLength": MAX_KEY},
        }
    ],
    "responses": {200: {"description": "A repeat: the earlier attempt.", **content(AttemptSchema)}},
}


@routes.add(
    "POST",
    "/exercises/<exercise>/attempts",
    body=PracticeSubmissionSchema,
    query=CourseQuerySchema,
    reply=AttemptSchema,
    status=201,
    doc=_REPEATABLE,
)
def practise(call: Call, exercise: str) -> Response:
    """Submit answers for practice"""
    answers, variant = call.body["answers"], call.body["variant"] or DEFAULT_VARIANT
    key, course = request.headers.get(KEY_HEADER), call.query.get("course")
    return _receipt(
        practice.practise(call.site, call.caller, exercise, answers, variant, key, course)
    )


@routes.add(
    "POST",
    f"{PROBLEM}/attempts",
    body=SubmissionSchema,
    query=ActingQuerySchema,
    reply=AttemptSchema,
    status=201,
    doc=_REPEATABLE,
)
def submit(call: Call, **path: str) -> Response:
    """Submit answers to a problem of an assignment

    403 when the assignment is not open, and 409 when no attempt is left. The same values as the
    student's latest attempt at the problem are a repeat, and use no attempt.
    """
    address = ProblemAddress(**path, **call.query)
    answers, key = call.body["answers"], request.headers.get(KEY_HEADER)
    return _receipt(
        submitting.submit(call.site, call.caller, address, answers, key, arrival_time())
    )


@routes.add("GET", "/attempts", query=AttemptQuerySchema, reply=page_of(AttemptSchema))
def list_attempts(call: Call) -> Response:
    """List the attempts that the caller may see, newest first"""
    paging_fields = PagingSchema().fields
    filters = Filters(**{name: v for name, v in call.query.items() if name not in paging_fields})
    page = attempt_log.list_attempts(call.site, call.caller, filters, call.paging)
    return json_reply({"items": [item.to_json() for item in page.items], "next": page.next})


@routes.add("GET", "/attempts/<int:attempt_id>", reply=AttemptDetailSchema)
def get_attempt(call: Call, attempt_id: int) -> Response:
    """Get an attempt; for staff, with every mark and its key"""
    detail = attempt_log.view_attempt(call.site, call.caller, attempt_id)
    body = detail.attempt.to_json() | {"config": detail.config}
    if detail.grade:
        body["grade"] = AttemptGradeSchema().dump(detail.grade)
    if detail.marks is not None:
        body["marks"] = [vars(m) | {"marked_at": m.marked_at.isoformat()} for m in detail.marks]
    return json_reply(body)


def _receipt(receipt: Receipt) -> Response:
    location = {"Location": f"{request.script_root}{PREFIX}/attempts/{receipt.attempt.id}"}
    return json_reply(receipt.attempt.to_json(), 201 if receipt.is_new else 200, location)
