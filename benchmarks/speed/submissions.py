"""REST submissions a second against the baseline, and the tail of the waits under a crowd."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from statistics import median

from benchmarks.speed.bench import Bench, Row, milliseconds, ratio
from benchmarks.speed.load import Run, send
from benchmarks.speed.papers import NETWORK, TRANSFORMER
from benchmarks.speed.servers import Running, baseline_server, grader

CROWD = 64
STUDENTS = 300


@dataclass
class _Contender:
    name: str
    target: str
    server: Running
    requests: Iterator[bytes]
    rates: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)

    def send(self, count: int, connections: int) -> Run:
        return send(self.server.port, [*islice(self.requests, count)], connections)

    def take_turn(self, count: int, connections: int) -> None:
        before = self.server.cpu_seconds()
        run = self.send(count, connections).expect(201)
        self.rates.append(run.rate)
        self.cpu.append((self.server.cpu_seconds() - before) / len(run.waits))

    def speed(self, rounds: slice) -> str:
        return f"{median(self.rates[rounds]):,.0f} a second, {milliseconds(self.cpu[rounds])} each"


def measure(bench: Bench) -> Iterator[Row]:
    size, first, later = bench.scaled(STUDENTS), slice(1), slice(1, None)
    with (
        bench.courses(size) as (course, *earlier),
        baseline_server(course.settings) as bare,
        grader(course.settings, behind_nginx=True) as proxied,
        grader(course.settings) as second,
    ):
        entries = [
            ("the baseline", "", course, bare, NETWORK),
            (f"{NETWORK}, now", "0.4× or more", course, course.server, NETWORK),
            (f"{NETWORK}, behind nginx", "", course, proxied, NETWORK),
            *((f"{NETWORK}, {old.release.name}", "", old, old.server, NETWORK) for old in earlier),
            (f"{TRANSFORMER}, now", "", course, second, TRANSFORMER),
        ]
        baseline, *ours = everyone = [
            _Contender(name, target, server, held.submissions(held.hand_out(f"hw{n}", exercise)))
            for n, (name, target, held, server, exercise) in enumerate(entries)
        ]
        # A first attempt also finds its numbers in no worker's cache, and changes a grade.
        for count in [size] + [2 * size] * bench.rounds:
            for each in everyone:
                each.take_turn(count, course.connections)
        yield baseline.name, baseline.speed(later), ""
        for each in ours:
            against = ratio(each.rates[later], baseline.rates[later])
            yield each.name, f"{against}; {each.speed(later)}", each.target
        for each in ours:
            share = each.rates[0] / median(baseline.rates[later])
            yield f"{each.name}, first attempts", f"{share:.2f}×; {each.speed(first)}", ""
        for each in ours[:2]:
            yield _tail(each, each.send(5 * size, CROWD))
        peak = max(server.peak_megabytes() for server in (course.server, proxied, second))
        yield "a worker's peak memory", f"{peak:.0f} MB", "under 200 MB"


def _tail(ours: _Contender, run: Run) -> Row:
    failed = sum(count for status, count in run.statuses.items() if status >= 500)
    return (
        f"{ours.name}, {CROWD} connections",
        f"{failed} 5xx in {len(run.waits)}; "
        f"p99 {run.p99 / run.median:.1f}× the median of {run.median * 1e3:.0f} ms",
        "no 5xx; within 4×",
    )
