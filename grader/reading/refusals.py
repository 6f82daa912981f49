"""The refusal of an answer, and the limits on what is read at all."""

from grader.errors import Message

MAX_TEXT_LENGTH = 20_000
MAX_FORMULA_LENGTH = 500
MAX_TEXT_NESTING = 32
MAX_LIST_NESTING = 3
MAX_EQUAL_ARRAYS = 5


class Unreadable(Exception):
    """An answer cannot be read with certainty. `message` names the cause."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class Misfit(Unreadable):
    """An answer does not have the step's shape."""


class Ambiguous(Unreadable):
    """An answer has two readings."""


def check_length(text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise Unreadable(
            Message("This is too long: the limit is {limit} characters.", limit=MAX_TEXT_LENGTH)
        )


def excerpt(text: str, length: int = 40) -> str:
    """A student's text, made short and printable for a message."""
    text = " ".join(text.split())
    shown = "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text[:length])
    return shown + "…" * (len(text) > length)


def ambiguous(text: str, first: object, second: object) -> Ambiguous:
    return Ambiguous(
        Message(
            "“{text}” could mean {first} or {second}. Write it so that only one reading is left.",
            text=excerpt(text),
            first=excerpt(_show(first), 200),
            second=excerpt(_show(second), 200),
        )
    )


def too_large() -> Unreadable:
    return Unreadable(Message("This number is too large: the limit is about 1.8e308."))


def not_finite() -> Unreadable:
    return Unreadable(Message("NaN and infinity are not answers. Give a finite number."))


def _show(reading: object) -> str:
    if isinstance(reading, list):
        shown = ", ".join(map(_show, reading))
        return shown if len(reading) == 1 else f"[{shown}]"
    return f"{reading:.12g}" if isinstance(reading, float) else str(reading)
