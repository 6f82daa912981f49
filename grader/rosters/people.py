"""Reads one row as a person: their ids, name and role. Also finds people who are listed twice."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

from grader.errors import Message
from grader.rosters.files import unescape
from grader.rosters.header import Header
from grader.rosters.sections import SEPARATOR, join_sections
from grader.rosters.table import (
    GROUP_LISTS,
    IDENTIFIERS,
    MAX_CELL_LENGTH,
    ROLE_WORDS,
    Field,
    Role,
    Row,
    fold,
    meaning_of,
    role_of,
)

_PLACEHOLDERS = frozenset({"-", "--", "–", "—", "/", "n/a", "无", "無"})
_NULLS = frozenset({"NULL", "null", "None", "NA", "NaN", "nan", "\\N"})
_NO_SECTION = frozenset({"nogroup", "nogroups", "nosection", "none", "未分组", "未分組", "未分班"})
_INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|#+)")
_EXPONENT = re.compile(r"\d([.,]\d+E\+?|E\+)\d+", re.IGNORECASE)
_DATE_OR_AMOUNT = re.compile(r"\d{4}-\d\d-\d\d \d\d:.*|\d{1,3}(,\d{3})+(\.\d+)?")
_WHOLE_DECIMAL = re.compile(r"(\d+)\.00?")
_ONE_WORD = re.compile(r"[^ ,;]+|[\d ]+")
_ADDRESS = re.compile(r"[^@\s,;<>]+@[^@\s,;<>]+")
_WRAPPED_ADDRESS = re.compile(r"mailto:(.*)|[^<>@]*<([^<>]*)>", re.IGNORECASE)

_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff ]+")
_SUFFIX = re.compile(r"(.*?)(, (?:[JS]r\.?|II|III|IV))?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class RosterRow:
    """`line` is the row's number in the file, from 1. None means that the file does not say."""

    line: int
    username: str
    name: str = ""
    email: str | None = None
    student_number: str | None = None
    lms_id: str | None = None
    canvas_id: str | None = None
    role: Role | None = None
    section: str | None = None


def read_person(row: Row, header: Header) -> RosterRow:
    _check_shape(row, header)
    values: dict[Field, str] = {
        field: read_cell(field, row.cell(at))
        for field, at in header.columns.items()
        if field is not Field.STATUS
    }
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
        section=_section(values[Field.SECTION], header) if Field.SECTION in values else None,
    )


def _section(text: str, header: Header) -> str:
    if fold(header.row.cell(header.columns[Field.SECTION])) in GROUP_LISTS:
        text = re.sub("[,，]", SEPARATOR, text)
    whole = _WHOLE_DECIMAL.fullmatch(text)
    return "" if fold(text) in _NO_SECTION else join_sections([whole[1] if whole else text])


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
    elif given and Field.FAMILY_NAME not in values and given not in whole:
        name = join_name(given, whole)  # The columns are "Nom" and "Prénom".
    else:
        name = from_sortable(whole) if sortable else whole
    check_length(name)
    return name


