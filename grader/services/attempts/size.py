"""Bounds the text of a whole submission, since reading a formula costs far more than sending it."""

from grader.errors import InputError, Message

MAX_CHARACTERS = 40_000


def check_size(answers: object) -> None:
    """Names count too, as a refusal repeats each unknown one."""
    waiting, characters = [answers], 0
    for value in waiting:
        if isinstance(value, str):
            characters += len(value)
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
    if characters > MAX_CHARACTERS:
        cause = Message(
            "Together, these answers are longer than {longest} characters.", longest=MAX_CHARACTERS
        )
        raise InputError({"answers": cause})
