"""CSV and its relatives, to rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from grader.errors import InputError, Message
from grader.rosters.header import count_fields, find_header_row
from grader.rosters.limits import (
    MAX_LINE_LENGTH,
    MAX_LINES,
    MAX_ROWS,
    MAX_TITLE_ROWS,
    too_many_rows,
)
from grader.rosters.table import Row, row_fault

_SEPARATORS = ",\t;|，；"
_LAST_RESORTS = " :"  # These also occur inside headings.
_FILLER = _SEPARATORS + ' "\r\n'
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_SAMPLE_LENGTH = 200_000


def delimited_rows(text: str) -> Iterator[Row]:
    lines = _lines(text)
    if declared := _DECLARATION.fullmatch(lines[0]):
        lines[0] = "\n"
        return _rows(lines, declared[1])
    sample = list(io.StringIO(text.lstrip(_SEPARATORS + "\r\n")[:_SAMPLE_LENGTH], newline=""))
    separator = _best(sample, _SEPARATORS) or _best(sample, _LAST_RESORTS) or ","
    return _rows(lines, separator)


def _lines(text: str) -> list[str]:
    lines = list(islice(io.StringIO(text, newline=""), MAX_LINES + 1))
    if len(lines) > MAX_LINES or sum(bool(line.strip(_FILLER)) for line in lines) > MAX_ROWS:
        raise too_many_rows()
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_LENGTH:
            cause = Message("The row is longer than {limit} characters.", limit=MAX_LINE_LENGTH)
            raise row_fault(number, cause)
    return [*lines, "\n", "\n"]  # A quote left open on the last line runs on, as on any other.


def _best(sample: Sequence[str], separators: str) -> str | None:
    """The separator that brings out the fullest header."""
    fits = {}
    for separator in separators:
        rows: list[Row] = []
        with suppress(InputError):  # The real pass reports it, if this is the separator.
            rows.extend(islice(_rows(sample, separator), MAX_TITLE_ROWS + 1))
        if header := find_header_row(rows):
            fits[separator] = (count_fields(header), len(header.cells))
    return max(fits, key=fits.__getitem__, default=None)


def _rows(lines: Sequence[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if reader.line_num - start > 1:
                # Stray quotes within a line are harmless. Across lines they swallow people.
                record = lines[start : reader.line_num]
                next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            if "".join(cells).strip():
                yield Row(start + 1, cells)
            start = reader.line_num
    except csv.Error:
        raise row_fault(start + 1, Message("A quotation mark is never closed.")) from None
