"""The refusal of an answer."""

from grader.errors import Message


class Unreadable(Exception):
    """An answer cannot be read with certainty. `message` names the cause."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message
