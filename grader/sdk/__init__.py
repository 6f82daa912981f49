"""The author's contract. `docs/authoring.md` shows it in use."""

from grader.engine.values import Value
from grader.sdk.config import Config, flag, number, numbers, one_of, vectors, whole, wholes, words
from grader.sdk.exercise import Exercise, Numbers, Random, bundled, nonzero
from grader.sdk.sheet import YES_NO, Sheet
from grader.sdk.steps import Tolerance

__all__ = [
    "YES_NO",
    "Config",
    "Exercise",
    "Numbers",
    "Random",
    "Sheet",
    "Tolerance",
    "Value",
    "bundled",
    "flag",
    "nonzero",
    "number",
    "numbers",
    "one_of",
    "vectors",
    "whole",
    "wholes",
    "words",
]
