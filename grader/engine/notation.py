"""Numbers, names and formulas as they are written on paper.

A formula is a small tree of terms. The tree holds no brackets: they are worked out from each
template when it is written, so `{a} × {b}` over a sum gives `(1 − h) × w`.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from itertools import chain, zip_longest
from math import isfinite
from string import Formatter

import numpy as np


def figure(number: float) -> str:
    """A number that stands alone: `−1.5`."""
    if not isfinite(number):
        return str(float(number)).replace("inf", "∞").replace("-", "−")
    digits = Decimal(f"{float(number) + 0.0:.15g}")  # adding 0.0 turns −0 into 0
    style = "f" if -10 < digits.adjusted() < 15 else "g"  # 0.000001, as a student would write it
    return format(digits, style).replace("-", "−")


def term(number: float) -> str:
    """A number that follows a sign: `(−1.5)`."""
    return f"({figure(number)})" if number < 0 else figure(number)


def exact_figure(number: float) -> str:
    """As `figure`, but a third is `1/3` and not a row of threes."""
    if isfinite(number) and abs(number) > 1e-4 and round(float(number), 12) != number:
        fraction = Fraction(float(number)).limit_denominator(10_000)
        if float(fraction) == number:
            return str(fraction).replace("-", "−")
    return figure(number)


class Binding(IntEnum):
    """How tightly a piece of a formula holds together."""

    WORDS = 0
    SIGN = 1
    SUM = 2
    MATRIX_PRODUCT = 3
    PRODUCT = 4
    POWER = 5
    ATOM = 6


@dataclass(frozen=True)
class Text:
    """A number, a name, or working that an author has written out."""

    text: str
    symbol: str | None = None  # LaTeX

    @property
    def binding(self) -> Binding:
        return Binding.ATOM if self.symbol else _binding_of(self.text)

    @property
    def latex(self) -> str:
        return self.symbol or _as_latex(self.text)


@dataclass(frozen=True)
class Form:
    """A template such as `{a} + {b}`, and the term that stands in each of its places.

    `layout` is its LaTeX, in the manner of `_LAYOUTS`, where the template alone does not tell.
    """

    template: str
    parts: Mapping[str, "Term"]
    layout: str | None = None

    @property
    def binding(self) -> Binding:
        pieces = _pieces(self.template)
        if len(pieces) == 1 and not pieces[0].before and pieces[0].name:
            return self.parts[pieces[0].name].binding
        return _binding_of("".join(piece.before + "•" * bool(piece.name) for piece in pieces))

    @property
    def text(self) -> str:
        return "".join(
            piece.before + (self._text_of(piece) if piece.name else "")
            for piece in _pieces(self.template)
        )

    @property
    def latex(self) -> str:
        pieces = _pieces(self.template)
        bare = {piece.name: self.parts[piece.name].latex for piece in pieces if piece.name}
        loose = {piece.name for piece in pieces if piece.name and self._is_loose(piece)}

        def placed(mark: str, name: str) -> str:
            is_fraction = mark == "!" and bare[name].startswith(r"\frac")
            if is_fraction or (mark != "#" and name in loose):
                return _with_tall_brackets(["(", ")"], [bare[name]])
            return bare[name]

        if layout := self.layout or _LAYOUTS.get(self.template):
            return re.sub(r"([#@!])([A-Za-z]+)", lambda found: placed(*found.groups()), layout)
        texts, terms = [], []
        for piece in pieces:
            if piece.name and (sign := _OVER_NEXT.get(piece.before[-1:])):
                texts.append(_as_latex(piece.before[:-1]))
                terms.append(f"{sign}{{{bare[piece.name]}}}")
            else:
                texts.append(_as_latex(piece.before))
                terms.append(placed("@", piece.name) if piece.name else "")
        return _with_tall_brackets(texts, terms)

    def _is_loose(self, piece: "_Piece") -> bool:
        return self.parts[piece.name].binding < piece.needs

    def _text_of(self, piece: "_Piece") -> str:
        text = self.parts[piece.name].text
        return f"({text})" if self._is_loose(piece) else text


Term = Text | Form


def joined(separator: str, terms: Iterable[Term], around: str = "{}") -> Form:
    """`a + b + c`, or with `around`, `max(a, b, c)`."""
    parts = {f"p{place}": each for place, each in enumerate(terms)}
    before, _, after = around.partition("{}")
    return Form(before + separator.join(f"{{{name}}}" for name in parts) + after, parts)


def literal(value: object) -> Term:
    """Numbers that have no name, or a setting."""
    if isinstance(value, Term):
        return value
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "iuf":
        rows = (" & ".join(literal(cell).latex for cell in row) for row in value)
        matrix = r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"
        return replace(joined(", ", map(literal, value), "[{}]"), layout=matrix)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return joined(", ", map(literal, value), "[{}]" if isinstance(value, list) else "({})")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Text(exact_figure(value))
    return Text(str(value))


def places_in(template: str) -> set[str]:
    return {piece.name for piece in _pieces(template) if piece.name}


@dataclass(frozen=True)
class _Piece:
    before: str
    name: str  # empty for the text that ends a template
    needs: Binding  # a looser term gets brackets in this place


# What a term must hold together against, by the text on its left and on its right.
_LEFT = (
    (r"(^|[(\[|]|[,:] ?|[<>≤≥=≠] )$", Binding.WORDS),
    (r"\+ $", Binding.SUM),
    (r"− $", Binding.MATRIX_PRODUCT),
    (r"(^−|× ?)$", Binding.PRODUCT),
    (r"/ ?$", Binding.POWER),
)
_RIGHT = (
    (r"$|[)\]|,:]| [<>≤≥=≠]", Binding.WORDS),
    (r" [+−] ", Binding.SUM),
    (r" ?[×/]", Binding.PRODUCT),
)


@lru_cache(maxsize=1024)
def _pieces(template: str) -> tuple[_Piece, ...]:
    parsed = [(before, name or "") for before, name, _, _ in Formatter().parse(template)]
    pieces = []
    for place, (before, name) in enumerate(parsed):
        left = "•" * (place > 0) + before
        right = "".join(text + "•" * bool(name) for text, name in parsed[place + 1 : place + 2])
        needs = max(
            next((needs for side, needs in _LEFT if re.search(side, left)), Binding.ATOM),
            next((needs for side, needs in _RIGHT if re.match(side, right)), Binding.ATOM),
        )
        pieces.append(_Piece(before, name, needs))
    return tuple(pieces)


_OUTERMOST_SIGN = (
    (r"[^\W\dᵀ²³] | [^\W\d]|[,<>≤≥=≠]", Binding.WORDS),
    (r"^−", Binding.SIGN),
    (r"(?<!\^)[+−-]", Binding.SUM),
    (r"[^×/·* ] [^×/·* ]", Binding.MATRIX_PRODUCT),
    (r"[×/·*]", Binding.PRODUCT),
    (r"[\^²³√]", Binding.POWER),
)


@lru_cache(maxsize=4096)
def _binding_of(text: str) -> Binding:
    found = 1
    while found:
        text, found = re.subn(r"\([^()]*\)|\[[^\[\]]*\]|\|[^|]*\|", "•", text)
    return next((b for sign, b in _OUTERMOST_SIGN if re.search(sign, text)), Binding.ATOM)


# `#a` is a term as it is, and `@a` the same in brackets if it needs them. `!a` is the base of a
# power, where a fraction needs them too.
_LAYOUTS = {
    "{a} / {b}": r"\frac{#a}{#b}",
    "{a}^{b}": "{!a}^{#b}",
    "{x}²": "{!x}^{2}",
    "{x}ᵀ": r"{!x}^{\top}",
    "{Q} {K}ᵀ": r"@Q \, {!K}^{\top}",
    "{a} mod {b}": r"@a \;\text{mod}\; @b",
    "floor({a} / {b})": r"\left\lfloor \frac{#a}{#b} \right\rfloor",
    "abs({x})": r"\left| #x \right|",
    "[{holds}]": r"\mathbf{1}[#holds]",
    "sum of {x}": r"\operatorname{sum}(#x)",
    "the highest of {scores}": r"\operatorname{argmax}(#scores)",
    "{parts} / sum of its row": r"\frac{#parts}{\sum_j {!parts}_j}",
    "{K} slid over {X}": r"@X \star @K",
    "the largest in each {size}×{size} window of {X}": r"\operatorname{maxpool}(#X, #size)",
    "ln(sum of e^{logits}) − {logits}[{label}]": r"\ln \sum_j e^{{!logits}_j} - @logits[#label]",
    "sin and cos of each of {angles}": r"[\sin(#angles), \cos(#angles)]",
    "each pair (a, b) of {x} turned to (a cos − b sin, a sin + b cos)": (
        r"#x : (a, b) \mapsto (a \cos - b \sin, \; a \sin + b \cos)"
    ),
    "{base}^(2i/{d}) for each pair i": "{!base}^{2i/@d}",
}
_OVER_NEXT = {"^": "^", "√": r"\sqrt"}
_SIGNS = {
    "−": "-",
    "×": r"\times ",
    "∞": r"\infty ",
    "…": r"\ldots ",
    "²": "^{2}",
    "³": "^{3}",
    "≤": r"\le ",
    "≥": r"\ge ",
    "≠": r"\ne ",
    "ᵀ": r"^{\top}",
    "^": r"\text{^}",
    "\\": r"\backslash ",
    **{sign: f"\\{sign}" for sign in "_%#&${}"},
}
_TOKEN = re.compile(
    r"(?P<power>(?<=\d)e[−+]\d+)"
    r"|(?P<function>[A-Za-z][A-Za-z\d_]+(?=\())"
    r"|(?P<word> ?[A-Za-z][A-Za-z\d_']+ ?| a )"
    r"|."
)


@lru_cache(maxsize=4096)
def _as_latex(text: str) -> str:
    """A template's own text, which may be signs, names of functions or a phrase."""
    if text == " ":
        return r"\,"
    if fraction := re.fullmatch(r"(−?)(\d+)/(\d+)", text):
        return rf"{'-' * len(fraction[1])}\frac{{{fraction[2]}}}{{{fraction[3]}}}"
    return _TOKEN.sub(_token_as_latex, text)


