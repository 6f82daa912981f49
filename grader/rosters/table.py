"""A roster as rows of text: its size limits, its header, and what each heading means.

Headings may be English, Chinese or both. Every file format is first read into these rows.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from grader.errors import InputError, Message

MEGABYTE = 2**20
MAX_FILE_BYTES = 32 * MEGABYTE
MAX_UNPACKED_BYTES = 100 * MEGABYTE
MAX_ROWS = 200_000
MAX_LINES = 2**20  # Blank rows included: a spreadsheet may save every row that it has.
MAX_LINE_LENGTH = 100_000
MAX_CELLS = 20_000_000
MAX_CELL_LENGTH = 255
MAX_TITLE_ROWS = 100
MAX_FAULTS = 20
_MAX_HEADINGS = 1000


def too_many_rows() -> InputError:
    cause = Message("The file has more than {limit} rows. Split it up.", limit=MAX_ROWS)
    return InputError({"file": cause})


@dataclass(frozen=True, slots=True)
class Row:
    """A row that is not blank. One from a workbook cannot have lost a separator."""

    line: int
    cells: Sequence[str]
    from_workbook: bool = False

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def row_fault(line: int, cause: Message) -> InputError:
    return InputError({f"row {line}": Message("Row {row}: {cause}", row=line, cause=cause)})


class Field(Enum):
    LOGIN = auto()
    EMAIL = auto()
    STUDENT_NUMBER = auto()
    LMS_ID = auto()
    NAME = auto()
    GIVEN_NAME = auto()
    FAMILY_NAME = auto()
    ROLE = auto()


IDENTIFIERS = (Field.LOGIN, Field.EMAIL, Field.STUDENT_NUMBER, Field.LMS_ID)


class Meaning(NamedTuple):
    """Of two headings for one field, the less vague one wins: "Student ID" beats "ID"."""

    field: Field
    vagueness: int


# Folded headings: the plain ones, then the vague ones.
_HEADINGS = {
    Field.LOGIN: (
        "username login loginid loginname sisloginid netid 用户名 用戶名 用户名称 用戶名稱 "
        "使用者名稱 登录名 登入名稱 账号 帐号 帳號 賬號 登录账号 登入帳號 使用者帳號",
        "user userid account 账户 帳戶",
    ),
    Field.EMAIL: (
        "email emailaddress emailid studentemail 邮箱 郵箱 电子邮箱 電子郵箱 电子邮件 電子郵件 "
        "邮箱地址 郵箱地址 邮件地址 郵件地址 电子邮件地址 電子郵件地址 电邮 電郵 電郵地址 "
        "電子信箱 電子郵件信箱 信箱 email地址",
        "mail emails schoolemail universityemail 邮件 郵件",
    ),
    Field.STUDENT_NUMBER: (
        "studentnumber studentid studentno studentnum studentidnumber idnumber sisuserid sid "
        "matriculationnumber matricno 学号 學號 学生学号 學生學號 学生编号 學生編號 学籍号 "
        "学工号 学号工号 學生證號 学生证号 学生id 學生id id号",
        "id 工号 工號",
    ),
    Field.LMS_ID: ("lmsid canvasid canvasuserid", ""),
    Field.NAME: (
        "name fullname studentname 姓名 学生姓名 學生姓名 全名",
        "student names displayname 学生 學生 中文姓名 中文名",
    ),
    Field.GIVEN_NAME: ("firstname givenname givennames forename 名 名字", "first"),
    Field.FAMILY_NAME: ("lastname surname familyname 姓 姓氏", "last"),
    Field.ROLE: ("role roles courserole 角色", "身份 身分"),
}
_MEANINGS = {
    heading: Meaning(field, vagueness)
    for field, groups in _HEADINGS.items()
    for vagueness, group in enumerate(groups)
    for heading in group.split()
}
_LONGEST = 80
_NOT_A_WORD = re.compile(r"[\W_]+")
_REMARK = re.compile(r"[(（][^\d()（）]*[)）]\s*$")  # With digits it is a Canvas assignment.
_LATIN = re.compile(r"[a-z]+")


def fold(text: str) -> str:
    """Drop what people vary freely: case, width, spacing and punctuation."""
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKC", text).casefold())


def meaning_of(heading: str) -> Meaning | None:
    if len(heading) > _LONGEST or "@" in heading:
        return None
    folded = fold(heading.replace("#", "no") if heading.rstrip().endswith("#") else heading)
    if meaning := _MEANINGS.get(folded) or _bilingual(folded):
        return meaning
    meaning = _MEANINGS.get(fold(_REMARK.sub("", heading)))
    return Meaning(meaning.field, meaning.vagueness + 2) if meaning else None


def _bilingual(folded: str) -> Meaning | None:
    chinese = _MEANINGS.get(_LATIN.sub("", folded))
    english = _MEANINGS.get("".join(_LATIN.findall(folded)))
    return chinese if chinese and english and chinese.field is english.field else None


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
