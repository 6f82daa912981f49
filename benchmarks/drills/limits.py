"""Each limit, tried just past and just within it, on a server whose memory is capped."""

import io
import json
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import requests
from openpyxl import Workbook

from benchmarks.drills.course import COURSE, TEXTBOOK, eventually, open_course
from grader.settings import Settings
from tests.support.programs import need_program
from tests.support.server import children_of, serving

MEMORY_BYTES = 768 * 2**20
REFUSAL_SECONDS = 10
_PRACTICE = "/api/v1/exercises/mlp-forward/attempts"
_ROSTER = f"{COURSE}/roster?dry_run=true"
_slugs = (f"a{number}" for number in count())

Send = Callable[[str, bytes], tuple[requests.Response, float]]


@dataclass(frozen=True)
class Limit:
    """`body` is given a size. Past `most`, the refusal holds `words`; within it, no reply does."""

    name: str
    most: int
    path: str
    body: Callable[[int], bytes]
    words: str
    status_within: int


def _json(value: object) -> bytes:
    return json.dumps(value).encode()


def _formulas(size: int) -> bytes:
    """Text that is costly to read, in three steps, since one text may not be as long."""
    room = size - len("zhy")
    lengths = {"z": room // 3, "h": room // 3, "y": room - room // 3 * 2}
    texts = {step: ("(1) " * (length // 4)).ljust(length) for step, length in lengths.items()}
    return _json({"answers": texts})


def _config(size: int) -> bytes:
    config = {"x": "a" * (size - len(json.dumps({"x": ""})))}
    return _json({"slug": next(_slugs), "title": "T", "problems": [{**TEXTBOOK, "config": config}]})


def _rows(size: int) -> bytes:
    return "\n".join(["email", *(f"s{n}@example.edu" for n in range(size - 1))]).encode()


def _workbook(size: int) -> bytes:
    book, file = Workbook(), io.BytesIO()
    for row in (["email"], ["ada@example.edu"]):
        book.worksheets[0].append(row)
    book.save(file)
    with ZipFile(file, "a", ZIP_DEFLATED) as archive:
        used = sum(part.file_size for part in archive.infolist())
        archive.writestr("xl/media/image1.bmp", bytes(size - used))
    return file.getvalue()


def _padded(size: int) -> bytes:
    return _json({"answers": {"y": 3}}).ljust(size)


def _nested(depth: int) -> bytes:
    return b'{"answers": {"y": %b3%b}}' % (b"[" * depth, b"]" * depth)


def _text(size: int) -> bytes:
    return _json({"answers": {"y": "3".ljust(size)}})


QUICK = (
    Limit("body", 2**20, _PRACTICE, _padded, "larger than 1048576 bytes", 201),
    Limit("depth", 32, _PRACTICE, _nested, "more than 32 deep", 422),
    Limit("one text", 20_000, _PRACTICE, _text, "20000 characters", 201),
    Limit("all text", 40_000, _PRACTICE, _formulas, "longer than 40000 characters", 422),
    Limit("config", 100_000, f"{COURSE}/assignments", _config, "100000 characters", 422),
    Limit("xlsx", 100 * 2**20, _ROSTER, _workbook, "more than 100 MB", 200),
)
ALL = (*QUICK, Limit("roster rows", 200_000, _ROSTER, _rows, "more than 200000 rows", 200))


def edges(settings: Settings, limits: Sequence[Limit], *, growth: bool = False) -> str:
    """Times are the server's processor time. `growth` compares them with a quarter size's."""
    lines = [""]
    with _capped(settings) as send:
        for limit in limits:
            past, refusing = send(limit.path, limit.body(limit.most + 1))
            assert 400 <= past.status_code < 500, (limit.name, past.text[:300])
            assert limit.words in past.text, (limit.name, past.text[:300])
            assert refusing < REFUSAL_SECONDS, (limit.name, refusing)
            within, whole = send(limit.path, limit.body(limit.most))
            assert within.status_code == limit.status_within, (limit.name, within.text[:300])
            assert limit.words not in within.text, limit.name
            lines.append(f"{limit.name}: past {refusing:.2f} s, at the limit {whole:.2f} s")
            if growth:
                _, quarter = send(limit.path, limit.body(limit.most // 4))
                assert whole < 8 * quarter + 0.5, (limit.name, quarter, whole)
                lines[-1] += f", at a quarter {quarter:.2f} s"
    return "\n  ".join(lines)


@contextmanager
def _capped(settings: Settings) -> Iterator[Send]:
    course = open_course(settings)
    headers = {"Authorization": f"Bearer {course.tokens['prof']}"}
    with serving(course.settings, "--workers", "1") as server:
        eventually(lambda: len(children_of(server.process.pid)) == 2)
        workers = children_of(server.process.pid)
        for pid in workers:
            cap = [need_program("prlimit"), f"--pid={pid}", f"--data={MEMORY_BYTES}"]
            subprocess.run(cap, check=True)

        def send(path: str, body: bytes) -> tuple[requests.Response, float]:
            before = _processor_seconds(workers)
            reply = requests.post(server.url + path, body, headers=headers, timeout=120)
            return reply, _processor_seconds(workers) - before

        yield send


def _processor_seconds(processes: Sequence[int]) -> float:
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in processes)
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")
