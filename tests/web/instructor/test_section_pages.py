"""Staff set sections and their dates in forms, and filter their pages by section."""

import pytest

from tests.support.databases import on_sqlite
from tests.support.forms import Form, send
from tests.support.school import ASSIGNMENT, COURSE, RIGHT

pytestmark = on_sqlite

HW = "/teach/nn/assignments/hw"
EDIT, SAVE = f"{HW}/edit", {"save": ""}
A_DUE, B_DUE = "section_dates.Lab A.due", "section_dates.3.1班.due"


@pytest.fixture(autouse=True)
def _sections(prof, classroom):
    for username, section in [("ada", "Lab A"), ("bob", "3.1班")]:
        page = f"/teach/nn/roster/member?username={username}"
        assert send(prof, page, prof.get(page), {"section": section}).status_code == 303
    classroom.assign(due="2030-02-01T23:59")


def due_times(classroom):
    return {d["section"]: d["due"] for d in classroom.prof.get(ASSIGNMENT)["section_dates"]}


def test_a_sections_dates_are_set_kept_and_cleared_in_the_form(prof, classroom):
    assert send(prof, EDIT, prof.get(EDIT), SAVE | {B_DUE: "2030-02-03T18:00"}).status_code == 303
    send(prof, EDIT, prof.get(EDIT), SAVE | {"title": "Renamed"})
    assert due_times(classroom) == {"3.1班": "2030-02-03T10:00:00+00:00"}
    assert "3.1班 · Due time: – → 2030-02-03 18:00" in prof.get("/teach/nn/audit-log").text
    send(prof, EDIT, prof.get(EDIT), SAVE | {B_DUE: ""})
    assert due_times(classroom) == {}


@pytest.mark.parametrize("typed", ["soon", "2030-01-01T08:00"])
def test_a_bad_time_is_shown_at_its_box(prof, typed):
    changes = {"opens": "2030-01-15T08:00", A_DUE: typed}
    refused = Form(send(prof, EDIT, prof.get(EDIT), SAVE | changes))
    assert (refused.invalid, refused.fields[A_DUE]) == ({A_DUE}, typed)


def test_two_people_who_date_different_sections_keep_both(prof, classroom):
    old_tab = prof.get(EDIT)
    send(prof, EDIT, prof.get(EDIT), SAVE | {A_DUE: "2030-02-02T18:00"})
    refused = send(prof, EDIT, old_tab, SAVE | {B_DUE: "2030-02-03T18:00"})
    assert refused.status_code == 409
    send(prof, EDIT, refused, SAVE)
    assert due_times(classroom) == {
        "Lab A": "2030-02-02T10:00:00+00:00",
        "3.1班": "2030-02-03T10:00:00+00:00",
    }


@pytest.mark.parametrize(
    "page", ["/teach/nn/roster", "/teach/nn/gradebook", "/teach/nn/attempts", f"{HW}/students"]
)
def test_a_list_shows_one_section(prof, classroom, page):
    classroom.prof.put(f"{COURSE}/roster/ada", {"name": "Lovelace"})
    classroom.ada.submit(RIGHT)
    for section, is_listed in [("Lab A", True), ("3.1班", False)]:
        shown = prof.get(page, query_string={"section": section})
        assert shown.status_code == 200
        assert ("<bdi>Lovelace" in shown.text) is is_listed


def test_insight_shows_one_section(prof, classroom):
    classroom.member("cy").submit(RIGHT)
    classroom.prof.put(f"{COURSE}/roster/cy", {"section": "Lab A"})
    shown = prof.get(HW, query_string={"section": "Lab A"}).text
    assert ("<bdi>ada" in shown, "<bdi>bob" in shown) == (True, False)
