"""An author's slip in declaring an operation is refused at once, with its cause."""

import pytest

from grader.engine import figure, operation
from grader.errors import AuthorError


def scale(x, factor):
    return x * factor


def test_an_operation_needs_a_formula():
    with pytest.raises(AuthorError, match="no formula"):
        operation(scale)


@pytest.mark.parametrize(("formula", "cell"), [(r"\frac{x}{k}", None), ("{x}", "{x}×{k}")])
def test_a_formula_names_only_parameters(formula, cell):
    with pytest.raises(AuthorError, match="names 'k'"):
        operation(formula, cell=cell)(scale)


@pytest.mark.parametrize("twin", [lambda x: x, lambda x, factor, extra: x])
def test_a_twin_takes_the_same_arguments(twin):
    with pytest.raises(AuthorError, match="'unscaled' does not take"):
        operation("{x}×{factor}")(scale).mistake("unscaled")(twin)


@pytest.mark.parametrize("twin", [lambda x, _: x, lambda x, *_: x])
def test_a_twin_may_ignore_some_arguments(twin):
    scaled = operation("{x}×{factor}")(scale)
    scaled.mistake("unscaled")(twin)
    assert scaled.twin("unscaled")(2, 3) == 2


@pytest.mark.parametrize(
    ("number", "text"),
    [(1e-6, "0.000001"), (-0.0, "0"), (-1.5, "−1.5"), (596049920.0, "596049920"), (1e20, "1e+20")],
)
def test_a_number_is_written_as_on_paper(number, text):
    assert figure(number) == text
