"""Stores why a call to an LMS failed, so that it can be shown later in the reader's language."""

from typing import Any

from grader.errors import Message


def stored(reason: Message | None) -> object:
    return reason and [reason.template, {name: str(value) for name, value in reason.values.items()}]


def restored(reason: Any) -> Message | None:
    return Message(reason[0], **reason[1]) if reason else None
