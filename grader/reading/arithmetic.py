"""Works out a formula in decimal arithmetic, in which 23.657% and 1.2*10^-3 come out exact.

    sum     = product {("+" | "-") product}
    product = run {("*" | "/" | "÷") run}
    run     = [sign] power {power that does not begin with a number}
    power   = term {"^" [sign] term}
    term    = {function} (number ["%"] | constant | "(" sum ")" ["%"] | "[" sum "]" ["%"])

A run is a product with no sign, such as `2e`. After / the whole run is the divisor, and after ÷
only its start. A function may also take a negative number, as in `exp -2`.
"""

import decimal
import math
import re
from collections.abc import Callable
from decimal import Decimal

from grader.errors import Message
from grader.reading.effort import spend
from grader.reading.refusals import Unreadable, too_large

_CONTEXT = decimal.Context(prec=50, Emax=308, Emin=-999)
_PI = Decimal("3.1415926535897932384626433832795028841971693993751")
_CONSTANTS = {"pi": _PI, "π": _PI, "e": _CONTEXT.exp(1)}
_LN_2 = _CONTEXT.ln(2)

# Each function, and the effort that it takes.
_FUNCTIONS: dict[str, tuple[Callable[[Decimal], Decimal], int]] = {
    **dict.fromkeys(("sqrt", "√"), (Decimal.sqrt, 6)),
    **dict.fromkeys(("cbrt", "∛"), (lambda x: (abs(x) ** (Decimal(1) / 3)).copy_sign(x), 110)),
    "∜": (lambda x: x.sqrt().sqrt(), 12),
    "exp": (Decimal.exp, 24),
    "ln": (Decimal.ln, 50),
    "lg": (Decimal.log10, 50),
    "lb": (lambda x: x.ln() / _LN_2, 50),
}
_CLOSERS = {"(": ")", "[": "]"}
_AFTER_A_FACTOR = {*_CONSTANTS, *_FUNCTIONS, *_CLOSERS}
_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|sqrt|cbrt|exp|l[ngb]|pi|[^ ]")
_KNOWN_WORD = re.compile(r"(?i)(?:pi|π|e)?(?:(?:sqrt|cbrt|exp|ln|lg|lb|log)(?:pi|π|e)?)*")


class NotAFormula(Exception):
    """The text does not follow the grammar."""


def unknown_word(text: str) -> str | None:
    """The first word of `text` that no formula may hold."""
    words: list[str] = re.findall(r"[^\W\d]+", text)
    return next((word for word in words if not _KNOWN_WORD.fullmatch(word)), None)


def work_out(formula: str) -> float:
    tokens = _TOKEN.findall(formula)
    spend(6 + 1.5 * len(tokens))
    try:
        with decimal.localcontext(_CONTEXT):
            value = float(str(_Parser(tokens).sum_before("")))
    except decimal.Overflow:
        raise too_large() from None
    except ZeroDivisionError:
        raise Unreadable(Message("This divides by zero.")) from None
    except decimal.InvalidOperation:
        raise Unreadable(Message("This has no value among the real numbers.")) from None
    if math.isinf(value):
        raise too_large()
    return value


class _Parser:
    """Only brackets make it recurse, and their depth is limited."""

    def __init__(self, tokens: list[str]) -> None:
        self._left = ["", *reversed(tokens)]

    def sum_before(self, closer: str) -> Decimal:
        total = self._product()
        while sign := self._take("+", "-"):
            total = total + self._product() if sign == "+" else total - self._product()
        if self._left.pop() != closer:
            raise NotAFormula
        return total

    def _product(self) -> Decimal:
        total = _multiply(self._run())
        while operator := self._take("*", "/", "÷"):
            run = self._run()
            if operator == "÷":
                total = _multiply([total / run[0], *run[1:]])
            else:
                total = total * _multiply(run) if operator == "*" else total / _multiply(run)
        return total

    def _run(self) -> list[Decimal]:
        factors = [-self._power() if self._take("+", "-") == "-" else self._power()]
        while self._left[-1] in _AFTER_A_FACTOR:
            factors.append(self._power())
        return factors

    def _power(self) -> Decimal:
        value, tower = self._term(), []
        while self._take("^"):
            tower.append((value, self._take("+", "-")))
            value = self._term()
        for base, sign in reversed(tower):
            spend(4 if abs(value) < 100 and value == value.to_integral_value() else 110)
            value = _finite(base ** (-value if sign == "-" else value))
        return value

    def _term(self) -> Decimal:
        functions = []
        while self._left[-1] in _FUNCTIONS:
            functions.append(_FUNCTIONS[self._left.pop()])
        if functions and self._take("-"):
            value = -self._number()
        elif self._left[-1] in _CONSTANTS:
            value = _CONSTANTS[self._left.pop()]
        elif self._left[-1] in _CLOSERS:
            value = self._with_percent(self.sum_before(_CLOSERS[self._left.pop()]))
        else:
            value = self._number()
        for function, effort in reversed(functions):
            spend(effort)
            value = _finite(function(value))
        return value

    def _number(self) -> Decimal:
        digits = self._left.pop()
        if not digits.lstrip(".")[:1].isdecimal():
            raise NotAFormula
        return self._with_percent(decimal.getcontext().create_decimal(digits))

    def _with_percent(self, value: Decimal) -> Decimal:
        return value / 100 if self._take("%") else value

    def _take(self, *wanted: str) -> str | None:
        return self._left.pop() if self._left[-1] in wanted else None


def _multiply(factors: list[Decimal]) -> Decimal:
    return math.prod(factors[1:], start=factors[0])


def _finite(value: Decimal) -> Decimal:
    """ln 0 and 0^-1 give an infinity without raising anything."""
    if not value.is_finite():
        raise decimal.InvalidOperation
    return value
