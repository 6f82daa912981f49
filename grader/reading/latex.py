"""Rewrites LaTeX as plain text. A command that it does not know is left, to be refused later."""

import re

from grader.reading.characters import stacked_fraction

_MATRIX = r"\{(?:[pbB]?(?:small)?matrix\*?|array)\}"
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"\\\\(?:\[[\d.]+[a-z]{2}\])?|\\cr\b", ";"),
        (rf"\\begin{_MATRIX}(?:\{{[lcr| ]+\}}|\[[lcr]\])?", "["),
        (rf"\\end{_MATRIX}", "]"),
        (r"\\(?:begin|end)\{(?:equation|align|aligned|displaymath)\*?\}", " "),
        (r"\\(?:left|right)(?![a-z])\.?|\\[bB]igg?[lr]?(?![a-z])|\\!|&(?= ?(?:=|\\approx))", ""),
        (r"\\[,;: ()\[\]]|\\(?:q?quad|displaystyle|hline|rm|bf)(?![a-z])|~", " "),
        (r"&", " , "),
        (r"\\([%{}_])", r"\1"),
        (r"\\(?:[dtcs]|nice)frac", r"\\frac"),
        (r"\\frac ?(\d|e|\\pi)", r"\\frac{\1}"),
        (r"(\\frac ?\{(?:[^{}]|\{[^{}]*+\})*+\}) ?(\d|e|\\pi)", r"\1{\2}"),
        (r"\\sqrt ?\[3\]", "∛"),
        (r"\\sqrt ?\[", r"\\root["),
        (r"(\\root\[\d+\]) ?(\d+)", r"\1{\2}"),
    ]
]
_SYMBOLS = {
    "*": ("times", "cdot", "ast"),
    "/": ("div",),
    "=": ("approx", "simeq", "sim"),
    "[": ("lbrack", "langle"),
    "]": ("rbrack", "rangle"),
    "T": ("top", "intercal"),
    "...": ("dots", "ldots", "cdots", "vdots", "ddots"),
    **{name: (name,) for name in ("sqrt", "exp", "ln", "lg", "log", "pi")},
}
_PLAIN = {rf"\{name}": plain for plain, names in _SYMBOLS.items() for name in names}
_COMMAND = re.compile(r"\\[a-zA-Z]+")
_MIXED_NUMBER = re.compile(r"(?<![\d.,^_])(\d++)( ?)\\frac ?\{(\d{1,9})\} ?\{(\d{1,9})\}")

_STYLE = r"\\(?:text[a-z]{0,6}|math[a-z]{2,4}|operatorname|boldsymbol|bm|mbox)"
_BRACE = re.compile(rf"((?:\\frac|\\boxed|\\root\[\d+\]|{_STYLE}) ?\{{|\}} ?\{{|[{{}}])")
_FRACTION_BAR = ")/("


def from_latex(text: str) -> str:
    text = text.replace("$", " ").replace("{,}", ",")
    if "\\" in text:
        if "\\begin" in text or "\\\\" in text:
            text = " ".join(text.split())  # Only \\ ends a row, never a line break.
        for pattern, plain in _REWRITES:
            text = pattern.sub(plain, text)
        text = _MIXED_NUMBER.sub(_mixed_number, text)
        text = _COMMAND.sub(lambda command: _PLAIN.get(command[0], command[0]), text)
    return _without_braces(text)


def _mixed_number(match: re.Match[str]) -> str:
    whole, space, top, bottom = match.groups()
    return stacked_fraction(whole, space, f"{top}/{bottom}") if int(top) < int(bottom) else match[0]


def _without_braces(text: str) -> str:
    """Groups become round brackets, and the two groups of a fraction become a quotient."""
    plain: list[str] = []
    closers: list[str] = []
    for piece in _BRACE.split(text):
        if piece.startswith("}"):
            closer = closers.pop() if closers else "}"
            plain.append(closer)
            if closer == _FRACTION_BAR and piece.endswith("{"):
                closers.append("))")
                continue
            piece = piece[1:]
        if piece.endswith("{"):
            piece, closer = _brackets_for(piece)
            closers.append(closer)
        plain.append(piece)
    return "".join(plain) + "{" * len(closers)


def _brackets_for(opener: str) -> tuple[str, str]:
    if opener.startswith("\\frac"):
        return "((", _FRACTION_BAR
    if root := re.match(r"\\root\[(\d+)", opener):
        return "((", f")^(1/{root[1]}))"
    return ("", "") if re.match(_STYLE, opener) else ("(", ")")
