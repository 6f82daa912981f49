"""Refuses a change whose author was looking at an older state of the thing that it changes.

A state is the thing's settings as flat JSON, and its version is a digest of that. A form carries
the state that it showed, and REST gives the version as an `ETag`.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from grader.errors import Message
from grader.services.base.refusals import Refusal

State = dict[str, Any]
# The versions that the caller is willing to change. None is any version.
Expected = Collection[str] | None


class Outdated(Refusal):
    """`current` is what is stored, and `wanted` is what the change would have made of it."""

    def __init__(self, current: State, wanted: State) -> None:
        super().__init__(Message("This has changed since you read it. Read it again first."))
        self.current = current
        self.wanted = wanted


def state_of(settings: Mapping[str, object]) -> State:
    text = json.dumps(settings, default=datetime.isoformat)
    # A database may give back 10 as 10.0, which must not look like a change.
    state: State = json.loads(text, parse_float=_plain_number)
    return state


def version_of(state: State) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()[:32]


def require_version(expected: Expected, current: State, wanted: State) -> None:
    """Call it in the change's transaction, once the thing is locked."""
    if expected is not None and version_of(current) not in expected:
        raise Outdated(current, wanted)


def _plain_number(text: str) -> float:
    number = float(text)
    return int(number) if text.endswith(".0") else number
