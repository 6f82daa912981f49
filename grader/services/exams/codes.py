"""The code that is printed on a paper, made so that a misread one opens no other paper.

Four characters stand for the paper's id, and two more make it a Reed-Solomon word. So any two
codes differ in at least three places, and one or two wrong or swapped characters give no code.
"""

import re
import unicodedata

# There are 23, which is prime. Left out is whatever resembles another: 0 O Q, 1 I L, 5 S, B G U Z.
ALPHABET = "234679ACDEFHJKMNPRTVWXY"
_BASE = len(ALPHABET)
_PLACES = 4
# It shares no factor with the base, and keeps papers that lie side by side from looking alike.
_STRIDE = 172_951


def code_of(paper_id: int) -> str:
    """A code returns only after 279,841 papers, so those of other exams are unknown to this one."""
    digits = [paper_id * _STRIDE // _BASE**place % _BASE for place in range(_PLACES)]
    checks = [sum(digits), sum(place * digit for place, digit in enumerate(digits, 2))]
    return _grouped("".join(ALPHABET[each % _BASE] for each in (*digits, *checks)))


def as_code(typed: str) -> str:
    """The text as a code is printed, whatever its letter case, width, spaces and dashes."""
    return _grouped(re.sub(r"\W", "", unicodedata.normalize("NFKC", typed).upper()))


def _grouped(text: str) -> str:
    return f"{text[:3]}-{text[3:]}"
