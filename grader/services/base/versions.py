"""Refuses a change whose author was looking at an older state of the thing that it changes.

A state is the thing's settings as flat JSON, and its version is a digest of that. A form carries
the state that it showed. REST gives an `ETag`, which adds a short digest of each field to the
version, so that a refusal can name the fields that have changed.
"""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from grader.errors import Message
from grader.services.base.refusals import Refusal

State = dict[str, Any]
# The versions or tags that the caller is willing to change. None is any version.
Expected = Collection[str] | None
_FIELD_DIGITS = 6


class Outdated(Refusal):
    """`current` is what is stored, and `wanted` is what the change would have made of it.

    `changed` names the fields that have changed, if the caller's tag tells.
    """

    def __init__(self, current: State, wanted: State, changed: Sequence[str] = ()) -> None:
        super().__init__(Message("This has changed since you read it. Read it again first."))
        self.current = current
        self.wanted = wanted
        self.changed = changed


def state_of(settings: Mapping[str, object]) -> State:
    text = json.dumps(settings, default=datetime.isoformat)
    # A database may give back 10 as 10.0, which must not look like a change.
    state: State = json.loads(text, parse_float=_plain_number)
    return state


def version_of(state: State) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()[:32]


def tag_of(state: State) -> str:
    return ".".join([version_of(state), *_field_digests(state).values()])


def require_version(expected: Expected, current: State, wanted: State) -> None:
    """Call it in the change's transaction, once the thing is locked."""
    if expected is None or version_of(current) in (tag.partition(".")[0] for tag in expected):
        return
    seen = {digest for tag in expected for digest in tag.split(".")[1:]}
    changed = [name for name, digest in _field_digests(current).items() if digest not in seen]
    raise Outdated(current, wanted, changed if seen else ())


def _field_digests(state: State) -> dict[str, str]:
    """All of `problems.p.points` and its like count as `problems`, which keeps a tag short."""
    fields: dict[str, State] = {}
    for name in sorted(state):
        fields.setdefault(name.partition(".")[0], {})[name] = state[name]
    return {name: version_of(part)[:_FIELD_DIGITS] for name, part in fields.items()}


def _plain_number(text: str) -> float:
    number = float(text)
    return int(number) if text.endswith(".0") else number
