"""The exports of each LMS, headings in other languages, and the instructor's own choices.

The people are invented, and the layouts are model-written, not saved from a running LMS.
"""

import pytest

from grader.errors import InputError
from grader.rosters import Choices, read_layout, read_roster

ANN = ("alee", "Ann Lee", "ann@x.edu", "0071")
NO_LOGIN = ("ann@x.edu", "Ann Lee", "ann@x.edu", "0071")
ONLY_EMAIL = ("ann@x.edu", "Ann Lee", "ann@x.edu", None)
ONLY_NUMBER = ("0071", "Ann Lee", None, "0071")
LAYOUTS = {
    "brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator\n"
        "#0071,#alee,Lee,Ann,ann@x.edu,#\n#,#demo.6606,ZZStudent,ZZDemo,,#",
        ANN,
    ),
    "blackboard": (
        "Last Name\tFirst Name\tUsername\tStudent ID\tAvailability\n"
        "Lee\tAnn\talee\t0071\tYes\nProf_PreviewUser\tPat\tpprof_previewuser\t\tYes",
        ("alee", "Ann Lee", None, "0071"),
    ),
    "classroom": (
        "Last Name,First Name,Email Address,Lab\nDate,,,3 Sep 2026\nPoints,,,100\n"
        "Class average,,,90\nLee,Ann,ann@x.edu,90",
        ONLY_EMAIL,
    ),
    "classroom with labels over the emails": (
        "Last Name,First Name,Email Address,Lab\n,,Date,3 Sep\n,,Points,100\nLee,Ann,ann@x.edu,9",
        ONLY_EMAIL,
    ),
    "classroom with its columns moved": (
        "Lab,Email Address,First Name,Last Name\n3 Sep,,,Date\n100,,,Points\n9,ann@x.edu,Ann,Lee",
        ONLY_EMAIL,
    ),
    "canvas class roster": (
        "Student Name,Student ID,Student SIS ID,Email,Section Name\nAnn Lee,501,0071,ann@x.edu,A",
        NO_LOGIN,
    ),
    "prairielearn": (
        "UID,UIN,Name,Role\nalee,0071,Ann Lee,None",
        ("alee", "Ann Lee", None, "0071"),
    ),
    "prairielearn with staff and someone who left": (
        "UID,UIN,Name,Role,Enrollment\nann@x.edu,0071,Ann Lee,Student,joined\n"
        "ty@x.edu,0072,Ty Ay,Staff,\nbo@x.edu,0073,Bo Chen,None,left",
        ("ann@x.edu", "Ann Lee", None, "0071"),
    ),
    "moodle with a suspended student": (
        "First name,Last name,ID number,Email address,Suspended\n"
        "Ann,Lee,0071,ann@x.edu,No\nBo,Chen,0072,bo@x.edu,Yes",
        NO_LOGIN,
    ),
    "spanish canvas": (
        'Student,ID,SIS User ID,SIS Login ID\n"Lee, Ann",501,0071,alee\n'
        f'"prueba, Estudiante de",599,,{"8e" * 20}',
        ("alee", "Ann Lee", None, "0071"),
    ),
    "portuguese blackboard": (
        "Sobrenome,Nome,Nome do usuário,Código do aluno\nLee,Ann,alee,0071",
        ("alee", "Ann Lee", None, "0071"),
    ),
    "french classroom": (
        "Nom,Prénom,Adresse e-mail,TP\nMoyenne de la classe,,,80\nLee,Ann,ann@x.edu,90",
        ONLY_EMAIL,
    ),
    "russian moodle": (
        "Имя,Фамилия,Индивидуальный номер,Адрес электронной почты\nAnn,Lee,0071,ann@x.edu",
        NO_LOGIN,
    ),
    "german registrar": ("Matr.-Nr.;Name;Vorname\n0071;Lee;Ann", ONLY_NUMBER),
    "french": ("Nom;Prénom;Numéro étudiant;Courriel\nLee;Ann;0071;ann@x.edu", NO_LOGIN),
    "french moodle": (
        "Prénom,Nom de famille,Numéro d’identification,Adresse de courriel\nAnn,Lee,0071,ann@x.edu",
        NO_LOGIN,
    ),
    "german": ("Name;Vorname;Matrikel-Nr.;E-Mail-Adresse\nLee;Ann;0071;ann@x.edu", NO_LOGIN),
    "portuguese": ("Nome,Sobrenome,Matrícula,Endereço de e-mail\nAnn,Lee,0071,ann@x.edu", NO_LOGIN),
    "row numbers": ("ID,Name,Email\n1,Ann Lee,ann@x.edu", ONLY_EMAIL),
    "two rows": ("学号,姓名,课堂,\n,,签到,得分\n0071,Ann Lee,1,9", ONLY_NUMBER),
    "two languages": ("学号,姓名\nStudent ID,Name\n0071,Ann Lee", ONLY_NUMBER),
    "a divided column": ("Student ID,Name,\n,First name,Last name\n0071,Ann,Lee", ONLY_NUMBER),
    "a kind of student": ("學號,姓名,身份\n0071,Ann Lee,旁聽生", ONLY_NUMBER),
}


