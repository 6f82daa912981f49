import math
from contextlib import suppress

import pytest

from grader.reading import TooMuchWork, any_effort, one_effort, read_choices, read_numbers

ROOTS = "∛2" * 243


def test_each_cell_may_be_costly_but_not_all_of_them():
    assert read_numbers(ROOTS, ()) == [pytest.approx(2.0**81)]
    for answer in ([ROOTS] * 40, "\n".join([ROOTS] * 40)):
        with pytest.raises(TooMuchWork):
            read_numbers(answer, (40,))


def test_the_bound_falls_at_the_same_place_every_time():
    @one_effort()
    def cells_read():
        read = []
        with suppress(TooMuchWork):
            for _ in range(1000):
                read += read_numbers("ln(2)", ())
        return len(read)

    assert 300 < cells_read() == cells_read() < 1000


def test_nothing_is_read_once_a_shared_bound_is_reached():
    with one_effort():
        with pytest.raises(TooMuchWork):
            read_numbers([ROOTS] * 40, (40,))
        with pytest.raises(TooMuchWork):
            read_choices("yes", (), [["yes"], ["no"]])
        with any_effort():
            assert read_numbers([ROOTS] * 4, (4,)) == [pytest.approx(2.0**81)] * 4


@pytest.mark.parametrize(
    ("text", "count", "value"),
    [
        (" −0.1234 ", 2000, -0.1234),
        ("0.5*(1-0.5)*0.23+0.4*0.1", 300, 0.0975),
        ("exp(1.2)/(exp(1.2)+exp(0.3)+exp(2))", 160, 1 / (1 + math.exp(-0.9) + math.exp(0.8))),
    ],
)
def test_the_documented_amounts_are_read(text, count, value):
    assert read_numbers([text] * count, (count,)) == [pytest.approx(value)] * count


def test_the_largest_matrix_may_be_pasted():
    pasted = "\n".join(["\t".join(["-0.1234"] * 40)] * 50)
    assert read_numbers(pasted, (50, 40)) == [-0.1234] * 2000


def test_the_most_cells_may_all_be_choices():
    options = [["the unit is active"], ["the unit is not active"]]
    assert read_choices([options[1] * 40] * 50, (50, 40), options) == [1] * 2000


@pytest.mark.parametrize("text", ["√" * 499 + "1", "1^" * 249 + "1"], ids=["roots", "powers"])
def test_the_longest_chain_is_worked_out(text):
    assert read_numbers(text, ()) == [1]
