"""The exceptions by which a service turns down a request. Bad input is an InputError instead."""

from grader.errors import Message


class Refusal(Exception):
    def __init__(self, message: Message) -> None:
        super().__init__(str(message))
        self.message = message


class NotSignedIn(Refusal):
    """The caller is unknown."""


class Forbidden(Refusal):
    """The caller may know of the thing, but may not do this to it, or not now."""


class NotFound(Refusal):
    """The thing does not exist, or is none of the caller's business: the two look alike."""


class Conflict(Refusal):
    """What has already happened rules this out."""


class TooOften(Refusal):
    def __init__(self, seconds: int) -> None:
        super().__init__(Message("Too many tries. Wait {seconds} seconds.", seconds=seconds))
        self.seconds = seconds


class StaleRead(Exception):
    """Something that was read before the transaction has changed since. Start again."""
