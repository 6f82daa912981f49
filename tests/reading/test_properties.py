"""Any array written in any notation reads back; any input gives cells or a clear refusal."""

import json
import math
from decimal import Decimal

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.reading import Unreadable, read_choices, read_numbers

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)

FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000}
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

NUMERALS = [
    lambda x: f"{x:f}",
    lambda x: f"{x:+f}",
    lambda x: f"{x:e}",
    lambda x: f"{x:f}".replace("-", "−"),
    lambda x: f"{x * 100:f}%",
    lambda x: "{}/{}".format(*x.as_integer_ratio()),
    lambda x: r"\frac{{{}}}{{{}}}".format(*x.as_integer_ratio()),
    lambda x: f"{x.scaleb(-x.adjusted()):f}×10{str(x.adjusted()).translate(RAISED)}",
    lambda x: f"np.float64({x:f})",
]
# Start, between entries, between rows, end.
LAYOUTS = [
    ("[[", ", ", "], [", "]]"),
    ("[[", ",", "],[", "]]"),
    ("((", ", ", "), (", "))"),
    ("【【", "、", "】，【", "】】"),
    ("[[", " ", "]\n [", "]]"),
    ("[", " ", "; ", "]"),
    ("", "\t", "\r\n", "\r\n"),
    ("", "   ", "\n", ""),
    ("tensor([[", ", ", "],\n        [", "]], grad_fn=<AddBackward0>)"),
    (r"\begin{pmatrix}", " & ", r" \\ ", r"\end{pmatrix}"),
]
PIECES = [
    *"0123456789.,;+-*/^%=:()[]{}'\"$&_ \t\n²½√π，。−ᵀ₁位\\",
    *("e", "sqrt", "ln", "log", "z1", "array(", r"\frac", r"\begin{bmatrix}", r"\end{bmatrix}"),
]

decimals = st.builds(
    lambda n, places: Decimal(n).scaleb(-places), st.integers(-99999, 99999), st.integers(0, 5)
)
shapes = st.lists(st.integers(1, 3), max_size=3).map(tuple)
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("z"), inner),
    max_leaves=8,
)


@st.composite
def arrays(draw, shapes, cells):
    shape = draw(shapes)
    size = math.prod(shape)
    return np.reshape(draw(st.lists(cells, min_size=size, max_size=size)), shape)


matrices = arrays(st.tuples(st.integers(1, 4), st.integers(1, 4)), decimals)


def written(matrix, numeral, layout):
    start, between_entries, between_rows, end = layout
    return (
        start + between_rows.join(between_entries.join(map(numeral, row)) for row in matrix) + end
    )


@seeded
@given(
    matrices,
    st.sampled_from(NUMERALS),
    st.sampled_from(LAYOUTS),
    st.sampled_from(["", "h = ", "答：", "z₁ ≈ ", "\ufeff"]),
    st.sampled_from([{}, FULL_WIDTH]),
)
def test_any_notation_reads_back(matrix, numeral, layout, label, width):
    text = (label + written(matrix, numeral, layout)).translate(width)
    assert read_numbers(text, matrix.shape) == [float(x) for x in matrix.flat]


@seeded
@given(matrices, st.sampled_from([("", "\t", "\n", ""), ("", ";", "\n", ""), ("", " ", "; ", "")]))
def test_decimal_commas_read_back(matrix, layout):
    text = written(matrix, lambda x: f"{x:.5f}".replace(".", ","), layout)
    assert read_numbers(text, matrix.shape) == [float(x) for x in matrix.flat]


@seeded
@given(
    arrays(shapes, st.floats(allow_nan=False, allow_infinity=False)),
    st.sampled_from([str, repr, np.ndarray.tolist, lambda a: json.dumps(a.tolist(), indent=1)]),
)
def test_what_numpy_and_json_write_reads_back(array, write):
    with np.printoptions(floatmode="unique"):
        assert read_numbers(write(array), array.shape) == list(array.flat)


@seeded
@given(matrices, st.sampled_from(NUMERALS), st.sampled_from(LAYOUTS), st.integers(1, 4))
def test_a_bracketed_list_of_another_size_is_never_read(matrix, numeral, layout, length):
    if layout[0] and matrix.size != length:
        assert outcome(read_numbers, written(matrix, numeral, layout), (length,)) is None


def outcome(read, *arguments):
    try:
        return read(*arguments)
    except Unreadable as refusal:
        assert_is_a_sentence(str(refusal.message))
        return None


def assert_is_a_sentence(text):
    assert text.isprintable()
    assert text.endswith((".", "?"))


@seeded
@given(texts | json_values, shapes)
def test_anything_gives_finite_cells_or_a_refusal(raw, shape):
    if (cells := outcome(read_numbers, raw, shape)) is not None:
        assert len(cells) == math.prod(shape)
        assert all(cell is None or math.isfinite(cell) for cell in cells)


@seeded
@given(texts | json_values, shapes)
def test_anything_gives_options_or_a_refusal(raw, shape):
    if (cells := outcome(read_choices, raw, shape, [["位"], ["1"]])) is not None:
        assert len(cells) == math.prod(shape)
        assert set(cells) <= {None, 0, 1}
