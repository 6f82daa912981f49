"""The processor time of the costliest answers within the limits, from request to reply."""

import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from werkzeug.test import TestResponse

from benchmarks.speed.bench import Bench, Row
from grader.marking import Problem
from grader.marking.result import nest
from grader.reading.refusals import MAX_FORMULA_LENGTH, MAX_TEXT_LENGTH
from grader.services.attempts.store import MAX_CHARACTERS
from grader.services.base.site import open_site
from grader.settings import Settings
from grader.web.app import create_app
from tests.support.school import TEXTBOOK, Classroom
from tests.support.visitor import Visitor

TARGET = "under 100 ms"
# Each of these is repeated, and strains another stage of the reader.
UNITS = ("∛2", "log2/", ".5^", "1+", "(1)", "1,", "1 ", "、", "½", "a=", "a1=", "\\frac12", "'1',")
LARGEST = {"exercise": "next-token", "ask": "all"}

Boxes = Mapping[str, list[str]]


def measure(bench: Bench) -> Iterator[Row]:
    """Reading makes no query, so this runs in one process, with no server."""
    with tempfile.TemporaryDirectory() as folder:
        site = open_site(Settings(Path(folder), None, rate_limit=0))
        with closing(site.database):
            yield from _measure(Classroom(site, create_app(site)), bench.rounds)


def _measure(room: Classroom, rounds: int) -> Iterator[Row]:
    room.assign(TEXTBOOK | LARGEST)
    plugin = room.site.catalogue.plugins[LARGEST["exercise"]]
    problem = plugin.pose(plugin.configure()).asking_all()
    browser = Visitor(room.app).sign_in_as(room.site, "ada")
    token = {"csrf_token": browser.csrf_token()}
    post: Callable[..., TestResponse] = browser.post
    submit: Callable[..., TestResponse] = room.ada.submit

    def live(text: str) -> TestResponse:
        return post("/read", token | {"shape": "40", "box": [text, *[""] * 39]})

    def over_rest(boxes: Boxes) -> TestResponse:
        answers = {
            step.name: nest(cells, step.shape) if cells[1:] else cells[0]
            for step in problem.asked
            if (cells := boxes.get(step.name))
        }
        return submit(answers, None)

    def on_the_page(boxes: Boxes) -> TestResponse:
        form = {f"{step}[{n}]": text for step in boxes for n, text in enumerate(boxes[step])}
        return post("/courses/nn/hw/p", token | form)

    def slowest(send: Callable[..., TestResponse], cases: Mapping[str, object]) -> str:
        costs = {name: _cost(partial(send, case), rounds) for name, case in cases.items()}
        worst = max(costs, key=costs.__getitem__)
        return f"{costs[worst] * 1e3:.0f} ms ({worst})"

    texts = {f"{unit} in rows": "\n".join([_formula(unit)] * 40) for unit in UNITS}
    texts |= {f"{unit} in one run": _filled(unit, MAX_TEXT_LENGTH) for unit in UNITS}
    sheets = {f"{unit} in each box": _in_each_box(problem, unit) for unit in UNITS}
    sheets |= {name: _in_two_steps(problem, text) for name, text in texts.items()}
    yield "the costliest live reading", slowest(live, texts), TARGET
    yield "the costliest submission over REST", slowest(over_rest, sheets), TARGET
    yield "the same on the page", slowest(on_the_page, sheets), "with the page that is sent back"
    yield "that page alone", slowest(on_the_page, {"blank": {}}), ""


def _cost(send: Callable[[], TestResponse], rounds: int) -> float:
    costs = []
    for _ in range(rounds):
        started = time.process_time()
        reply = send()
        costs.append(time.process_time() - started)
        assert reply.status_code in (200, 201, 303, 422), reply.text
    return median(costs)


def _filled(unit: str, length: int) -> str:
    return unit * ((length - 1) // len(unit)) + "2"


def _formula(unit: str) -> str:
    return _filled(unit, MAX_FORMULA_LENGTH - 10)


def _in_each_box(problem: Problem, unit: str) -> Boxes:
    steps = [step for step in problem.asked if not step.options]
    text = _filled(unit, MAX_CHARACTERS // sum(step.key.size + 1 for step in steps))
    return {step.name: [text] * step.key.size for step in steps}


def _in_two_steps(problem: Problem, text: str) -> Boxes:
    steps = sorted(problem.asked, key=lambda step: step.key.size)[-2:]
    return {step.name: [text[: MAX_CHARACTERS // 2 - 100]] for step in steps}
