"""Builds elements in which every text and attribute is escaped."""

import unicodedata

from markupsafe import Markup, escape


def element(name: str, /, *children: str, **attributes: object) -> Markup:
    """`class_="a"` gives `class="a"`, and `text_anchor` gives `text-anchor`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(_rounded(value))}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{written}>{Markup().join(children)}</{name}>")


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


def _rounded(value: object) -> object:
    return f"{round(value, 2):g}" if isinstance(value, float) else value
