"""Text that must not be read, and what the student is told."""

import time

import pytest

from grader.reading import Unreadable, read_numbers


def refusal(raw, shape):
    with pytest.raises(Unreadable) as caught:
        read_numbers(raw, shape)
    return str(caught.value.message)


@pytest.mark.parametrize(
    ("text", "shape", "readings"),
    [
        ("1,234", (), "1234 or 1.234"),
        ("-1,000", (1,), "-1000 or -1"),
        ("[1,234; 2,345]", (2,), "[1234, 2345] or [1.234, 2.345]"),
        ("2 1", (), "21 or [2, 1]"),
        ("3 -1", (), "2 or [3, -1]"),
        ("2*3 +1", (), "7 or [2*3, +1]"),
        ("0, 5", (), "0.5 or [0, 5]"),
        ("[2,1]", (), "2.1 or [2, 1]"),
        ("(2,1)", (), "2.1 or [2, 1]"),
        ("[[1,2],[3,4]]", (2,), "[1.2, 3.4] or [[1, 2], [3, 4]]"),
        ("[1,2,-3]", (2,), "[1.2, -3] or [1, 2, -3]"),
        ("[1,2, 3]", (2,), "[1.2, 3] or [1, 2, 3]"),
        ("[1,5,2]", (2,), "[1.5, 2] or [1, 5.2]"),
        ("1,5 1/2", (2,), "[1, 5.5] or [1.5, 0.5]"),
        ("1/2√4", (), "0.25 or 1"),
        ("6÷2(1+2)", (), "1 or 9"),
        ("log(100)", (), "4.60517018599 or 2"),
        ("1 + 1 = 3", (), "2 or 3"),
        ("[1, 2] = [1, 3]", (2,), "[1, 2] or [1, 3]"),
        ("1.2×10-3", (), "9 or 0.0012"),
        ("0·5", (), "0.5 or 0 × 5"),
    ],
)
def test_both_readings_are_given(text, shape, readings):
    assert f"could mean {readings}." in refusal(text, shape)


