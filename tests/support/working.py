"""Reads a line of working as a person would, with nothing from the engine."""

import math
import re

_NUMBER = r"(?:\d+\.?\d*(?:e[+-]?\d+)?|inf)"
_FUNCTIONS = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tanh", "log2", "floor", "sqrt", "e")},
    "ln": math.log,
    "inf": math.inf,
    "max": lambda *cells: max(cells),
    "min": lambda *cells: min(cells),
    "argmax": lambda *cells: cells.index(max(cells)),
    "sign": lambda x: (x > 0) - (x < 0),
    "Φ": lambda x: (1 + math.erf(x / 2**0.5)) / 2,
}
_SIGNS = {"−": "-", "×": "*", "^": "**", "²": "**2", "∞": "inf", "[": "(", "]": ")"}
_SIGNS |= {"≥": ">=", "≤": "<=", "≠": "!=", "#": ""}


def evaluated(working):
    python = working.replace(" = ", " == ").translate(str.maketrans(_SIGNS)).replace(" mod ", " % ")
    python = re.sub(rf"√({_NUMBER})", r"sqrt(\1)", python).replace("√", "sqrt")
    try:
        return eval(python, dict(_FUNCTIONS))
    except OverflowError:
        return None
