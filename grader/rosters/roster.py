"""Reads a whole roster file, and skips the rows that are not people, such as totals and notes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from grader.errors import InputError, Message
from grader.rosters.files import decode, delimited_rows, workbook_rows
from grader.rosters.header import Column, Header, split_header
from grader.rosters.people import CellError, RosterRow, UniquePeople, read_person
from grader.rosters.table import (
    IDENTIFIERS,
    MAX_FAULTS,
    MAX_FILE_BYTES,
    MAX_TITLE_ROWS,
    MEGABYTE,
    Field,
    Row,
    fold,
    folded_words,
    has_left,
    row_fault,
)

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_OTHER_FORMATS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"{\\rtf", b"<?xml", b"<html")

_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|count|average|mean)( \w+)?\s*([:：].*|\(?\d.*)?"
    r"|(合计|合計|总计|總計|小计|小計|平均分?|[总總]?人[数數]).*|[总總]?共[计計有]?\s*\d.*",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"#\s|(exported|generated|printed|downloaded|created)( (on|by|at|from)\b|:| \d)|page \d"
    r"|(notes?|source|date|signature)\s*:|\(?\d+ (students?|rows?|records?|people)\b"
    r"|(备注|備註|注|註|说明|說明|(制表|製表|打印|列印|导出|匯出)\w*|\w*(签名|簽名|签字))\s*[:：]"
    r"|第\s*\d+\s*[页頁]",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[\d.,%\s]*(人|名|students?)?")
_RULE = re.compile(r"[-=_*+:|`~]{3,}(csv|tsv|text)?")
_SENTENCE = re.compile(r"[:：。]|( \S+){5}|\d{4}-\d\d-\d\d")
_PERSON_LIKE = re.compile(r"@|[;\t|，]\S|\d{5}|\b0\d{3}")
_ID_LIKE = re.compile(r"0\d+|\d{4,}")
_TEST_STUDENT = frozenset({"studenttest", "teststudent", "测试学生", "学生测试", "測試學生"})
_POSTING = frozenset({"manualposting", "automaticposting", "muted"})
_TEST_LOGIN = re.compile(r"[0-9a-f]{40}")  # Canvas gives one to its test student, in any language.
_BLACKBOARD_PREVIEW = "_previewuser"
_BRIGHTSPACE_DEMO = frozenset({"zzstudent", "zzdemo"})
# The labels of rows that describe each assignment, as in Google Classroom's grades.
_COLUMN_FACTS = folded_words(
    "date duedate points maxpoints pointspossible classaverage datum punkte fecha puntos data "
    "pontos punti 日期 分数 分數 满分 滿分 日付 点数 moyennedelaclasse kursdurchschnitt "
    "mediadelaclase promediodelaclase médiadaturma"
)
_LONGEST_LABEL = 200
_COLUMN_CHOICE = re.compile(r"([^=]{1,200})=\s*(\w+)\s*(?:,|$)")


@dataclass(frozen=True)
class Choices:
    """What the instructor says of a file. `columns` gives a use by heading or column number."""

    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_text(cls, encoding: str | None, columns: str) -> "Choices":
        """`columns` is such as "Matr=student_number,1=ignore". A heading may hold commas."""
        if _COLUMN_CHOICE.sub("", columns).strip():
            cause = Message("Write each column as HEADING=FIELD, with commas between them.")
            raise InputError({"columns": cause})
        return cls(encoding or None, dict(_COLUMN_CHOICE.findall(columns)))


NO_CHOICES = Choices()


@dataclass(frozen=True)
class Layout:
    """How a file is read. A workbook has no `encoding`."""

    encoding: str | None
    columns: tuple[Column, ...]

    @property
    def ignored_columns(self) -> list[str]:
        return [column.heading for column in self.columns if column.heading and not column.field]


@dataclass(frozen=True)
class LeftOut:
    """Someone whom the file lists, with a status that says that they are not in the course."""

    line: int
    who: str
    status: str


@dataclass(frozen=True)
class Roster:
    layout: Layout
    people: tuple[RosterRow, ...]
    left_out: tuple[LeftOut, ...]


def read_roster(data: bytes, choices: Choices = NO_CHOICES) -> Roster:
    """Raises an InputError that is keyed by "row N", "file", "encoding" or "columns"."""
    layout, header, rows = _open(data, choices)
    if header.fault:
        raise header.fault
    left_out: list[LeftOut] = []
    people = _people(_still_enrolled(rows, header, left_out), header)
    if not people and not left_out:
        raise row_fault(header.row.line, Message("Nobody is listed under the header."))
    return Roster(layout, people, tuple(left_out))


def read_layout(data: bytes, choices: Choices = NO_CHOICES) -> Layout:
    """This also works for a file whose rows are refused, so that other columns can be chosen."""
    return _open(data, choices)[0]


def _open(data: bytes, choices: Choices) -> tuple[Layout, Header, Iterator[Row]]:
    _check_format(data)
    if data.startswith(_ZIP):
        rows, encoding = workbook_rows(data), None
    else:
        text, encoding = decode(data, choices.encoding)
        rows = delimited_rows(text)
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not top:
        raise InputError({"file": Message("The file is empty.")})
    header, body = split_header(top, choices.columns)
    return Layout(encoding, header.listing), header, chain(body, rows)


def _still_enrolled(rows: Iterable[Row], header: Header, left_out: list[LeftOut]) -> Iterator[Row]:
    heading = _cells(header.row, header).get(Field.STATUS, "")
    for row in rows:
        cells = _cells(row, header)
        if status := _why_left_out(cells, heading):
            who = next(filter(None, map(cells.get, (Field.NAME, *IDENTIFIERS))), "")
            left_out.append(LeftOut(row.line, who[:_LONGEST_LABEL], status[:_LONGEST_LABEL]))
        else:
            yield row


def _why_left_out(cells: Mapping[Field, str], status_heading: str) -> str | None:
    status, role = cells.get(Field.STATUS, ""), cells.get(Field.ROLE, "")
    if has_left(status, status_heading):
        return status_heading if has_left(status_heading, "") else status
    # PrairieLearn does not say which rights its staff have, so the instructor must give them.
    return role if fold(role) == "staff" else None


def _cells(row: Row, header: Header) -> dict[Field, str]:
    return {field: row.cell(index).strip() for field, index in header.columns.items()}


def _check_format(data: bytes) -> None:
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
        return
    raise InputError({"file": cause})


def _people(rows: Iterable[Row], header: Header) -> tuple[RosterRow, ...]:
    unique = UniquePeople()
    faults: dict[str, Message] = {}
    footer: dict[str, Message] = {}  # These count as errors only if a person follows them.
    last_person = header.row.line
    for row in rows:
        if _is_not_a_person(row, header):
            continue
        try:
            unique.add(read_person(row, header))
        except CellError as error:
            set_apart = row.line > last_person + 1
            found = footer if _could_be_footer(row, header, set_apart=set_apart) else faults
            found |= row_fault(row.line, error.cause).errors
        else:
            faults |= footer
            footer.clear()
            last_person = row.line
        if len(faults) + len(footer) >= MAX_FAULTS:
            raise InputError(faults | footer)
    if faults or (footer and not unique.by_line):
        raise InputError(faults or footer)
    people = tuple(unique.by_line.values())
    if Field.SECTION in header.columns and not any(person.section for person in people):
        # A column that is blank throughout says nothing, so it takes nobody out of a section.
        return tuple(replace(person, section=None) for person in people)
    return people


def _is_not_a_person(row: Row, header: Header) -> bool:
    """Whether the row is a total, a note, a repeated header or a row that an LMS adds."""
    first, *rest = _filled(row)
    if _is_lms_extra(row, header, first):
        return True
    if first in header.row.cells and [first, *rest] == _filled(header.row):
        return True
    if _NOTE.match(first) or _RULE.fullmatch(first):
        return not any("@" in cell for cell in rest)
    return _is_summary(first, rest)


def _could_be_footer(row: Row, header: Header, *, set_apart: bool) -> bool:
    """Whether an unreadable row is prose, and not a person typed badly."""
    first, *rest = _filled(row)
    if rest or _PERSON_LIKE.search(first):
        return False
    if _SENTENCE.search(first):
        return True
    at = next(index for index, cell in enumerate(row.cells) if cell.strip())
    in_id_column = at in (header.columns.get(field) for field in IDENTIFIERS)
    return at not in header.columns.values() or (set_apart and in_id_column and " " in first)


def _filled(row: Row) -> list[str]:
    return [text[:_LONGEST_LABEL] for cell in row.cells if (text := cell.strip())]


def _is_summary(first: str, rest: list[str]) -> bool:
    summary = _SUMMARY.fullmatch(first)
    if not summary or not all(_FIGURE.fullmatch(cell) for cell in rest):
        return False
    # "Sum Wong" is a name, "mean42" is a login, and so is "sum" beside a student number.
    if summary[1] and not summary[1].lower().endswith("total") and any(map(_ID_LIKE.match, rest)):
        return False
    word = (summary[3] or "").strip().lower()
    if word and not word.isdigit():
        return word in ("students", "rows", "people", "enrolled", "count")
    return not (first.isascii() and first.isalnum() and not first.isalpha())


def _is_lms_extra(row: Row, header: Header, first: str) -> bool:
    cells = _cells(row, header)
    if cells.get(Field.LOGIN, "").lower().endswith(_BLACKBOARD_PREVIEW):
        return True
    if not any(map(cells.get, IDENTIFIERS)) and _COLUMN_FACTS & set(map(fold, _filled(row))):
        return True
    if fold(cells.get(Field.EMAIL, "")) in _COLUMN_FACTS:
        return True
    if fold(cells.get(Field.FAMILY_NAME, "")) in _BRIGHTSPACE_DEMO:
        return True
    return header.is_canvas and _is_canvas_extra(row, cells, first)


def _is_canvas_extra(row: Row, cells: Mapping[Field, str], first: str) -> bool:
    if not any(cells.get(field) for field in IDENTIFIERS):
        has_points_label = any(fold(cell) == "pointspossible" for cell in row.cells)
        return has_points_label or fold(first) in _POSTING or not any(cells.values())
    name = cells.get(Field.NAME) or "".join(
        cells.get(field, "") for field in (Field.FAMILY_NAME, Field.GIVEN_NAME)
    )
    made_by_canvas = bool(cells.get(Field.LMS_ID)) and not cells.get(Field.STUDENT_NUMBER)
    has_test_login = bool(_TEST_LOGIN.fullmatch(cells.get(Field.LOGIN, "")))
    return made_by_canvas and (has_test_login or fold(name) in _TEST_STUDENT)
