"""Tables for a person at a terminal."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

UNWRAPPED = 400  # columns; a pipe has no width to fit


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    width = None if sys.stdout.isatty() else UNWRAPPED
    Console(markup=False, highlight=False, emoji=False, width=width).print(table)


def written(value: object) -> str:
    """A JSON value with a matrix's rows on lines of their own, and no quotes."""
    if isinstance(value, dict):
        return "\n".join(f"{word}: {written(vector)}" for word, vector in value.items())
    if isinstance(value, list):
        between = ",\n " if value and isinstance(value[0], list) else ", "
        return f"[{between.join(map(written, value))}]"
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else str(value)
