"""One row under the header to one person."""

from collections.abc import Mapping

from grader.errors import Message
from grader.rosters.cells import CellError, check_length, read_cell, read_role
from grader.rosters.header import IDENTIFIERS, Header
from grader.rosters.headings import Field, meaning_of
from grader.rosters.names import from_sortable, join_name
from grader.rosters.people import RosterRow
from grader.rosters.table import Row


def read_person(row: Row, header: Header) -> RosterRow:
    _check_shape(row, header)
    values = {field: read_cell(field, row.cell(at)) for field, at in header.columns.items()}
    username = next(filter(None, map(values.get, IDENTIFIERS)), None)
    if not username:
        raise CellError(Message("There is no login, email or student number."))
    lms_id = values.get(Field.LMS_ID) or None
    return RosterRow(
        line=row.line,
        username=username,
        name=_name(values, sortable=header.is_canvas),
        email=values.get(Field.EMAIL) or None,
        student_number=values.get(Field.STUDENT_NUMBER) or None,
        lms_id=lms_id,
        # Another LMS's number would grade whoever has it in Canvas.
        canvas_id=lms_id if header.is_canvas else None,
        role=read_role(values.get(Field.ROLE, "")),
    )


def _check_shape(row: Row, header: Header) -> None:
    if _is_second_header(row):
        raise CellError(Message("A second table starts here. Keep one table in the file."))
    overflows = any(cell.strip() for cell in row.cells[len(header.row.cells) :])
    if not row.from_workbook and (overflows or len(row.cells) < header.named_width):
        raise CellError(
            Message(
                "The header has {expected} cells but this row has {found}. "
                "Look for a missing or extra separator.",
                expected=header.named_width,
                found=len(row.cells),
            )
        )


def _is_second_header(row: Row) -> bool:
    text = "".join(row.cells)
    holds_data = "@" in text or any(digit in text for digit in "0123456789")
    if holds_data:
        return False
    # Vague headings do not count: a person may be called "user" and be a "student".
    meanings = filter(None, map(meaning_of, row.cells))
    return sum(not meaning.vagueness for meaning in meanings) > 1


def _name(values: Mapping[Field, str], *, sortable: bool) -> str:
    whole, given = values.get(Field.NAME, ""), values.get(Field.GIVEN_NAME, "")
    family = values.get(Field.FAMILY_NAME, "")
    if not whole:
        name = join_name(given, family)
    elif family and Field.GIVEN_NAME not in values and family not in whole:
        name = join_name(whole, family)  # The columns are "Name" and "Surname".
    else:
        name = from_sortable(whole) if sortable else whole
    check_length(name)
    return name
