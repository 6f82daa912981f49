"""Takes away what numpy, PyTorch and MATLAB print around their numbers."""

import re

_MODULE = r"\b(?:np|numpy|torch|math|jnp|tf)\."
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"```(?:[a-z]+\n)?|`", " "),
        (r"(?m)^ ?>>>? ?[a-zA-Z].*\n(?=\s*+\S)", ""),
        (r"^ ?>>>?", ""),
        (
            r",\s*+(?:dtype|device|grad_fn|requires_grad|shape) ?= ?"
            r"""(?:<\w+>|\([\d, ]*+\)|'[\w:]+'|"[\w:]+"|[\w.]+)(?=\s*+[,)])""",
            "",
        ),
        (rf"{_MODULE}log\(", "ln("),
        (_MODULE, ""),
        (r"\b(?:(?:as)?[aA]rray|[tT]ensor|[mM]atrix|(?:float|u?int)(?:8|16|32|64)?) ?\(", "("),
    ]
]
# A text box drops line breaks, so MATLAB's factor is known by its form and not by its own line.
_COMMON_FACTOR = re.compile(r"(1\.0+e[-+]\d{2,3}) {1,2}\*\s([-\d.\s]+)")
_SIZE_LINE = re.compile(r"(\d{1,4})\*(\d{1,4})(?: (?:single|double)[a-z ]*+)?\n++([-+\d.e\s]++)")


def from_printout(text: str) -> str:
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    return text


def bracket_scaled_block(text: str) -> str:
    """MATLAB prints `1.0e+03 *` once, above all the numbers that it multiplies."""
    block = _COMMON_FACTOR.fullmatch(text)
    return f"{block[1]}*[{block[2]}]" if block else text


def without_size_line(text: str, size: int) -> str:
    """MATLAB's live editor prints `2×3` above the numbers. It is no entry if all are there."""
    block = _SIZE_LINE.fullmatch(text)
    if block and 1 < size == int(block[1]) * int(block[2]) == len(block[3].split()):
        return block[3]
    return text
