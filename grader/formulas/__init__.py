"""Exercises written as formulas: one Markdown file, with a block of numpy-like lines.

`syntax` splits the file and parses the block, `functions` lists what a line may call, `solver`
works the lines out on a sheet, and `exercise` puts them together. The text is untrusted: it is
only ever parsed, and never given to `eval` or to a template engine.
"""

from grader.formulas.exercise import FormulaExercise, read_exercise
from grader.formulas.syntax import LONGEST_TEXT, FormulaError, has_formulas, normal_name

__all__ = [
    "LONGEST_TEXT",
    "FormulaError",
    "FormulaExercise",
    "has_formulas",
    "normal_name",
    "read_exercise",
]