@pytest.mark.parametrize(
    ("text", "shape", "cause"),
    [
        ("[1, abc]", (2,), "Entry 2: “abc” is not a number."),
        ("[0,5; abc]", (2,), "Entry 2: “abc” is not a number."),
        ("[1 2; 1/0 4]", (2, 2), "Row 2, column 1: This divides by zero."),
        ("[[1, 2], [3]]", (2, 2), "Row 2: Expected 2 entries, but found one entry."),
        ("[1, 2, 3]", (2,), "Expected 2 entries, but found 3 entries."),
        ("1 2 3 4", (2, 2), "Expected 2 rows of 2 entries, but found 4 entries."),
        ("1 2; 3 4; 5 6", (2, 3), "but found 3 rows of 2 entries."),
        ("2.271 1.763", (), "Expected one entry, but found 2 entries."),
        ("1 2\n3", (2, 2), "rows differ"),
        ("I do not know", (), "is not a number"),
        ("[0.1, …, 0.4]", (4,), "left out"),
        ("[0.1 0.2 ... 0.4]", (4,), "left out"),
        ("[1, NaN]", (2,), "Entry 2: NaN and infinity"),
        (r"-\infty", (), "infinity"),
        ("−∞", (), "infinity"),
        ("8^8^8^8", (), "too large"),
        ("exp(1000)", (), "too large"),
        ("1e99999999999999999999%", (), "too large"),
        ("9" * 5000, (), "too large"),
        ("ln(0)", (), "no value"),
        ("0/0", (), "no value"),
        ("(-8)^0.5", (), "no value"),
        ("[1, 2", (2,), "not closed"),
        (r"\frac{1}{2", (), "not closed"),
        ("[1, 2)", (2,), "no opening bracket"),
        ("1\t\t2", (2,), "empty"),
        ("[]", (2,), "empty"),
        ("h =", (), "no number"),
        ("(20, 80) %", (2,), "every entry or only to the last"),
        ("20, 80%", (2,), "every entry or only to the last"),
        ("z2 = 1, z1 = 0", (2,), "out of order"),
        ("√2π", (), "Add brackets"),
        ("1" * 20_001, (), "20000 characters"),
        ("1+" * 250 + "1", (), "500 characters"),
        ("(" * 33 + "1" + ")" * 33, (), "32 deep"),
        ("[" * 9000 + "1" + "]" * 9000, (), "32 deep"),
        ("{" * 33 + "1" + "}" * 33, (), "32 deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_cause_is_named(text, shape, cause):
    assert cause in refusal(text, shape)


NOT_ONE_NUMBER = [
    *(
        "1:2",
        "2x",
        "2x = 4",
        "x > 3",
        "x != 3",
        "x <= 3",
        "x ≠ 3",
        "不是3",
        "it is not 3",
        "3 or 4",
    ),
    *("a = 1, b = 2", "z1 = 1, z2 = 2", "z = 1 h = 2", "y = 3 or y = 4", "1~2", "±3", "+-3", "——3"),
    *(
        "3!",
        "3?",
        "3k",
        "2 million",
        "45°",
        "|-3|",
        "⌊2.5⌋",
        "①2",
        "1₂",
        "0x10",
        "3-",
        "-",
        ".",
        "%",
    ),
    *(
        "1.2 e-3",
        "5 E-3",
        "1.2e^-3",
        "1.25e⁻³",
        "1.2e - 3",
        "1.2 e 3",
        "eee",
        "pie",
        r"\sqrt[n]{2}",
    ),
    *("1e", "1.2e", "1e-", "0.1(6)", "1/2%", "5%2", "1/2 1/2", "2 3/2", "1.5 1/2", "1/3,2/3"),
    *("12,34,56", "1,23.4", "1 23", "0.123 456", "[100 200]", "[100,200,300]", "[3 -1]", "[1][2]"),
    *("[1] 0.5", "1\n2", "1;2", "1\t234", "ln 2^2", "tanh(1)", "True", "null", "3\x00", "\ud800"),
    *(
        r"\frac{1}",
        r"\begin{vmatrix}1\end{vmatrix}",
        "__import__('os')",
        "(1,2)^T",
        "1、2",
        "0 1/2 3",
    ),
]
NOT_TWO_NUMBERS = [
    *("3", "1 2; 3 4", "[1 -1; 2 -3]", "[[100 200] [300 400]]", "[1 -2, 3]", "[0.5, 1,2]", "1,05"),
    *("1 + 2*[1, 2]", "[1, 2] + 1", "2/[1, 2]", "[1, 2]^2", "exp([1, 2])", "2. [1, 0]", "[1, [2]]"),
    *("b = 1, a = 2", "自: 0.7, 位: 0.3", "z = [1, 2], h = [3, 4]", "[,1,2]", "1 200 3", "[1, 2]]"),
    "(1+2)(3+4)",
]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        *((text, ()) for text in NOT_ONE_NUMBER),
        *((text, (2,)) for text in NOT_TWO_NUMBERS),
        ("[1, 2], [3, 4]^T", (2, 2)),
        ("[[1, 2]^T, [3, 4]^T]", (2, 2)),
        ("1 2; 3 4", (4,)),
        ("2,099,712", (3,)),
    ],
    ids=ascii,
)
def test_nothing_is_guessed(text, shape):
    assert refusal(text, shape).isprintable()


def test_text_may_nest_to_the_limit():
    assert read_numbers("(" * 32 + "1" + ")" * 32, ()) == [1]
    assert read_numbers("[" * 32 + "1, 2" + "]" * 32, (2,)) == [1, 2]


@pytest.mark.parametrize(
    "unit",
    [
        " ",
        "\t",
        "1 ",
        "1,",
        ",111",
        " 111",
        "1.",
        "a",
        "a=",
        "a1=",
        "1=",
        "[1]",
        "[1,2]=",
        "²",
        "√",
        "9^",
        "\\frac",
        "{}",
        '"',
        "'1',",
        ">a\n",
        ",dtype=",
    ],
    ids=ascii,
)
def test_the_longest_text_is_refused_promptly(unit):
    text = "1" + unit * (19_990 // len(unit)) + "?"
    started = time.process_time()
    refusal(text, (2,))
    assert time.process_time() - started < 2


def test_a_dangling_quotient_before_a_bracket_is_no_restated_value():
    assert read_numbers("1/2/(50%)", ()) == [1]