def _token_as_latex(token: re.Match[str]) -> str:
    text = token[0]
    match token.lastgroup:
        case "power":
            return rf"\times 10^{{{int(text[1:].replace('−', '-'))}}}"
        case "function" if text == "log2":
            return r"\log_{2}"
        case "function":
            return _in_words(text) if "_" in text else rf"\operatorname{{{text}}}"
        case "word":
            return _in_words(text)
    return _SIGNS.get(text, text)


def _with_tall_brackets(texts: list[str], terms: list[str]) -> str:
    """Each text, then its term. The texts' brackets grow only if they may hold a fraction."""
    whole = "".join(texts)
    are_paired = all(whole.count(left) == whole.count(right) for left, right in ("()", "[]"))
    if are_paired and any(r"\frac" in term for term in terms):
        texts = [re.sub(r"[)\]]", r"\\right\g<0>", text) for text in texts]
        texts = [re.sub(r"[(\[]", r"\\left\g<0>", text) for text in texts]
    return " ".join(filter(None, chain.from_iterable(zip_longest(texts, terms))))


_GREEK = {
    unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in range(ord("α"), ord("ω") + 1)
} - {"omicron"}
_CAPITAL_GREEK = {"Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega"}
_ACCENTS = {"hat": r"\hat", "bar": r"\bar", "tilde": r"\tilde"}
_SHORT_FOR = {"eps": "epsilon", "lam": "lambda"}


