"""The roster's sheet of an xlsx workbook, to rows."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from grader.errors import InputError, Message
from grader.rosters.archive import check_archive
from grader.rosters.header import find_header_row
from grader.rosters.limits import MAX_CELLS, MAX_LINES, MAX_ROWS, MAX_TITLE_ROWS, too_many_rows
from grader.rosters.table import Row

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.cell import Cell, MergedCell

_EXACT_DIGITS = 15  # A spreadsheet turns any further digits of a number into zeros.
_PADDED_FORMAT = re.compile(r'(?:"([^"]*)")?(0[0 -]*)')
_FORMAT_NOISE = re.compile(r";.*|_.|\\|\[[^\]]*\]")


def workbook_rows(data: bytes) -> Iterator[Row]:
    try:
        check_archive(io.BytesIO(data))
        yield from _Reader(data).roster_rows()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets whatever a damaged file causes pass through.
        cause = Message("The file is not a readable xlsx workbook. Save it again as xlsx or CSV.")
        raise InputError({"file": cause}) from error


class _Reader:
    """openpyxl gives formulas or their saved results, so the results are opened on need."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._book = self._open(results=False)
        self._cells_left = MAX_CELLS

    def roster_rows(self) -> Iterator[Row]:
        rosters: dict[str, Iterator[Row]] = {}
        for sheet in self._book.worksheets:
            if sheet.sheet_state == "visible":
                rows = self._rows(sheet.title)
                top = list(islice(rows, MAX_TITLE_ROWS + 2))
                header = find_header_row(top)
                if header and header is not top[-1]:
                    rosters[sheet.title] = chain(top, rows)
        if len(rosters) > 1:
            first, second, *_ = rosters
            cause = Message(
                "The sheets “{first}” and “{second}” both look like rosters. Keep only one.",
                first=first,
                second=second,
            )
            raise InputError({"file": cause})
        return next(iter(rosters.values()), None) or self._rows(self._book.worksheets[0].title)

    def _open(self, *, results: bool) -> Workbook:
        from openpyxl import load_workbook  # Slow to import, and most rosters are CSV.

        file = io.BytesIO(self._data)
        return load_workbook(file, read_only=True, data_only=results, keep_links=False)

    @cached_property
    def _results(self) -> Workbook:
        return self._open(results=True)

    def _rows(self, title: str) -> Iterator[Row]:
        results = None
        filled = 0
        for line, cells in _numbered(self._book, title):
            self._spend(len(cells) + 1)
            texts = [_text(cell) for cell in cells]
            if formulas := [at for at, cell in enumerate(cells) if cell.data_type == "f"]:
                results = results or _numbered(self._results, title)
                saved = next(row for number, row in results if number == line)
                for at in formulas:
                    texts[at] = _result(texts[at], saved[at])
            if "".join(texts).strip():
                filled += 1
                yield Row(line, texts, from_workbook=True)
            if filled > MAX_ROWS or line > MAX_LINES:
                raise too_many_rows()

    def _spend(self, cells: int) -> None:
        self._cells_left -= cells
        if self._cells_left < 0:
            cause = Message(
                "The workbook spans more than {limit} cells. Remove unused columns.",
                limit=MAX_CELLS,
            )
            raise InputError({"file": cause})


def _numbered(book: Workbook, title: str) -> Iterator[tuple[int, tuple[Cell | MergedCell, ...]]]:
    sheet = book[title]
    # Some exporters state a wrong size, which would cut people off.
    sheet.reset_dimensions()
    return enumerate(sheet.iter_rows(), 1)


def _result(formula: str, saved: Cell | MergedCell) -> str:
    never_calculated = saved.value is None and saved.data_type == "n"
    if never_calculated:
        return formula if re.fullmatch(r'="[^"]*"', formula) else "#VALUE!"
    return _text(saved)


def _text(cell: Cell | MergedCell) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, cell.number_format)
    return str(value)


def _number(value: float, number_format: str) -> str:
    if abs(value) >= 10**_EXACT_DIGITS:
        return f"{value:.2E}"
    if value != int(value):
        return str(value)
    digits = str(int(value))
    padded = _PADDED_FORMAT.fullmatch(_FORMAT_NOISE.sub("", number_format).strip())
    return _fill(digits, padded[1] or "", padded[2]) if padded else digits


def _fill(digits: str, prefix: str, pattern: str) -> str:
    """Show digits as a format such as `0000` or `"S"00-000` does."""
    places = pattern.count("0")
    digits = digits.zfill(places)
    rest = iter(digits[-places:])
    return prefix + digits[:-places] + "".join(next(rest) if c == "0" else c for c in pattern)
