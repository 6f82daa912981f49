"""CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

Value = str | int | float | Decimal | None

# Apostrophes already there count too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_WRAPPED = re.compile(r'="([^"]*)"')


def csv_lines(rows: Iterable[Iterable[Value]]) -> Iterator[str]:
    """One line a row, to be sent as UTF-8. Pass numbers as numbers: text is kept from running."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    mark = "\ufeff"  # Without it, Excel assumes the local code page.
    for row in rows:
        writer.writerow(_guard(value) if isinstance(value, str) else value for value in row)
        yield mark + buffer.getvalue()
        mark = ""
        buffer.seek(0)
        buffer.truncate()


def _guard(text: str) -> str:
    # A lone hyphen is no formula, and Moodle needs it bare.
    return f"'{text}" if text != "-" and _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Undo what keeps a cell as text: a leading apostrophe, or `="0071"`."""
    if text.startswith("'") and (_FORMULA.match(text, 1) or text[1:].isdigit()):
        return text[1:]
    wrapped = _WRAPPED.fullmatch(text)
    return wrapped[1] if wrapped else text
