"""The processor time of a visit: open a worksheet, submit it, and see the marks."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from benchmarks.speed.bench import Bench, Row, milliseconds, ratio
from benchmarks.speed.course import SLUG, Course, Homework
from benchmarks.speed.load import send
from benchmarks.speed.papers import ATTEMPTS, NETWORK, TRANSFORMER
from benchmarks.speed.servers import Running, baseline_server
from benchmarks.speed.visitor import Visitor

_STUDENTS = {NETWORK: 100, TRANSFORMER: 24}
_BASELINE_REQUESTS = 1000
_AT_ONCE = 4
_OTHER_PAGES = {
    "a student's course page": f"/courses/{SLUG}",
    "a student's assignment page": f"/courses/{SLUG}/hw",
}


@dataclass
class _Meter:
    """Processor seconds for one piece of work, by round. `work` takes the round's number."""

    bench: Bench
    server: Running
    work: Callable[[int], None]
    pieces: int
    whole: list[float] = field(default_factory=list)
    database: list[float] = field(default_factory=list)

    def take_turn(self, turn: int) -> None:
        cost = self.bench.cost(self.server, partial(self.work, turn))
        self.whole.append(cost.whole / self.pieces)
        self.database.append(cost.database / self.pieces)

    def __str__(self) -> str:
        share = f", {milliseconds(self.database[1:])} of it in PostgreSQL"
        return milliseconds(self.whole[1:]) + (share if self.bench.cluster else "")


def measure(bench: Bench) -> Iterator[Row]:
    for exercise, students in _STUDENTS.items():
        with bench.courses(bench.scaled(students)) as courses:
            yield from _compare(bench, courses, exercise)


def _compare(bench: Bench, courses: list[Course], exercise: str) -> Iterator[Row]:
    homework = [course.hand_out("hw", exercise) for course in courses]
    classes = [[course.sign_in(each) for each in course.students] for course in courses]
    now, *earlier = visits = [
        _Meter(bench, course.server, partial(_visit_all, visitors, work), len(visitors))
        for course, visitors, work in zip(courses, classes, homework, strict=True)
    ]
    others = {
        name: _Meter(
            bench, courses[0].server, partial(_open_all, classes[0], path), len(classes[0])
        )
        for name, path in _OTHER_PAGES.items()
        if exercise == NETWORK
    }
    with baseline_server(courses[0].settings) as bare:
        count = bench.scaled(_BASELINE_REQUESTS)
        requests = [*islice(courses[0].submissions(homework[0]), count)]
        baseline = _Meter(bench, bare, partial(_echo, bare, requests), count)
        for turn in range(1 + bench.rounds):  # the first warms up
            for meter in (baseline, *visits, *others.values()):
                meter.take_turn(turn)
    yield "a baseline request", str(baseline), ""
    for course, meter in zip(courses, visits, strict=True):
        name = f"{exercise} visit, {course.release.name}"
        has_target = meter is now and exercise == NETWORK and not bench.cluster
        yield name, str(meter), ""
        against = ratio(meter.whole[1:], baseline.whole[1:])
        yield f"{name}, against the baseline", against, "13× or less" if has_target else ""
    for course, meter in zip(courses[1:], earlier, strict=True):
        name = f"{exercise} visit, now against {course.release.name}"
        against = ratio(now.whole[1:], meter.whole[1:])
        yield name, against, "0.5× or less" if exercise == NETWORK else ""
    for name, meter in others.items():
        yield name, str(meter), ""


def _echo(bare: Running, requests: list[bytes], _turn: int) -> None:
    send(bare.port, requests, _AT_ONCE).expect(201)


def _visit_all(visitors: list[Visitor], homework: Homework, turn: int) -> None:
    def visit(number: int) -> None:
        visitor, answers = visitors[number], homework.papers[number].answers[turn % ATTEMPTS]
        visitor.submit(homework.worksheet, visitor.get(homework.worksheet), answers)
        visitor.leave()

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(visit, range(len(visitors))))


def _open_all(visitors: list[Visitor], path: str, _turn: int) -> None:
    def look(visitor: Visitor) -> None:
        visitor.get(path)
        visitor.leave()

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(look, visitors))