class CellError(Exception):
    def __init__(self, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause


def read_cell(field: Field, raw: str) -> str:
    """The cell's value, which is empty for a blank or a placeholder such as "n/a"."""
    text = _clean(raw)
    if not text or text.lower() in _PLACEHOLDERS:
        return ""
    if field in (Field.NAME, Field.GIVEN_NAME, Field.FAMILY_NAME):
        return unicodedata.normalize("NFC", text)
    if text in _NULLS and field is not Field.LOGIN:
        return ""
    if field is Field.SECTION:
        return unicodedata.normalize("NFC", text)
    text = unicodedata.normalize("NFKC", text)
    check_length(text)
    if field is Field.ROLE:
        return text
    # Brightspace puts # before every id.
    return _email(text) if field is Field.EMAIL else _identifier(text.removeprefix("#"))


def read_role(text: str) -> Role | None:
    if not text:
        return None
    roles = {role_of(word) for word in re.split("[,;、]", text)}
    if None in roles:
        raise CellError(
            Message("“{value}” is not a role. Use student, ta or instructor.", value=text)
        )
    return next(role for role in ROLE_WORDS if role in roles)


def _clean(raw: str) -> str:
    text = unescape(raw.strip())
    check_length(text)
    text = " ".join(_INVISIBLE.sub("", text).split())
    if control := _CONTROL.search(text):
        code = f"U+{ord(control[0]):04X}"
        raise CellError(Message("There is a control character ({code}). Remove it.", code=code))
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise CellError(
            Message("A formula gave no value ({value}). Type the value in its place.", value=text)
        )
    if "\ufffd" in text:
        raise CellError(Message("“{value}” has lost a character. Retype it.", value=text))
    return text


def check_length(text: str) -> None:
    if len(text) > MAX_CELL_LENGTH:
        raise CellError(Message("A cell is longer than {limit} characters.", limit=MAX_CELL_LENGTH))


def _email(text: str) -> str:
    if wrapped := _WRAPPED_ADDRESS.fullmatch(text):
        text = wrapped[1] or wrapped[2] or text
    if not _ADDRESS.fullmatch(text):
        raise CellError(Message("“{value}” is not an email address.", value=text))
    return text


def _identifier(text: str) -> str:
    if _EXPONENT.fullmatch(text) or _DATE_OR_AMOUNT.fullmatch(text):
        raise CellError(
            Message(
                "A spreadsheet has turned an id into “{value}”. "
                "Format the column as text and enter the ids again.",
                value=text,
            )
        )
    if text and not _ONE_WORD.fullmatch(text):
        raise CellError(
            Message("“{value}” is not an id: it holds a space or a separator.", value=text)
        )
    whole = _WHOLE_DECIMAL.fullmatch(text)
    return whole[1] if whole else text


def join_name(given: str, family: str) -> str:
    if _CJK.fullmatch(family + given):
        return family + given
    return f"{given} {family}".strip()


def split_name(name: str) -> tuple[str, str]:
    """Split at the last space into (given, family). A family-first name is not split."""
    if _CJK.fullmatch(name) or "," in name:
        return "", name
    given, _, family = name.rpartition(" ")
    return given, family


def from_sortable(name: str) -> str:
    """Turn Canvas's "Lee, Ann" into "Ann Lee"."""
    stem, suffix = _without_suffix(name)
    family, _, given = stem.partition(",")
    return join_name(given.strip(), family.strip()) + suffix


def to_sortable(name: str) -> str:
    stem, suffix = _without_suffix(name)
    given, family = split_name(stem)
    return f"{family}, {given}{suffix}" if given else name


def _without_suffix(name: str) -> tuple[str, str]:
    parts = _SUFFIX.fullmatch(name)
    return (parts[1], parts[2] or "") if parts else (name, "")


class UniquePeople:
    """The people read so far. A repeat may add a section. Any other difference is an error."""

    def __init__(self) -> None:
        self.by_line: dict[int, RosterRow] = {}
        self._owners: tuple[dict[str, RosterRow], ...] = ({}, {}, {}, {})

    def add(self, person: RosterRow) -> None:
        claims = [
            (owners, value)
            for owners, value in zip(self._owners, _identifiers(person), strict=True)
            if value
        ]
        for owners, value in claims:
            if earlier := owners.get(value.casefold()):
                if _details(earlier) == _details(person):
                    self._add_section(self.by_line[earlier.line], person.section)
                    return
                raise CellError(
                    Message(
                        "“{value}” is also in row {other}, with different details.",
                        value=value,
                        other=earlier.line,
                    )
                )
        for owners, value in claims:
            owners[value.casefold()] = person
        self.by_line[person.line] = person

    def _add_section(self, person: RosterRow, section: str | None) -> None:
        if section:
            both = join_sections([person.section or "", section])
            check_length(both)
            self.by_line[person.line] = replace(person, section=both)


def _identifiers(person: RosterRow) -> tuple[str | None, ...]:
    return person.username, person.email, person.student_number, person.lms_id


def _details(person: RosterRow) -> list[str]:
    return [(value or "").casefold() for value in (*_identifiers(person), person.name, person.role)]
