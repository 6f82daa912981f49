"""Marks answers that were collected from a quiz, which the student can no longer put right.

A submission with an unreadable cell is refused. Here that cell counts as blank, and the rest is
marked.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from grader.errors import InputError
from grader.marking import Problem, read_step
from grader.marking.result import nest
from grader.reading import TooMuchWork, Unreadable, any_effort, one_effort, read_numbers
from grader.sdk.steps import Step
from grader.services.attempts.marks import Answers, Mark, mark_answers
from grader.services.exercises import Posed


def mark_unfinished(posed: Posed, answers: Answers, now: datetime) -> Mark:
    """A step that could not be read in full has `unreadable` in its result."""
    # The work of reading them was bounded when they were saved.
    with any_effort():
        given = readable(posed.problem, answers)
        mark = mark_answers(posed, given, now, may_be_blank=True)
    if mark.steps is None:
        return mark
    spoilt = (name for name in given if given[name] != answers.get(name))
    noted = {name: {**mark.steps[name], "unreadable": True} for name in spoilt}
    return replace(mark, steps={**mark.steps, **noted})


def readable(problem: Problem, answers: Answers) -> Answers:
    """Each asked step, with blanks for what cannot be read. Too much work raises InputError."""
    try:
        with one_effort():
            return {
                step.name: _readable_part(problem, step, answers.get(step.name))
                for step in problem.asked
            }
    except TooMuchWork as refusal:
        raise InputError({"answers": refusal.message}) from None


def _readable_part(problem: Problem, step: Step, answer: object) -> object:
    if _can_read(problem, step, answer):
        return answer
    cells = list(_cells(answer))
    # A step that was not given cell by cell has no part that is sure of its place.
    if len(cells) != step.key.size:
        return None
    part = nest([cell if _is_one_cell(step, cell) else None for cell in cells], step.shape)
    return part if _can_read(problem, step, part) else None


def _cells(answer: object) -> Iterator[object]:
    if isinstance(answer, list):
        for item in answer:
            yield from _cells(item)
    else:
        yield answer


def _is_one_cell(step: Step, cell: object) -> bool:
    if step.options:
        return cell in step.options
    try:
        read_numbers(cell, ())
    except TooMuchWork:
        raise
    except Unreadable:
        return False
    return True


def _can_read(problem: Problem, step: Step, answer: object) -> bool:
    try:
        read_step(problem, step, answer)
    except TooMuchWork:
        raise
    except Unreadable:
        return False
    return True
