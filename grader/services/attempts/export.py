"""The attempt log as a file of any length, written a page at a time."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from grader.rosters import Value, csv_lines
from grader.services.attempts.filters import Filters
from grader.services.attempts.log import list_attempts
from grader.services.attempts.model import Attempt
from grader.services.callers import Caller
from grader.services.checks import choice_fault, refuse
from grader.services.paging import every_item
from grader.services.site import Site

FORMATS = ("csv", "jsonl")
COLUMNS = (
    "id",
    "submitted_at",
    "username",
    "course",
    "assignment",
    "problem",
    "exercise",
    "exercise_version",
    "variant",
    "late",
    "status",
    "score",
    "first_error",
    "mistakes",
    "submitted_by",
    "answers",
)
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def export_attempts(site: Site, caller: Caller, filters: Filters, format: str) -> Iterator[str]:
    """Lines, newest attempt first. A refusal comes from this call, before anything streams."""
    refuse({"format": choice_fault(format, FORMATS)})
    rest = every_item(lambda paging: list_attempts(site, caller, filters, paging))
    found = chain(list(islice(rest, 1)), rest)
    if format == "jsonl":
        return (_encode(attempt.to_json()) + "\n" for attempt in found)
    return csv_lines(chain([COLUMNS], map(_cells, found)))


def _cells(attempt: Attempt) -> Iterable[Value]:
    named = filter(None, (step["mistake"] for step in (attempt.steps or {}).values()))
    values = attempt.to_json() | {
        "late": _encode(attempt.late),
        "mistakes": " ".join(dict.fromkeys(named)),
        "answers": _encode(attempt.answers),
    }
    return [values[column] for column in COLUMNS]
