"""A submission, read into one array for each asked step."""

import math
from collections.abc import Mapping

import numpy as np

from grader.engine import Array
from grader.errors import InputError, Message
from grader.marking.problem import Problem
from grader.reading import Unreadable, read_choices, read_numbers
from grader.sdk.steps import Step

Answers = Mapping[str, Array]  # NaN is a blank cell


def read_answers(problem: Problem, raw: object) -> Answers:
    if not isinstance(raw, Mapping):
        raise InputError({"answers": Message("Expected an object of step names and answers.")})
    asked = [step.name for step in problem.asked]
    errors = {
        name: Message("No such step is asked. The steps are: {steps}.", steps=", ".join(asked))
        for name in raw
        if name not in asked
    }
    answers = {}
    for step in problem.asked:
        try:
            answers[step.name] = read_step(problem, step, raw.get(step.name))
        except Unreadable as unreadable:
            errors[step.name] = unreadable.message
    if errors:
        raise InputError(errors)
    if all(math.isnan(cell) for answer in answers.values() for cell in answer.flat):
        raise InputError({"answers": Message("Every step is blank. Answer at least one.")})
    return answers


def read_step(problem: Problem, step: Step, raw: object) -> Array:
    if step.options:
        spellings = [(option, *problem.option_names.get(option, ())) for option in step.options]
        return np.array(read_choices(raw, step.shape, spellings), dtype=float).reshape(step.shape)
    cells = read_numbers(raw, step.shape, step.name, problem.formula_digests.get(step.name))
    return np.array(cells, dtype=float).reshape(step.shape)
