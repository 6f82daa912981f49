"""Rewrites other notations as plain text: Unicode, LaTeX, and what programs print.

Nothing is worked out here. Whatever is not recognised stays in the text, and is refused later.
"""

import re
import unicodedata
from functools import lru_cache

from grader.reading.effort import spend

# Unicode characters

_LOOK_ALIKES = {
    "-": "−˗⁒➖ー─━",
    "+": "➕",
    "*": "×✕✖⨯∗\N{INVISIBLE TIMES}",
    "·": "⋅∙•・‧",
    "/": "÷∕➗",
    "^": "ˆ∧",
    ".": "。\N{ARABIC DECIMAL SEPARATOR}",
    "...": "…⋯⋮⋱",
    " , ": "、\N{INVISIBLE SEPARATOR}",
    "%": "٪",
    "[": "⎡⎢⎣⎛⎜⎝",
    "]": "⎤⎥⎦⎞⎟⎠",
    "=": "≈≃≅≒≐∼〜",
    ":": "∶",
    "'": "‘’′ʼ´",
    '"': "“”„«»〝〞",
    "e": "ℯⅇ",
    "E": "ᴇ",
    "|": "│┃∣",
    "^T": "ᵀᵗ",
    "T": "⊤⊺",
    "\n": "\r\v\f\x85\u2028\u2029",
    "": "\u034f\u115f\u1160\u3164\ufe0e\ufe0f",
}
_FOLDED = {alike: plain for plain, alikes in _LOOK_ALIKES.items() for alike in alikes}
_BY_CATEGORY = {"Cf": "", "Zs": " ", "Pd": "-", "Ps": "[", "Pe": "]"}
_NOT_LIST_BRACKETS = "⌊⌋⌈⌉⁽⁾₍₎"
_SAME_MEANING = ("<wide>", "<narrow>", "<small>", "<font>", "<vertical>")

_FRACTION = re.compile(r"(?:(?<![\d.,])(\d++)( ?))?([¼-¾⅐-⅞]|(?<![⁰¹²³⁴-⁹])[⁰¹²³⁴-⁹]++[⁄/][₀-₉]+)")
# A full-width bracket is drawn with a space before it, which sets a remark apart from a factor.
_BEFORE_WIDE_REMARK = re.compile(r"(?<=\d)(?=（[^（）]*+）[。\s]*+$)")
_RAISED_ROOT = re.compile(r"(?<![\w)])([³⁴])√")
_SUPERSCRIPT = re.compile(r"[⁰¹²³⁴-⁾]+(?:[.·˙][⁰¹²³⁴-⁹]+)?")
_SUBSCRIPT = re.compile(r"[₀-₎]+")


def fold_characters(text: str) -> str:
    """The same text in ASCII, as far as it has an ASCII form.

    NFKC is applied only to characters that differ in width or font. On the others it would turn
    10² into 102, and 1½ into 11⁄2.
    """
    text = text.replace("\r\n", "\n")
    if text.isascii():
        return text.replace("\r", "\n")
    text = "".join(map(_fold, _BEFORE_WIDE_REMARK.sub(" ", text)))
    text = _FRACTION.sub(_fraction_glyph, text)
    text = _RAISED_ROOT.sub(lambda root: "∛" if root[1] == "³" else "∜", text)
    text = _SUPERSCRIPT.sub(lambda run: f"^({_lowered(run[0])})", text)
    text = _SUBSCRIPT.sub(lambda run: f"_({_lowered(run[0])})", text)
    return text.replace("⁄", "/")


def _stacked_fraction(whole: str | None, space: str | None, fraction: str) -> str:
    """Plain text for a fraction written as one symbol, perhaps after a whole number."""
    if not whole:
        return f"({fraction})"
    # After a space it may be the next entry: only the step's shape can tell.
    return f"{whole} {fraction}" if space else f"({whole}+{fraction})"


@lru_cache(maxsize=4096)
def _fold(character: str) -> str:
    if character in _FOLDED:
        return _FOLDED[character]
    if character.isascii() or character in _NOT_LIST_BRACKETS:
        return character
    if unicodedata.decomposition(character).startswith(_SAME_MEANING):
        return "".join(map(_fold, unicodedata.normalize("NFKC", character)))
    if character.isdecimal():
        return str(int(character))
    return _BY_CATEGORY.get(unicodedata.category(character), character)


def _fraction_glyph(match: re.Match[str]) -> str:
    return _stacked_fraction(match[1], match[2], _lowered(match[3]))


def _lowered(text: str) -> str:
    return unicodedata.normalize("NFKC", re.sub("[·˙]", ".", text)).replace("−", "-")


# LaTeX

_MATRIX = r"\{(?:[pbB]?(?:small)?matrix\*?|array)\}"
_LATEX_REWRITES = [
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
    "=": ("approx", "simeq", "sim", "to", "rightarrow", "Rightarrow", "implies"),
    "∴": ("therefore",),
    "±": ("pm", "mp"),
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
        spend(20 + 12 * text.count("\\"))
        if "\\begin" in text or "\\\\" in text:
            text = " ".join(text.split())  # Only \\ ends a row, never a line break.
        for pattern, plain in _LATEX_REWRITES:
            text = pattern.sub(plain, text)
        text = _MIXED_NUMBER.sub(_mixed_number, text)
        text = _COMMAND.sub(lambda command: _PLAIN.get(command[0], command[0]), text)
    return _without_braces(text)


def _mixed_number(match: re.Match[str]) -> str:
    whole, space, top, bottom = match.groups()
    return (
        _stacked_fraction(whole, space, f"{top}/{bottom}") if int(top) < int(bottom) else match[0]
    )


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


# What numpy, PyTorch and MATLAB print, and Markdown tables

_MODULE = r"\b(?:np|numpy|torch|math|jnp|tf)\."
_PRINTOUT_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"```(?:[a-z]+\n)?|`", " "),
        # An assignment prints nothing. Any other command is the label of what it printed.
        (r"(?m)^ ?>>>? ?(?:import |from |[a-zA-Z][^=\n]*+=).*\n(?=\s*+\S)", ""),
        (r"(?m)^ ?>>>? ?(?:print\((.*)\)|([a-zA-Z].*))\n(?=\s*+\S)", r"\1\2: "),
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
_TABLE_RULE = re.compile(r" *+:?-++:? *+(?:\| *+:?-++:? *+)*+")
_SIZE_LINE = re.compile(r"(\d{1,4})\*(\d{1,4})(?: (?:single|double)[a-z ]*+)?\n++([-+\d.e\s]++)")


def from_printout(text: str) -> str:
    for pattern, plain in _PRINTOUT_REWRITES:
        text = pattern.sub(plain, text)
    return text


def from_table(text: str) -> str:
    """A Markdown table's cells, between tabs. `|-3|` is an absolute value, and is left alone."""
    if not (text.startswith("|") and text.endswith("|") and text.count("|") > 2):
        return text
    # A text box drops line breaks, which leaves the bars of two rows side by side.
    rows = re.split(r"\|\s*+\|", text[1:-1])
    if "\n" not in text and not all("|" in row for row in rows):
        return text
    return "\n".join(row.replace("|", "\t") for row in rows if not _TABLE_RULE.fullmatch(row))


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
