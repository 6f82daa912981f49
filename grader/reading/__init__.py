"""Turns what a student typed or sent into cells, or says why it cannot.

Text passes through `notation`, `labels`, `numbers`, `arrays`, `formulas` and `arithmetic`, in that
order. No stage guesses: text with two meanings raises `Unreadable`, whose message says what to
change. `effort` bounds the work of them all.
"""

from grader.reading.choices import read_choices
from grader.reading.effort import TooMuchWork, any_effort, one_effort
from grader.reading.labels import formula_digest
from grader.reading.numbers import read_numbers
from grader.reading.refusals import Misfit, Unreadable

__all__ = [
    "Misfit",
    "TooMuchWork",
    "Unreadable",
    "any_effort",
    "formula_digest",
    "one_effort",
    "read_choices",
    "read_numbers",
]
