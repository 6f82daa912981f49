"""`python -m benchmarks.speed [PART ...] [sqlite|postgresql]`. What is not narrowed runs whole."""

import sys
from contextlib import nullcontext

from benchmarks.speed import drawing, growth, preview, regrade, submissions
from benchmarks.speed.bench import Bench
from grader.cli.console import print_table
from tests.support.postgresql import Cluster

PARTS = {
    "submissions": submissions.measure,
    "regrade": regrade.measure,
    "drawing": drawing.measure,
    "preview": preview.measure,
    "growth": growth.measure,
}
DATABASES = ("sqlite", "postgresql")


def main(words: list[str]) -> None:
    if set(words) - {*PARTS, *DATABASES}:
        sys.exit(f"Choose among: {', '.join([*PARTS, *DATABASES])}.")
    for part in [name for name in PARTS if name in words] or PARTS:
        for database in [name for name in DATABASES if name in words] or DATABASES:
            with Cluster(durable=True) if database == "postgresql" else nullcontext() as cluster:
                print_table(
                    (f"{part}, {database}", "figure", "target"), PARTS[part](Bench(cluster))
                )


if __name__ == "__main__":
    main(sys.argv[1:])
