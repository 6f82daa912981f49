"""Lays text out as an array of formulas: gaps, a common factor, a transpose."""

import re

from grader.errors import Message
from grader.reading.brackets import Bracket, Entries, Piece, entries, match_brackets, source
from grader.reading.refusal import MAX_FORMULA_LENGTH, Unreadable
from grader.reading.shapes import ragged

_AFTER_VALUE = r"(?<=[\w.%)\]])(?<!sqrt)(?<!cbrt)(?<!exp)(?<!ln)(?<!lg)(?<!log)"
_ANY_GAP = re.compile(rf"(?i){_AFTER_VALUE} +(?=[-+]?[\w.(\[√∛∜])")
_SURE_GAP = re.compile(rf"(?i){_AFTER_VALUE} +(?=[-+][\w.(\[√∛∜])|(?<=\]) *(?=\[)")
_TUPLE_BEFORE_TUPLE = re.compile(r",[^(),]*+\)(?=\()")
_LIST_OF_GAPS = re.compile(r"\[[^\[\],;\t\n]*+\]")

_TRANSPOSE = re.compile(r"(?<=[\])]) ?(?:\^ ?(?:[Tt]|\([Tt]\))|\.?'|\.?T)$")
_SUM_OR_LIST = re.compile(r"(?:[\d).%πi]|(?<![\d.])e) *[-+]|[,;\t\n=]")
_ITEM_NUMBER = re.compile(r"\d+\.? +|\d+\.|\(\d+\)")


def lay_out(text: str, *, spaces_separate: bool, several: bool) -> Entries:
    """`several` says that the step has more than one cell, so that a factor may be shared."""
    text, transposes = _TRANSPOSE.subn("", text)
    before, body, after = _split_off_factors(text) if several else ("", text, "")
    if transposes and (after or len(match_brackets(body)) > 1):
        raise Unreadable(Message("Put brackets around all that is transposed."))
    array = entries(match_brackets(_mark_gaps(body, spaces_separate)))
    if before or after:
        array = _scaled(array, before, after)
    return _transposed(array) if transposes else array


def _mark_gaps(text: str, spaces_separate: bool) -> str:
    """Puts a tab wherever a space ends an entry. As in MATLAB, `1 -2` is two and `1 - 2` is one."""
    if spaces_separate:
        text = _TUPLE_BEFORE_TUPLE.sub("\\g<0>\t", _ANY_GAP.sub("\t", text))
    else:
        text = _LIST_OF_GAPS.sub(lambda row: _ANY_GAP.sub("\t", row[0]), text)
    return _SURE_GAP.sub("\t", text)


def _split_off_factors(text: str) -> tuple[str, str, str]:
    """`1/2 [1, 3]` and `(1, 3)/2` as the factor before the list, the list, and what follows it."""
    pieces = match_brackets(text)
    lists = [index for index, piece in enumerate(pieces) if _is_list(piece)]
    outline = "".join("()" if isinstance(piece, Bracket) else piece for piece in pieces)
    if len(lists) != 1 or _SUM_OR_LIST.search(outline):
        return "", text, ""
    [index] = lists
    before, after = source(pieces[:index]), source(pieces[index + 1 :]).strip()
    too_long = len(before + after) > MAX_FORMULA_LENGTH
    if too_long or _ITEM_NUMBER.fullmatch(before) or (after and after[0] not in "*·/"):
        return "", text, ""
    factor = {"-": "-1", "+": "1"}.get(before.strip(), before.strip().rstrip("*·"))
    return factor, str(pieces[index]), after


def _is_list(piece: Piece) -> bool:
    return isinstance(piece, Bracket) and bool(re.search(r"[\[,;\t\n]", piece.source))


def _scaled(array: Entries, before: str, after: str) -> Entries:
    if isinstance(array, str):
        return f"({before or 1})*({array}){after}"
    return [_scaled(item, before, after) for item in array]


def _transposed(array: Entries) -> Entries:
    if isinstance(array, str) or isinstance(array[0], str):
        return array
    if any(isinstance(entry, list) and len(entry) > 1 for row in array for entry in row):
        raise Unreadable(Message("Only a vector or a matrix can be transposed."))
    if len(set(map(len, array))) > 1:
        raise ragged()
    return [list(column) for column in zip(*array, strict=True)]
