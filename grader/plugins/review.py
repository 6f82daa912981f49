"""What to tell an author about an exercise while they type. It is part of `grader check`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from grader.errors import InputError, Message
from grader.formulas import FormulaExercise
from grader.marking import Problem
from grader.plugins.plugin import Plugin
from grader.plugins.statements import SUBSTITUTION
from grader.plugins.symptoms import applicable_twins, hidden_mistakes
from grader.plugins.variants import quick_flaws

SHARE_OF_DRAWS = 8  # the review makes one in so many of the draws that a student's variant may take
ENOUGH_DRAWS = 30
DRAWS_TO_DIAGNOSE = 3

_PITFALLS = {
    "a value lies on ReLU's kink": Message("a value lies on ReLU's kink"),
    "ReLU lets nothing through": Message("ReLU lets nothing through"),
    "a softmax is saturated": Message("a softmax is saturated"),
    "two scores tie": Message("two scores tie"),
    "the gradient vanishes": Message("the gradient vanishes"),
}


@dataclass(frozen=True)
class KnownMistake:
    id: str
    steps: tuple[str, ...]
    shows: bool  # False if the numbers hide it, or it looks like another


@dataclass(frozen=True)
class Review:
    warnings: list[Message]
    mistakes: list[KnownMistake]
    can_vary: bool


def review(plugin: Plugin) -> Review:
    default = plugin.pose(plugin.configure())
    warnings = [*plugin.cautions, *_of_words(plugin, default), *default.warnings()]
    if default.work.pitfalls:
        warnings.append(Message("The default numbers do not meet a condition in require."))
    drawn, refusal = _sample(plugin) if plugin.generates else ([], None)
    if plugin.generates:
        warnings += _of_draws(drawn, refusal)
    with np.errstate(all="ignore"):
        best = sorted(drawn, key=lambda problem: len(list(quick_flaws(problem))))
    samples = best[:DRAWS_TO_DIAGNOSE] or [default]
    return Review(warnings, _mistakes(samples), can_vary=bool(drawn))


def _of_words(plugin: Plugin, problem: Problem) -> Iterator[Message]:
    wording = plugin.wording(problem)
    for name in SUBSTITUTION.findall(f"{wording.statement} {wording.hint}"):
        yield Message("{name} is not a given, so the statement does not show its value.", name=name)
    if isinstance(plugin.exercise, FormulaExercise):
        for mistake in dict.fromkeys(twin.mistake for twin in problem.work.wiring_mistakes):
            if not wording.feedback(mistake):
                yield Message("The mistake {name} has no feedback.", name=mistake)


def _sample(plugin: Plugin) -> tuple[list[Problem], Message | None]:
    """Some draws that can be set, and the commonest reason why others cannot."""
    random, most = np.random.default_rng(0), plugin.exercise.most_draws
    drawn: list[Problem] = []
    refusals: dict[str, Message] = {}
    counts = Counter[str]()
    for draw in range(most // 2):
        if len(drawn) >= ENOUGH_DRAWS or (drawn and draw >= most // SHARE_OF_DRAWS):
            break
        try:
            problem = plugin.pose_drawn(random)
        except InputError as error:
            refusal = next(iter(error.errors.values()))
        else:
            if not problem.work.pitfalls:
                drawn.append(problem)
                continue
            line = re.search(r"\d+", problem.work.pitfalls[0])
            refusal = Message("The condition on line {line} fails.", line=line and line[0])
        refusals[str(refusal)] = refusal
        counts[str(refusal)] += 1
    return drawn, refusals[counts.most_common(1)[0][0]] if counts else None


def _of_draws(drawn: list[Problem], refusal: Message | None) -> Iterator[Message]:
    if not drawn:
        yield Message(
            "No draw of the numbers works. {cause} Change the ranges in vary, or give everyone "
            "the default numbers.",
            cause=refusal,
        )
        return
    with np.errstate(all="ignore"):
        flaws = [{flaw.reason for flaw in quick_flaws(problem)} for problem in drawn]
    if all(flaws):
        reason = Counter(reason for each in flaws for reason in sorted(each)).most_common(1)[0][0]
        pitfall, _, step = reason.rpartition(" in ")
        yield Message(
            "Every draw that was tried is poor: most often, {pitfall} in {step}. Students get the "
            "best that is found. Change the ranges in vary, or give everyone the default numbers.",
            pitfall=_PITFALLS.get(pitfall, pitfall),
            step=step,
        )
    distinct = len({repr(problem.solution()) for problem in drawn})
    if len(drawn) >= ENOUGH_DRAWS and distinct < len(drawn) / 2:
        yield Message(
            "Many students would have the same answers: {draws} draws gave {distinct} different "
            "keys. Vary more numbers, or widen their ranges.",
            draws=len(drawn),
            distinct=distinct,
        )


def _mistakes(samples: list[Problem]) -> list[KnownMistake]:
    steps: dict[str, dict[str, None]] = {}
    showing: set[str] = set()
    for problem in samples:
        twins = applicable_twins(problem)
        for twin in twins:
            steps.setdefault(twin.mistake, {})[twin.step] = None
        showing |= {twin.mistake for twin in twins} - set(hidden_mistakes(problem))
        if showing == set(steps):
            break
    return [KnownMistake(each, tuple(places), each in showing) for each, places in steps.items()]
