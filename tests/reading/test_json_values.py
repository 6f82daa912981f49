"""Answers that arrive as JSON numbers and lists."""

import math
import subprocess
import sys
from functools import reduce

import pytest

from grader.reading import Unreadable, read_numbers


@pytest.mark.parametrize(
    ("raw", "shape", "cells"),
    [
        *((raw, shape, [3]) for raw in (3, "3", [3], [[3]], "[3]") for shape in [(), (1,), (1, 1)]),
        *(
            (raw, shape, [1, 2])
            for raw in ([1, 2], [[1, 2]], [[1], [2]], "1 2", "1; 2", ["1", "２"])
            for shape in [(2,), (1, 2), (2, 1)]
        ),
        *((raw, (2,), [None, None]) for raw in (None, "", " \n", "\u3000\u200b", [None, " "])),
        ([["1/2", None], ["", 0]], (2, 2), [0.5, None, None, 0]),
        (["1 2", [3, "4"]], (2, 2), [1, 2, 3, 4]),
        ([None, [3, 4]], (2, 2), [None, None, 3, 4]),
        (["0,5", "1 1/2"], (2,), [0.5, 1.5]),
        ([[[1, 2], [3, 4]], "5 6; 7 8"], (2, 2, 2), [1, 2, 3, 4, 5, 6, 7, 8]),
        ([1e308, 10**300], (2,), [1e308, 1e300]),
    ],
)
def test_value_is_read(raw, shape, cells):
    read = read_numbers(raw, shape)
    assert read == cells
    assert all(cell is None or type(cell) is float for cell in read)


@pytest.mark.parametrize("raw", [-0.0, "-0", "-0.", "[-0.0]", "−0", "0*-1", "-1e-999"])
def test_zero_has_no_sign(raw):
    assert math.copysign(1, read_numbers(raw, ())[0]) == 1


@pytest.mark.parametrize(
    ("raw", "shape", "cause"),
    [
        (True, (), "true or false"),
        ([1, False], (2,), "Entry 2: Expected a number, but found true or false."),
        ({"z": 1}, (), "an object"),
        (math.nan, (), "NaN"),
        ([[1, 2], [3, -math.inf]], (2, 2), "Row 2, column 2: NaN and infinity"),
        ([10**400], (), "too large"),
        (3, (2,), "Expected 2 entries, but found one entry."),
        ([], (), "found 0 entries"),
        ([1, 2, 3, 4], (2, 2), "Expected 2 rows of 2 entries, but found 4 entries."),
        ([[1, 2], [3, 4]], (4,), "Expected 4 entries, but found 2 rows of 2 entries."),
        ([[1, 2], 3], (2, 2), "rows differ"),
        (["1 2", "3 x"], (2, 2), "Row 2: Entry 2: “x” is not a number."),
        ([[[1, 2], [3, 4]], [[5, 6], ["?", 8]]], (2, 2, 2), "At (2, 2, 1):"),
        ([reduce(lambda inner, _: [inner], range(5000), 1)], (), "3 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_value_is_refused(raw, shape, cause):
    with pytest.raises(Unreadable) as caught:
        read_numbers(raw, shape)
    assert cause in str(caught.value.message)


def test_plain_answers_do_not_load_numpy():
    program = (
        "import sys; from grader.reading import read_numbers;"
        "read_numbers([1, '2.5'], (2,)); read_numbers('［1，－1］', (2,));"
        "print({'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
