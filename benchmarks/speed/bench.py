"""What each part is given: the releases, how much to do, and empty databases of one kind."""

import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.speed.course import Course, open_course
from benchmarks.speed.releases import CURRENT, Release
from benchmarks.speed.servers import Running, cpu_seconds
from grader.settings import DEFAULT_RATE_LIMIT, Settings
from tests.support.postgresql import Cluster

# What was measured, its figure, and the target or a remark.
# The limit is still counted, but nobody reaches it.
UNREACHED_RATE_LIMIT = 100_000

Row = tuple[str, str, str]

_FEWEST = 4


@dataclass(frozen=True)
class Cost:
    """Seconds of processor time, which a busy machine distorts less than it does waits."""

    whole: float
    database: float


@dataclass(frozen=True)
class Bench:
    """With no cluster, the databases are SQLite's. The current release comes first."""

    cluster: Cluster | None
    releases: Sequence[Release] = (CURRENT,)
    scale: float = 1
    rounds: int = 5
    # The last five minutes before a deadline are played four times as fast.
    rush_seconds: float = 75

    def scaled(self, count: int) -> int:
        return max(_FEWEST, round(count * self.scale))

    def cost(self, server: Running, work: Callable[[], object]) -> Cost:
        """What the server and its database spend on the work. SQLite is part of the server."""

        def so_far() -> tuple[float, float]:
            return server.cpu_seconds(), cpu_seconds(self.cluster.pid) if self.cluster else 0

        before = so_far()
        work()
        own, database = (after - then for after, then in zip(so_far(), before, strict=True))
        return Cost(own + database, database)

    @contextmanager
    def course(
        self, students: int, release: Release = CURRENT, rate_limit: int = DEFAULT_RATE_LIMIT
    ) -> Iterator[Course]:
        """A course with a database and a running server of its own."""
        name, url = f"speed_{uuid.uuid4().hex}", None
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            if self.cluster:
                url = self.cluster.create(name)
                stack.callback(self.cluster.drop, name)
            settings = Settings(folder, url, rate_limit=rate_limit)
            yield stack.enter_context(open_course(release, settings, students))

    @contextmanager
    def courses(
        self, students: int, rate_limit: int = DEFAULT_RATE_LIMIT
    ) -> Iterator[list[Course]]:
        """The same course under each release."""
        with ExitStack() as stack:
            yield [stack.enter_context(self.course(students, r, rate_limit)) for r in self.releases]


def ratio(these: Sequence[float], those: Sequence[float]) -> str:
    """The median and range of each round's ratio, in which the machine's speed cancels out."""
    each = [this / that for this, that in zip(these, those, strict=True)]
    return f"{median(each):.2f}× ({min(each):.2f} to {max(each):.2f})"


def milliseconds(rounds: Sequence[float]) -> str:
    return f"{median(rounds) * 1e3:,.1f} ms"


def target(course: Course, text: str) -> str:
    """Only the current release has targets."""
    return text if course.release == CURRENT else ""
