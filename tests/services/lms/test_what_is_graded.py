"""Which links are sent grades, and what Moodle and Canvas make of them."""

import pytest

from grader.services.base.rights import OPERATOR
from grader.services.lms.platforms import list_registrations, remove_platform
from grader.services.lms.reconnecting import reconnect
from tests.support.databases import on_sqlite
from tests.support.lms.tool import RIGHT_BOXES, Tab

canvas = pytest.mark.parametrize("lms", ["canvas"], indirect=True)


@pytest.fixture
def solve(lms):
    return lambda link, name: Tab(lms.start_url(link, name)).post(**RIGHT_BOXES)


@pytest.fixture
def listed(grader, teacher):
    """The links on the LMS tab, by title."""
    path = f"/courses/{teacher.course}/lms"
    return lambda: {link["title"]: link for link in grader.admin.get(path)["links"]}


@pytest.fixture
def choose(teacher, listed):
    def post(link, choice):
        path = f"/teach/{teacher.course}/lms/links/{listed()[link.title]['id']}"
        return teacher.post(path, choice=choice)

    return post


@pytest.mark.parametrize(
    ("lms", "database_kind"), [("moodle", "sqlite"), ("canvas", "postgresql")], indirect=["lms"]
)
def test_an_ungraded_link_gets_a_column_only_on_request(
    lms, grader, course, teacher, solve, choose, clock
):
    grader.assign(teacher.course, "drill")
    drill = course.add_link("Drill", {"assignment": "drill"})
    solve(drill, "ada")
    grader.work()
    assert len(course.columns) == 1
    assert "Add a grade column" in teacher.get("").text
    choose(drill, "add_column")
    grader.work()
    solve(drill, "bob")
    clock.advance(seconds=2)
    grader.work()
    assert [column.points for column in course.columns] == [{}, {"ada": 12, "bob": 12}]

    del course.columns[1]
    for _ in range(2):
        solve(drill, course.enrol(f"late-{len(course.users)}").id)
        grader.work()
    assert len(course.columns) == 1
    assert "Add a grade column" in teacher.get("").text


@pytest.fixture
def duplicate(lms, grader, course, link, solve):
    """A duplicate of the link, which Ada has opened after earning full marks."""
    solve(link, "ada")
    duplicate = course.duplicate(link)
    Tab(lms.start_url(duplicate, "ada"))
    grader.work()
    return duplicate


@on_sqlite
def test_a_duplicate_is_sent_nothing_until_the_instructor_answers(
    lms, grader, link, duplicate, choose
):
    assert (link.column.points, duplicate.column.points) == ({"ada": 12}, {})
    assert "or a copy?" in Tab(lms.start_url(duplicate, "teacher")).text
    choose(duplicate, "same")
    assert "or a copy?" not in Tab(lms.start_url(duplicate, "teacher")).get("../lms").text
    grader.work()
    assert duplicate.column.points == {}


def test_a_duplicate_becomes_an_assignment_of_its_own(grader, link, duplicate, choose, solve):
    choose(duplicate, "copy")
    assert choose(duplicate, "copy").page.status_code == 409
    assert solve(duplicate, "bob").path.endswith("/hw-2/p")
    grader.work()
    assert (link.column.points, duplicate.column.points) == ({"ada": 12}, {"bob": 12})


@on_sqlite
def test_a_duplicate_takes_the_grades_over(grader, link, duplicate, choose, solve):
    choose(duplicate, "move")
    solve(link, "bob")
    grader.work()
    assert (link.column.points, duplicate.column.points) == ({"ada": 12}, {"ada": 12, "bob": 12})


@on_sqlite
def test_a_link_that_becomes_a_copy_loses_the_grades_that_it_was_sent_before(
    lms, grader, link, duplicate, choose, listed, clock
):
    choose(duplicate, "move")
    grader.work()
    assert listed()[link.title]["counts"] == {"pending": 0, "sent": 0, "failed": 0}
    choose(link, "copy")
    clock.advance(seconds=2)
    grader.work()
    assert (link.column.points.get("ada"), duplicate.column.points) == (None, {"ada": 12})


@on_sqlite
def test_a_student_who_is_excused_while_a_link_is_off_the_list_is_cleared(
    lms, grader, teacher, link, solve, choose, clock
):
    solve(link, "ada")
    grader.work()
    choose(link, "forget")
    ada = grader.roster(teacher.course)["Ada"]["username"]
    grader.admin.put(f"/courses/{teacher.course}/assignments/hw/excusals/{ada}", {})
    Tab(lms.start_url(link, "bob"))
    clock.advance(seconds=2)
    grader.work()
    assert link.column.points.get("ada") is None


