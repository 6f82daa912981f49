"""What can go wrong with an LMS: failed calls, and every reason to refuse a launch."""

from typing import Literal

from grader.errors import Message
from grader.lti.protocol import text

Cause = Literal[
    "bad_login",
    "unknown_platform",
    "ambiguous_platform",
    "platform_error",
    "wrong_state",
    "used_state",
    "malformed_token",
    "wrong_algorithm",
    "missing_kid",
    "unknown_kid",
    "keys_unavailable",
    "bad_signature",
    "wrong_issuer",
    "wrong_audience",
    "second_audience",
    "wrong_azp",
    "missing_exp",
    "missing_iat",
    "expired",
    "issued_in_future",
    "wrong_nonce",
    "wrong_version",
    "missing_message_type",
    "unsupported_message_type",
    "missing_roles",
    "missing_sub",
    "missing_link_id",
    "bad_deep_linking",
    "missing_deployment",
    "unknown_deployment",
]


class LtiError(Exception):
    """`cause` is a short code for the log; `message` tells a person what to fix."""

    def __init__(self, cause: str, message: Message) -> None:
        super().__init__(f"{cause}: {message}")
        self.cause = cause
        self.message = message


class LaunchRefused(LtiError):
    """Nobody may be signed in. `found` is the offending value, where there is one."""

    def __init__(self, cause: str, message: Message, found: str) -> None:
        super().__init__(cause, message)
        self.found = found


class TryLater(LtiError):
    """A call to the LMS failed, and may succeed unchanged; not before `retry_after` seconds."""

    def __init__(self, cause: str, message: Message, retry_after: float | None = None) -> None:
        super().__init__(cause, message)
        self.retry_after = retry_after


class Refused(LtiError):
    """A call to the LMS failed, and will keep failing until a person changes something."""


def unreadable_reply() -> TryLater:
    return TryLater("unreadable", Message("The LMS sent a reply that could not be read."))


def course_ended() -> Refused:
    message = Message(
        "The course has concluded in the LMS, or has been deleted there. "
        "To send grades, reopen it there, then resend."
    )
    return Refused("course_ended", message)


def refusal(cause: Cause, found: object = None) -> LaunchRefused:
    """`found` is the offending value, or a Message that says more."""
    shown = found if isinstance(found, Message) else (text(found) or "")[:255]
    messages = _of_login(shown) | _of_signature(shown) | _of_token(shown) | _of_content(shown)
    return LaunchRefused(cause, messages[cause], str(shown))


def _of_login(found: object) -> dict[Cause, Message]:
    return {
        "bad_login": Message(
            "This address only works from an LMS. Open the activity from your course page."
        ),
        "unknown_platform": Message(
            "The LMS “{issuer}” is not registered here under this client id. "
            "Ask the grader's administrator to register it.",
            issuer=found,
        ),
        "ambiguous_platform": Message(
            "The LMS “{issuer}” is registered more than once and sent no client id. "
            "Ask the grader's administrator to remove the spare registration.",
            issuer=found,
        ),
        "platform_error": Message(
            "The LMS would not sign you in ({error}). "
            "Sign in to the LMS again, then reopen the activity.",
            error=found,
        ),
        "wrong_state": Message(
            "This launch was not started in this browser, or the browser blocked its cookie. "
            "Open the activity again from your course page, in a new window if you can."
        ),
        "used_state": Message(
            "This launch was already used or is too old. "
            "Open the activity again from your course page."
        ),
    }


def _of_signature(found: object) -> dict[Cause, Message]:
    return {
        "malformed_token": Message(
            "The launch could not be read. Open the activity again from your course page."
        ),
        "wrong_algorithm": Message(
            "The launch is not signed with RS256. Ask the LMS administrator to use that algorithm."
        ),
        "missing_kid": Message(
            "The launch does not name its signing key. "
            "Ask the LMS administrator to give the key an id (kid)."
        ),
        "unknown_kid": Message(
            "The launch is signed with a key that the LMS does not publish. Try again in a "
            "minute, then ask the grader's administrator to check the key set address."
        ),
        "keys_unavailable": Message(
            "The LMS's keys could not be fetched. Try again in a minute, then show this to the "
            "grader's administrator: {reason}",
            reason=found,
        ),
        "bad_signature": Message(
            "The launch's signature is wrong. "
            "Ask the grader's administrator to check the key set address."
        ),
    }


def _of_token(found: object) -> dict[Cause, Message]:
    other_tool = Message(
        "The launch is meant for another tool. "
        "Ask the grader's administrator to check the client id."
    )
    return {
        "wrong_issuer": Message(
            "The launch comes from “{issuer}”, not from the LMS that began it. "
            "Ask the grader's administrator to check the issuer.",
            issuer=found,
        ),
        "wrong_audience": other_tool,
        "second_audience": other_tool,
        "wrong_azp": other_tool,
        "missing_exp": _lacks("exp"),
        "missing_iat": _lacks("iat"),
        "expired": Message(
            "The launch has expired. Open the activity again. "
            "If this keeps happening, ask an administrator to check both servers' clocks."
        ),
        "issued_in_future": Message(
            "The launch is dated in the future. Ask an administrator to check both servers' clocks."
        ),
        "wrong_nonce": Message(
            "This launch belongs to an earlier sign-in. "
            "Open the activity again from your course page."
        ),
    }


def _of_content(found: object) -> dict[Cause, Message]:
    return {
        "wrong_version": Message(
            "The launch is not LTI 1.3. Ask the LMS administrator to set the tool up as LTI 1.3."
        ),
        "missing_message_type": _lacks("message_type"),
        "unsupported_message_type": Message(
            "The grader does not handle launches of the kind “{kind}”. "
            "Ask your instructor to add it as an ordinary activity or assignment.",
            kind=found,
        ),
        "missing_roles": _lacks("roles"),
        "missing_sub": Message(
            "The LMS did not say who you are. Sign in to the LMS, then reopen the activity."
        ),
        "missing_link_id": _lacks("resource_link.id"),
        "bad_deep_linking": Message(
            "This place in the LMS cannot take a link to an assignment. "
            "Add the grader as an activity or assignment instead."
        ),
        "missing_deployment": _lacks("deployment_id"),
        "unknown_deployment": Message(
            "The deployment “{deployment}” is not registered here. "
            "Ask the grader's administrator to add it to this LMS's registration.",
            deployment=found,
        ),
    }


def _lacks(claim: str) -> Message:
    return Message(
        "The launch lacks “{claim}”, which LTI 1.3 requires. "
        "Ask the LMS administrator to check the tool's settings.",
        claim=claim,
    )
