"""Exports open safely, fit their LMS, and read back."""

import csv
import io
from itertools import count, islice

import pytest

from grader.errors import InputError
from grader.rosters import GradeColumn, GradeRow, csv_lines, read_roster, write_gradebook

COLUMNS = [GradeColumn("one", "Week 1", 10), GradeColumn("two", "Week 2", 2.5)]
ROWS = [
    GradeRow("ann", "Ann Lee", "a@x.edu", "0071", "7", "101", {"one": 0.1 + 0.2, "two": -1e-9}),
    GradeRow(
        "zs", "张三", None, None, "12ab", "12ab", points={"one": 10}, excused=frozenset({"one"})
    ),
]


def written(format, columns=COLUMNS, rows=ROWS):
    return "".join(write_gradebook(format, columns, rows))


def cells(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_one_mark_then_a_line_a_row_with_numbers_bare():
    lines = csv_lines([["张三", -1.5, -2, None], ['a,"b"', 0]])
    assert list(lines) == ["\ufeff张三,-1.5,-2,\r\n", '"a,""b""",0\r\n']


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1"])
def test_text_never_becomes_a_formula(text):
    assert cells("".join(csv_lines([[text]]))) == [["'" + text]]


def test_rows_stream():
    endless = (GradeRow(f"u{n}") for n in count())
    assert list(islice(write_gradebook("plain", [], endless), 3))[-1] == "u1,,,,\r\n"


def test_plain():
    assert written("plain").splitlines() == [
        "\ufeffUsername,Name,Email,Student number,LMS ID,Week 1,Week 2",
        "ann,Ann Lee,a@x.edu,0071,7,0.3,0",
        "zs,张三,,,12ab,EX,",
    ]


def test_canvas():
    assert written("canvas").splitlines() == [
        "\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Week 1,Week 2",
        "    Points Possible,,,,,10,2.5",
        '"Lee, Ann",101,0071,ann,,0.3,0',
        "张三,,,zs,,EX,",
    ]


def test_moodle():
    assert written("moodle").splitlines() == [
        "\ufeffFirst name,Last name,ID number,Institution,Department,Email address,"
        "Week 1,Week 2,Username",
        "Ann,Lee,0071,,,a@x.edu,0.3,0,ann",
        ",张三,,,,,-,,zs",
    ]


def test_canvas_takes_every_title_for_its_own_assignment():
    titles = ["Final Score", "My Current Points", "Quiz (2)", "Lab", "Lab", "Section"]
    columns = [GradeColumn(f"a{n}", title, 1) for n, title in enumerate(titles)]
    assert cells(written("canvas", columns))[0][5:] == [
        *("Final-Score", "My Current-Points", "Quiz [2]", "Lab", "Lab [a4]", "Section [a5]")
    ]


@pytest.mark.parametrize("format", ["plain", "canvas", "moodle"])
def test_an_export_reads_back_with_the_same_people(format):
    names = ["Ann van Lee", "张 三", "Cher", "", "=1+1", "'=x", "Al King, Jr.", "Test Student"]
    rows = [GradeRow(f"-u{n}", name, f"u{n}@x.edu", f"00{n}") for n, name in enumerate(names)]
    rows.append(GradeRow("solo", "Test Student"))
    titles = ["Email", "Name", "角色", "Role (draft)", "ID", "Username", "SIS Login ID", "=A1"]
    columns = [GradeColumn(title, title, 1) for title in titles]
    people = read_roster(written(format, columns, rows).encode()).people
    assert [(p.username, p.name, p.student_number) for p in people] == [
        (row.username, row.name, row.student_number) for row in rows
    ]


def test_an_unknown_format_is_refused_before_streaming():
    with pytest.raises(InputError, match="plain, canvas, moodle"):
        write_gradebook("excel", COLUMNS, ROWS)
