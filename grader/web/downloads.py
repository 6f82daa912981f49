"""Sends lines as a file, without ever holding all of them in memory."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import PurePath
from tempfile import TemporaryFile

from flask import Response, request
from werkzeug.wsgi import wrap_file

CSV = "text/csv"
JSON_LINES = "application/x-ndjson"
_KINDS = {".csv": CSV, ".jsonl": JSON_LINES, ".json": "application/json", ".md": "text/markdown"}
_CHUNK = 2**16  # characters; a write to the socket for each line would cost more than making it


def download(name: str, lines: Iterable[str]) -> Response:
    """Stream lines as a file. If that fails midway, the client sees an error, not a short file."""
    # HTTP/1.1 marks the end of a streamed reply. HTTP/1.0, which nginx speaks by default, cannot.
    is_streamed = request.environ["SERVER_PROTOCOL"] != "HTTP/1.0"
    reply = Response(_chunks(lines)) if is_streamed else _with_length(lines)
    reply.mimetype = _KINDS[PurePath(name).suffix]
    reply.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
    reply.headers.set("Content-Disposition", "attachment", filename=name)
    return reply


def _with_length(lines: Iterable[str]) -> Response:
    with ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile())
        file.writelines(line.encode() for line in lines)
        length = file.tell()
        file.seek(0)
        on_failure.pop_all()
    body = wrap_file(request.environ, file)
    return Response(body, headers={"Content-Length": str(length)}, direct_passthrough=True)


def _chunks(lines: Iterable[str]) -> Iterator[str]:
    held, size = [], 0
    for line in lines:
        held.append(line)
        size += len(line)
        if size >= _CHUNK:
            yield "".join(held)
            held, size = [], 0
    yield "".join(held)
