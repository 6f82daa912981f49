"""Attention shares as shaded squares, a row for each position that looks."""

import numpy as np
from markupsafe import Markup

from grader.engine import Array
from grader.web.figures.markup import element, picture, text

_CELL, _MARGIN = 56, 24
_DEEPEST = 0.6  # any deeper, and the figure on it would be hard to read


def draw_heat_map(shares: Array, title: str) -> Markup:
    rows, columns = shares.shape
    parts = [text(str(n + 1), _MARGIN / 2, _centre(n), "faint") for n in range(rows)]
    parts += [text(str(n + 1), _centre(n), _MARGIN / 2, "faint") for n in range(columns)]
    for (row, column), share in np.ndenumerate(shares):
        x, y = _centre(column), _centre(row)
        side = _CELL - 4
        square = {"x": x - side / 2, "y": y - side / 2, "width": side, "height": side, "rx": 6}
        depth = _DEEPEST * float(np.clip(share, 0, 1))
        parts += [element("rect", **square, fill_opacity=depth), text(_percent(share), x, y)]
    spoken = "; ".join(", ".join(map(_percent, row)) for row in shares)
    width, height = _MARGIN + columns * _CELL, _MARGIN + rows * _CELL
    return picture("heat-map", width, height, f"{title}: {spoken}", *parts)


def _centre(place: int) -> float:
    return _MARGIN + (place + 0.5) * _CELL


def _percent(share: float) -> str:
    return f"{round(100 * share)}%"
