"""Decides which column holds which field.

No list of headings is complete, so the instructor's choices come first, and the result can be shown
even when the rows cannot be read with it.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from grader.errors import InputError, Message
from grader.rosters.table import (
    IDENTIFIERS,
    MAX_HEADINGS,
    Field,
    Meaning,
    Row,
    find_header_row,
    fold,
    meanings_in,
    role_of,
    row_fault,
)

IGNORE = "ignore"
COLUMN_USES = (*(field.value for field in Field), IGNORE)
_DATA = re.compile(r"@|^\W*\w{0,3}\d{4,}\W*$")


@dataclass(frozen=True)
class Column:
    """`number` counts from 1. `field` is None for a column that is not used."""

    number: int
    heading: str
    sample: str
    field: Field | None
    chosen: bool


@dataclass(frozen=True)
class Header:
    """`fault` says why no person can be read until other columns are chosen."""

    row: Row
    columns: Mapping[Field, int]
    listing: tuple[Column, ...]
    named_width: int
    is_canvas: bool
    fault: InputError | None


def split_header(top: Sequence[Row], choices: Mapping[str, str]) -> tuple[Header, Sequence[Row]]:
    """The header among a file's first rows, and the rows under it.

    `choices` gives a field, or "ignore", by a column's heading or number.
    """
    row, body = _locate(top)
    chosen = _chosen_columns(row, choices)
    meanings = meanings_in(row)
    canvas_id = _canvas_id_column([fold(cell) for cell in row.cells[:MAX_HEADINGS]])
    if canvas_id is not None:
        meanings[canvas_id] = Meaning(Field.LMS_ID, 0)
    meanings = {at: m for at, m in meanings.items() if at not in chosen}
    meanings |= {at: Meaning(field, -1) for at, field in chosen.items() if field}
    for at in list(meanings):
        if _is_misleading(at, meanings, body):
            del meanings[at]
    columns, fault = _best_columns(row, meanings)
    named = [at for at, heading in enumerate(row.cells) if fold(heading)]
    fields = {at: field for field, at in columns.items()}
    listing = tuple(
        Column(
            at + 1, heading.strip(), next(iter(_values(body, at)), ""), fields.get(at), at in chosen
        )
        for at, heading in enumerate(row.cells[:MAX_HEADINGS])
    )
    width = max(named, default=0) + 1
    return Header(row, columns, listing, width, canvas_id is not None, fault), body


def _locate(top: Sequence[Row]) -> tuple[Row, Sequence[Row]]:
    row = find_header_row(top)
    if row is None:
        # Titles are narrower than the table. If its first row is a person, it has no headings.
        first = next((each for each in top if _holds_data(each) and _width(each) > 1), top[-1])
        row = max(top[: top.index(first) + 1], key=_width)
        if _holds_data(row):
            return replace(row, cells=[""] * len(row.cells)), top[top.index(row) :]
    body = top[top.index(row) + 1 :]
    if body and _continues(row, body[0]):
        return _joined(row, body[0]), body[1:]
    return row, body


def _width(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _holds_data(row: Row) -> bool:
    return any(_DATA.search(cell) for cell in row.cells)


def _continues(upper: Row, lower: Row) -> bool:
    """Whether the header has a second row, which translates the first or divides its columns."""
    if lower.line != upper.line + 1 or _holds_data(lower):
        return False
    plain = [meaning for meaning in meanings_in(lower).values() if not meaning.vagueness]
    return len(plain) > 1 or not any(lower.cell(at).strip() for at in meanings_in(upper))


def _joined(upper: Row, lower: Row) -> Row:
    above, below = meanings_in(upper), meanings_in(lower)

    def heading(at: int) -> str:
        is_finer = at in below and (at not in above or above[at].field is not below[at].field)
        return lower.cell(at) if is_finer or not upper.cell(at).strip() else upper.cell(at)

    return replace(upper, cells=[*map(heading, range(max(len(upper.cells), len(lower.cells))))])


def _chosen_columns(row: Row, choices: Mapping[str, str]) -> dict[int, Field | None]:
    places = {fold(cell): at for at, cell in enumerate(row.cells) if fold(cell)}
    places |= {str(at + 1): at for at in range(len(row.cells))}
    chosen = {}
    for column, use in choices.items():
        if fold(column) not in places:
            cause = Message("The file has no column “{column}”.", column=column)
            raise InputError({"columns": cause})
        if use not in COLUMN_USES:
            cause = Message("Choose one of: {choices}.", choices=", ".join(COLUMN_USES))
            raise InputError({"columns": cause})
        chosen[places[fold(column)]] = None if use == IGNORE else Field(use)
    return chosen


def _canvas_id_column(folded: list[str]) -> int | None:
    """Canvas heads its own number for a user `ID`, or `Student ID` in its class roster report."""
    named = [heading for heading in folded if heading]
    if "studentid" in folded and "studentsisid" in folded:
        return folded.index("studentid")
    is_canvas = (
        not {"sisuserid", "sisloginid", "sisid"}.isdisjoint(folded)
        or named[:3] == ["student", "id", "section"]
        or named[:4] == ["lastname", "firstname", "id", "section"]
    )
    return folded.index("id") if is_canvas and "id" in folded else None


def _values(body: Sequence[Row], at: int) -> list[str]:
    return [text for row in body if (text := row.cell(at).strip())]


def _is_misleading(at: int, meanings: Mapping[int, Meaning], body: Sequence[Row]) -> bool:
    """Whether a vague heading stands over something else, such as `ID` over row numbers."""
    field, vagueness = meanings[at]
    if vagueness <= 0:
        return False
    values = _values(body, at)
    if field is Field.SECTION:
        return not values
    if field is Field.ROLE:
        return not any(map(role_of, values))
    has_other_id = any(m.field in IDENTIFIERS for other, m in meanings.items() if other != at)
    return field is Field.STUDENT_NUMBER and has_other_id and _are_row_numbers(values)


def _are_row_numbers(values: Sequence[str]) -> bool:
    """They may have been sorted by another column since."""
    numbers = {value for value in values if value.isdecimal()}
    return bool(numbers) and any(
        numbers == {str(start + step) for step in range(len(numbers))} for start in (0, 1)
    )


def _best_columns(
    row: Row, meanings: Mapping[int, Meaning]
) -> tuple[dict[Field, int], InputError | None]:
    candidates = defaultdict(list)
    for at, meaning in sorted(meanings.items(), key=lambda item: (item[1].vagueness, item[0])):
        candidates[meaning.field].append(at)
    columns = {field: found[0] for field, found in candidates.items()}
    if columns.keys().isdisjoint(IDENTIFIERS):
        cause = Message(
            "There is no header for a username, email or student number (学号). "
            "Name such a column, or choose one."
        )
        return columns, row_fault(row.line, cause)
    for field, (first, *others) in candidates.items():
        may_repeat = field in (Field.STATUS, Field.SECTION)
        if not may_repeat and others and meanings[others[0]] == meanings[first]:
            cause = Message(
                "Columns {first} (“{one}”) and {second} (“{other}”) mean the same. "
                "Choose one, or remove the other.",
                first=first + 1,
                one=row.cell(first).strip(),
                second=others[0] + 1,
                other=row.cell(others[0]).strip(),
            )
            return columns, row_fault(row.line, cause)
    return columns, None
