"""One cell's text to a field's value."""

import re
import unicodedata

from grader.errors import Message
from grader.rosters.encoding import control_character
from grader.rosters.headings import Field, fold
from grader.rosters.limits import MAX_CELL_LENGTH
from grader.rosters.people import Role
from grader.rosters.spreadsheet import unguard

_ROLES: dict[Role, str] = {  # From the most rights to the least.
    "instructor": "instructor teacher editingteacher professor lecturer teacherenrollment "
    "教师 教師 老师 老師 讲师 講師 教授 任课教师 授課教師",
    "ta": "ta teachingassistant assistant tutor grader noneditingteacher taenrollment 助教",
    "student": "student students learner studentenrollment 学生 學生 学员 學員",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_PLACEHOLDERS = frozenset({"-", "--", "–", "—", "/", "n/a", "无", "無"})
_NULLS = frozenset({"NULL", "null", "None", "NA", "NaN", "nan", "\\N"})
_INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|#+)")
_EXPONENT = re.compile(r"\d([.,]\d+E\+?|E\+)\d+", re.IGNORECASE)
_DATE_OR_AMOUNT = re.compile(r"\d{4}-\d\d-\d\d \d\d:.*|\d{1,3}(,\d{3})+(\.\d+)?")
_WHOLE_DECIMAL = re.compile(r"(\d+)\.00?")
_ONE_WORD = re.compile(r"[^ ,;]+|[\d ]+")
_ADDRESS = re.compile(r"[^@\s,;<>]+@[^@\s,;<>]+")
_DRESSED_ADDRESS = re.compile(r"mailto:(.*)|[^<>@]*<([^<>]*)>", re.IGNORECASE)


class CellError(Exception):
    def __init__(self, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause


def read_cell(field: Field, raw: str) -> str:
    """Empty when the cell says nothing."""
    text = _clean(raw)
    if not text or text.lower() in _PLACEHOLDERS:
        return ""
    if field in (Field.NAME, Field.GIVEN_NAME, Field.FAMILY_NAME):
        return unicodedata.normalize("NFC", text)
    if text in _NULLS and field is not Field.LOGIN:
        return ""
    text = unicodedata.normalize("NFKC", text)
    check_length(text)
    if field is Field.ROLE:
        return text
    return _email(text) if field is Field.EMAIL else _identifier(text)


def read_role(text: str) -> Role | None:
    if not text:
        return None
    roles = {_ROLE_OF.get(fold(word)) for word in re.split("[,;、]", text)}
    if None in roles:
        raise CellError(
            Message("“{value}” is not a role. Use student, ta or instructor.", value=text)
        )
    return next(role for role in _ROLES if role in roles)


def _clean(raw: str) -> str:
    text = unguard(raw.strip())
    check_length(text)
    text = " ".join(_INVISIBLE.sub("", text).split())
    if control := _CONTROL.search(text):
        raise CellError(control_character(control[0]))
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
    if dressed := _DRESSED_ADDRESS.fullmatch(text):
        text = dressed[1] or dressed[2] or text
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
    if not _ONE_WORD.fullmatch(text):
        raise CellError(
            Message("“{value}” is not an id: it holds a space or a separator.", value=text)
        )
    whole = _WHOLE_DECIMAL.fullmatch(text)
    return whole[1] if whole else text
