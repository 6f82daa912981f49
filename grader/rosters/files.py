"""Reads CSV and xlsx files into rows, and writes CSV that a spreadsheet opens safely."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import chain, islice
from typing import IO, TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import chardet

from grader.errors import InputError, Message
from grader.rosters.table import (
    MAX_CELLS,
    MAX_LINE_LENGTH,
    MAX_LINES,
    MAX_ROWS,
    MAX_TITLE_ROWS,
    MAX_UNPACKED_BYTES,
    MEGABYTE,
    Row,
    count_fields,
    find_header_row,
    row_fault,
    too_many_rows,
)

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.cell import Cell, MergedCell

# What browsers know, and the Mac encodings that Excel for Mac writes.
_DETECTED = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
# The encodings that an instructor is offered, each with languages that it is used for.
ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "gb18030": "简体中文",
    "cp950": "繁體中文",
    "big5hkscs": "香港",
    "cp932": "日本語",
    "cp949": "한국어",
    "cp1252": "English, Deutsch, español, français, português",
    "mac-roman": "Mac",
    "cp1250": "čeština, magyar, polski",
    "cp1251": "русский, українська",
    "cp1253": "Ελληνικά",
    "cp1254": "Türkçe",
    "cp1255": "עברית",
    "cp1256": "العربية",
    "cp1257": "eesti, latviešu, lietuvių",
    "cp1258": "Tiếng Việt",
    "cp874": "ไทย",
}
_CHARACTER_SETS = (
    "utf-8",
    "utf-16",
    "utf-32",
    "ascii",
    "iso8859",
    "cp",
    "mac",
    "gb",
    "big5",
    "euc",
    "shift_jis",
    "koi8",
    "tis",
)

_SEPARATORS = ",\t;|，；"
_LAST_RESORTS = " :"  # These also occur inside headings.
_FILLER = _SEPARATORS + ' "\r\n'
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_SAMPLE_LENGTH = 200_000

_EXACT_DIGITS = 15  # A spreadsheet turns any further digits of a number into zeros.
_PADDED_FORMAT = re.compile(r'(?:"([^"]*)")?(0[0 -]*)')
_FORMAT_NOISE = re.compile(r";.*|_.|\\|\[[^\]]*\]")

# openpyxl streams rows and shared strings, and holds any other XML in memory whole.
_ROW_STARTS = (b"<row ", b"<row>", b"<row/>")
_STREAMED = (*_ROW_STARTS, b"row>", b"si>")
_MAX_HELD_TAGS = 500_000

Value = str | int | float | Decimal | None

# Apostrophes already there count too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_WRAPPED = re.compile(r'="([^"]*)"')


def decode(data: bytes, chosen: str | None = None) -> tuple[str, str]:
    """The text of a file, and its encoding, which is detected unless one is chosen."""
    if chosen is None:
        found = chardet.detect(
            data, encoding_era=_DETECTED, max_bytes=len(data) + 1, prefer_superset=True
        )
        encoding = codecs.lookup(found["encoding"] or "utf-8").name
    else:
        encoding = _known_encoding(chosen)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if chosen:
            wrong = Message("The file is not in {encoding}. Choose another.", encoding=chosen)
            raise InputError({"encoding": wrong}) from None
        cause = Message("The encoding of this text is unclear. Save the file as CSV UTF-8 or xlsx.")
        raise InputError({"file": cause}) from None
    # These are the byte-order mark, and DOS's end mark.
    return text.lstrip("\ufeff").removesuffix("\x1a"), encoding


def _known_encoding(name: str) -> str:
    """Python also has codecs that are no character sets, such as `unicode_escape`."""
    with suppress(LookupError, ValueError):
        if (encoding := codecs.lookup(name).name).startswith(_CHARACTER_SETS):
            return encoding
    cause = Message("Choose one of: {choices}.", choices=", ".join(ENCODINGS))
    raise InputError({"encoding": cause})


def delimited_rows(text: str) -> Iterator[Row]:
    lines = _lines(text)
    if declared := _DECLARATION.fullmatch(lines[0]):
        lines[0] = "\n"
        return _split_rows(lines, declared[1])
    sample = list(io.StringIO(text.lstrip(_SEPARATORS + "\r\n")[:_SAMPLE_LENGTH], newline=""))
    separator = (
        _best_separator(sample, _SEPARATORS) or _best_separator(sample, _LAST_RESORTS) or ","
    )
    return _split_rows(lines, separator)


def _lines(text: str) -> list[str]:
    lines = list(islice(io.StringIO(text, newline=""), MAX_LINES + 1))
    if len(lines) > MAX_LINES or sum(bool(line.strip(_FILLER)) for line in lines) > MAX_ROWS:
        raise too_many_rows()
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_LENGTH:
            cause = Message("The row is longer than {limit} characters.", limit=MAX_LINE_LENGTH)
            raise row_fault(number, cause)
    return [*lines, "\n", "\n"]  # So that a quote left open on the last line is noticed too.


def _best_separator(sample: Sequence[str], separators: str) -> str | None:
    """The separator with which the header names the most fields."""
    fits = {}
    for separator in separators:
        rows: list[Row] = []
        with suppress(InputError):  # It is reported later, if this separator is chosen.
            rows.extend(islice(_split_rows(sample, separator), MAX_TITLE_ROWS + 1))
        if header := find_header_row(rows):
            fits[separator] = (count_fields(header), len(header.cells))
    return max(fits, key=fits.__getitem__, default=None)


def _split_rows(lines: Sequence[str], separator: str) -> Iterator[Row]:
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


def workbook_rows(data: bytes) -> Iterator[Row]:
    try:
        _check_archive(io.BytesIO(data))
        yield from _WorkbookReader(data).roster_rows()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets whatever a damaged file causes pass through.
        cause = Message("The file is not a readable xlsx workbook. Save it again as xlsx or CSV.")
        raise InputError({"file": cause}) from error


class _WorkbookReader:
    """openpyxl gives either formulas or their results, so a formula opens the file again."""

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


def _check_archive(file: IO[bytes]) -> None:
    """Refuse a workbook that would unpack to too much, before openpyxl parses it."""
    with ZipFile(file) as archive:
        # zipfile never yields more than a part's stated size, so the statement can be trusted.
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            cause = Message(
                "The workbook unpacks to more than {limit} MB. Save the roster's sheet as CSV.",
                limit=MAX_UNPACKED_BYTES // MEGABYTE,
            )
            raise InputError({"file": cause})
        for part in archive.infolist():
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile("Spreadsheets use no other compression.")
            if part.filename.endswith((".xml", ".rels")):
                with archive.open(part) as xml:
                    _check_xml(xml)


def _check_xml(xml: IO[bytes]) -> None:
    rows = held_tags = 0
    while chunk := xml.read(MEGABYTE):
        rows += sum(map(chunk.count, _ROW_STARTS))
        if rows > MAX_LINES:
            raise too_many_rows()
        streamed = any(tag in chunk for tag in _STREAMED)
        held_tags += 0 if streamed else chunk.count(b"<")
        if held_tags > _MAX_HELD_TAGS or b"<!ENTITY" in chunk:
            raise BadZipFile("No spreadsheet writes such XML.")


def csv_lines(rows: Iterable[Iterable[Value]]) -> Iterator[str]:
    """One line a row, to send as UTF-8. Text such as "-1" is escaped, so pass numbers as such."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    mark = "\ufeff"  # Without it, Excel assumes the local code page.
    for row in rows:
        writer.writerow(
            _escape_formula(value) if isinstance(value, str) else value for value in row
        )
        yield mark + buffer.getvalue()
        mark = ""
        buffer.seek(0)
        buffer.truncate()


def _escape_formula(text: str) -> str:
    # A lone hyphen is no formula, and Moodle needs it bare.
    return f"'{text}" if text != "-" and _FORMULA.match(text) else text


def unescape(text: str) -> str:
    """Undo what keeps a cell as text: a leading apostrophe, or `="0071"`."""
    if text.startswith("'") and (_FORMULA.match(text, 1) or text[1:].isdigit()):
        return text[1:]
    wrapped = _WRAPPED.fullmatch(text)
    return wrapped[1] if wrapped else text
