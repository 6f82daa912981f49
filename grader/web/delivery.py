"""Keeps downloads few and small: static files are cached by version, and text is compressed.

A template needs only `url_for("static", filename=…)`, which adds the file's version.
"""

import gzip
import hashlib
import mimetypes
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from flask import Flask, Response, request
from flask_compress import Compress
from werkzeug.exceptions import NotFound

_STATIC = Path(__file__).with_name("static")
_FOR_GOOD = "public, max-age=31536000, immutable"
_SMALLEST_TO_COMPRESS = 1400  # A smaller reply fits into one packet as it is.


@dataclass(frozen=True)
class _StaticFile:
    mimetype: str | None
    version: str
    plain: bytes
    gzipped: bytes


def register_delivery(app: Flask) -> None:
    """Call this before any other `after_request`, so that compression comes last."""
    _static_files()
    app.add_url_rule("/static/<path:filename>", "static", _send_static)
    app.url_defaults(_add_version)
    app.config.update(
        COMPRESS_REGISTER=False,
        COMPRESS_MIMETYPES=["text/html", "application/json"],
        COMPRESS_ALGORITHM=["zstd", "gzip"],
        # Every page is compressed anew, so speed matters more than the last few bytes.
        COMPRESS_ZSTD_LEVEL=1,
        COMPRESS_LEVEL=1,
        # An export would lose its length, by which an HTTP/1.0 client sees that it is cut short.
        COMPRESS_STREAMS=False,
        COMPRESS_EVALUATE_CONDITIONAL_REQUEST=False,
    )
    compress = Compress(app)
    app.after_request(lambda reply: compress.after_request(reply) if _may_shrink(reply) else reply)


@cache
def _static_files() -> dict[str, _StaticFile]:
    """The files are read once, so a version always names the bytes that this process sends."""
    files = {}
    for path in filter(Path.is_file, _STATIC.rglob("*")):
        plain = path.read_bytes()
        files[path.relative_to(_STATIC).as_posix()] = _StaticFile(
            mimetype=mimetypes.guess_type(path)[0],
            version=hashlib.sha256(plain).hexdigest()[:12],
            plain=plain,
            gzipped=gzip.compress(plain, mtime=0),
        )
    return files


def _add_version(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint == "static":
        values["v"] = _static_files()[values["filename"]].version


def _send_static(filename: str) -> Response:
    file = _static_files().get(filename)
    if file is None:
        raise NotFound
    reply = Response(file.plain, mimetype=file.mimetype, headers={"Vary": "Accept-Encoding"})
    if request.accept_encodings["gzip"]:
        reply.set_data(file.gzipped)
        reply.content_encoding = "gzip"
    # During an upgrade, a page from one node may ask another for a version that it does not have.
    # That reply must not be kept under the other version's address.
    if request.args.get("v") == file.version:
        reply.headers["Cache-Control"] = _FOR_GOOD
    return reply


def _may_shrink(reply: Response) -> bool:
    if (reply.content_length or 0) < _SMALLEST_TO_COMPRESS:
        return False
    # Compression would change an ETag, which clients send back as the version of what they edit.
    if request.endpoint == "static" or "ETag" in reply.headers:
        return False
    # Another site can make a browser ask for pages that repeat a guess, and their compressed sizes
    # would give away a CSRF token or a mark (BREACH). Browsers say which site caused a request.
    is_own = request.headers.get("Sec-Fetch-Site") in ("same-origin", "none")
    return is_own or "Cookie" not in request.headers
