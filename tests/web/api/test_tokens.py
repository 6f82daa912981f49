from click.testing import CliRunner
from sqlalchemy import select

from grader.cli.main import main
from grader.storage.tables import tokens
from tests.support.databases import on_sqlite
from tests.support.school import COURSE, PROBLEM, RIGHT, Client
from tests.support.server import variables_for


@on_sqlite
def test_a_missing_or_unknown_token_is_challenged(app):
    for header in ({}, {"Authorization": "Bearer no"}, {"Authorization": "Basic eDp5"}):
        reply = app.test_client().get("/api/v1/exercises", headers=header)
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_token_is_stored_hashed_and_only_its_owner_revokes_it(school, site):
    ada = school.account("ada")
    issued = ada.post("/tokens", {"name": "laptop"})
    laptop = Client(school.app, issued["token"])
    assert laptop.get("/me")["username"] == "ada"
    with site.database.read() as connection:
        assert issued["token"][4:] not in str(connection.execute(select(tokens)).all())
    assert issued["token"] not in str(ada.get("/tokens"))
    school.account("bob").delete(f"/tokens/{issued['id']}", expect=404)
    ada.delete(f"/tokens/{issued['id']}")
    laptop.get("/me", expect=401)
    assert [bool(token["revoked_at"]) for token in ada.get("/tokens")["items"]] == [True, False]


@on_sqlite
def test_the_command_prints_lists_and_revokes_tokens(settings, app):
    def grader(*arguments, status=0):
        done = CliRunner().invoke(main, ["token", *arguments], env=variables_for(settings))
        assert done.exit_code == status, done.output
        return done.stdout.splitlines()

    [first], [second] = grader("ada", "--role", "admin"), grader("ada", "--name", "laptop")
    assert Client(app, second).get("/me")["role"] == "admin"
    newest, _ = grader("ada", "--list")
    assert newest.endswith("active\tlaptop")
    grader("ada", "--revoke", newest.split()[0])
    Client(app, second).get("/me", expect=401)
    Client(app, first).get("/me")
    grader("ada", "--revoke", "all")
    Client(app, first).get("/me", expect=401)
    for bad in (["nobody", "--list"], ["ada", "--revoke", "99"], ["ada", "--revoke", "x"], [" "]):
        assert grader(*bad, status=2) == []


def test_an_integration_acts_for_a_student_who_has_no_account(classroom):
    classroom.assign()
    lms = classroom.integration("roster", "submit")
    lms.put(f"{COURSE}/roster/cy", {"lms_id": "4711"})
    assert lms.get(PROBLEM, username="cy")["config"]["x"] == [2, 1]
    attempt = lms.post(f"{PROBLEM}/attempts?username=cy", {"answers": RIGHT})
    assert (attempt["username"], attempt["submitted_by"]) == ("cy", "prof")
    assert classroom.prof.get("/attempts")["items"] == [attempt]
    assert classroom.grade("cy") == 12
    lms.submit(RIGHT, expect=422)
    lms.get(PROBLEM, username="ta", expect=404)
    for person in (classroom.ada, classroom.prof):
        person.post(f"{PROBLEM}/attempts?username=bob", {"answers": RIGHT}, 403)


def test_an_integration_stays_within_its_course_and_its_issuers_rights(classroom):
    prof = classroom.prof
    prof.post("/courses", {"slug": "other", "title": "Other"})
    private = classroom.ada.practise(RIGHT)
    lms = classroom.integration("roster", "grades")
    lms.get("/courses/other/roster", expect=404)
    assert [course["slug"] for course in lms.get("/courses")["items"]] == ["nn"]
    lms.get(f"/attempts/{private['id']}", expect=404)
    lms.put(f"{COURSE}/roster/ada", {"role": "instructor"}, expect=403)
    lms.delete(f"{COURSE}/roster/ta", expect=403)
    classroom.member("heir", "instructor").delete(f"{COURSE}/roster/prof")
    lms.get(f"{COURSE}/roster", expect=401)
