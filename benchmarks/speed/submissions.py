"""Submissions a second against the baseline, and the tail of the waits under 64 connections."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from statistics import median

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.load import Run, send
from benchmarks.speed.papers import NETWORK, TRANSFORMER
from benchmarks.speed.servers import Running, baseline_server, grader

CROWD = 64
MOST_STUDENTS = 300


@dataclass
class _Contender:
    name: str
    target: str
    server: Running
    requests: Iterator[bytes]
    rates: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)

    def send(self, count: int, connections: int) -> Run:
        return send(self.server.port, islice(self.requests, count), connections)

    def take_turn(self, count: int, connections: int) -> None:
        before = self.server.cpu_seconds()
        run = self.send(count, connections).expect(201)
        self.rates.append(run.rate)
        self.cpu.append((self.server.cpu_seconds() - before) / len(run.waits))

    def __str__(self) -> str:
        return _speed(median(self.rates[1:]), median(self.cpu[1:]))


def measure(bench: Bench) -> Iterator[Row]:
    bench = replace(bench, students=min(bench.students, MOST_STUDENTS))
    with (
        bench.course() as course,
        baseline_server(course.site.settings) as bare,
        grader(course.site.settings) as shipped,
        grader(course.site.settings, behind_nginx=True) as proxied,
        grader(course.site.settings) as second,
    ):
        entries = [
            ("the baseline", "", bare, NETWORK),
            (f"{NETWORK}, as shipped", "0.4× or more", shipped, NETWORK),
            (f"{NETWORK}, behind nginx", "0.5× or more", proxied, NETWORK),
            (f"{TRANSFORMER}, as shipped", "0.2× or more", second, TRANSFORMER),
        ]
        baseline, *ours = everyone = [
            _Contender(
                name, target, server, course.submissions(course.hand_out(f"hw{n}", exercise))
            )
            for n, (name, target, server, exercise) in enumerate(entries)
        ]
        # A first attempt also finds its numbers in no worker's cache, and changes a grade.
        for count in [bench.students] + [2 * bench.students] * bench.rounds:
            for each in everyone:
                each.take_turn(count, bench.connections)
        yield baseline.name, str(baseline), baseline.target
        for each in ours:
            yield each.name, f"{_against(baseline, each)}; {each}", each.target
        for each in ours:
            share = each.rates[0] / median(baseline.rates[1:])
            figure = f"{share:.2f}× the baseline; {_speed(each.rates[0], each.cpu[0])}"
            yield f"{each.name}, first attempts", figure, ""
        for each in ours[:2]:
            yield _tail(each, each.send(5 * bench.students, CROWD))
        peak = max(server.peak_megabytes() for server in (shipped, proxied, second))
        yield "a worker's memory", f"{peak:.0f} MB", "under 200 MB"


def _speed(rate: float, cpu_seconds: float) -> str:
    return f"{rate:.0f} a second, {cpu_seconds * 1e3:.2f} ms of CPU each"


def _against(baseline: _Contender, ours: _Contender) -> str:
    ratios = [rate / most for rate, most in zip(ours.rates, baseline.rates, strict=True)][1:]
    return f"{median(ratios):.2f}× the baseline ({min(ratios):.2f} to {max(ratios):.2f})"


def _tail(ours: _Contender, run: Run) -> Row:
    failed = sum(count for status, count in run.statuses.items() if status >= 500)
    return (
        f"{ours.name}, {CROWD} connections",
        f"{failed} 5xx in {len(run.waits)}; "
        f"p99 {run.p99 / run.median:.1f}× the median of {run.median * 1e3:.0f} ms",
        "no 5xx; within 4×",
    )
