"""Turns what a student typed or sent into cells, or says why it cannot."""

from grader.reading.choices import read_choices
from grader.reading.numbers import read_numbers
from grader.reading.refusals import Unreadable

__all__ = ["Unreadable", "read_choices", "read_numbers"]
