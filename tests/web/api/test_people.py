import json

from sqlalchemy import select

from grader.storage.tables import metadata
from tests.support.commands import grader
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, RIGHT, TEXTBOOK
from tests.support.server import variables_for


def everything_stored(site):
    with site.database.read() as connection:
        return str([connection.execute(select(table)).all() for table in metadata.tables.values()])


def test_a_person_is_exported_whole_and_erased_without_a_trace(classroom):
    prof, admin = classroom.prof, classroom.account("admin", "admin")
    classroom.assign()
    grace = classroom.member("grace-h", "ta")
    grace.put(f"{ASSIGNMENT}/extensions/bob", {"extra_attempts": 1})
    prof.put(f"{COURSE}/roster/grace-h", {"role": "student", "name": "Hopper"})
    grace.submit({**RIGHT, "y": 3.0417}, key="once")
    grace.practise(NO_RELU)
    classroom.bob.submit(RIGHT)
    prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"atol": 0.05}]})
    prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)
    prof.put(f"{ASSIGNMENT}/overrides/grace-h", {"points": 1, "reason": "Hopper asked."})

    data = admin.get("/people/grace-h")
    assert [attempt["assignment"] for attempt in data["attempts"]] == ["hw", None]
    assert [len(data[part]) for part in ("marks", "worksheets", "tokens")] == [3, 1, 1]
    assert data["enrolments"][0]["name"] == "Hopper"
    assert data["standings"][0]["override_reason"] == "Hopper asked."
    assert not {'"key"', '"digest"', '"bob"'} & set(json.dumps(data).replace(":", " ").split())

    assert admin.delete("/people/grace-h?dry_run=true", 200)["attempts"] == 2
    grace.get("/me")
    admin.delete("/people/grace-h", 200)
    grace.get("/me", 401)
    left = everything_stored(classroom.site)
    assert [trace for trace in ("grace-h", "Hopper", "3.0417") if trace in left] == []
    assert classroom.grade("bob") == 12
    assert prof.get(f"{COURSE}/audit-log")["items"][0]["action"] == "person.erased"


@on_sqlite
def test_the_same_name_in_two_courses_is_not_taken_for_one_person(classroom):
    prof, admin = classroom.prof, classroom.account("admin", "admin")
    prof.post("/courses", {"slug": "other", "title": "Other"})
    prof.put(f"{COURSE}/roster/0071", {"name": "王芳"})
    prof.put("/courses/other/roster/0071", {"name": "李雷"})
    assert "nn, other" in admin.delete("/people/0071", 409)["detail"]
    admin.delete("/people/0071?course=nn", 200)
    assert [row["name"] for row in admin.get("/people/0071")["enrolments"]] == ["李雷"]
    admin.delete("/people/admin", 409)
    admin.get("/people/nobody", 404)


@on_sqlite
def test_the_command_asks_before_it_erases(classroom):
    env = variables_for(classroom.site.settings)
    assert grader("erase", "ada", input="n\n", env=env).exit_code == 1
    assert json.loads(grader("export", "person", "ada", env=env).stdout)["account"]
    assert grader("erase", "ada", input="y\n", env=env).exit_code == 0
    assert grader("export", "person", "ada", env=env).exit_code == 2
