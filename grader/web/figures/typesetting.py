"""Markdown as HTML, and LaTeX as MathML or, where MathML cannot go, as plain text."""

import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.services.base.checks import LATEX_MACRO
from grader.services.pictures import picture_name
from grader.web.figures.markup import element

_NOT_FOR_FORMULAS = {"href", "style", "xmlns"}
# Prices are not formulas: in "$5 or $6", the second sign follows a space and precedes a digit.
_BETWEEN_DOLLARS = re.compile(r"(?<!\\)\${1,2}([^\s$](?:[^$]*[^\s$\\])?)\${1,2}(?!\d)")
_SIGNS = {"+", "−", "=", "×", "⊙"}
_BELOW = dict(zip("0123456789+−,", "₀₁₂₃₄₅₆₇₈₉₊₋,", strict=True))
_ABOVE = dict(zip("0123456789+−()⊤T′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵀᵀ′", strict=True))
_ACCENTS = {"^": "\u0302", "~": "\u0303", "¯": "\u0304", "―": "\u0304", "→": "\u20d7"}


@lru_cache(maxsize=4096)
def mathml(latex: str, display: str = "inline") -> Markup:
    """Convert LaTeX to MathML. What cannot be converted is shown as it was typed."""
    tree = _tree(latex, display)
    return element("code", latex) if tree is None else _written(tree)


@lru_cache(maxsize=1024)
def equation(latex: str) -> Markup:
    """Typeset an equation in pieces that can wrap, since browsers do not break MathML."""
    tree = _tree(latex, "inline")
    if tree is None or not len(tree):
        return element("code", latex)
    pieces: list[list[Element]] = []
    last = Element("none")
    for node in tree[0]:
        if _own_text(node) in _SIGNS:
            node.set("form", "prefix" if _own_text(last) in {*_SIGNS, *"([,:"} else "infix")
        is_new_word = _own_text(last) == "," or node.tag == last.tag == "mtext"
        if not pieces or is_new_word or node.get("form") == "infix":
            pieces.append([])
        pieces[-1].append(last := node)
    return Markup().join(
        element("math", element("mrow", *map(_written, piece)), displaystyle="true")
        for piece in pieces
    )


@lru_cache(maxsize=4096, typed=True)
def inline(words: str) -> Markup:
    """Typeset the `$LaTeX$` in a short text, such as a label. The rest stays plain text."""
    return Markup().join(
        mathml(part) if place % 2 else part.replace(r"\$", "$")
        for place, part in enumerate(_BETWEEN_DOLLARS.split(words))
    )


@lru_cache(maxsize=4096)
def plain(words: str) -> str:
    r"""Like `inline`, but as plain text: `$\delta_3$` becomes δ₃."""
    return "".join(
        spelt(part) if place % 2 else part.replace(r"\$", "$")
        for place, part in enumerate(_BETWEEN_DOLLARS.split(words))
    )


@lru_cache(maxsize=4096)
def spelt(latex: str) -> str:
    tree = _tree(latex, "inline")
    return latex if tree is None else unicodedata.normalize("NFC", _as_text(tree)).strip()


def verbatim(words: str) -> str:
    """Escape a text so that `inline` and `plain` leave it unchanged."""
    return words.replace("$", r"\$")


def _tree(latex: str, display: str) -> Element | None:
    if LATEX_MACRO.search(latex):
        return None
    try:
        tree = convert_to_element(latex, display=display)
    except Exception:  # The converter's errors share no base class.
        return None
    return tree if _is_shallow(tree) else None


def _is_shallow(tree: Element) -> bool:
    """Whether the tree is shallow enough to write out without overflowing the stack."""
    level = [tree]
    for _ in range(100):
        level = [child for node in level for child in node]
    return not level


def _own_text(node: Element) -> str:
    return html.unescape(node.text or "")


def _written(node: Element) -> Markup:
    r"""Write out a MathML tree. The converter's own writer leaves `<` in `\text{…}` unescaped."""
    attributes = {key: value for key, value in node.items() if key not in _NOT_FOR_FORMULAS}
    words = _own_text(node)
    if node.tag == "mo" and words.isalpha():  # a function's name, which is not spaced as a sign is
        attributes |= {"lspace": "0.1em", "rspace": "0.1em"}
    return element(node.tag, words, *map(_written, node), **attributes)


def _as_text(node: Element) -> str:
    match node.tag, [_as_text(child) for child in node]:
        case "msub" | "munder", [base, below]:
            return base + _script(below, _BELOW, "_")
        case "mover", [base, accent] if accent in _ACCENTS:
            return base + _ACCENTS[accent]
        case "msup" | "mover", [base, above]:
            return base + _script(above, _ABOVE, "^")
        case "msubsup" | "munderover", [base, below, above]:
            return base + _script(below, _BELOW, "_") + _script(above, _ABOVE, "^")
        case "mfrac", [above, below]:
            return f"{_grouped(above)}/{_grouped(below)}"
        case "msqrt", parts:
            return f"√{_grouped(''.join(parts))}"
        case "mtable" | "mtr", parts:
            return ("; " if node.tag == "mtable" else ", ").join(parts)
        case "mspace", _:
            return " "
        case _, parts:
            return _own_text(node).replace("\xa0", " ") + "".join(parts)


def _script(text: str, small: dict[str, str], sign: str) -> str:
    if all(letter in small for letter in text):
        return "".join(small[letter] for letter in text)
    return sign + _grouped(text)


def _grouped(text: str) -> str:
    return f"({text})" if re.search(r"[-+−×·/ ]", text) else text


def typeset(markdown: str, pictures: Mapping[str, str] | None = None) -> Markup:
    """Turn a statement's Markdown into HTML, with its formulas as MathML.

    `pictures` gives each picture's address by name, and any other picture is shown as its
    description. Words from a configuration arrive escaped, so they cannot open a formula.
    """
    return _typeset(markdown, tuple((pictures or {}).items()))


@lru_cache(maxsize=512)
def _typeset(markdown: str, pictures: tuple[tuple[str, str], ...]) -> Markup:
    return Markup(_MARKDOWN.render(markdown, {"pictures": dict(pictures)}))


def _picture(_: RendererHTML, tokens: Sequence[Token], index: int, _options: Any, env: Any) -> str:
    name = picture_name(str(tokens[index].attrs["src"]))
    description = "".join(part.content for part in tokens[index].children or ()) or name
    if address := env["pictures"].get(name):
        return Markup('<img src="{}" alt="{}">').format(address, description)
    return element("span", description, class_="no-picture")


def _formula(latex: str, options: dict[str, bool]) -> str:
    """Formulas set apart by a wide space become several, so that a phone can wrap them."""
    if not options["display_mode"]:
        return mathml(latex)
    parts = latex.split(r"\qquad")
    are_whole = all(part.count("{") == part.count("}") and r"\left" not in part for part in parts)
    return "".join(mathml(part, "block") for part in (parts if are_whole else [latex]))


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.add_render_rule("image", _picture)
    parser.use(dollarmath_plugin, renderer=_formula, allow_labels=False)
    # A column's alignment would be an inline style, which the pages' policy forbids.
    parser.add_render_rule("th_open", lambda *_: '<th scope="col">')
    parser.add_render_rule("td_open", lambda *_: "<td>")
    return parser


_MARKDOWN = _parser()
