"""What a comma between digits may be: a separator, a decimal mark, or a thousands mark."""

import re
from collections.abc import Iterator

_NUMERAL = re.compile(r"[\d.]++(?:,[\d.]++)*+")
_DECIMAL_COMMA = re.compile(r"\d+(?:,\d+)?|[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})")
_THOUSANDS_COMMA = re.compile(r"[\d.]+|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")

# Nobody starts an entry with a zero and goes on: 1,05 and 2,099 are single numbers.
_CANNOT_SEPARATE = re.compile(r"\d,0\d")
_BARE_LIST = re.compile(r"\[\s*+[^\s\[\];]++\s*+\]|(?<![a-z√∛∜^*/])\([^\s();]++\)(?!\^[^Tt])")
_TIGHT_SEPARATOR = re.compile(r"\d,[^\s\d\])]|[^\d\s],\d|/\d++,\d++/")


def commas_may_separate(text: str) -> bool:
    return not _CANNOT_SEPARATE.search(text)


def commas_within_numbers(text: str) -> Iterator[tuple[str, bool]]:
    """`text` without thousands marks, and with points for decimal commas, where each can be.

    One convention holds for the whole text. With each comes whether it is doubtful: whether the
    text is likelier a list of the wrong length.
    """
    numerals = _NUMERAL.findall(text)
    with_comma = ["," in numeral for numeral in numerals]
    list_like = commas_may_separate(text) and _looks_like_a_list(text)
    if any(with_comma) and all(map(_THOUSANDS_COMMA.fullmatch, numerals)):
        yield _rewritten(text, {",": None}), list_like
    if all(map(_DECIMAL_COMMA.fullmatch, numerals)):
        uneven = any(with_comma) and not all(with_comma) and bool(re.search(r"\d, ", text))
        yield (
            _rewritten(text, {",": ".", ".": None}),
            list_like or (uneven and commas_may_separate(text)),
        )


def _looks_like_a_list(text: str) -> bool:
    bracketed = any("," in inside for inside in _BARE_LIST.findall(text))
    return bracketed or bool(_TIGHT_SEPARATOR.search(text))


def _rewritten(text: str, marks: dict[str, str | None]) -> str:
    table = str.maketrans(marks)
    return _NUMERAL.sub(lambda numeral: numeral[0].translate(table), text)
