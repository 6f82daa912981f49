"""Works out a formula in decimal arithmetic, so that 23.657% and 1.2*10^-3 come out exact."""

import decimal
import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from grader.errors import Message
from grader.reading.refusal import Unreadable, too_large

if TYPE_CHECKING:
    from lark import Lark

# A product with no sign is a `run`. In a / run the run is the divisor; in a ÷ run only its start.
_GRAMMAR = r"""
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: signed
    | product "*" signed -> multiply
    | product "/" signed -> divide
    | product "÷" signed_run -> divide_by_first
signed: signed_run
signed_run: SIGN? (leading | following) following*
?leading: number | number "^" exponent -> power
?following: term | term "^" exponent -> power
exponent: SIGN? (leading | following)
number: NUMBER | NUMBER "%" -> percent
?term: group
    | group "%" -> percent
    | CONSTANT -> constant
    | FUNCTION (number | term) -> apply
    | FUNCTION "-" number -> apply_to_negative
?group: "(" sum ")" | "[" sum "]"

SIGN: "+" | "-"
NUMBER: /(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/
CONSTANT: /pi|π|e(?!xp)/
FUNCTION: /sqrt|cbrt|exp|ln|lg|lb|[√∛∜]/
%ignore " "
"""
_KNOWN_WORD = re.compile(r"(?i)(?:pi|π|e)?(?:(?:sqrt|cbrt|exp|ln|lg|lb|log)(?:pi|π|e)?)*")
_CONTEXT = decimal.Context(prec=50, Emax=308, Emin=-999)

_PI = Decimal("3.1415926535897932384626433832795028841971693993751")
_FUNCTIONS: dict[str, Callable[[Decimal], Decimal]] = {
    **dict.fromkeys(("sqrt", "√"), Decimal.sqrt),
    **dict.fromkeys(("cbrt", "∛"), lambda x: (abs(x) ** (Decimal(1) / 3)).copy_sign(x)),
    "∜": lambda x: x.sqrt().sqrt(),
    "exp": Decimal.exp,
    "ln": Decimal.ln,
    "lg": Decimal.log10,
    "lb": lambda x: x.ln() / Decimal(2).ln(),
}


class NotAFormula(Exception):
    """The text does not follow the grammar."""


def unknown_word(text: str) -> str | None:
    """The first word of `text` that no formula may hold."""
    words: list[str] = re.findall(r"[^\W\d]+", text)
    return next((word for word in words if not _KNOWN_WORD.fullmatch(word)), None)


def work_out(formula: str) -> float:
    from lark import UnexpectedInput

    try:
        with decimal.localcontext(_CONTEXT):
            value = float(str(_parser().parse(formula)))
    except UnexpectedInput:
        raise NotAFormula from None
    except decimal.Overflow:
        raise too_large() from None
    except ZeroDivisionError:
        raise Unreadable(Message("This divides by zero.")) from None
    except decimal.InvalidOperation:
        raise Unreadable(Message("This has no value among the real numbers.")) from None
    if math.isinf(value):
        raise too_large()
    return value


@cache
def _parser() -> "Lark":
    """Built, and lark imported, on first use: most answers are plain numbers."""
    from lark import Lark

    return Lark(_GRAMMAR, start="sum", parser="lalr", transformer=_Rules())


class _Rules:
    """The value of each rule of the grammar. The parser calls these as it goes, so none recurs."""

    def add(self, terms: list[Decimal]) -> Decimal:
        return terms[0] + terms[1]

    def subtract(self, terms: list[Decimal]) -> Decimal:
        return terms[0] - terms[1]

    def multiply(self, factors: list[Decimal]) -> Decimal:
        return math.prod(factors, start=Decimal(1))

    def divide(self, operands: list[Decimal]) -> Decimal:
        return operands[0] / operands[1]

    def divide_by_first(self, operands: tuple[Decimal, list[Decimal]]) -> Decimal:
        dividend, (divisor, *factors) = operands
        return self.multiply([dividend / divisor, *factors])

    def signed_run(self, parts: list[str | Decimal]) -> list[Decimal]:
        first, *rest = (part for part in parts if isinstance(part, Decimal))
        return [-first if parts[0] == "-" else first, *rest]

    def signed(self, runs: list[list[Decimal]]) -> Decimal:
        return self.multiply(runs[0])

    def exponent(self, parts: list[str | Decimal]) -> Decimal:
        return self.signed_run(parts)[0]

    def power(self, operands: list[Decimal]) -> Decimal:
        return _finite(operands[0] ** operands[1])

    def number(self, digits: list[str]) -> Decimal:
        return decimal.getcontext().create_decimal(digits[0])

    def percent(self, amount: list[str | Decimal]) -> Decimal:
        return decimal.getcontext().create_decimal(amount[0]) / 100

    def constant(self, name: list[str]) -> Decimal:
        return Decimal(1).exp() if name[0] == "e" else _PI

    def apply(self, call: tuple[str, Decimal]) -> Decimal:
        return _finite(_FUNCTIONS[call[0]](call[1]))

    def apply_to_negative(self, call: tuple[str, Decimal]) -> Decimal:
        return self.apply((call[0], -call[1]))


def _finite(value: Decimal) -> Decimal:
    """ln 0 and 0^-1 give an infinity without raising anything."""
    if not value.is_finite():
        raise decimal.InvalidOperation
    return value
