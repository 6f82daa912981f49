"""A second list of the same people finds the same members, or stops and says why."""

import random

import pytest
from sqlalchemy import select

from grader.storage.tables import attempts, enrolments
from tests.support.school import COURSE, PROBLEM, RIGHT

ROSTER = f"{COURSE}/roster"
REGISTRAR = "Student ID,Name,Email\n0071,Ann Lee,ann@x.edu"
CANVAS = 'Student,ID,SIS User ID,SIS Login ID,Section\n"Lee, Ann",501,0071,alee,S1'
SAME = {
    "a corrected email": [REGISTRAR, REGISTRAR.replace("ann@", "ann.lee@")],
    "another case": ["Username\nÅsa", "Username\nåSA"],
    "the registrar, Canvas, then its login alone": [REGISTRAR, CANVAS, "Login\nALEE"],
    "an email column comes and goes": ["学号\n0071", REGISTRAR, "Email\nann@x.edu"],
    "zeros lost, but the email is there": [REGISTRAR, REGISTRAR.replace("0071", "71")],
}
DOUBTFUL = {
    "zeros lost": ("Student ID,Name\n0071,Ann Lee", "Student ID,Name\n71,Ann Lee", "0071"),
    "another number": (REGISTRAR, REGISTRAR.replace("0071", "0099"), "0071"),
    "another person": (REGISTRAR, "Student ID,Name,Email\n0071,Bo Chen,bo@x.edu", "Ann Lee"),
    "row numbers alone": ("ID,Name\n1,Ann Lee", "ID,Name\n1,Al Abe\n2,Ann Lee", "Ann Lee"),
    "row numbers, one surname": ("ID,Name\n1,Ann Lee", "ID,Name\n1,Al Lee", "Ann Lee"),
    "a slipped column": (
        "SID,Name\n1001,Ann Lee",
        "SID,Name\n1001,Al Abe\n1002,Ann Lee",
        "Ann Lee",
    ),
    "Canvas's ID is another's number": (
        "SID,Name\n1002,Ann Lee",
        'Student,ID,Section\n"Chen, Bo",1002,A',
        "Ann Lee",
    ),
    "two members": (f"{REGISTRAR}\n0072,Bo,bo@x.edu", "SID,Email\n0071,bo@x.edu", "0072"),
    "only a name": ("SID,Name\n0071,Ann Lee", 'Email,Name\nann@x.edu,"Lee, Ann"', "0071"),
}


def upload(classroom, text, expect=200, **query):
    return classroom.prof.post(ROSTER, expect=expect, data=text.encode(), query_string=query)


def test_the_same_person_stays_one_member(classroom):
    for number, (case, (first, *later)) in enumerate(SAME.items()):
        roster = f"/courses/c{number}/roster"
        classroom.prof.post("/courses", {"slug": f"c{number}", "title": case})
        classroom.prof.post(roster, expect=200, data=first.encode())
        for text in later:
            done = classroom.prof.post(
                f"{roster}?drop_missing=true", expect=200, data=text.encode()
            )
            assert (case, done["counts"]["added"], done["counts"]["dropped"]) == (case, 0, 0)
            assert done["changes"][0]["person"]["student_number"] in ("0071", None)


def test_doubt_stops_the_import_and_names_both(classroom):
    for number, (case, (first, second, member)) in enumerate(DOUBTFUL.items()):
        roster = f"/courses/c{number}/roster"
        classroom.prof.post("/courses", {"slug": f"c{number}", "title": case})
        classroom.prof.post(roster, expect=200, data=first.encode())
        before = classroom.prof.get(roster)
        [cause] = classroom.prof.post(roster, expect=422, data=second.encode())["errors"].values()
        assert (case, "Row 2" in cause, member in cause) == (case, True, True)
        assert classroom.prof.get(roster) == before


@pytest.mark.parametrize(("answer", "added"), [("same", 0), ("different", 1)])
def test_the_instructor_says_whether_a_name_is_enough(classroom, answer, added):
    first, second, _ = DOUBTFUL["only a name"]
    upload(classroom, first)
    assert upload(classroom, second, same_name=answer)["counts"]["added"] == added


def test_a_name_does_not_choose_between_two_rows(classroom):
    upload(classroom, "SID,Name\n0071,Wei Zhang")
    text = "Email,Name\nwz1@x.edu,Wei Zhang\nwz2@x.edu,Wei Zhang"
    assert "0071" in upload(classroom, text, 422, same_name="same")["errors"]["same_name"]


