"""Line plots of steps, and heat maps of attention shares.

The lines of a plot differ in their dashes as well as their colour.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from grader.engine import Array, figure
from grader.web.figures.markup import element, picture, shortened, text, text_width
from grader.web.figures.notation import Layout
from grader.web.figures.typesetting import plain

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 340, 44, 318, 12, 212
_STYLES = 3
_TICKS = 6

_CELL, _MARGIN = 56, 24
_DEEPEST = 0.6  # any deeper, and the figure on it would be hard to read


@dataclass(frozen=True)
class _Axis:
    ticks: list[float]
    start: float
    end: float

    def place(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return round(self.start + (value - low) / (high - low) * (self.end - self.start), 1)


def draw_plot(x: Sequence[float], lines: Mapping[str, Array]) -> Markup:
    """Draw a line plot. `lines` maps each label in the legend to its values at each x."""
    points = {name: sorted(zip(x, y.ravel().tolist(), strict=True)) for name, y in lines.items()}
    across = _Axis(_ticks(x), _LEFT, _RIGHT)
    up = _Axis(_ticks([y for line in points.values() for _, y in line]), _BOTTOM, _TOP)
    parts = [*_grid(across, up)]
    for number, (name, line) in enumerate(points.items()):
        placed = [(across.place(a), up.place(b)) for a, b in line]
        parts.append(_line(number, name, placed))
    spoken = "; ".join(
        f"{name}: " + ", ".join(f"({_number(a)}, {_number(b)})" for a, b in line)
        for name, line in points.items()
    )
    return picture("plot", _WIDTH, _BOTTOM + 36 + 20 * len(lines), spoken, *parts)


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that enclose the values."""
    low, high = min(values), max(values)
    if math.isclose(low, high, abs_tol=1e-6):
        low, high = low - 1, high + 1
    rough = (high - low) / _TICKS
    power = 10.0 ** math.floor(math.log10(rough))
    gap = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    return [gap * n for n in range(math.floor(low / gap), math.ceil(high / gap) + 1)]


def _grid(across: _Axis, up: _Axis) -> Iterator[Markup]:
    for tick in across.ticks:
        x = across.place(tick)
        yield element("line", x1=x, y1=_TOP, x2=x, y2=_BOTTOM, class_="rule" if tick else "axis")
        yield text(_number(tick), x, _BOTTOM + 14, "faint")
    for tick in up.ticks:
        y = up.place(tick)
        yield element("line", x1=_LEFT, y1=y, x2=_RIGHT, y2=y, class_="rule" if tick else "axis")
        yield text(_number(tick), _LEFT - 8, y, "faint end")
    yield text("x", _RIGHT + 14, _BOTTOM, "faint")


def _line(number: int, name: str, points: list[tuple[float, float]]) -> Markup:
    legend = _BOTTOM + 42 + 20 * number
    return element(
        "g",
        element("polyline", points=" ".join(f"{x:g},{y:g}" for x, y in points)),
        *(element("circle", cx=x, cy=y, r=3.5) for x, y in points),
        element("polyline", points=f"{_LEFT},{legend} {_LEFT + 26},{legend}"),
        text(shortened(name, 13, _WIDTH - _LEFT - 34), _LEFT + 34, legend, "start"),
        class_=f"series series-{number % _STYLES}",
    )


def _number(value: float) -> str:
    return figure(round(value, 6))


def draw_heat_map(shares: Array, title: str, layout: Layout | None = None) -> Markup:
    """Draw a heat map. Rows and columns that have no headings are numbered."""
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
