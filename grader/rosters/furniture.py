"""Rows under the header that are not people: totals, notes, page breaks and Canvas's extras."""

import re

from grader.rosters.header import IDENTIFIERS, Header
from grader.rosters.headings import Field, fold
from grader.rosters.table import Row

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
_LONGEST_LABEL = 200


def is_furniture(row: Row, header: Header) -> bool:
    """Whether the row is surely no person, wherever it stands."""
    first, *rest = _filled(row)
    if header.is_canvas and _is_canvas_extra(row, header, first):
        return True
    if first in header.row.cells and [first, *rest] == _filled(header.row):
        return True
    if _NOTE.match(first) or _RULE.fullmatch(first):
        return not any("@" in cell for cell in rest)
    return _is_summary(first, rest)


def could_be_footer(row: Row, header: Header, *, set_apart: bool) -> bool:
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


def _is_canvas_extra(row: Row, header: Header, first: str) -> bool:
    cells = {field: row.cell(index).strip() for field, index in header.columns.items()}
    if not any(cells.get(field) for field in IDENTIFIERS):
        has_points_label = any(fold(cell) == "pointspossible" for cell in row.cells)
        return has_points_label or fold(first) in _POSTING or not any(cells.values())
    name = cells.get(Field.NAME) or "".join(
        cells.get(field, "") for field in (Field.FAMILY_NAME, Field.GIVEN_NAME)
    )
    made_by_canvas = bool(cells.get(Field.LMS_ID)) and not cells.get(Field.STUDENT_NUMBER)
    return made_by_canvas and fold(name) in _TEST_STUDENT
