"""Attention shares as shaded squares, a row for each position that looks."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from grader.engine import Array
from grader.web.figures.latex import plain
from grader.web.figures.markup import element, picture, shortened, text, text_width
from grader.web.figures.notation import Layout

_CELL, _MARGIN = 56, 24
_DEEPEST = 0.6  # any deeper, and the figure on it would be hard to read


def draw_heat_map(shares: Array, title: str, layout: Layout | None = None) -> Markup:
    """Rows and columns without headings are numbered."""
    layout = layout or Layout(shares.shape)
    rows, columns = map(_headings, (layout.row_headings, layout.column_headings), shares.shape)
    left = max(_MARGIN, *(text_width(word, 13) + 8 for word in rows))
    parts = [text(word, left / 2, _MARGIN + _centre(n), "faint") for n, word in enumerate(rows)]
    parts += [text(word, left + _centre(n), _MARGIN / 2, "faint") for n, word in enumerate(columns)]
    for (row, column), share in np.ndenumerate(shares):
        x, y = left + _centre(column), _MARGIN + _centre(row)
        side = _CELL - 4
        square = {"x": x - side / 2, "y": y - side / 2, "width": side, "height": side, "rx": 6}
        depth = _DEEPEST * float(np.clip(share, 0, 1))
        parts += [element("rect", **square, fill_opacity=depth), text(_percent(share), x, y)]
    spoken = "; ".join(", ".join(map(_percent, row)) for row in shares)
    width, height = left + len(columns) * _CELL, _MARGIN + len(rows) * _CELL
    return picture("heat-map", width, height, f"{title}: {spoken}", *parts)


def _headings(words: Sequence[str], length: int) -> list[str]:
    numbers = [str(place + 1) for place in range(length)]
    return [shortened(plain(word) or "?", 13, _CELL) for word in words] or numbers


def _centre(place: int) -> float:
    return (place + 0.5) * _CELL


def _percent(share: float) -> str:
    return f"{round(100 * share)}%"
