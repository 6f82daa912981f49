"""The processor time of a submission after 300 earlier attempts, against a student's first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import Any

from benchmarks.speed.bench import UNREACHED_RATE_LIMIT, Bench, Row, milliseconds, ratio, target
from benchmarks.speed.course import Course, Member
from benchmarks.speed.load import prepare, send
from benchmarks.speed.papers import NETWORK, papers

EARLIER = 300
_EACH_ROUND = 10


def measure(bench: Bench) -> Iterator[Row]:
    each, rounds = bench.scaled(_EACH_ROUND), 1 + bench.rounds
    with bench.courses(2 * (1 + each * rounds), UNREACHED_RATE_LIMIT) as courses:
        classes = [_Class(bench, course) for course in courses]
        for _ in range(rounds):
            for one in classes:
                one.take_turn(each)
    for course, one in zip(courses, classes, strict=True):
        for way, costs in one.costs.items():
            firsts, laters = zip(*costs[1:], strict=True)  # the first round warms up
            figure = f"{ratio(laters, firsts)}; {milliseconds(laters)}"
            name = f"{way} after {EARLIER} attempts, {course.release.name}"
            yield name, figure, target(course, "within 1.2×")


class _Class:
    """All have the same numbers, so that no first attempt also pays for preparing the problem."""

    def __init__(self, bench: Bench, course: Course) -> None:
        self.costs = defaultdict[str, list[tuple[float, float]]](list)
        self._bench, self._course, self._values = bench, course, count(100)
        same = papers(NETWORK, 1) * len(course.students)
        self._homework = course.hand_out("hw", NETWORK, own=same)
        self._newcomers = iter(course.students)
        self._ways = {
            "a REST submission": (self._submit, next(self._newcomers)),
            "a visit": (self._visit, next(self._newcomers)),
        }
        for _, veteran in self._ways.values():
            self._submit([veteran] * EARLIER)

    def take_turn(self, each: int) -> None:
        for name, (way, veteran) in self._ways.items():
            first, later = way([*islice(self._newcomers, each)]), way([veteran] * each)
            self.costs[name].append((first / each, later / each))

    def _answers(self) -> Mapping[str, Any]:
        """They are new each time, and always have a slip in the same place."""
        return {**self._homework.papers[0].answers[0], "y": next(self._values)}

    def _submit(self, students: list[Member]) -> float:
        server, path = self._course.server, self._homework.attempts
        requests = [prepare(path, each.token, {"answers": self._answers()}) for each in students]
        return self._bench.cost(server, lambda: send(server.port, requests, 1).expect(201)).whole

    def _visit(self, students: list[Member]) -> float:
        visitors, path = [*map(self._course.sign_in, students)], self._homework.worksheet

        def visit() -> None:
            for visitor in visitors:
                visitor.submit(path, visitor.get(path), self._answers())
                visitor.leave()

        return self._bench.cost(self._course.server, visit).whole
