"""Answers in words and their marks, as a CSV file."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from grader.rosters import Value, csv_lines
from grader.services.base.paging import every_item
from grader.services.base.rights import Caller
from grader.services.base.site import Site
from grader.services.written.marking import Answer, Selection, list_answers

COLUMNS = (
    "id",
    "username",
    "name",
    "problem",
    "question",
    "submitted_at",
    "late",
    "status",
    "counts",
    "points",
    "out_of",
    "ticked",
    "comment",
    "text",
)


def export_answers(site: Site, caller: Caller, selection: Selection) -> Iterator[str]:
    """The lines of a CSV file. Any refusal is raised before the first line."""
    rest = every_item(lambda paging: list_answers(site, caller, selection, paging))
    return csv_lines(chain([COLUMNS], map(_cells, chain(list(islice(rest, 1)), rest))))


def _cells(answer: Answer) -> Iterable[Value]:
    ticked = (item.text for item in answer.question.rubric if item.slug in (answer.ticked or ()))
    values: dict[str, Any] = vars(answer) | {
        "question": answer.question.slug,
        "submitted_at": answer.submitted_at.isoformat(),
        "late": str(answer.late).lower(),
        "status": answer.status,
        "counts": str(answer.counts).lower(),
        "out_of": answer.question.points,
        "ticked": "\n".join(ticked),
    }
    return [values[column] for column in COLUMNS]
