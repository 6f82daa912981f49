"""A statement's Markdown as HTML, with its formulas as MathML."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.services.pictures import picture_name
from grader.web.figures.latex import mathml
from grader.web.figures.markup import element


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
