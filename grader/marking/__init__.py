"""Compare, follow through, diagnose and score. No input or output, and no clock."""

from grader.marking.feedback import feedback_for
from grader.marking.lines import working_of
from grader.marking.marker import MARKING_VERSION, mark
from grader.marking.problem import Answers, Problem, Rules, read_answers, read_step
from grader.marking.result import Result
from grader.marking.worked import (
    WorkedStep,
    formula_of,
    latex_of,
    steps_on_the_way,
    steps_with_formulas,
    symbols_of,
    worked_solution,
)

__all__ = [
    "MARKING_VERSION",
    "Answers",
    "Problem",
    "Result",
    "Rules",
    "WorkedStep",
    "feedback_for",
    "formula_of",
    "latex_of",
    "mark",
    "read_answers",
    "read_step",
    "steps_on_the_way",
    "steps_with_formulas",
    "symbols_of",
    "worked_solution",
    "working_of",
]