@lru_cache(maxsize=4096)
def symbol_of(name: str) -> str:
    """A name as LaTeX: `W_hh`, `delta3` and `y_hat` get their subscripts, letters and hats."""
    head, *rest = [part for part in name.split("_") if part] or [name]
    parts = re.fullmatch(r"(\D+)(\d+)|([A-Zb](?=.$)|[UVW])([a-z]{1,2})", head)
    if parts and _letter(parts[1] or parts[3]) and not _letter(head):
        head, rest = parts[1] or parts[3], [parts[2] or parts[4], *rest]
    letter = _letter(head)
    if letter is None and len(rest) == 1 and re.fullmatch(r"[a-z]?\d+", rest[0]):
        letter = _in_words(head)  # as in `net_h1`
    if letter is None or not name.isidentifier():
        return _in_words(name.lstrip("_") or name)
    for accent in (part for part in rest if part in _ACCENTS):
        letter = f"{_ACCENTS[accent]}{{{letter}}}"
    below = [
        _letter(part) or (part if len(part) < 3 and part.isascii() else _in_words(part))
        for part in rest
        if part not in _ACCENTS
    ]
    return f"{letter}_{{{','.join(below)}}}" if below else letter


def is_in_words(symbol: str) -> bool:
    return re.fullmatch(r"\\text\{[^{}]*\}", symbol) is not None


def has_phrase(latex: str) -> bool:
    """Whether a formula is partly a phrase, as an operation's may be. Those are in English."""
    return r" }\text{" in latex


def _letter(word: str) -> str | None:
    word = _SHORT_FOR.get(word, word)
    if word in _GREEK or word in _CAPITAL_GREEK:
        return f"\\{word}"
    return word if len(word) == 1 and word.isalpha() and word < "\u2e80" else None


def _in_words(words: str) -> str:
    return r"\text{" + re.sub(r"[\\{}$]", "", words) + "}"
