"""The exceptions by which a service turns down a request. Bad input is an InputError instead."""

import math
from datetime import datetime
from typing import Self

from grader.errors import Message


class Refusal(Exception):
    def __init__(self, message: Message) -> None:
        super().__init__(str(message))
        self.message = message


class NotSignedIn(Refusal):
    """The caller is unknown."""


class Forbidden(Refusal):
    """The caller may know that the thing exists, but may not do this to it now."""


class NotFound(Refusal):
    """The thing does not exist, or the caller may not know that it does."""


class Conflict(Refusal):
    """The request cannot be carried out in the thing's current state."""


class TooOften(Refusal):
    def __init__(self, seconds: int) -> None:
        super().__init__(Message("Too many tries. Wait {seconds} seconds.", seconds=seconds))
        self.seconds = seconds

    @classmethod
    def until(cls, end: datetime, now: datetime) -> Self:
        return cls(max(1, math.ceil((end - now).total_seconds())))


class StaleRead(Exception):
    """Something that was read before the transaction has changed since. Start again."""


class SlugTaken(Conflict):
    """Another course or assignment has the slug."""