@pytest.mark.parametrize("same_name", ["ask", "same"])
def test_a_sync_adds_students_who_share_a_name_with_each_other_or_with_staff(classroom, same_name):
    classroom.prof.put(f"{ROSTER}/ta", {"name": "Wei Zhang"})
    for ids in (["1", "2"], ["3"]):
        members = [{"lms_id": each, "name": "Wei Zhang"} for each in ids]
        done = classroom.prof.put(f"{ROSTER}?same_name={same_name}", {"members": members})
        assert [(c["action"], c["person"]["role"]) for c in done["changes"]] == [
            ("added", "student")
        ] * len(ids)


def test_row_numbers_hand_nobody_another_s_place(classroom):
    upload(classroom, "ID,Name,Matrikelnummer\n1,Ann Lee,3600071")
    done = upload(classroom, "ID,Name,Matrikelnummer\n1,Al Abe,3600070\n2,Ann Lee,3600071")
    assert [change["action"] for change in done["changes"]] == ["added", "unchanged"]
    assert done["ignored_columns"] == ["ID"]


def test_a_sync_matches_as_a_file_does(classroom):
    upload(classroom, REGISTRAR)
    ann = {"lms_id": "9", "email": "ANN@x.edu"}
    [change] = classroom.prof.put(ROSTER, {"members": [ann]})["changes"]
    assert (change["action"], change["person"]["username"]) == ("changed", "ann@x.edu")
    twice = [{"lms_id": "9"}, {"lms_id": "10", "student_number": "0071"}]
    errors = classroom.prof.put(ROSTER, {"members": twice}, 422)["errors"]
    assert "ann@x.edu" in errors["members.1.lms_id"]
    assert "email" in classroom.prof.put(f"{ROSTER}/lee", {"email": "Ann@x.edu"}, 422)["errors"]


def test_columns_and_encoding_can_be_chosen(classroom):
    text = "Numero,Nimi,Ryhmä\n0071,Ann Lee,A"
    upload(classroom, text, 422)
    done = upload(classroom, text, columns="Numero=student_number,2=name", encoding="utf-8")
    assert (done["ignored_columns"], done["encoding"]) == (["Ryhmä"], "utf-8")
    assert done["changes"][0]["person"]["name"] == "Ann Lee"


LAYOUTS = [
    ("Student ID,Name,Email", "{number},{given} {family},{email}"),
    (
        "Student,ID,SIS User ID,SIS Login ID,Section",
        '"{family}, {given}",{canvas},{number},{login},A',
    ),
    ("First name,Last name,ID number,Email address", "{given},{family},{number},{email}"),
    ("Last Name\tFirst Name\tUsername\tStudent ID", "{family}\t{given}\t{login}\t{number}"),
    ("OrgDefinedId,Username,Last Name,First Name", "#{number},#{login},{family},{given}"),
    ("Last Name,First Name,Email Address\nPoints,,", "{family},{given},{email}"),
    ("ID,Name,Matrikelnummer", "{row},{given} {family},{number}"),
    ("ID,Name", "{row},{given} {family}"),
    ("Nom;Prénom;Numéro étudiant", "{family};{given};{bare}"),
    ("UID,Name", "{email},{given} {family}"),
]
NAMES = ["Ann Lee", "Al Lee", "Bo Chen", "Zoé Dupré", "Cy Diaz"]


def a_list(chance):
    header, pattern = chance.choice(LAYOUTS)
    lines = [header]
    for row, at in enumerate(chance.sample(range(len(NAMES)), len(NAMES)), 1):
        given, family = NAMES[at].split()
        case = chance.choice([str.lower, str.upper])
        ids = {"number": f"0{7100 + at}", "bare": 7100 + at, "canvas": 500 + at, "row": row}
        ids |= {"login": case(f"u{at}"), "email": case(f"p{at}@{chance.choice('xxy')}.edu")}
        lines.append(pattern.format(given=given, family=family, **ids))
    return "\n".join(lines)


def owners(site):
    owner = enrolments.c["id", "name", "dropped_at"]
    with site.database.read() as connection:
        query = select(attempts.c.id, *owner).join_from(attempts, enrolments)
        return connection.execute(query.order_by(attempts.c.id)).all()


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_imports_changes_who_owns_an_attempt(classroom, site, seed):
    chance, lms = random.Random(seed), classroom.integration("submit")
    classroom.assign()
    for change in upload(classroom, a_list(chance))["changes"]:
        query = {"username": change["person"]["username"]}
        lms.post(f"{PROBLEM}/attempts", {"answers": RIGHT}, query_string=query)
    before, accepted = owners(site), 0
    assert sorted(row.name for row in before) == sorted(NAMES)
    for _ in range(30):
        text = a_list(chance)
        query = {"drop_missing": chance.random() < 0.5, "same_name": chance.choice(["ask", "same"])}
        reply = classroom.prof.send("POST", ROSTER, data=text.encode(), query_string=query)
        assert reply.status_code == 422 or reply.json["counts"]["added"] == 0, text
        assert owners(site) == before, text
        accepted += reply.status_code == 200
    assert accepted >= 10
