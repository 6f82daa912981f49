"""Sends lines as a file, without ever holding all of them."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from flask import Response

CSV = "text/csv"
JSON_LINES = "application/x-ndjson"
_KINDS = {".csv": CSV, ".jsonl": JSON_LINES, ".json": "application/json"}
_CHUNK = 2**16  # characters; a write to the socket for each line would cost more than making it


def download(name: str, lines: Iterable[str]) -> Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    reply = Response(_chunks(lines), headers=headers, mimetype=_KINDS[PurePath(name).suffix])
    reply.headers.set("Content-Disposition", "attachment", filename=name)
    return reply


def _chunks(lines: Iterable[str]) -> Iterator[str]:
    held, size = [], 0
    for line in lines:
        held.append(line)
        size += len(line)
        if size >= _CHUNK:
            yield "".join(held)
            held, size = [], 0
    yield "".join(held)
