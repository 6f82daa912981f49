"""Numbers and sums as they are written on paper, for worked solutions."""

from collections.abc import Iterable
from decimal import Decimal


def figure(number: float) -> str:
    """A number that stands alone: `−1.5`."""
    digits = Decimal(f"{number + 0.0:.15g}")  # adding 0.0 turns −0 into 0
    style = "f" if -10 < digits.adjusted() < 15 else "g"  # 0.000001, as a student would write it
    return format(digits, style).replace("-", "−")


def term(number: float) -> str:
    """A number that follows a sign: `(−1.5)`."""
    return f"({figure(number)})" if number < 0 else figure(number)


def sum_of_products(left: Iterable[float], right: Iterable[float]) -> str:
    """`2×1 + 1×(−1)`."""
    return " + ".join(f"{term(a)}×{term(b)}" for a, b in zip(left, right, strict=True))
