"""What the commands read and print: JSON for scripts, and tables for people."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import click
from rich import box
from rich.console import Console
from rich.table import Table

from grader.errors import InputError, Message

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

UNWRAPPED = 400  # columns; a pipe has no width to fit


def read_text(file: IO[bytes]) -> str:
    """Read UTF-8 or UTF-16, with or without a byte-order mark, as editors may save it."""
    data = file.read()
    return data.decode(json.detect_encoding(data), errors="replace")


def parse_json(text: str, field: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_refusing_repeats)
    except RecursionError:
        cause = Message("This JSON is nested too deeply.")
    except ValueError as error:
        cause = Message("This is not valid JSON: {cause}.", cause=error)
    raise InputError({field: cause})


def _refusing_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [
        name for name, count in Counter(name for name, _ in pairs).items() if count > 1
    ]:
        raise InputError({repeated[0]: Message("This is given twice.")})
    return dict(pairs)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace"))


def errors_as_json(error: InputError) -> dict[str, dict[str, str]]:
    return {"errors": {field: str(cause) for field, cause in error.errors.items()}}


@contextmanager
def errors_also_as_json(as_json: bool) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if as_json:
            print_json(errors_as_json(error))
        raise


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
