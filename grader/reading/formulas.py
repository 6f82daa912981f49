"""Reads one entry: a number, a formula, or a chain such as `1/3 = 0.333`.

Some text is valid arithmetic but was probably meant as something else, such as `1.2*10-3`. Such
text is refused here, and the rest is passed to `arithmetic`.
"""

import math
import re
from decimal import Decimal
from itertools import pairwise

from grader.errors import Message
from grader.reading.arithmetic import NotAFormula, unknown_word, work_out
from grader.reading.effort import spend
from grader.reading.refusals import (
    MAX_FORMULA_LENGTH,
    Ambiguous,
    Unreadable,
    ambiguous,
    excerpt,
    not_finite,
    too_large,
)

PLAIN_NUMBER = re.compile(r"[-+]?(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)

_SPACED_THOUSANDS = re.compile(r"(?<![\d.^])[1-9]\d{0,2}(?:[ '_]\d{3})+(?![\d/])")
_MIXED_NUMBER = re.compile(r"(^[-+]? ?|(?<= [-+*] ))(\d+) {1,2}(\d+) ?/ ?(\d+)(?![\d.^/e])")
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"log(?:_\(10\)|_10 |_?10(?= ?\())", "lg"),
        (r"log(?:_\(2\)|_2 |_?2(?= ?\())", "lb"),
        (r"log(?:_\(e\)|_e)", "ln"),
        (r"pi\(\)", "pi"),
        (r"·", "*"),
    ]
]
_RAISED_POINT = re.compile(r"[-+]?(?:0·\d+|\d+·(?:0\d+|\d{3,}))")
# Each of these is valid arithmetic, but is more probably a power of ten that was typed wrongly.
_BROKEN_POWER_OF_TEN = re.compile(
    r"""
      [\d.]\ ?e\ ?\(?\ ?[-+]?\ ?\(?\d                                # 1.5 e-3, 4e(3)
    | ^(?!e\+1$)[-+]?(?:[\d.]++\ ?\*\ ?)?e(?:\ ?[-+]|[-+]\ |\ ?\([-+]?)\d++\)?$  # e-3, 1.5*e-3
    | ^[-+]?(?:1|[1-9]\d*+\.\d++)\ ?e\ ?\^\ ?\(?[-+]?\d++\)?$        # 1.2e^3
    | ^[-+]?[\d.]++\ ?e\ ?\^\ ?\(?-(?:[3-9]|\d\d++)\)?$              # 5e^-4
    | ^[-+]?[\d.]++\ ?\*\ ?10(?:-\ ?\d++|\([-+]?\d++\)|\#)$          # 2*10-3, 2*10e-3
    | ^[-+]?\d*+\.\d++\ ?\*\ ?10(?:\+|\ -\ )\d++$                    # 1.2*10+3
    """,
    re.VERBOSE,
)
# A well-formed exponent is replaced by # before that search.
_EXPONENT = re.compile(r"(?<=[\d.])e[-+]?\d++")
_CAPITAL_E = re.compile(r"(?<![A-Za-z])(?!(?<=[\d.])E[-+]?\d)E(?![A-Za-z])")
_LOST_CARET = re.compile(r"([-+]?\d++\.?\d*+) ?\* ?10(-\d++)")
_PLUS_OR_MINUS = re.compile(r"[±∓]|\+ ?/ ?-|\+-|-\+|\+ - ")
_RANGE = re.compile(r"(?=.*[.%])(-?\d*\.?\d++)%? ?- ?(-?\d*+\.\d++|-?\d++(?=%))%?")
_LAST_BRACKET = re.compile(
    r"(.*[\d.%)\]πei])( *+)[(\[]((?:[^()\[\]]|\((?:[^()]|\([^()]*+\))*+\))++)[)\]]"
)
_EQUALS_IN_BRACKETS = re.compile(r"\((=.*)\)$")
_HAS_SUM = re.compile(r"(?:[\d.%)\]πi]|(?<![\d.])e) *+[-+]")
_PRODUCT_WITH_NO_SIGN = re.compile(r"(?:[\d.%)\]πi]|e(?!xp)) *+[(\[a-zπ√∛∜]")
_UNCLEAR = re.compile(
    r"""
      (?:sqrt|cbrt|exp|ln|lg|lb|log|[√∛∜])\ ?[\d.]++\ ?(?:[e^π]|pi)   # √2π, ln 2^2
    | \d\ ?/\ ?[\d.]++\ ?%                                           # 1/2%
    | ^[-+]?\d*\.\d*\(\d+\)$                                         # 0.1(6), a recurring decimal
    | ^[-+]?(?:1|\d*\.\d*)e$                                         # 1.2e, with its exponent lost
    """,
    re.VERBOSE,
)


