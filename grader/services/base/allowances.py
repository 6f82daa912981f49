"""What each person may ask of one web process. It is kept in memory, so a check costs no query.

Requests are charged the processor time that they really took. So no route has to declare a cost,
and one that turns out to be costly is limited like any other.
"""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import Lock

from grader.services.base.refusals import TooOften

MINUTE = timedelta(minutes=1)

# A debt is the processor time that someone has used, in seconds, less what has been forgiven.
FORGIVEN_A_SECOND = 0.1
HEAVY_DEBT = 1.0
MOST_DEBT = 10.0
# On one route. This leaves some of a process's threads to everyone else.
AT_ONCE_WHEN_HEAVY = 2
# A route counts as little used until it has taken this share of a heavy debt.
_SHARE_OF_A_ROUTE = 0.2
# Entries that no longer matter are dropped once there are this many.
_TIDY_AT = 10_000


class Allowances:
    """Each person's recent use of this process's time, and their requests that are under way."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._clear_at: dict[str, float] = {}  # when each debt will have been forgiven
        self._under_way = Counter[str]()
        self._lock = Lock()

    def debt(self, key: str) -> float:
        return max(0, self._clear_at.get(key, -math.inf) - self._clock()) * FORGIVEN_A_SECOND

    def enter(self, key: str, route: str, *, is_shared: bool = False) -> None:
        """Begin a request, or raise TooOften. Call `leave` when it is over.

        A route on which little was spent stays open, so heavy use of another cannot keep anyone
        from saving their work. Nor do requests that are under way on other routes. A key that many
        people share, such as an address, is slowed down but never shut out.
        """
        with self._lock:
            here = _on(key, route)
            debt, on_route = self.debt(key), self.debt(here)
            if on_route > HEAVY_DEBT:
                if debt > MOST_DEBT and not is_shared:
                    excess = min(debt - MOST_DEBT, on_route - HEAVY_DEBT)
                    raise TooOften(math.ceil(excess / FORGIVEN_A_SECOND))
                if debt > HEAVY_DEBT and self._under_way[here] >= AT_ONCE_WHEN_HEAVY:
                    raise TooOften(1)
            self._under_way[here] += 1

    def leave(self, key: str, route: str) -> None:
        here = _on(key, route)
        with self._lock:
            self._under_way[here] -= 1
            if not self._under_way[here]:
                del self._under_way[here]

    def charge(self, key: str, seconds: float, route: str | None = None) -> None:
        """A debt is capped, so that nobody is kept waiting for more than a minute."""
        with self._lock:
            now = self._clock()
            if len(self._clear_at) >= _TIDY_AT:
                self._clear_at = {k: at for k, at in self._clear_at.items() if at > now}
            latest = MOST_DEBT / FORGIVEN_A_SECOND + MINUTE.seconds
            self._clear_at[key] = now + min((self.debt(key) + seconds) / FORGIVEN_A_SECOND, latest)
        if route:
            self.charge(_on(key, route), seconds / _SHARE_OF_A_ROUTE)


def _on(key: str, route: str) -> str:
    return f"{key} on {route}"


@dataclass
class _Window:
    ends_at: datetime
    used: float = 0


class Tries:
    """Counts the submissions that this process has begun to read, whatever became of them."""

    def __init__(self) -> None:
        self._windows: dict[str, _Window] = {}
        self._lock = Lock()

    def count(self, person: str, limit: int, now: datetime) -> None:
        """Raise TooOften if this one is over the limit for a minute. A limit of 0 means none."""
        if limit == 0:
            return
        with self._lock:
            if len(self._windows) >= _TIDY_AT:
                self._windows = {k: w for k, w in self._windows.items() if w.ends_at > now}
            window = self._windows.get(person)
            if window is None or not now < window.ends_at <= now + 2 * MINUTE:
                window = self._windows[person] = _Window(now + MINUTE)
            window.used += 1
            if window.used > limit:
                raise TooOften.until(window.ends_at, now)

    def stop(self, person: str, until: datetime) -> None:
        """Refuse all tries until then, since those at other processes have used up the limit."""
        with self._lock:
            self._windows[person] = _Window(until, math.inf)
