"""Finding the header row, and which column holds which field."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from grader.errors import Message
from grader.rosters.headings import Field, Meaning, fold, meaning_of
from grader.rosters.table import Row, row_fault

IDENTIFIERS = (Field.LOGIN, Field.EMAIL, Field.STUDENT_NUMBER, Field.LMS_ID)
_MAX_HEADINGS = 1000


@dataclass(frozen=True)
class Header:
    row: Row
    columns: Mapping[Field, int]
    named_width: int
    is_canvas: bool


def count_fields(row: Row) -> int:
    """How many fields the row names; 0 unless it could be a header."""
    fields = {meaning.field for meaning in _meanings(row).values()}
    # "Email, ann@example.edu" is a label and its value, as in a title.
    holds_address = any("@" in cell and " " not in cell.strip() for cell in row.cells[:2])
    return 0 if holds_address or fields.isdisjoint(IDENTIFIERS) else len(fields)


def find_header_row(rows: Iterable[Row]) -> Row | None:
    """The first row that names several fields, else the first that names one."""
    fallback = None
    for row in rows:
        count = count_fields(row)
        if count > 1:
            return row
        if count and not fallback:
            fallback = row
    return fallback


def read_header(row: Row) -> Header:
    folded = [fold(cell) for cell in row.cells]
    meanings = _meanings(row)
    if is_canvas := _is_canvas(folded):
        meanings[folded.index("id")] = Meaning(Field.LMS_ID, 0)
    candidates = defaultdict(list)
    for index, meaning in meanings.items():
        candidates[meaning.field].append((meaning.vagueness, index))
    columns = {field: _choose(row, sorted(found)) for field, found in candidates.items()}
    named_width = max(index for index, heading in enumerate(folded) if heading) + 1
    return Header(row, columns, named_width, is_canvas)


def _meanings(row: Row) -> dict[int, Meaning]:
    headings = enumerate(row.cells[:_MAX_HEADINGS])
    return {index: meaning for index, cell in headings if cell and (meaning := meaning_of(cell))}


def _is_canvas(folded: list[str]) -> bool:
    if "id" in folded and ("sisuserid" in folded or "sisloginid" in folded):
        return True
    named = [heading for heading in folded if heading]
    whole_name = named[:3] == ["student", "id", "section"]
    return whole_name or named[:4] == ["lastname", "firstname", "id", "section"]


def _choose(row: Row, found: list[tuple[int, int]]) -> int:
    (vagueness, first), *others = found
    if others and others[0][0] == vagueness:
        second = others[0][1]
        cause = Message(
            "Columns {first} (“{one}”) and {second} (“{other}”) mean the same. "
            "Remove or rename one.",
            first=first + 1,
            one=row.cells[first].strip(),
            second=second + 1,
            other=row.cells[second].strip(),
        )
        raise row_fault(row.line, cause)
    return first
