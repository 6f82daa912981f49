"""Folds the many ways to write a character into one, keeping what each means.

NFKC is applied only to characters that differ in width or font: on the rest it would turn
10² into 102 and 1½ into 11⁄2.
"""

import re
import unicodedata
from functools import lru_cache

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
_RAISED_ROOT = re.compile(r"(?<![\w)])([³⁴])√")
_SUPERSCRIPT = re.compile(r"[⁰¹²³⁴-⁾]+(?:[.·˙][⁰¹²³⁴-⁹]+)?")
_SUBSCRIPT = re.compile(r"[₀-₎]+")


def fold_characters(text: str) -> str:
    """The same text in ASCII, as far as it has an ASCII form."""
    text = text.replace("\r\n", "\n")
    if text.isascii():
        return text.replace("\r", "\n")
    text = "".join(map(_fold, text))
    text = _FRACTION.sub(_fraction_glyph, text)
    text = _RAISED_ROOT.sub(lambda root: "∛" if root[1] == "³" else "∜", text)
    text = _SUPERSCRIPT.sub(lambda run: f"^({_lowered(run[0])})", text)
    text = _SUBSCRIPT.sub(lambda run: f"_({_lowered(run[0])})", text)
    return text.replace("⁄", "/")


def stacked_fraction(whole: str | None, space: str | None, fraction: str) -> str:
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
    return stacked_fraction(match[1], match[2], _lowered(match[3]))


def _lowered(text: str) -> str:
    return unicodedata.normalize("NFKC", re.sub("[·˙]", ".", text)).replace("−", "-")
