"""Builds elements in which every text and attribute is escaped."""

import unicodedata
from functools import lru_cache

from markupsafe import Markup, escape


def element(name: str, /, *children: str, **attributes: object) -> Markup:
    """`class_="a"` gives `class="a"`, and `text_anchor` gives `text-anchor`."""
    written = "".join([_attribute(key, value) for key, value in attributes.items()])
    inside = "".join([child if type(child) is Markup else escape(child) for child in children])
    return Markup(f"<{name}{written}>{inside}</{name}>")


@lru_cache(maxsize=8192, typed=True)
def _attribute(key: str, value: object) -> str:
    """Drawings repeat the same few positions and classes, whatever their numbers are."""
    shown = f"{round(value, 2) + 0.0:g}" if isinstance(value, float) else escape(value)
    return f' {key.rstrip("_").replace("_", "-")}="{shown}"'


def text(words: str, x: float, y: float, style: str = "") -> Markup:
    """SVG text, centred on the point unless its style has `start` or `end`."""
    return element("text", words, x=x, y=y, class_=style)


def picture(kind: str, width: float, height: float, alternative: str, *parts: str) -> Markup:
    """An SVG picture. `alternative` is what a screen reader says in its place."""
    return element(
        "svg",
        *parts,
        class_=f"picture {kind}",
        viewBox=f"0 0 {width:g} {height:g}",
        width=width,
        height=height,
        role="img",
        aria_label=alternative,
    )


@lru_cache(maxsize=4096)
def text_width(words: str, size: float) -> float:
    """Estimate the width of a text. Only the browser knows the font."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in words)
    return size * (wide + 0.54 * (len(words) - wide))


def shortened(words: str, size: float, room: float) -> str:
    if text_width(words, size) <= room:
        return words
    while words and text_width(f"{words}…", size) > room:
        words = words[:-1]
    return f"{words.rstrip()}…"
