"""`python -m benchmarks.drills [WORD ...]` runs the drills whose names hold all those words."""

import sys
import tempfile
import traceback
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.drills import hanging, limits, outages, postgresql, stopping
from grader.settings import Settings
from tests.support.postgresql import Cluster

Drill = Callable[[Settings], str]

KILLS = 20
OUTAGE_SECONDS = 10
POOLED_ATTEMPTS = 1000
_WORKERS = {"threaded": ("--threads", "4"), "sync": ("--threads", "1")}
_WITH_OWN_CLUSTER = {
    "read-only": partial(postgresql.read_only, seconds=OUTAGE_SECONDS),
    "failover": partial(postgresql.failover, seconds=OUTAGE_SECONDS),
    "pgbouncer": partial(postgresql.pgbouncer, attempts=POOLED_ATTEMPTS),
    "pgbouncer faults": partial(postgresql.faults_behind_pgbouncer, seconds=OUTAGE_SECONDS),
}


def main(words: list[str]) -> int:
    failures = 0
    with Cluster(durable=True) as cluster:
        for name, drill in _drills(cluster):
            if not all(word in name for word in words):
                continue
            with tempfile.TemporaryDirectory() as folder:
                url = cluster.create(f"drill_{uuid.uuid4().hex}") if "postgresql" in name else None
                try:
                    print(f"{name}: {drill(Settings(Path(folder, 'data'), url))}", flush=True)
                except Exception:
                    failures += 1
                    print(f"{name}: FAILED\n{traceback.format_exc()}", flush=True)
    return 1 if failures else 0


def _drills(cluster: Cluster) -> Iterator[tuple[str, Drill]]:
    faults: dict[str, outages.Fault] = {
        "restart": lambda _: outages.stopped(cluster, "fast"),
        "crash": lambda _: outages.stopped(cluster, "immediate"),
        "freeze": lambda _: outages.frozen(cluster),
    }
    for kind, options in _WORKERS.items():
        for database in ("sqlite", "postgresql"):
            yield f"kill {database} {kind}", partial(stopping.kill_9, times=KILLS, options=options)
            yield f"sigterm {database} {kind}", partial(stopping.terminate, options=options)
        outage = partial(outages.outage, seconds=OUTAGE_SECONDS, options=options)
        for name, fault in faults.items():
            yield f"{name} postgresql {kind}", partial(outage, faults=[fault])
        for name, drill in _WITH_OWN_CLUSTER.items():
            yield f"{name} postgresql {kind}", partial(drill, options=options)
        yield f"lock sqlite {kind}", partial(_locked, outage)
        yield f"disk sqlite {kind}", partial(_full_disk, outage)
        for way in hanging.WAYS:
            yield f"hang web {way} {kind}", partial(hanging.in_web_worker, way=way, options=options)
    yield "disk postgresql", _full_postgresql_disk
    yield "limits", partial(limits.edges, limits=limits.ALL, growth=True)
    for way in hanging.WAYS:
        yield f"hang job {way}", partial(hanging.in_job_worker, way=way)
    for way in ("loop", "sleep"):
        yield f"hang load {way}", partial(hanging.at_load, way=way)


def _locked(outage: Callable[..., str], settings: Settings) -> str:
    return outage(settings, faults=[lambda _: outages.locked(settings)])


def _full_disk(outage: Callable[..., str], settings: Settings) -> str:
    with outages.small_disk(settings.data_dir) as fill:
        return outage(settings, faults=[fill])


def _full_postgresql_disk(settings: Settings) -> str:
    """Its tables are on the small disk, and its log is not."""
    with Cluster() as cluster, outages.small_disk(cluster.folder / "small") as fill:
        if fill is outages.size_limited:
            return "left out, as this account may not mount a disk"
        url = cluster.create_in(cluster.folder / "small" / "tables", "drill")
        return outages.outage(replace(settings, database_url=url), [fill], OUTAGE_SECONDS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
