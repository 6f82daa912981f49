"""Gives every error an HTTP status and a message, for both the API and the pages."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from flask import request
from werkzeug.exceptions import ClientDisconnected, HTTPException

from grader.errors import AuthorError, InputError, Message
from grader.services.base import refusals
from grader.services.base.sent_forms import StillRunning
from grader.services.base.site import DatabaseUnavailable
from grader.services.base.versions import Outdated

logger = logging.getLogger(__name__)

_RETRY_SOON = {"Retry-After": "5"}
_STATUS_OF_REFUSAL = {
    refusals.NotSignedIn: 401,
    refusals.Forbidden: 403,
    refusals.NotFound: 404,
    refusals.Conflict: 409,
}


@dataclass(frozen=True)
class Failure:
    status: int
    message: Message
    errors: Mapping[str, Message] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)


class Unparsable(InputError):
    """The request's body cannot be parsed."""


def failure_of(error: Exception) -> Failure:
    """Describe an error for the client. An unexpected one is logged, and its text is hidden."""
    match error:
        case InputError():
            status = 400 if isinstance(error, Unparsable) else 422
            return Failure(status, Message("Some of what was sent cannot be used."), error.errors)
        case refusals.TooOften():
            return Failure(429, error.message, headers={"Retry-After": str(error.seconds)})
        case StillRunning():
            return Failure(503, error.message, headers=_RETRY_SOON)
        case Outdated():
            cause = Message("This has changed since you read it.")
            return Failure(412, error.message, dict.fromkeys(error.changed, cause))
        case refusals.Refusal():
            status = next(s for kind, s in _STATUS_OF_REFUSAL.items() if isinstance(error, kind))
            return Failure(status, error.message)
        case HTTPException():
            headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
            return Failure(error.code or 500, _http_message(error), headers=headers)
        case DatabaseUnavailable():
            logger.error("%s", error)
            away = Message("The database is not available just now. Try again in a moment.")
            return Failure(503, away, headers=_RETRY_SOON)
        case AuthorError():
            logger.error("%s", error, exc_info=error)
            return Failure(503, Message("This exercise is out of order. Tell your instructor."))
    logger.error("%s %s failed", request.method, request.url_rule, exc_info=error)
    return Failure(500, Message("Something went wrong on our side. It has been logged."))


def _http_message(error: HTTPException) -> Message:
    match error.code:
        case 400 if isinstance(error, ClientDisconnected):
            return Message("Only part of what was sent arrived, so none of it was used. Try again.")
        case 404:
            return Message("There is nothing at this address.")
        case 405:
            return Message("This address does not take {method} requests.", method=request.method)
        case 413:
            return Message("This is larger than {limit} bytes.", limit=request.max_content_length)
    return Message("The request cannot be carried out: {cause}", cause=error.description)
