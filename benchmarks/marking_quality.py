"""How fairly simulated students are marked, by replay and by fixed tolerances.

Run it as `python -m benchmarks.marking_quality`; `--quick` takes 10 variants in place of 500.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import click
import numpy as np

from benchmarks import students
from benchmarks.students import Array, Student
from grader.cli.console import print_table
from grader.marking import Problem, Result, Rules, mark, read_answers
from grader.plugins import load_catalogue
from grader.plugins.check.students import Tally

Work = Callable[[Mapping[str, Any], Student], None]
Paper = dict[str, Array]

SUBJECTS: dict[str, tuple[Work, Sequence[tuple[str, tuple[str, ...]]]]] = {
    "mlp-forward": (students.work_network, students.NETWORK_MISTAKES),
    "tiny-transformer": (students.work_transformer, students.TRANSFORMER_MISTAKES),
}
# The exercise, and the numbers that replace its generated ones.
HABIT_SUBJECTS: dict[str, tuple[Work, str, Mapping[str, Any]]] = {
    "RMSNorm": (students.work_normalization, "normalization", {}),
    "LayerNorm": (students.work_normalization, "normalization", {"kind": "layer", "eps": 1e-5}),
    "tiny-transformer": (students.work_transformer, "tiny-transformer", {}),
    "sigmoid mlp-backprop": (
        students.work_backpropagation,
        "mlp-backprop",
        {"activation": "sigmoid", "learning_rate": 0.1},
    ),
}
QUICK = 10  # variants
FIXED = {"±0.001": (0.001, 0.0), "1%": (0.0, 0.01)}
APART = 0.02  # a mistake can be told from the key, or from another, at this distance


def marked(problem: Problem, paper: Paper) -> Result:
    answers = {step.name: paper[step.name].tolist() for step in problem.asked}
    return mark(problem, read_answers(problem, answers))


def handed_in(problem: Problem, work: Work, student: Student) -> Result:
    with np.errstate(all="ignore"):
        work(problem.config, student)
    return marked(problem, student.paper)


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

    def count_wrong_steps(
        self, row: str, problem: Problem, paper: Paper, hit: Callable[[list[str]], bool]
    ) -> None:
        result = marked(problem, paper)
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
        names = list(self.key)
        for number in range(count):
            some = self.random.choice(names, self.random.integers(1, len(names)), replace=False)
            problem = (
                (self.usual, self.whole)[number] if number < 2 else self.pose(Rules(list(some)))
            )
            paper = self.paper_of(Student(rounds, problem.decimals))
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
            named = any(step.mistake for step in marked(problem, paper).steps)
            self.tallies[row, "replay"].count(named)

    def lazy(self, problem: Problem) -> None:
        number = self.random.choice([0, 0.5, 1, -1, 2, 1.414])
        paper = {name: np.full_like(key, number) for name, key in self.key.items()}
        tally = self.tallies["cells given follow-through for one number in every box", "replay"]
        for cell in (cell for step in marked(problem, paper).steps for cell in step.cells):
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
            result = marked(problem, paper)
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


def measure_habits(subject: str, variants: int) -> dict[tuple[str, str], Tally]:
    """Each habit on the default steps and on all: with no fault, and with four slips of 0.02."""
    work, exercise, overrides = HABIT_SUBJECTS[subject]
    plugin = load_catalogue().plugins[exercise]
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    random = np.random.default_rng(0)
    for seed, ask in product(range(variants), (None, "all")):
        problem = plugin.pose(plugin.configure(seed, overrides), Rules(ask))
        for habit in students.HABITS:
            student = partial(Student, True, problem.decimals, habit=habit)
            tallies[habit, "lose marks"].count(handed_in(problem, work, student()).score < 1)
            for size in (0.02, -0.02) * 2:
                step = problem.asked[random.integers(len(problem.asked))]
                slip = (step.name, int(random.integers(step.key.size)), size)
                result = handed_in(problem, work, student(slip=slip))
                caught = next(mark for mark in result.steps if mark.step is step).status == "wrong"
                tallies[habit, "slips caught at their own step"].count(caught)
    return tallies


def measure_no_work(exercise: str, variants: int) -> tuple[list[float], list[float]]:
    """The scores of students who invent steps: as marked, and with no follow-through credit."""
    plugin = load_catalogue().plugins[exercise]
    work, inventions = students.NO_WORK[exercise]

    def scores(rules: Rules) -> list[float]:
        problems = [plugin.pose(plugin.configure(v), rules) for v in ("default", *range(variants))]
        return [
            handed_in(problem, work, Student(True, invents=invents)).score
            for problem, invents in product(problems, inventions)
        ]

    return scores(Rules()), scores(Rules(follow_through=0))


@click.command()
@click.option("--variants", default=500)
@click.option("--quick", is_flag=True, help=f"Only {QUICK} variants of each exercise.")
@click.option("--only", type=click.Choice(["marks", "habits", "no-work"]), help="One part alone.")
def main(variants: int, quick: bool, only: str | None) -> None:
    variants = QUICK if quick else variants
    if only in (None, "marks"):
        for exercise in SUBJECTS:
            _print(exercise, measure(exercise, variants))
    if only in (None, "habits"):
        for subject in HABIT_SUBJECTS:
            _print(subject, measure_habits(subject, variants))
    if only in (None, "no-work"):
        rows = []
        for exercise in students.NO_WORK:
            scores, floors = measure_no_work(exercise, variants)
            shares = (np.mean(scores), max(scores), max(floors))
            rows.append((exercise, len(scores), *(f"{share:.0%}" for share in shares)))
        print_table(("no work", "students", "mean", "best", "best with no follow-through"), rows)


def _print(title: str, tallies: Mapping[tuple[str, str], Tally]) -> None:
    columns = list(dict.fromkeys(column for _, column in tallies))
    rows = [
        (row, *(_written(tallies.get((row, column))) for column in columns))
        for row in dict.fromkeys(row for row, _ in tallies)
    ]
    print_table((title, *columns), rows)


def _written(tally: Tally | None) -> str:
    return f"{tally} ({tally.hits / tally.tries:.1%})" if tally else ""


if __name__ == "__main__":
    main()
