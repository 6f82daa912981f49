"""What each part is given: how much to do, and empty databases of one kind."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.course import Course, open_course
from grader.services.base.site import open_site
from grader.settings import Settings
from tests.support.postgresql import Cluster

# What was measured, its figure, and the target or a remark.
Row = tuple[str, str, str]


@dataclass(frozen=True)
class Bench:
    """With no cluster, the databases are SQLite's."""

    cluster: Cluster | None
    students: int = 1000
    rounds: int = 5
    few_assignments: int = 10
    many_assignments: int = 100

    @property
    def connections(self) -> int:
        """Well below the number of students, or one's attempts could overtake each other."""
        return min(16, self.students // 4)

    @contextmanager
    def course(self) -> Iterator[Course]:
        name = f"speed_{uuid.uuid4().hex}"
        with tempfile.TemporaryDirectory() as folder:
            url = self.cluster.create(name) if self.cluster else None
            site = open_site(Settings(Path(folder), url))
            try:
                yield open_course(site, self.students)
            finally:
                site.database.close()
                if self.cluster:
                    self.cluster.drop(name)
