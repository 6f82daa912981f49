"""Registration by hand, by command and by invitation; keys; and the operator's settings."""

import html
import json
import re
from dataclasses import replace
from urllib.parse import urlencode

import pytest

from grader.web.app import create_app
from tests.support import commands
from tests.support.databases import on_sqlite
from tests.support.lms.tool import RIGHT_BOXES, Tab
from tests.support.server import variables_for
from tests.support.visitor import Visitor

pytestmark = on_sqlite
PAGE = "/lti/platforms"


@pytest.fixture
def admin(app, site):
    return Visitor(app).sign_in_as(site, "boss", "admin")


def invitation(admin):
    page = admin.post("/lti/invitations").text
    return html.unescape(re.search(r'/lti/register\?invitation=[^"]+', page)[0])


def first_launch(lms):
    course = lms.add_course()
    course.enrol("teacher", "instructor")
    return Tab(lms.start_url(course, "teacher"))


@pytest.mark.parametrize("lms", ["moodle", "canvas"], indirect=True)
def test_an_invitation_registers_one_lms(app, lms, grader, admin):
    def register(address):
        query = urlencode(lms.registration_params())
        return app.test_client().get(f"{address}&{query}", base_url=grader.url)

    assert register("/lti/register?invitation=guessed").status_code == 403
    assert not lms.calls
    address = invitation(admin)
    assert "instead of opening it" in admin.get(address).text
    assert "org.imsglobal.lti.close" in register(address).text
    assert register(address).status_code == 403
    [client] = lms.clients.values()
    if lms.is_canvas:
        assert "unknown_deployment" in first_launch(lms).text
        assert f'name="deployment" value="{client.deployment_id}"' in admin.get(PAGE).text
        admin.post(f"{PAGE}/1/deployments", {"deployment": client.deployment_id})
        assert "not accepted yet" not in admin.get(PAGE).text
    assert first_launch(lms).path.startswith("/lti/choose/")


@pytest.mark.parametrize(
    ("withheld", "said"),
    [("lms_allow_private", "ALLOW_PRIVATE=1"), ("lms_allow_http", "ALLOW_HTTP=1")],
)
def test_private_addresses_and_plain_http_need_the_operators_word(site, lms, admin, withheld, said):
    strict = create_app(replace(site, settings=replace(site.settings, **{withheld: False})))
    reply = strict.test_client().get(f"{invitation(admin)}&{urlencode(lms.registration_params())}")
    assert (reply.status_code, said in reply.text, lms.calls) == (400, True, {})


@pytest.mark.parametrize("lms", ["canvas"], indirect=True)
def test_an_administrator_alone_registers_by_hand(app, site, lms, grader, admin):
    given = lms.install(grader.url)
    form = vars(given) | {"deployments": f" {given.deployment_id}\r\n", "other_origins": ""}
    prof = Visitor(app).sign_in_as(site, "prof", "instructor")
    actions = ("platforms", "invitations", "keys", "platforms/1/remove", "platforms/1/deployments")
    assert {prof.post(f"/lti/{action}", form).status_code for action in actions} == {403}
    assert prof.get(PAGE).status_code == 403
    assert admin.post(PAGE, form | {"token_url": "nowhere"}).status_code == 422
    assert admin.post(PAGE, form).status_code == 303
    tab = first_launch(lms)
    assert lms.school_url in tab.page.headers["Content-Security-Policy"]  # the launch named it
    assert f'value="{given.auth_url}"' in admin.get(f"{PAGE}?edit=1").text
    admin.post(f"{PAGE}/1/remove")
    login = {"iss": given.issuer, "login_hint": "teacher"}
    assert "unknown_platform" in admin.get("/lti/login", query_string=login).text
    assert len(grader.admin.get("/courses")["items"]) == 1


def test_the_commands_register_an_lms(settings, lms, grader):
    def run(*words):
        variables = variables_for(replace(settings, public_url=grader.url))
        return commands.grader("lti", *words, env=variables)

    given = lms.install(grader.url)
    names = ("issuer", "client_id", "auth_url", "token_url", "jwks_url")
    run("add", *(f"--{name.replace('_', '-')}={getattr(given, name)}" for name in names))
    assert "unknown_deployment" in first_launch(lms).text
    assert given.deployment_id in run("list").output
    run("accept", 1, given.deployment_id)
    assert first_launch(lms).path.startswith("/lti/choose/")
    assert json.loads(run("show", "--canvas").output)["public_jwk_url"] == f"{grader.url}/lti/jwks"
    assert f"{grader.url}/lti/login" in run("show").output
    assert run("invite").output.startswith(f"{grader.url}/lti/register?invitation=")
    run("rotate-key", "--withdraw")
    assert run("show", "--public-key").output.startswith("-----BEGIN PUBLIC KEY")
    assert [run("remove", 1).exit_code for _ in range(2)] == [0, 2]


def test_a_rotated_key_signs_at_once_and_the_old_one_stays_a_week(
    lms, admin, course, teacher, clock
):
    def published():
        return [key["kid"] for key in admin.get("/lti/jwks").json["keys"]]

    [old] = published()
    admin.post("/lti/keys")
    new, kept = published()
    assert kept == old
    Tab(lms.start_url(course, "teacher")).post(assignment="hw").go_on()
    assert (len(course.links), new in course.client.keys) == (2, True)
    clock.advance(days=8)
    assert published() == [new]


def test_entering_a_registration_again_keeps_its_deployments(lms, grader, admin):
    given = lms.install(grader.url)
    grader.trust(given)
    assert admin.post(PAGE, vars(given) | {"other_origins": "", "audience": ""}).status_code == 303
    assert first_launch(lms).path.startswith("/lti/choose/")


def test_courses_are_reconnected_after_the_tool_is_installed_again(
    lms, grader, admin, course, teacher, link
):
    busy = lms.copy_course(course)
    busy.enrol("ada")
    Tab(lms.start_url(link, "ada")).post(**RIGHT_BOXES)
    left = Tab(lms.start_url(busy.links[0], "ada")).course
    old, again = course.client.deployment_id, lms.install(grader.url)
    path = f"{PAGE}/{grader.trust(again).id}/reconnect"
    first_client = course.client
    course.client = busy.client = lms.clients[again.client_id]
    empty = Tab(lms.start_url(course, "teacher")).course
    Tab(lms.start_url(busy.links[0], "ada")).post(**RIGHT_BOXES)
    assert empty != teacher.course
    assert "Reconnect courses" in admin.get(PAGE).text

    assert admin.post(path, {"old": again.deployment_id, "new": old}).status_code == 422
    admin.post(path, {"old": old, "new": again.deployment_id})
    assert f"already has grades: {left}." in admin.get(PAGE).text
    assert empty not in [each["slug"] for each in grader.admin.get("/courses")["items"]]
    assert Tab(lms.start_url(link, "bob")).course == teacher.course
    grader.work()
    assert link.column.points == {"ada": 12}
    course.client = first_client  # Moodle keeps both tools, and each activity its own
    assert Tab(lms.start_url(link, "bob")).course == teacher.course
