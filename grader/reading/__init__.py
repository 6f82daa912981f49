"""Turns what a student typed or sent into cells, or says why it cannot.

Text passes through `notation`, `labels`, `numbers`, `arrays` and `formulas`, in that order. No
stage guesses: text with two meanings raises `Unreadable`, whose message says what to change.
"""

from grader.reading.choices import read_choices
from grader.reading.labels import formula_digest
from grader.reading.numbers import read_numbers
from grader.reading.refusals import Misfit, Unreadable

__all__ = ["Misfit", "Unreadable", "formula_digest", "read_choices", "read_numbers"]
