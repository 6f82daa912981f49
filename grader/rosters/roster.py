"""A roster file's bytes to its people."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from grader.errors import InputError, Message
from grader.rosters.cells import CellError
from grader.rosters.delimited import delimited_rows
from grader.rosters.duplicates import Register
from grader.rosters.encoding import decode
from grader.rosters.furniture import could_be_footer, is_furniture
from grader.rosters.header import Header, find_header_row, read_header
from grader.rosters.limits import MAX_FAULTS, MAX_FILE_BYTES, MAX_TITLE_ROWS, MEGABYTE
from grader.rosters.people import RosterRow
from grader.rosters.person import read_person
from grader.rosters.table import Row, row_fault
from grader.rosters.workbook import workbook_rows

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_OTHER_FORMATS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"{\\rtf", b"<?xml", b"<html")


def read_roster(data: bytes) -> tuple[RosterRow, ...]:
    """Everyone in the file, or an InputError keyed by "row N" or "file"."""
    rows = _rows(data)
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not top:
        raise InputError({"file": Message("The file is empty.")})
    header_row = find_header_row(top)
    if not header_row:
        cause = Message(
            "There is no header. Name the columns, with at least one of Username, Email "
            "and Student number (学号)."
        )
        raise row_fault(top[0].line, cause)
    people = _people(chain(top[top.index(header_row) + 1 :], rows), read_header(header_row))
    if not people:
        raise row_fault(header_row.line, Message("Nobody is listed under the header."))
    return people


def _rows(data: bytes) -> Iterator[Row]:
    if len(data) > MAX_FILE_BYTES:
        cause = Message("The file is larger than {limit} MB.", limit=MAX_FILE_BYTES // MEGABYTE)
    elif data.startswith(_OLD_OFFICE):
        cause = Message(
            "This is an old .xls workbook, or one with a password. "
            "Save it as xlsx or CSV, with no password."
        )
    elif data.startswith(_OTHER_FORMATS):
        cause = Message("This is not a CSV or xlsx file. Save the roster as one of these.")
    else:
        return workbook_rows(data) if data.startswith(_ZIP) else delimited_rows(decode(data))
    raise InputError({"file": cause})


def _people(rows: Iterable[Row], header: Header) -> tuple[RosterRow, ...]:
    register = Register()
    faults: dict[str, Message] = {}
    footer: dict[str, Message] = {}  # Faults after all, if a person follows.
    last_person = header.row.line
    for row in rows:
        if is_furniture(row, header):
            continue
        try:
            register.add(read_person(row, header))
        except CellError as error:
            set_apart = row.line > last_person + 1
            found = footer if could_be_footer(row, header, set_apart=set_apart) else faults
            found |= row_fault(row.line, error.cause).errors
        else:
            faults |= footer
            footer.clear()
            last_person = row.line
        if len(faults) + len(footer) >= MAX_FAULTS:
            raise InputError(faults | footer)
    if faults or (footer and not register.people):
        raise InputError(faults or footer)
    return tuple(register.people)