def read_entry(text: str) -> float:
    if PLAIN_NUMBER.fullmatch(text):
        return finite(float(text))
    if len(text) > MAX_FORMULA_LENGTH:
        raise Unreadable(
            Message("A formula may have {limit} characters at most.", limit=MAX_FORMULA_LENGTH)
        )
    _check_no_range(text)
    chain = _EQUALS_IN_BRACKETS.sub(r"\1", text).removeprefix("=").split("=")
    sides = [(side.strip(), _meanings(side.strip())) for side in chain]
    certain = [meanings[0] for _, meanings in sides if len(meanings) == 1]
    values = [_settled(side, meanings, certain) for side, meanings in sides]
    for earlier, later in pairwise(values):
        if not agree(earlier, later):
            raise ambiguous(text, earlier, later)
    return values[-1]


def finite(value: float) -> float:
    if math.isinf(value):
        raise too_large()
    return value + 0.0  # -0 becomes 0


def agree(first: float, second: float) -> bool:
    """Whether the two sides of an equals sign are one value, give or take rounding."""
    return math.isclose(first, second, rel_tol=0.005) or any(
        round(first, places) == second or round(second, places) == first for places in range(9)
    )


def check_words(text: str) -> None:
    """Refuses what is plainly no number, with a better cause than a syntax error."""
    if "..." in text:
        raise Unreadable(Message("Entries are left out (…). Write every one."))
    if re.search(r"(?i)\b(?:nan|inf|infty|infinity)\b|∞", text):
        raise not_finite()
    if word := unknown_word(text):
        raise Unreadable(Message("“{text}” is not a number.", text=excerpt(word)))


def _check_no_range(text: str) -> None:
    """`1.46-1.47` rises a little, as a range does. `0.731 - 1` and `0.2 - 0.7` are differences."""
    if not (ends := _RANGE.fullmatch(text)):
        return
    low, high = Decimal(ends[1]), Decimal(ends[2])
    last_place = Decimal(10) ** -max(len(end.partition(".")[2]) for end in ends.groups())
    if 0 < high - low <= max(last_place, abs(high) / 10):
        raise Ambiguous(
            Message(
                "“{text}” could be a range or a subtraction. Give one value.", text=excerpt(text)
            )
        )


def _settled(text: str, meanings: list[float], certain: list[float]) -> float:
    """One of a side's values. In `-log(0.2312) = 1.464` the other side settles the base."""
    if len(meanings) == 1:
        return meanings[0]
    for meaning in meanings:
        if certain and agree(meaning, certain[-1]):
            return meaning
    raise ambiguous(text, *meanings[:2])


def _meanings(text: str) -> list[float]:
    """Each different value that a formula may have."""
    spend(25 + len(text))
    if _RAISED_POINT.fullmatch(text):
        raise ambiguous(text, text.replace("·", "."), text.replace("·", " × "))
    formula = _respelt(text.lower())
    check_words(formula)
    _check_clear(text, formula)
    try:
        first, *others = map(work_out, _interpretations(_without_restatement(text, formula)))
    except NotAFormula:
        raise Unreadable(
            Message("“{text}” cannot be read as a number or a formula.", text=excerpt(text))
        ) from None
    rivals = (other for other in others if not math.isclose(first, other, rel_tol=1e-12))
    return [finite(first), *rivals]