@on_sqlite
def test_a_copy_stays_a_copy_when_the_old_registration_is_removed(
    lms, grader, course, link, duplicate, choose, solve, clock
):
    choose(duplicate, "copy")
    old, again = course.client.deployment_id, lms.install(grader.url)
    [first], second = list_registrations(grader.site, OPERATOR), grader.trust(again)
    reconnect(grader.site, OPERATOR, second.id, old, again.deployment_id)
    remove_platform(grader.site, OPERATOR, first.id)
    course.client = lms.clients[again.client_id]
    assert solve(duplicate, "bob").path.endswith("/hw-2/p")
    solve(link, course.enrol("cy").id)
    clock.advance(seconds=2)
    grader.work()
    assert (link.column.points, duplicate.column.points) == ({"ada": 12, "cy": 12}, {"bob": 12})


@on_sqlite
@pytest.mark.parametrize("found_by", ["grade", "sync"])
def test_a_deleted_link_leaves_the_tab_and_its_duplicate_takes_over(
    grader, course, teacher, link, duplicate, solve, listed, found_by
):
    course.delete(link)
    solve(duplicate, "bob") if found_by == "grade" else teacher.post("lms/roster")
    grader.work()
    assert list(listed()) == [duplicate.title]
    solve(duplicate, "bob")
    grader.work()
    assert duplicate.column.points == {"ada": 12, "bob": 12}


@on_sqlite
def test_one_students_failure_holds_up_nobody(lms, grader, course, teacher, link, solve, clock):
    link.column.locked, link.column.broken = {"ada"}, {"bob"}
    for name in ("ada", "bob", course.enrol("cy").id):
        solve(link, name)
        clock.advance(seconds=1)
    grader.work()
    assert link.column.points == {"cy": 12}
    assert "locked in the LMS's gradebook" in teacher.get("?state=failed").text
    link.column.broken.clear()
    clock.advance(hours=1)
    grader.work()
    assert (link.column.points, lms.calls["score"]) == ({"bob": 12, "cy": 12}, 4)


@on_sqlite
@pytest.mark.parametrize(
    ("lms", "points", "maximum"),
    [("moodle", 7.5, 8), ("moodle", 120, 100), ("canvas", 7.5, 7.5)],
    indirect=["lms"],
)
def test_any_total_can_be_placed(lms, course, points, maximum):
    tab = Tab(lms.start_url(course, "teacher"))
    assert "Content saved" in tab.post(title="W", points=points, exercise="attention").go_on().text
    assert course.links[0].column.maximum == maximum


@on_sqlite
def test_the_gradebook_file_has_moodles_own_names(lms, grader, course, teacher, link):
    course.enrol("7", name="三 张", given_name="三", family_name="张", login="zs")
    grader.work()
    course.enrol("8", name="Al de Wit", given_name="Al", family_name="de Wit", login="adw")
    Tab(lms.start_url(link, "8"))
    path = f"/courses/{teacher.course}/gradebook.csv?format=moodle"
    lines = grader.admin.send("GET", path).text.splitlines()[1:]
    assert lines == [
        ",Ada,,,,ada@example.edu,,",
        ",Bob,,,,,,",
        "三,张,,,,,,zs",
        "Al,de Wit,,,,,,adw",
    ]


@on_sqlite
def test_the_gradebook_file_reads_back_as_the_same_people(grader, course, teacher):
    for name in ("ada", "bob"):
        course.enrol(name, name=name.title(), email=f"{name}@example.edu", login=name)
    grader.work()
    path, before = f"/courses/{teacher.course}", grader.roster(teacher.course)
    file = grader.admin.send("GET", f"{path}/gradebook.csv?format=moodle").data
    assert grader.admin.send("POST", f"{path}/roster", data=file).json["counts"]["changed"] == 2
    logins = {name: before[name] | {"login": name.lower()} for name in ("Ada", "Bob")}
    assert grader.roster(teacher.course) == before | logins


@on_sqlite
@canvas
def test_canvas_gets_one_submission_and_keeps_a_typed_grade(grader, teacher, link, solve, clock):
    handed_in, column = clock(), link.column
    solve(link, "ada")
    clock.advance(hours=1)
    grader.work()
    column.grades["ada"].points, column.typed = 7, {"ada"}
    teacher.post("lms/resend")
    clock.advance(seconds=2)
    grader.work()
    assert (column.submitted, column.attempts_spent) == ({"ada": handed_in}, 1)
    assert column.points == {"ada": 7}


@on_sqlite
@canvas
def test_canvas_takes_a_grade_after_the_last_attempt_is_spent(grader, link, solve, clock):
    link.column.allows_one_attempt, link.column.submitted = True, {"ada": clock()}
    solve(link, "ada")
    grader.work()
    assert link.column.points == {"ada": 12}


@on_sqlite
@canvas
@pytest.mark.parametrize("status", [404, 422])
def test_a_concluded_course_is_named_as_the_cause(grader, course, teacher, link, solve, status):
    solve(link, "ada")
    course.concluded = status
    grader.work()
    assert "reopen it there" in teacher.get("?state=failed").text
    course.concluded = None
    teacher.post("lms/resend")
    grader.work()
    assert link.column.points == {"ada": 12}
