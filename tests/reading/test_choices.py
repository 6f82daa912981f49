"""Answers that pick from options."""

import pytest

from grader.reading import Unreadable, read_choices

YES_NO = [["yes"], ["no"]]
TOKENS = [["位"], ["自"], ["The"], ["the"], ["New York", "纽约"], [","], ["."]]
DIGITS = [["3"], ["1"], ["0"], ["-1"]]


@pytest.mark.parametrize(
    ("raw", "shape", "spellings", "chosen"),
    [
        *(
            (raw, (), YES_NO, [0])
            for raw in (
                True,
                "yes",
                " ＹＥＳ ",
                "Y",
                "True",
                "是",
                "對",
                "Yes.",
                "答：是。",
                ["yes"],
            )
        ),
        *((raw, (), YES_NO, [1]) for raw in (False, "No!", "false", "否", "不是", "错", "×")),
        (True, (), [["no"], ["yes"]], [1]),
        *(
            (raw, (), TOKENS, [0])
            for raw in ("位", "「位」", "“位”", "['位']", "next = 位", "位\u200b")
        ),
        *((raw, (), TOKENS, [4]) for raw in ("newyork", "NEW  YORK", "纽约")),
        *((raw, (), DIGITS, [1]) for raw in (1, 1.0, "1", "１", "1.")),
        ("−1", (), DIGITS, [3]),
        ("The", (), TOKENS, [2]),
        (" the", (), TOKENS, [3]),
        ("ｔｈｅ", (), TOKENS, [3]),
        ("，", (), TOKENS, [5]),
        (".", (), TOKENS, [6]),
        (" the", (), [["the"], [" the"]], [1]),
        *(
            (raw, (2,), TOKENS, [1, 0])
            for raw in (["自", "位"], "自 位", "自、位", "［自，位］", "自\n位", '["自", "位"]')
        ),
        ("New York, The", (2,), TOKENS, [4, 2]),
        ('[",", "."]', (2,), TOKENS, [5, 6]),
        *(
            (raw, (2, 2), YES_NO, [0, 1, 1, 0])
            for raw in ("y n; n y", ["y n", [False, True]], "[[y n] [n y]]")
        ),
        *((raw, (2,), YES_NO, [None, None]) for raw in (None, " ", [None, ""])),
    ],
)
def test_choice_is_read(raw, shape, spellings, chosen):
    assert read_choices(raw, shape, spellings) == chosen


@pytest.mark.parametrize(
    ("raw", "shape", "spellings", "cause"),
    [
        ("maybe", (), YES_NO, "“maybe” is not an option. Choose one of: yes, no."),
        ("yes no", (), YES_NO, "yes, no"),
        ("not yes", (), YES_NO, "yes, no"),
        ("(" * 33 + "yes" + ")" * 33, (), YES_NO, "yes, no"),
        (0, (), YES_NO, "yes, no"),
        ({}, (), YES_NO, "yes, no"),
        (True, (), DIGITS, "3, 1, 0, -1"),
        (2, (), DIGITS, "3, 1, 0, -1"),
        (float("nan"), (), DIGITS, "3, 1, 0, -1"),
        ([10**5000], (), DIGITS, "3, 1, 0, -1"),
        ("是", (), TOKENS, "位, 自"),
        ("THE", (), TOKENS, "could mean The or the"),
        ("位, 各", (2,), TOKENS, "Entry 2: “各” is not an option."),
        ("位", (2,), TOKENS, "Expected 2 entries"),
        (["位", "自"], (), TOKENS, "Expected one entry"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_choice_is_refused(raw, shape, spellings, cause):
    with pytest.raises(Unreadable) as caught:
        read_choices(raw, shape, spellings)
    assert cause in str(caught.value.message)
