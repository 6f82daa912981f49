"""What a comma between digits may be: a separator, a decimal mark, or a thousands mark."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_NUMERAL = re.compile(r"[\d.]++(?:,[\d.]++)*+")
_DECIMAL_COMMA = re.compile(r"\d+(?:,\d+)?|[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})")
_THOUSANDS_COMMA = re.compile(r"[\d.]+|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")

# Nobody starts an entry with a zero and goes on: 1,05 and 2,099 are single numbers.
_CANNOT_SEPARATE = re.compile(r"\d,0\d")
_BARE_LIST = re.compile(r"\[\s*+[^\s\[\];]++\s*+\]|(?<![a-z√∛∜^*/])\([^\s();]++\)(?!\^[^Tt])")
_TIGHT_SEPARATOR = re.compile(r"\d,[^\s\d\])]|[^\d\s],\d|/\d++,\d++/")


@dataclass(frozen=True)
class CommaReading:
    """`text` has a point for each decimal mark, and commas only between entries.

    A doubtful reading is likelier a list of the wrong length: it is a rival, but never wins.
    """

    text: str
    doubtful: bool = False


def commas_may_separate(text: str) -> bool:
    return not _CANNOT_SEPARATE.search(text)


def commas_within_numbers(text: str) -> Iterator[CommaReading]:
    """One convention holds for the whole text, so there are two readings at most."""
    numerals = _NUMERAL.findall(text)
    doubtful = commas_may_separate(text) and _looks_like_a_list(text)
    if all(map(_THOUSANDS_COMMA.fullmatch, numerals)):
        yield CommaReading(_rewritten(text, {",": None}), doubtful)
    if all(map(_DECIMAL_COMMA.fullmatch, numerals)):
        unevenly_spaced = re.search(r"\d, ", text) and not all("," in n for n in numerals)
        doubtful = doubtful or bool(unevenly_spaced and commas_may_separate(text))
        yield CommaReading(_rewritten(text, {",": ".", ".": None}), doubtful)


def _looks_like_a_list(text: str) -> bool:
    bracketed = any("," in inside for inside in _BARE_LIST.findall(text))
    return bracketed or bool(_TIGHT_SEPARATOR.search(text))


def _rewritten(text: str, marks: dict[str, str | None]) -> str:
    table = str.maketrans(marks)
    return _NUMERAL.sub(lambda numeral: numeral[0].translate(table), text)
