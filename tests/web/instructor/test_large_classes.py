"""The staff's pages read only what they show, so they cost little more in a large class."""

import re

import pytest
from sqlalchemy import event

from grader.services.insight import flags
from tests.support.databases import on_postgresql, on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, RIGHT, TEXTBOOK

TEACH = "/teach/nn"
HW = f"{TEACH}/assignments/hw"
FLAT = [
    TEACH,
    f"{TEACH}/gradebook",
    f"{TEACH}/gradebook?search=ada",
    f"{TEACH}/roster",
    f"{TEACH}/roster?search=ada",
    f"{TEACH}/roster/member?username=ada",
    f"{TEACH}/attempts",
    f"{TEACH}/attempts?person=ada",
    f"{HW}/students",
    f"{HW}/student?username=ada",
]


def enrol(classroom, students):
    file = "Username\n" + "".join(f"s{number:03}\n" for number in range(students))
    classroom.prof.post(f"{COURSE}/roster", expect=200, data=file)


def names_on(page):
    return re.findall(r'<th scope="row">.*?<bdi>(.*?)</bdi>', page.text, re.S)


@on_postgresql
def test_a_larger_class_takes_no_more_statements_or_rows(prof, classroom, site):
    """Only PostgreSQL says how many rows a query gave."""
    classroom.assign()
    classroom.ada.submit(RIGHT)
    read = []

    @event.listens_for(site.database.engine, "after_cursor_execute")
    def count_rows(connection, cursor, *_):
        read.append(cursor.rowcount)

    def costs():
        for page in FLAT:
            read.clear()
            assert prof.get(page).status_code == 200
            yield page, len(read), sum(read)

    enrol(classroom, 110)
    list(costs())
    before = list(costs())
    enrol(classroom, 600)
    assert list(costs()) == before


def test_the_course_page_counts_the_grades_of_real_students(prof, classroom):
    classroom.assign()
    others = {name: classroom.member(name) for name in ("dropped", "test", "excused", "given")}
    for student in (classroom.ada, *others.values()):
        student.submit(NO_RELU)
    classroom.prof.delete(f"{COURSE}/roster/dropped")
    classroom.prof.put(f"{COURSE}/roster/test", {"is_test": True})
    classroom.prof.put(f"{ASSIGNMENT}/excusals/excused")
    classroom.prof.put(f"{ASSIGNMENT}/overrides/given", {"points": 0, "reason": "Copied."})
    # Ada has 10, and one has 0. Bob and the excused student have no grade.
    assert re.findall("<dd>(.*?)</dd>", prof.get(TEACH).text) == ["2 / 4", "5 / 12"]


@on_sqlite
def test_the_course_page_counts_an_exam_before_its_release(prof, classroom):
    classroom.assign(on_paper=True)
    classroom.prof.put(f"{ASSIGNMENT}/overrides/ada", {"points": 7, "reason": "Oral exam."})
    assert re.findall("<dd>(.*?)</dd>", prof.get(TEACH).text) == ["1 / 2", "7 / 12"]


def test_a_search_follows_changed_details_and_ignores_case_and_width(prof, classroom):
    classroom.assign()
    classroom.ada.submit(RIGHT)

    def finds_ada(search):
        pages = [f"{TEACH}/roster", f"{TEACH}/gradebook", f"{HW}/students", f"{TEACH}/attempts"]
        query = {"search": search, "person": search}
        [names] = {tuple(names_on(prof.get(page, query_string=query))) for page in pages}
        return names == ("Élodie 王",)

    classroom.prof.put(f"{COURSE}/roster/ada", {"name": "Former"})
    classroom.prof.put(f"{COURSE}/roster/ada", {"name": "Élodie 王"})
    classroom.prof.put(f"{COURSE}/roster/twin", {"student_number": "0071"})
    classroom.prof.post(f"{COURSE}/merges", {"keep": "ada", "merge": "twin"}, 200)
    assert all(map(finds_ada, ["王 éLO", "００７１"]))
    assert not any(map(finds_ada, ["former", "%", "a_a"]))


@on_sqlite
@pytest.mark.parametrize(
    ("path", "first"), [(f"{TEACH}/roster", ["prof", "ta", "ada"]), (f"{HW}/students", ["s059"])]
)
def test_pages_list_everyone_once_with_the_notable_first(prof, classroom, path, first):
    classroom.assign(max_attempts=1)
    enrol(classroom, 60)
    classroom.prof.put(f"{ASSIGNMENT}/extensions/s059", {"extra_attempts": 1})
    names = names_on(prof.get(path)) + names_on(prof.get(f"{path}?cursor=50"))
    assert names[: len(first)] == first
    students = sorted(name for name in names if name not in ("prof", "ta"))
    assert students == ["ada", "bob", *(f"s{number:03}" for number in range(60))]


@on_sqlite
def test_flags_are_worked_out_for_the_problem_shown(prof, classroom, monkeypatch):
    classroom.assign(problems=[TEXTBOOK, TEXTBOOK | {"slug": "q"}])
    solved, load_keys = [], flags.load_keys
    monkeypatch.setattr(flags, "load_keys", lambda *a: solved.append(a[2].slug) or load_keys(*a))
    assert prof.get(f"{HW}?problem=q").status_code == 200
    [only] = classroom.prof.get(f"{ASSIGNMENT}/flags", problem="p")["problems"]
    assert (solved, only["slug"]) == (["q", "p"], "p")
