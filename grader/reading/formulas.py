"""Reads one entry: a number, a formula, or a chain such as `1/3 = 0.333`."""

import math
import re
from itertools import pairwise

from grader.errors import Message
from grader.reading.arithmetic import NotAFormula, unknown_word, work_out
from grader.reading.refusal import (
    MAX_FORMULA_LENGTH,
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
        (r"log(?:_\(10\)|_10 |_?10(?=\())", "lg"),
        (r"log(?:_\(2\)|_2 |_?2(?=\())", "lb"),
        (r"log(?:_\(e\)|_e)", "ln"),
        (r"pi\(\)", "pi"),
        (r"·", "*"),
    ]
]
_RAISED_POINT = re.compile(r"[-+]?(?:0·\d+|\d+·(?:0\d+|\d{3,}))")
# 1.2 e-3, 1.2e^-3 and 1.2*10-3 are valid arithmetic, but likelier a power of ten gone wrong.
_BROKEN_POWER_OF_TEN = re.compile(
    r"([-+]?[1-9](?:\.\d+)?)"
    r"(?: ?\* ?10(?=-)|(?<=[\d.]\d) ?e ?\^?\(?| e(?=[-+]\d))([-+]? ?\d+)\)?"
)
_SIMPLE_VALUE = r"(-?[\d.]++(?:/[\d.]++| ?%)?)"
_NUMBER_AND_BRACKET = re.compile(rf"{_SIMPLE_VALUE} *+\({_SIMPLE_VALUE}\)")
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
    values = [_read_formula(side.strip()) for side in text.removeprefix("=").split("=")]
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


def _read_formula(text: str) -> float:
    if _RAISED_POINT.fullmatch(text):
        raise ambiguous(text, text.replace("·", "."), text.replace("·", " × "))
    formula = _respelt(text.lower())
    check_words(formula)
    if _UNCLEAR.search(formula):
        raise Unreadable(
            Message("“{text}” is unclear. Add brackets, or * for a product.", text=excerpt(text))
        )
    try:
        first, *others = map(work_out, _interpretations(formula))
    except NotAFormula:
        raise Unreadable(
            Message("“{text}” cannot be read as a number or a formula.", text=excerpt(text))
        ) from None
    if broken := _BROKEN_POWER_OF_TEN.fullmatch(formula):
        others.append(float(f"{broken[1]}e{broken[2].replace(' ', '')}"))
    if (pair := _NUMBER_AND_BRACKET.fullmatch(formula)) and _restates(*pair.groups()):
        others.append(work_out(pair[1]))
    for other in others:
        if not math.isclose(first, other, rel_tol=1e-12):
            raise ambiguous(text, first, other)
    return finite(first)


def _restates(number: str, bracketed: str) -> bool:
    """`0.25 (25%)` is a valid product, but likelier one value written in two ways."""
    in_two_ways = {*number} & {"/", "%"} != {*bracketed} & {"/", "%"}
    return in_two_ways and agree(work_out(number), work_out(bracketed))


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
    return list(dict.fromkeys([natural, formula.replace("log", "lg"), natural.replace("/", "÷")]))
