"""A statement's Markdown as HTML, with its formulas as MathML."""

import html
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

from grader.services.checks import LATEX_MACRO
from grader.services.pictures import picture_name
from grader.web.figures.markup import element

_NOT_FOR_FORMULAS = {"href", "style", "xmlns"}


def typeset(markdown: str, pictures: Mapping[str, str] | None = None) -> Markup:
    """`pictures` gives the address of each by its name. Any other is shown as its description.

    Words from a configuration arrive with their marks escaped, so none can open a formula.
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
        return _mathml(latex, "inline")
    parts = latex.split(r"\qquad")
    are_whole = all(part.count("{") == part.count("}") and r"\left" not in part for part in parts)
    return "".join(_mathml(part, "block") for part in (parts if are_whole else [latex]))


def _mathml(latex: str, display: str) -> Markup:
    if LATEX_MACRO.search(latex):
        return element("code", latex)
    try:
        return _written(convert_to_element(latex, display=display))
    except Exception:  # The converter's errors share no base class.
        return element("code", latex)


def _written(node: Element) -> Markup:
    """The converter's own writer leaves `<` in `\\text{…}` unescaped."""
    attributes = {key: value for key, value in node.items() if key not in _NOT_FOR_FORMULAS}
    words = html.unescape(node.text or "")
    if node.tag == "mo" and words.isalpha():  # a function's name, which is not spaced as a sign is
        attributes |= {"lspace": "0.1em", "rspace": "0.1em"}
    return element(node.tag, words, *map(_written, node), **attributes)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.add_render_rule("image", _picture)
    parser.use(dollarmath_plugin, renderer=_formula, allow_labels=False)
    # A column's alignment would be an inline style, which the pages' policy forbids.
    parser.add_render_rule("th_open", lambda *_: '<th scope="col">')
    parser.add_render_rule("td_open", lambda *_: "<td>")
    return parser


_MARKDOWN = _parser()
