"""Takes away the words around an answer: `h =`, `答：`, `z1 = …, z2 = …`, a full stop."""

import re
from itertools import pairwise

from grader.errors import Message
from grader.reading.formulas import unknown_word
from grader.reading.refusals import Unreadable

_EQUALS = re.compile(
    r"(?i)~=?|:=|\b(?:is|are|equals|about|roughly|approx(?:imately|\.)?)(?![a-z])"
    r"|[大]?[约約]|等[于於]|[是为為]"
)
_INDEXED = re.compile(r"(?<![\w.])([Rr]ow |[^\W\d_]++)_?[\[(]?(\d{1,4})(?:,(\d{1,4}))?[\])]? ?[=:]")
_LEADING = re.compile(r"([^=:]*+)[=:]")
_NAME = re.compile(r"[-(\[|\s]*+(?:[^\W\d]|[\\∂∇])[^,;<>!\n]*+")
_INNER_BRACKET = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]")
_HEDGE = re.compile(r"(?i)\b(?:not|or|minus|negative)\b|[不非或]")
_NAME_LIKE_A_FORMULA = re.compile(r"(?i)(?:e|pi|π|exp)\d?|ln|log|sqrt")
_CLOSING = re.compile(r"(?i)(?: ?(?:parameters|params|[个個](?:参数|參數)?)\.?|(?<!\.)\.)$")


def without_labels(text: str) -> str:
    text = _without_entry_labels(_EQUALS.sub("=", text))
    start = 0
    while (label := _LEADING.match(text, start)) and _is_label(label[1].strip()):
        start = label.end()
    return _CLOSING.sub("", text[start:].strip()).strip()


def _is_label(text: str) -> bool:
    """A formula is no label: it stays, to be held against the value that follows it."""
    if not text or _NAME_LIKE_A_FORMULA.fullmatch(text):
        return True
    outline = _INNER_BRACKET.sub(lambda inner: inner[0].replace(",", " "), text)
    balanced = sum(map(text.count, "([")) == sum(map(text.count, ")]"))
    named = _NAME.fullmatch(outline) and unknown_word(text)
    return bool(balanced and named and not _HEDGE.search(text))


def _without_entry_labels(text: str) -> str:
    labels = _INDEXED.findall(text)
    if len(labels) < 2 or len({name for name, _, _ in labels}) > 1:
        return text
    places = [(int(row), int(column or 0)) for _, row, column in labels]
    if any(earlier >= later for earlier, later in pairwise(places)):
        raise Unreadable(Message("The labelled entries are out of order. Give them in order."))
    return _INDEXED.sub(" ", text)
