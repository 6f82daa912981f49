"""One person of a roster."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["student", "ta", "instructor"]


@dataclass(frozen=True, slots=True)
class RosterRow:
    """`line` is the row's number in the file, from 1. None means that the file does not say."""

    line: int
    username: str
    name: str = ""
    email: str | None = None
    student_number: str | None = None
    lms_id: str | None = None
    canvas_id: str | None = None
    role: Role | None = None
