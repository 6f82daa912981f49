"""xlsx rosters give the ids that their sheet shows."""

import io
import subprocess
import sys
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from grader.errors import InputError
from grader.rosters import RosterRow, read_roster


def saved(*sheets, number_format=None, hide_last=False):
    book = Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if number_format:
        sheet["A2"].number_format = number_format
    if hide_last:
        sheet.sheet_state = "hidden"
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def edited(data, old, new):
    file = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as source, ZipFile(file, "w", ZIP_DEFLATED, True, 1) as target:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        ("0071", "@", "0071"),
        (71, "0000", "0071"),
        (12345, "0000", "12345"),
        (71, "0000_ ;[Red]0000", "0071"),
        (71, '"S"00\\-000', "S00-071"),
        (202400010002, "0.00E+00", "202400010002"),
        (71.0, "0.00", "71"),
        ('="0071"', None, "0071"),
    ],
)
def test_ids_stay_text(value, number_format, expected):
    assert (
        read_roster(saved([["id"], [value]], number_format=number_format)).people[0].username
        == expected
    )


@pytest.mark.parametrize("value", [202400010002000123, date(2024, 1, 2), "=B2&C2", "#REF!"])
def test_a_lost_id_is_refused(value):
    with pytest.raises(InputError, match=r"Row 2: A (spreadsheet|formula)"):
        read_roster(saved([["id"], [value]]))


def test_a_formula_gives_its_saved_result():
    data = edited(saved([["id"], [1], ["=70+1"]]), b"<f>70+1</f>", b"<f>70+1</f><v>71</v>")
    assert [person.username for person in read_roster(data).people] == ["1", "71"]


def test_the_roster_is_found_among_notes_and_hidden_sheets():
    roster = [["点名册"], [], [None, "学号", "姓名", "邮箱"], [None, 7, "张三"], ["共1人"]]
    data = saved([["Read me"]], roster, [["id"], [9]], hide_last=True)
    assert read_roster(data).people == (RosterRow(4, "7", "张三", student_number="7"),)


def test_two_rosters_are_ambiguous():
    with pytest.raises(InputError, match="both look like rosters"):
        read_roster(saved([["id"], [1]], [["id"], [2]]))


def test_a_wrong_stated_size_loses_nobody():
    assert len(read_roster(edited(saved([["id"], [1], [2]]), b"A1:A3", b"A1:A1")).people) == 2


@pytest.mark.parametrize(
    ("unit", "times", "cause"),
    [
        (b" ", 101 * 2**20, "100 MB"),
        (b"<row></row>", 1_050_000, "200000 rows"),
        (b"<x/>", 2**21, "xlsx"),
    ],
)
def test_a_small_file_that_unpacks_large_is_refused(unit, times, cause):
    data = edited(saved([["id"], [1]]), b"</sheetData>", unit * times + b"</sheetData>")
    with pytest.raises(InputError, match=cause):
        read_roster(data)


@pytest.mark.slow
def test_rows_that_are_only_formatted_do_not_count():
    data = saved([["id"], *([number] for number in range(1001, 1031))], number_format="0000")
    blank = '<row r="{0}" s="1" customFormat="1"><c r="A{0}" s="1"/><c r="B{0}" s="1"/></row>'
    rows = "".join(map(blank.format, range(32, 200_032))).encode()
    assert len(read_roster(edited(data, b"</sheetData>", rows + b"</sheetData>")).people) == 30


def test_csv_does_not_load_openpyxl():
    script = "import sys, grader.rosters as r; r.read_roster(b'id\\n1'); print(*sys.modules)"
    assert "openpyxl" not in subprocess.check_output([sys.executable, "-c", script], text=True)
