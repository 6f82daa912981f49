import json

from sqlalchemy import select

from grader.services.base.rights import OPERATOR
from grader.services.people.accounts import find_account
from grader.services.people.resets import invite_staff
from grader.services.people.tokens import issue_token
from grader.storage.tables import metadata
from tests.support.commands import grader
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, RIGHT, TEXTBOOK, Client
from tests.support.server import variables_for
from tests.support.visitor import Visitor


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


def test_the_name_that_someone_signs_in_with_finds_all_of_them(classroom, app):
    admin = classroom.account("admin", "admin")
    for number, query in enumerate(("", "?course=nn")):
        name = f"S100{number}"
        classroom.invited(name, name="Bo Chen").practise(RIGHT)
        data = admin.get(f"/people/{name.lower()}{query}")
        assert (data["account"]["username"], len(data["attempts"])) == (f"nn/{name}", 1)
        assert admin.delete(f"/people/{name}{query}", 200)["person"]["names"] == ["Bo Chen"]
        assert Visitor(app).log_in(name).status_code == 422
        assert name not in everything_stored(classroom.site)


def test_after_a_detach_the_administrator_must_pick_the_person(classroom):
    admin, stranger = classroom.account("admin", "admin"), classroom.invited("1001", name="Ann Lee")
    body = {"username": "1001", "account": "nn/1001"}
    link = classroom.prof.post(f"{COURSE}/detachments", body, 200)["invitation"]
    ann = classroom.join(link.rpartition("/")[2])
    [found] = admin.get("/people", search="lee ann")["items"]
    for name in ("1001", "nn/1001"):
        assert (
            f"{found['id']} = nn/1001-2 (Ann Lee" in admin.delete(f"/people/{name}", 409)["detail"]
        )
    admin.delete(f"/people/bob?id={found['id']}", 404)
    admin.delete(f"/people/1001?id={found['id']}", 200)
    ann.get("/me", 401)
    stranger.get("/me")


def test_the_preview_names_every_consequence(classroom):
    classroom.prof.post(f"{COURSE}/tokens", {"name": "Our LMS", "scopes": ["grades"]})
    planned = classroom.account("admin", "admin").delete("/people/prof?dry_run=true", 200)
    assert "Our LMS" in planned["ending"]["tokens"]
    assert planned["left_without_instructor"] == ["nn"]


def test_erasing_a_namesake_leaves_the_administrator_in_the_audit_log(classroom):
    classroom.prof.put(f"{COURSE}/roster/Admin", {})
    admin = Client(classroom.app, token_of_invited_admin(classroom.site, "Admin"))
    admin.put(f"{COURSE}/roster/cy", {})
    admin.delete("/people/Admin?course=nn", 200)
    log = classroom.prof.get(f"{COURSE}/audit-log")["items"]
    assert [entry["actor"] for entry in log[:2]] == ["Admin", "Admin"]


def token_of_invited_admin(site, name):
    invite_staff(site, OPERATOR, name, "admin")
    return issue_token(site, find_account(site, name)).secret


def test_people_and_the_attempt_log_are_searched_by_real_details(classroom):
    admin = classroom.account("admin", "admin")
    classroom.assign()
    zoe = classroom.invited("1001", name="Zoé Élan", email="zd@example.edu")
    theirs = [zoe.submit(RIGHT)["id"], zoe.practise(RIGHT)["id"]]
    classroom.bob.submit(RIGHT)
    for search in ("élan", "ZD@example", "1001"):
        [found] = admin.get("/people", search=search)["items"]
        assert (found["names"], found["courses"]) == (["Zoé Élan"], ["nn"])
        assert (
            sorted(a["id"] for a in classroom.prof.get("/attempts", person=search)["items"])
            == theirs
        )
        assert classroom.bob.get("/attempts", person=search)["items"] == []
