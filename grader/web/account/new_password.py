"""Reads a new password from its two boxes."""

from grader.errors import InputError, Message
from grader.web.pages.forms import posted


def new_password() -> str:
    """It is typed twice, since no mail can rescue someone from a slip of the finger."""
    if posted("password") != posted("password_again"):
        raise InputError({"password_again": Message("The two passwords differ.")})
    return posted("password")