def _check_clear(text: str, formula: str) -> None:
    if _UNCLEAR.search(formula):
        raise Unreadable(
            Message("“{text}” is unclear. Add brackets, or * for a product.", text=excerpt(text))
        )
    if lost := _LOST_CARET.fullmatch(formula):
        raise ambiguous(text, work_out(formula), float(f"{lost[1]}e{lost[2]}"))
    if _BROKEN_POWER_OF_TEN.search(_EXPONENT.sub("#", formula)) or _CAPITAL_E.search(text):
        raise Ambiguous(
            Message(
                "“{text}” is unclear. Write a power of ten like 1.5e-3, "
                "and a power of e like 1.5*exp(-3).",
                text=excerpt(text),
            )
        )
    if _PLUS_OR_MINUS.search(formula):
        raise Ambiguous(
            Message(
                "“{text}” may hold a margin of error. Give one value, "
                "and put a negative term in brackets.",
                text=excerpt(text),
            )
        )


def _without_restatement(text: str, formula: str) -> str:
    """A bracket at the end may be a factor, a remark, or the same value written another way.

    `3/4 (0.75)` is one value, and `2(4)` and `0.5(1 - 0.5)` are products. `1.464 (3)` is refused.
    """
    parts = _LAST_BRACKET.fullmatch(formula)
    if parts is None:
        return formula
    head, space, tail = parts[1], parts[2], parts[3].strip()
    try:
        first, second = (work_out(_interpretations(part)[0]) for part in (head, tail))
    except NotAFormula:
        return formula
    has_sum = bool(_HAS_SUM.search(head) or _HAS_SUM.search(tail))
    is_same = not has_sum and _is_rounding(first, second)
    if is_same and _signs(head) != _signs(tail) and (space or "%" in head + tail):
        return head
    is_remark = PLAIN_NUMBER.fullmatch(tail) and (
        re.fullmatch(r"[-+]?\d*+\.\d*+%?|[-+]?[\d.]++(?:%|e[-+]?\d++)", head) or formula[-1] == "]"
    )
    is_twice = is_same and first * second != first and head != f"({tail})"
    if space or is_remark or is_twice:
        raise Ambiguous(
            Message(
                "The brackets in “{text}” could be a product or a remark. "
                "Write * for a product, or leave the remark out.",
                text=excerpt(text),
            )
        )
    return formula


def _is_rounding(first: float, second: float) -> bool:
    """Stricter than `agree`, since no equals sign says that the two are one value."""
    return math.isclose(first, second, rel_tol=0.005) or any(
        round(first, places) == second != 0 or round(second, places) == first != 0
        for places in range(2, 9)
    )


def _signs(formula: str) -> set[str]:
    """What tells one way of writing a value from another."""
    return set(formula) - set("0123456789.+- ()")


def _respelt(formula: str) -> str:
    for pattern, plain in _SPELLINGS:
        formula = pattern.sub(plain, formula)
    formula = _SPACED_THOUSANDS.sub(lambda groups: re.sub(r"\D", "", groups[0]), formula)
    return _MIXED_NUMBER.sub(_mixed_number, formula)


def _mixed_number(match: re.Match[str]) -> str:
    sign, whole, top, bottom = match.groups()
    return f"{sign}({whole}+{top}/{bottom})" if int(top) < int(bottom) else match[0]


def _interpretations(formula: str) -> list[str]:
    """People differ on the base of `log`, and on whether `1/2e` divides by e."""
    natural = formula.replace("log", "ln")
    by_first = natural.replace("/", "÷") if _PRODUCT_WITH_NO_SIGN.search(natural) else natural
    return list(dict.fromkeys([natural, formula.replace("log", "lg"), by_first]))
