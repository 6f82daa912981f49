"""A person at the pages. It sends what a browser with a full cache sends, at far less cost."""

import gzip
import html
import re
from collections.abc import Mapping
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode

import numpy as np

from benchmarks.speed.load import MOST_SECONDS
from grader.web.worksheet.boxes import box_name

_HIDDEN = re.compile(r'<input type="hidden"[^>]*? name="(.*?)" value="(.*?)"')
_HEADERS = {
    "Accept": "text/html",
    "Accept-Encoding": "gzip",
    "Accept-Language": "en-GB",
    "Sec-Fetch-Site": "same-origin",
}


class UnexpectedStatus(AssertionError):
    def __init__(self, request: str, status: int) -> None:
        super().__init__(f"{request} got {status}.")
        self.status = status


class Visitor:
    """`address` is that of the page last shown."""

    def __init__(self, port: int) -> None:
        self.address = ""
        self._connection = HTTPConnection("127.0.0.1", port, timeout=5 * MOST_SECONDS)
        self._cookies: dict[str, str] = {}

    def get(self, path: str) -> str:
        return self._send("GET", path, None)

    def post(self, path: str, fields: Mapping[str, str]) -> str:
        """It follows a redirect, and gives the page at the end."""
        return self._send("POST", path, urlencode(fields))

    def submit(self, path: str, worksheet: str, answers: Mapping[str, Any]) -> str:
        """Type the answers into the worksheet's boxes, send them, and give the page of marks."""
        marks = self.post(path, hidden_fields(worksheet) | typed(answers))
        assert "attempt=" in self.address, marks
        assert 'id="result"' in marks, marks
        return marks

    def leave(self) -> None:
        """Hang up, as the server would on someone who stops to think. The cookies are kept."""
        self._connection.close()

    def _send(self, method: str, path: str, body: str | None) -> str:
        headers = _HEADERS | {"Cookie": "; ".join(self._cookies.values())}
        if body is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        self._connection.request(method, path, body, headers)
        reply = self._connection.getresponse()
        content = reply.read()
        for line in reply.headers.get_all("Set-Cookie", []):
            self._cookies[line.partition("=")[0]] = line.partition(";")[0]
        if body is not None and reply.status in (302, 303):
            return self.get(reply.headers["Location"].partition("#")[0])
        if reply.status != 200:
            raise UnexpectedStatus(f"{method} {path}", reply.status)
        self.address = path
        return (gzip.decompress(content) if reply.headers["Content-Encoding"] else content).decode()


def typed(answers: Mapping[str, Any]) -> dict[str, str]:
    """The text for each of a worksheet's boxes, by the box's name."""
    return {
        box_name(step, place): np.format_float_positional(cell, trim="-")
        for step, value in answers.items()
        for place, cell in enumerate(np.ravel(value))
    }


def hidden_fields(page: str) -> dict[str, str]:
    found = _HIDDEN.findall(page.partition("<main")[2].partition("</main>")[0])
    return {html.unescape(name): html.unescape(value) for name, value in found}
