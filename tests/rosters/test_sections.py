"""A roster's sections, as registrars, LMSs and spreadsheets write them."""

import pytest

from grader.rosters import is_in_section, read_roster


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("学号,姓名,班级\n0071,王芳,计科 1 班\n", ["计科 1 班"]),
        ("学号,行政班,教学班\n0071,计科1班,周二班\n", ["周二班"]),
        ('Username,Groups\nann,"Lab 10, Lab 2"\nbo,No group\n', ["Lab 2; Lab 10", ""]),
        ('Username,Section\nann,"Tuesday, 9:00"\n', ["Tuesday, 9:00"]),
        ("Username,Section\nann,Lecture\nann,Lab A\n", ["Lab A; Lecture"]),
        ("Username;Section\nann;1.0\nbo;N/A\n", ["1", ""]),
        ("Username,Section\nann,\n", [None]),
        ("Class,Networks\n\nUsername,Name\nann,Ann\n", [None]),
    ],
)
def test_sections_are_read(text, expected):
    assert [person.section for person in read_roster(text.encode()).people] == expected


@pytest.mark.parametrize(
    ("name", "is_in"),
    [("lab1", True), ("Ｌａｂ－001", True), ("1.1", True), ("11", False), ("Lab", False)],
)
def test_spelling_does_not_matter_but_numbers_do(name, is_in):
    assert is_in_section("1-1; Lab 01", name) is is_in
