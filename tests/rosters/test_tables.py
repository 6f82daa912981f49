"""Rosters as people lay them out."""

import pytest

from grader.rosters import RosterRow, read_roster


def read(text):
    return read_roster(text.encode()).people


def pairs(text):
    return [(person.username, person.name) for person in read(text)]


def test_every_field_is_read():
    text = "Login,Name,Email,Student ID,Role\n\nann, Ann  Lee ,ann@x.edu,0071,Teaching Assistant"
    assert read(text) == (RosterRow(3, "ann", "Ann Lee", "ann@x.edu", "0071", role="ta"),)


def test_the_username_is_the_login_else_the_email_else_the_number():
    people = read("sid,email,login\n1,a@x.edu,ann\n2,b@x.edu,\n3,N/A,")
    assert [person.username for person in people] == ["ann", "b@x.edu", "3"]
    assert {(person.name, person.role) for person in people} == {("", None)}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", ",;\t|，； :")
def test_any_usual_separator_and_line_end(separator, end):
    text = f'学号{separator}姓名{end}0071{separator}"Lee, Ann; B"{end}'
    assert pairs(text) == [("0071", "Lee, Ann; B")]


def test_excel_may_declare_the_separator():
    assert read("sep=^\nid^name\n7^Ann") == (RosterRow(3, "7", "Ann", student_number="7"),)


@pytest.mark.parametrize(
    "heading",
    [
        "学 号",
        "學號",
        "*学号：",
        "STUDENT_ID",
        "Ｓｔｕｄｅｎｔ\u3000Ｎｏ．",
        "Student #",
        "学号 (Student ID)",
        "学号（必填）",
    ],
)
def test_headings_in_any_case_width_or_spacing(heading):
    assert read(f"{heading}\n0071")[0].student_number == "0071"


def test_a_plain_heading_beats_a_vague_one():
    (person,) = read("ID,Student ID,Email (parent),Email\n1,0071,p@x.edu,a@x.edu")
    assert (person.student_number, person.email) == ("0071", "a@x.edu")


@pytest.mark.parametrize(
    "title", ['"ML" roster, autumn', "Email,prof@x.edu", "ID,CS101", "点名册,,\n,,", "```csv"]
)
@pytest.mark.parametrize(
    "footer",
    [
        *("Total,2", "Total: 2", "共2人", "合计,2人", "2 students", "Exported on 2026-09-01"),
        *("\nEnd of list", "任课教师：王老师", "```", "Count,2"),
    ],
)
def test_titles_footers_and_repeated_headers_are_skipped(title, footer):
    text = f"{title}\n\nid,name\n1,Ann\n,\nid,name\n2,Bo\n{footer}\n"
    assert pairs(text) == [("1", "Ann"), ("2", "Bo")]


def test_people_who_sound_like_footers_are_kept():
    assert pairs("name,id\nSum Wong,1\nPage Smith,2\nCount Basie,3\nSum,0071") == [
        ("1", "Sum Wong"),
        ("2", "Page Smith"),
        ("3", "Count Basie"),
        ("0071", "Sum"),
    ]


@pytest.mark.parametrize(
    "cell", ["0071", '="0071"', '"=""0071"""', "'0071", "００７１", "0071\u200b\t"]
)
def test_ids_stay_text(cell):
    assert pairs(f"id,name\n{cell},Ann") == [("0071", "Ann")]


def test_a_plain_repeat_is_one_person():
    assert pairs("email,name\nann@x.edu,Ann\nANN@x.edu,Ann") == [("ann@x.edu", "Ann")]


def test_roles():
    people = read('id,角色\n1,学生\n2,助教\n3,Teacher\n4,\n5,"Student, TA"')
    assert [person.role for person in people] == ["student", "ta", "instructor", None, "ta"]


@pytest.mark.parametrize("separator", ",;")
def test_a_canvas_export(separator):
    text = (
        "Student|ID|SIS User ID|SIS Login ID|Section|Email (12)|Final Score\n"
        "|||||Manual Posting|\n"
        "    Points Possible|||||10.00|(read only)\n"
        '"Lee, Ann"|101|0071|ann|A|"9,50"|95\n'
        '"张, 三"|102|0072||A|EX|\n'
        '"Student, Test"|103||8f14e45fceea|A||\n'
    )
    assert read(text.replace("|", separator)) == (
        RosterRow(4, "ann", "Ann Lee", None, "0071", "101", "101", section="A"),
        RosterRow(5, "0072", "张三", None, "0072", "102", "102", section="A"),
    )


def test_a_canvas_export_without_sis_columns_falls_back_on_its_id():
    text = 'Student,ID,Section\n"King, Martin, Jr.",101,A\n"Student, Test",9,A'
    assert read(text) == (
        RosterRow(2, "101", "Martin King, Jr.", lms_id="101", canvas_id="101", section="A"),
    )


@pytest.mark.parametrize("family", ["Surname", "Last name"])
def test_a_moodle_export(family):
    text = f'\ufeff"First name",{family},"Email address",Groups\nAnn,Lee,a@x.edu,\n三,张,z@x.cn,A'
    assert pairs(text) == [("a@x.edu", "Ann Lee"), ("z@x.cn", "张三")]
