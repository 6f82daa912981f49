"""`python -m benchmarks.speed [PART ...] [sqlite|postgresql]`. What is not narrowed runs whole."""

import time
from argparse import ArgumentParser
from contextlib import ExitStack, nullcontext

from benchmarks.speed import (
    browser,
    drawing,
    preview,
    reading,
    regrade,
    repeats,
    rush,
    staff,
    submissions,
    visit,
)
from benchmarks.speed.bench import Bench
from benchmarks.speed.releases import CURRENT, EARLIER_COMMIT, checked_out
from grader.cli.console import print_table
from tests.support.postgresql import Cluster

PARTS = {
    "visit": visit.measure,
    "browser": browser.measure,
    "repeats": repeats.measure,
    "submissions": submissions.measure,
    "staff": staff.measure,
    "rush": rush.measure,
    "regrade": regrade.measure,
    "drawing": drawing.measure,
    "preview": preview.measure,
    "reading": reading.measure,
}
DATABASES = ("sqlite", "postgresql")
# The database is next to no part of what these measure.
ON_SQLITE_ALONE = ("reading", "drawing", "preview")


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.speed")
    known = ", ".join([*PARTS, *DATABASES])
    parser.add_argument("words", nargs="*", metavar="PART or DATABASE", help=known)
    parser.add_argument("--scale", type=float, default=1, help="such as 0.1, for a tenth the size")
    parser.add_argument("--rounds", type=int, default=Bench.rounds)
    parser.add_argument("--rush-seconds", type=float, default=Bench.rush_seconds)
    parser.add_argument("--against", default=EARLIER_COMMIT, help="the commit to compare with")
    parser.add_argument("--alone", action="store_true", help="compare with no other commit")
    given = parser.parse_intermixed_args()
    if set(given.words) - {*PARTS, *DATABASES}:
        parser.error(f"Choose among: {known}.")
    if min(given.scale, given.rounds, given.rush_seconds) <= 0:
        parser.error("The scale, the rounds and the seconds must be above 0.")
    with ExitStack() as stack:
        earlier = () if given.alone else (stack.enter_context(checked_out(given.against)),)
        for part in [name for name in PARTS if name in given.words] or PARTS:
            for database in [name for name in DATABASES if name in given.words] or DATABASES:
                if part in ON_SQLITE_ALONE and database != "sqlite":
                    continue
                started = time.monotonic()
                with nullcontext() if database == "sqlite" else Cluster(durable=True) as cluster:
                    bench = Bench(
                        cluster, (CURRENT, *earlier), given.scale, given.rounds, given.rush_seconds
                    )
                    print_table((f"{part}, {database}", "figure", "target"), PARTS[part](bench))
                print(f"That took {time.monotonic() - started:.0f} s.", flush=True)


if __name__ == "__main__":
    main()
