"""How fairly simulated students are marked, by replay and by fixed tolerances.

Run it as `python -m benchmarks.marking_quality`.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import click
import numpy as np

from benchmarks import students
from benchmarks.students import Array, Student
from grader.cli.tables import print_table
from grader.marking import Problem, Result, Rules, mark, read_answers
from grader.plugins import load_catalogue
from grader.plugins.check.students import Tally

Work = Callable[[Mapping[str, Any], Student], None]
Paper = dict[str, Array]

SUBJECTS: dict[str, tuple[Work, Sequence[tuple[str, tuple[str, ...]]]]] = {
    "mlp-forward": (students.work_network, students.NETWORK_MISTAKES),
    "tiny-transformer": (students.work_transformer, students.TRANSFORMER_MISTAKES),
}
FIXED = {"±0.001": (0.001, 0.0), "1%": (0.0, 0.01)}
APART = 0.02  # a mistake can be told from the key, or from another, at this distance


@dataclass
class Sitting:
    """One variant of one exercise."""

    work: Work
    config: Mapping[str, Any]
    pose: Callable[[Rules], Problem]
    random: np.random.Generator
    tallies: dict[tuple[str, str], Tally]

    def __post_init__(self) -> None:
        self.usual, self.whole = self.pose(Rules()), self.pose(Rules(ask="all"))
        self.key = self.paper_of(Student(decimals=12))

    def paper_of(self, student: Student) -> Paper:
        with np.errstate(all="ignore"):
            self.work(self.config, student)
        return student.paper

    def marked(self, problem: Problem, paper: Paper) -> Result:
        answers = {step.name: paper[step.name].tolist() for step in problem.asked}
        return mark(problem, read_answers(problem, answers))

    def count_wrong_steps(
        self, row: str, problem: Problem, paper: Paper, hit: Callable[[list[str]], bool]
    ) -> None:
        result = self.marked(problem, paper)
        wrong = [step.step.name for step in result.steps if step.score < 1]
        self.tallies[row, "replay"].count(hit(wrong))
        for column, (atol, rtol) in FIXED.items():
            wrong = [
                step.name
                for step in problem.asked
                if not np.allclose(paper[step.name], self.key[step.name], rtol, atol + 1e-12)
            ]
            self.tallies[row, column].count(hit(wrong))

    def faultless(self, rounds: bool, count: int) -> None:
        paper = self.paper_of(Student(rounds))
        names = list(self.key)
        for number in range(count):
            some = self.random.choice(names, self.random.integers(1, len(names)), replace=False)
            problem = (
                (self.usual, self.whole)[number] if number < 2 else self.pose(Rules(list(some)))
            )
            self.count_wrong_steps("faultless students who lose marks", problem, paper, bool)

    def slipping(self, problem: Problem, rounds: bool, size: float) -> tuple[str, Paper]:
        step = problem.asked[self.random.integers(len(problem.asked))]
        slip = (
            step.name,
            int(self.random.integers(step.key.size)),
            size * self.random.choice([-1, 1]),
        )
        return step.name, self.paper_of(Student(rounds, slip=slip))

    def slips(self, problem: Problem, rounds: bool) -> None:
        step, paper = self.slipping(problem, rounds, 0.02)
        self.count_wrong_steps(
            "slips that cost exactly their own step", problem, paper, [step].__eq__
        )
        for row, size in (
            ("random slips given a false cause", 0.02 * 100 ** self.random.random()),
            ("whole-number slips given a false cause", float(self.random.integers(1, 10))),
        ):
            _, paper = self.slipping(problem, rounds, size)
            named = any(step.mistake for step in self.marked(problem, paper).steps)
            self.tallies[row, "replay"].count(named)

    def lazy(self, problem: Problem) -> None:
        number = self.random.choice([0, 0.5, 1, -1, 2, 1.414])
        paper = {name: np.full_like(key, number) for name, key in self.key.items()}
        tally = self.tallies["cells given follow-through for one number in every box", "replay"]
        for cell in (cell for step in self.marked(problem, paper).steps for cell in step.cells):
            tally.count(cell == "follow_through")

    def mistaken(
        self, mistakes: Sequence[tuple[str, tuple[str, ...]]], problem: Problem, rounds: bool
    ) -> None:
        papers = [
            (name, self.paper_of(Student(rounds, mistake=name, places=at))) for name, at in mistakes
        ]
        for index in self.random.choice(len(papers), 3, replace=False):
            mistake, paper = papers[index]
            if not all(np.isfinite(value).all() for value in paper.values()):
                continue  # a division by zero: the student would have stopped
            result = self.marked(problem, paper)
            named = {step.step.name: step.mistake for step in result.steps if step.mistake}
            self.tallies["planted mistakes misnamed", "replay"].count(
                bool({*named.values()} - {mistake})
            )
            rivals = [other for name, other in papers if name != mistake]
            step = next((s.name for s in problem.asked if _differ(paper, self.key, s.name)), None)
            if step and all(_differ(paper, rival, step) for rival in rivals):
                self.tallies["distinguishable planted mistakes named", "replay"].count(
                    mistake in named.values()
                )


def _differ(one: Paper, other: Paper, step: str) -> bool:
    return not np.allclose(one[step], other[step], rtol=0, atol=APART)


def measure(exercise: str, variants: int) -> dict[tuple[str, str], Tally]:
    """Each variant has 20 faultless students: half round each step, and half only at the end."""
    plugin = load_catalogue().plugins[exercise]
    work, mistakes = SUBJECTS[exercise]
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    random = np.random.default_rng(0)
    keys = set()
    for seed in range(variants):
        config = plugin.configure(seed)
        sitting = Sitting(work, config, partial(plugin.pose, config), random, tallies)
        for rounds in (True, False):
            sitting.faultless(rounds, 10)
            for problem in (sitting.usual, sitting.whole):
                sitting.slips(problem, rounds)
                sitting.lazy(problem)
                sitting.mistaken(mistakes, problem, rounds)
        if seed < 300:
            keys.add(str(sitting.whole.solution()))
    tallies["distinct keys", "replay"] = Tally(len(keys), min(variants, 300))
    return tallies


@click.command()
@click.option("--variants", default=500)
def main(variants: int) -> None:
    for exercise in SUBJECTS:
        tallies = measure(exercise, variants)
        columns = ("replay", *FIXED)
        rows = [
            (row, *(_written(tallies.get((row, column))) for column in columns))
            for row in dict.fromkeys(row for row, _ in tallies)
        ]
        print_table((exercise, *columns), rows)


def _written(tally: Tally | None) -> str:
    return f"{tally} ({tally.hits / tally.tries:.1%})" if tally else ""


if __name__ == "__main__":
    main()
