"""What can go wrong between an LMS and us."""

from grader.errors import Message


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
