"""Students who submit without a pause, and send again whatever was not acknowledged."""

import time
from collections import Counter
from dataclasses import dataclass
from threading import Event, Thread
from typing import Self

import requests
from sqlalchemy import select

from benchmarks.drills.course import ASSIGNMENT, Course, eventually
from grader.storage.database import Database
from grader.storage.tables import attempts, enrolments, marks

_MOST_EACH = 20_000
_RETRY_SECONDS = 0.05


@dataclass(frozen=True)
class Reply:
    """`status` is None if the connection failed."""

    status: int | None
    seconds: float
    retry_after: str | None = None


class Crowd:
    """Each answer is unique. Half the students send no idempotency key, and rely on repeats."""

    def __init__(self, course: Course, url: str = "") -> None:
        self.url = url
        self.replies: list[Reply] = []
        self._course = course
        self._acknowledged: dict[tuple[str, int], int] = {}
        self._unsure: set[tuple[str, int]] = set()
        self._leaving = Event()
        self._threads = [
            Thread(target=self._study, args=[name, index % 2 == 0], daemon=True)
            for index, name in enumerate(course.students)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        for thread in self._threads:
            thread.join()

    def wait_for_attempts(self, count: int = 30) -> None:
        enough = len(self._acknowledged) + count
        eventually(lambda: len(self._acknowledged) >= enough)

    def wait_for_refusals(self, count: int = 30) -> None:
        enough = len(self._refusals()) + count
        eventually(lambda: len(self._refusals()) >= enough)

    def audit(self, *allowed: int | None, all_answered: bool = False) -> str:
        """Hold the database against what was acknowledged. `allowed` are the other replies."""
        statuses = Counter(reply.status for reply in self.replies)
        assert set(statuses) <= {200, 201, *allowed}, f"The replies were {statuses}."
        assert all(reply.retry_after for reply in self._refusals()), "A 503 had no Retry-After."
        stored = self._stored()
        ids = dict(stored)
        assert len(ids) == len(stored), "An attempt was stored twice."
        assert self._acknowledged.items() <= ids.items(), "An acknowledged attempt was lost."
        unanswered = set(ids) - set(self._acknowledged)
        assert unanswered <= (set() if all_answered else self._unsure), f"No reply: {unanswered}"
        seen = ", ".join(f"{n} × {status or 'no reply'}" for status, n in statuses.most_common())
        return f"{len(self._acknowledged)} acknowledged, none lost or doubled ({seen})"

    def slowest_refusal(self) -> float:
        return max(reply.seconds for reply in self._refusals())

    def _refusals(self) -> list[Reply]:
        return [reply for reply in self.replies if reply.status == 503]

    def _study(self, name: str, with_key: bool) -> None:
        for y in range(100, 100 + _MOST_EACH):
            while (attempt_id := self._submit(name, y, with_key)) is None:
                if self._leaving.wait(_RETRY_SECONDS):
                    self._unsure.add((name, y))
                    return
            self._acknowledged[name, y] = attempt_id
            if self._leaving.is_set():
                return

    def _submit(self, name: str, y: int, with_key: bool) -> int | None:
        if not (url := self.url):
            return None
        body, started = {"answers": {"z": [1, -1], "h": [1, 0], "y": y}}, time.monotonic()
        try:
            reply = self._course.send(
                name, f"{url}{ASSIGNMENT}/problems/p/attempts", body, str(y) if with_key else ""
            )
            attempt_id: int | None = reply.json()["id"] if reply.ok else None
        except requests.RequestException:
            self.replies.append(Reply(None, time.monotonic() - started))
            return None
        seconds = time.monotonic() - started
        self.replies.append(Reply(reply.status_code, seconds, reply.headers.get("Retry-After")))
        return attempt_id

    def _stored(self) -> list[tuple[tuple[str, int], int]]:
        query = (
            select(enrolments.c.username, attempts.c.answers, attempts.c.id, marks.c.score)
            .join_from(attempts, enrolments)
            .outerjoin(marks)
            .where(
                attempts.c.exercise == "mlp-forward",
                enrolments.c.username.in_(self._course.students),
            )
        )
        database = Database(self._course.settings)
        with database.read() as connection:
            rows = connection.execute(query).all()
        database.close()
        assert all(row.score == 2 / 3 for row in rows), "An attempt lacks its mark."
        return [((row.username, row.answers["y"]), row.id) for row in rows]