def details(text, **columns):
    people = read_roster(text.encode(), Choices(columns=columns)).people
    return [(p.username, p.name, p.email, p.student_number) for p in people]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_export_needs_no_help(layout):
    text, ann = LAYOUTS[layout]
    assert details(text) == [ann]


def test_roles_in_other_languages():
    text = "E-Mail;Rolle\na@x.de;Tutor\nb@x.de;Teilnehmer/in\nc@x.de;Trainer/in"
    assert [p.role for p in read_roster(text.encode()).people] == ["ta", "student", "instructor"]


def test_those_who_have_left_are_named_and_not_enrolled():
    roster = read_roster(
        b"Student ID,Name,Status\n0071,Ann,Enrolled\n0072,Bo,Withdrawn\n0073,Cy,Dropped (web)\n"
        b"0071,Ann,Dropped\n0074,Di,No submission"
    )
    assert [person.name for person in roster.people] == ["Ann", "Di"]
    assert [(row.line, row.who) for row in roster.left_out] == [(3, "Bo"), (4, "Cy"), (5, "Ann")]


def test_unknown_headings_are_shown_and_can_be_chosen():
    text = "Kurssi 1\nOpiskelijanumero,Nimi,Email\n0071,Ann Lee,teacher@x.edu"
    assert read_layout(text.encode()).ignored_columns == ["Opiskelijanumero", "Nimi"]
    chosen = {"opiskelijanumero": "student_number", "2": "name", "Email": "ignore"}
    assert details(text, **chosen) == [ONLY_NUMBER]


def test_a_file_with_no_header_loses_nobody():
    chosen = {"1": "student_number", "2": "name"}
    assert [row[0] for row in details("0071,Ann Lee\n0072,Bo Chen", **chosen)] == ["0071", "0072"]


def test_a_chosen_encoding_overrides_the_detected_one():
    data = "id,name\n7,José".encode("cp1252")
    roster = read_roster(data, Choices("windows-1251"))
    assert (roster.layout.encoding, roster.people[0].name) == ("cp1251", "Josй")


@pytest.mark.parametrize(
    ("encoding", "columns", "key"),
    [
        ("utf-8", "", "encoding"),
        ("unicode_escape", "", "encoding"),
        ("\0", "", "encoding"),
        (None, "Nimi=name", "columns"),
        (None, "id=shoe_size", "columns"),
        (None, "id", "columns"),
    ],
)
def test_a_choice_that_does_not_fit_is_refused(encoding, columns, key):
    with pytest.raises(InputError) as refusal:
        read_roster("id,name\n7,José".encode("cp1252"), Choices.from_text(encoding, columns))
    assert list(refusal.value.errors) == [key]
