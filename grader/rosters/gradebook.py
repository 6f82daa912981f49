"""A gradebook as plain CSV, or in the shape that Canvas or Moodle imports."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain

from grader.errors import InputError, Message
from grader.rosters.files import Value, csv_lines
from grader.rosters.people import split_name, to_sortable
from grader.rosters.table import meaning_of

_DECIMALS = 4
_CANVAS_TOTAL = re.compile(r"(Current|Final|Override) (?=Score|Points|Grade|Status)", re.IGNORECASE)
_CANVAS_ID = re.compile(r"\((\d+)\)")
_CANVAS_RESERVED = ("Integration ID", "Root Account")


@dataclass(frozen=True, slots=True)
class GradeColumn:
    slug: str
    title: str
    points_possible: float


@dataclass(frozen=True, slots=True)
class LmsNames:
    """What an LMS has said of someone whom it enrolled. Their username here means nothing to it."""

    given_name: str | None
    family_name: str | None
    login: str | None


@dataclass(frozen=True, slots=True)
class GradeRow:
    """`points` and `excused` are keyed by slug. An excusal is written in place of any points."""

    username: str
    name: str = ""
    email: str | None = None
    student_number: str | None = None
    lms_id: str | None = None
    canvas_id: str | None = None
    points: Mapping[str, float | None] = field(default_factory=dict)
    excused: frozenset[str] = frozenset()
    in_lms: LmsNames | None = None
    section: str | None = None
    incomplete: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Layout:
    headings: tuple[str, ...]
    identity: Callable[[GradeRow], tuple[Value, ...]]
    excused: str = "EX"
    incomplete: str | None = None  # An LMS would refuse a word, or take it for a grade.
    title: Callable[[str], str] = str
    points_label: str | None = None
    ends_with_username: bool = False


def _plain_identity(row: GradeRow) -> tuple[Value, ...]:
    return row.username, row.name, row.email, row.student_number, row.lms_id


def _canvas_identity(row: GradeRow) -> tuple[Value, ...]:
    # Canvas reads an ID's leading digits, so one such as "12ab" would grade user 12.
    canvas_id = row.canvas_id if row.canvas_id and row.canvas_id.isdecimal() else None
    return to_sortable(row.name), canvas_id, row.student_number, row.username, row.section


def _moodle_identity(row: GradeRow) -> tuple[Value, ...]:
    said = (row.in_lms.given_name, row.in_lms.family_name) if row.in_lms else ()
    return *(said if any(said) else split_name(row.name)), row.student_number, None, None, row.email


def _canvas_title(title: str) -> str:
    """Canvas drops a column that sounds like a total, and reads "(12)" as its assignment 12."""
    title = _CANVAS_ID.sub(r"[\1]", _CANVAS_TOTAL.sub(r"\1-", title))
    return f"{title} assignment" if title in _CANVAS_RESERVED else title


_LAYOUTS = {
    "plain": _Layout(
        ("Username", "Name", "Email", "Student number", "LMS ID"),
        _plain_identity,
        incomplete="incomplete",
    ),
    "canvas": _Layout(
        ("Student", "ID", "SIS User ID", "SIS Login ID", "Section"),
        _canvas_identity,
        title=_canvas_title,
        points_label="    Points Possible",
    ),
    "moodle": _Layout(
        ("First name", "Last name", "ID number", "Institution", "Department", "Email address"),
        _moodle_identity,
        excused="-",
        ends_with_username=True,  # Someone with no email or number has nothing else to match on.
    ),
}
GRADEBOOK_FORMATS = tuple(_LAYOUTS)


def write_gradebook(
    format: str, columns: Sequence[GradeColumn], rows: Iterable[GradeRow]
) -> Iterator[str]:
    """Lines of CSV. An unknown format is refused at the call, before anything streams."""
    layout = _LAYOUTS.get(format)
    if not layout:
        cause = Message("Choose one of these formats: {formats}.", formats=", ".join(_LAYOUTS))
        raise InputError({"format": cause})
    return csv_lines(chain(_head(layout, columns), (_line(layout, columns, row) for row in rows)))


def _head(layout: _Layout, columns: Sequence[GradeColumn]) -> Iterator[Sequence[Value]]:
    headings = list(layout.headings)
    for column in columns:
        title = layout.title(" ".join(column.title.split()) or column.slug)
        while title in headings or meaning_of(title):
            title = f"{title} [{column.slug}]" if title in headings else f"{title} assignment"
        headings.append(title)
    yield [*headings, "Username"] if layout.ends_with_username else headings
    if layout.points_label:
        blanks = [None] * (len(layout.headings) - 1)
        yield [layout.points_label, *blanks, *(_figure(c.points_possible) for c in columns)]


def _line(layout: _Layout, columns: Sequence[GradeColumn], row: GradeRow) -> list[Value]:
    words = dict.fromkeys(row.incomplete, layout.incomplete)
    words |= dict.fromkeys(row.excused, layout.excused)
    grades = (words.get(column.slug, _figure(row.points.get(column.slug))) for column in columns)
    cells = [*layout.identity(row), *grades]
    login = row.in_lms.login if row.in_lms else row.username
    return [*cells, login] if layout.ends_with_username else cells


def _figure(points: float | None) -> Decimal | None:
    """The points as a decimal, with no exponent, rounding noise or negative zero."""
    if points is None:
        return None
    return Decimal(f"{points:z.{_DECIMALS}f}".rstrip("0").rstrip("."))
