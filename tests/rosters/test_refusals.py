"""A bad or ambiguous file is refused with its row and the cause."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.rosters import read_roster


@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [
        ("", "file", "empty"),
        ("id,name\n", "row 1", "Nobody"),
        ("\n0071,Ann,ann@x.edu", "row 2", "no header"),
        ("name\nAnn", "row 1", "no header"),
        ("Email,邮箱\na@x.edu,b@x.edu", "row 1", "mean the same"),
        ("id,name\n1,Ann\n1,Bo", "row 3", "also in row 2"),
        ("login,email\nann,a@x.edu\nbo,A@x.edu", "row 3", "also in row 2"),
        ("id,name\n1,Lee, Ann", "row 2", "2 cells but this row has 3"),
        ("name,id,group\n0071,A", "row 2", "3 cells but this row has 2"),
        ("id,name\n1,Ann\n0072 Bo Lee", "row 3", "2 cells but this row has 1"),
        ("id,name\n1,Ann\n\n2;Bo Lee", "row 4", "2 cells but this row has 1"),
        ("name,id\nAnn,1\n\nBo Lee,", "row 4", "no login"),
        ("id,name\n1,Ann\nGroup: B,\n2,Bo", "row 3", "not an id"),
        ("id,name\n1,Ann\nname,login\nBo,bo", "row 3", "second table"),
        ('id,name\n1,"Ann\n2,Bo\n', "row 2", "quotation mark"),
        ('id,name\n1,"Ann\n2,"Bo"\n', "row 2", "quotation mark"),
        ('id,name\n1,"Ann', "row 2", "quotation mark"),
        ("id,name\n2.02E+11,Ann", "row 2", "2.02E+11"),
        ("id;name\n2,02E+11;Ann", "row 2", "2,02E+11"),
        ("id,name\n#N/A,Ann", "row 2", "formula"),
        ("email\nann.x.edu", "row 2", "not an email"),
        ("id,role\n1,Observer", "row 2", "not a role"),
        ("id,name\r\n1,A\0nn", "row 2", "U+0000"),
        ("id,name\r1,\x1b[0mAnn", "row 2", "U+001B"),
        ("id,name\n1," + "a" * 256, "row 2", "255"),
        ("id,name\n1," + "a" * 100_000, "row 2", "100000"),
        ("%PDF-1.7", "file", "not a CSV"),
        ("PK\x03\x04 cut short", "file", "not a readable xlsx"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_the_row_and_the_cause_are_named(text, key, cause):
    with pytest.raises(InputError) as refusal:
        read_roster(text.encode())
    assert list(refusal.value.errors) == [key]
    assert cause in str(refusal.value.errors[key])


def test_an_old_workbook_is_named():
    with pytest.raises(InputError, match=r"\.xls"):
        read_roster(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(512))


def test_the_first_twenty_faults_come_together():
    with pytest.raises(InputError) as refusal:
        read_roster(b"email\n" + b"nobody\n" * 50)
    assert list(refusal.value.errors) == [f"row {line}" for line in range(2, 22)]


def test_a_hundred_thousand_people_and_a_full_cell_fit():
    people = read_roster(b"id,name\n" + b"".join(b"%06d,\n" % n for n in range(100_000))).people
    assert (len(people), people[-1].username) == (100_000, "099999")
    assert read_roster(b"id,name\n1," + b"a" * 255).people[0].name == "a" * 255


@pytest.mark.parametrize(
    ("unit", "times", "cause"),
    [(b"1\n", 200_000, "200000 rows"), (b"\n", 2**21, "rows"), (b"a", 2**25, "32 MB")],
)
def test_a_file_past_a_limit_is_refused(unit, times, cause):
    with pytest.raises(InputError, match=cause):
        read_roster(b"id\n" + unit * times)


PIECES = st.sampled_from(
    [b"id", b"name", b"Student,ID,Section", b"email", b"sep=", *(bytes([b]) for b in b',;"\n\r 1@')]
)


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(PIECES | st.binary(max_size=3), max_size=25).map(b"".join))
def test_any_bytes_give_people_or_a_refusal(data):
    with suppress(InputError):
        assert all(person.username for person in read_roster(data).people)
