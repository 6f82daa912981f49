"""Launches from the strict platform: what is accepted, and what is refused."""

from dataclasses import replace
from typing import get_args

import pytest

from grader import lti
from grader.lti.errors import Cause
from tests.support.lms.strict import FORGERIES
from tests.support.lms.strict.forgeries import ABSENT
from tests.support.lms.strict.names import AGS, DL, LIS, LTI, NRPS, SCOPES
from tests.support.lms.visitor import launch_form, new_session

both = pytest.mark.parametrize("lms", ["moodle", "canvas"], indirect=True)

CAUSES = {
    "alg_none": "wrong_algorithm",
    "alg_hs256": "wrong_algorithm",
    "alg_rs512": "wrong_algorithm",
    "not_a_jwt": "malformed_token",
    "missing_nonce": "wrong_nonce",
    "missing_state": "wrong_state",
    "missing_version": "wrong_version",
}


@pytest.fixture
def launch_with(lms, link, outcome_of):
    return lambda claims: outcome_of(lms.start_url(link, "ada", claims=claims))


@both
def test_a_launch_says_who_where_and_which_services(lms, course, link, launch_with):
    launch = launch_with({LTI + "lis": {"person_sourcedid": "007"}})
    ada = lti.Person("ada", lti.Role.STUDENT, False, "Ada Example", "ada@example.edu", "007")
    assert launch.user == ada
    assert (launch.issuer, launch.deployment_id) == (lms.issuer, course.client.deployment_id)
    assert launch.context == lti.Context(course.id, "Neural networks", "Neural n")
    assert (launch.link, launch.deep_linking) == (lti.ResourceLink(link.id, "Homework 1"), None)
    assert launch.custom == {"assignment": "hw1"}
    urls = lms.line_items_url(course), lms.line_items_url(course, link.column)
    assert launch.grades == lti.GradeService(frozenset(SCOPES), *urls)
    assert launch.roster_url == lms.roster_url(course)
    assert launch.service_origins == {lms.school_url}


@both
def test_every_forged_launch_is_refused_with_its_cause(lms, link, outcome_of):
    found = {name: outcome_of(lms.start_url(link, "ada", forge=name)) for name in FORGERIES}
    causes = {name: getattr(outcome, "cause", "accepted") for name, outcome in found.items()}
    assert causes == {name: CAUSES.get(name, name) for name in FORGERIES}


def test_every_refusal_says_what_to_do():
    for cause in get_args(Cause):
        sentence = str(lti.refusal(cause, "x").message).lower()
        assert any(verb in sentence for verb in ("ask ", "open ", "try again", "add ")), cause


def test_a_refusal_cannot_break_a_log_line(launch_with):
    refused = launch_with({"iss": "one\ntwo\ud800" + "x" * 1000})
    assert "one two" in str(refused)
    assert len(str(refused).encode()) < 500


def test_a_launch_works_once_and_only_in_its_own_browser(lms, link, tool, session):
    form = launch_form(session, lms.start_url(link, "ada"))
    with new_session() as stranger:
        assert "wrong_state" in form.submit(stranger).text
    assert form.submit(session).ok
    assert "used_state" in form.submit(session).text


def test_an_old_token_is_no_good_for_a_new_login(lms, link, tool, session):
    old = launch_form(session, lms.start_url(link, "ada"))
    new = launch_form(session, lms.start_url(link, "ada"))
    new.fields["id_token"] = old.fields["id_token"]
    assert "wrong_nonce" in new.submit(session).text


@pytest.mark.parametrize(
    ("lms_ahead", "accepted"), [(3, 1), (59, 1), (62, 0), (-118, 1), (-122, 0)]
)
def test_clocks_may_differ_by_a_minute(lms, clock, launch_with, lms_ahead, accepted):
    issued = int(clock().timestamp()) + lms_ahead
    assert isinstance(launch_with({"iat": issued, "exp": issued + 60}), lti.Launch) == accepted


def test_an_expiry_that_is_no_time_is_refused(launch_with):
    for exp in (None, True, "soon", float("nan"), float("inf"), 10**400, [1]):
        assert launch_with({"exp": exp}).cause == "missing_exp"


def test_we_must_be_the_only_audience(platform, launch_with):
    ours = platform.client_id
    assert isinstance(launch_with({"aud": [ours]}), lti.Launch)
    assert launch_with({"aud": ["other", ours], "azp": ours}).cause == "second_audience"
    assert launch_with({"aud": ours + "0"}).cause == "wrong_audience"


def test_a_launch_needs_no_name_email_context_or_services(launch_with):
    launch = launch_with(dict.fromkeys(["name", "email", LTI + "context", AGS, NRPS], ABSENT))
    assert launch.user == lti.Person("ada", lti.Role.STUDENT)
    assert (launch.context, launch.grades, launch.roster_url) == (None, None, None)


def test_optional_claims_of_the_wrong_type_count_as_absent(launch_with):
    optional = ["context", "custom", "lis"]
    for junk in (None, [1], True, {"id": {}}):
        launch = launch_with({AGS: junk, NRPS: junk} | {LTI + name: junk for name in optional})
        assert (launch.context, launch.grades, launch.roster_url) == (None, None, None)


def test_a_user_id_is_never_tidied_into_someone_elses(launch_with):
    for sub in ("", "ada ", "ada\x00", "a" * 256, ["ada"]):
        assert launch_with({"sub": sub}).cause == "missing_sub"


def test_unresolved_custom_variables_are_set_aside(launch_with):
    custom = {"due": "$Canvas.assignment.dueAt.iso8601", "prize": "$5", "week": 3}
    launch = launch_with({LTI + "custom": custom})
    assert launch.custom == {"prize": "$5", "week": "3"}


def test_course_rights_come_from_context_roles_alone(launch_with):
    member, assistant = LIS + "membership#", LIS + "membership/Instructor#TeachingAssistant"
    cases = [
        ([], "none"),
        (["Learner"], "student"),
        (["Instructor"], "instructor"),
        (["urn:lti:role:ims/lis/Instructor"], "instructor"),
        (["urn:lti:instrole:ims/lis/Instructor"], "none"),
        (["https://other.invalid/membership#Instructor", "Wizard", 7], "none"),
        ([LIS + "institution/person#Instructor", member + "Learner"], "student"),
        ([LIS + "institution/person#Administrator", LIS + "system/person#Administrator"], "none"),
        ([member + "Learner", member + "Instructor"], "instructor"),
        ([member + "Administrator"], "instructor"),
        ([member + "Instructor", assistant], "assistant"),
        ([assistant], "assistant"),
        ([member + "Learner", assistant], "student"),
        ([LIS + "membership/Learner#Instructor"], "student"),
        ([member + "Mentor"], "observer"),
        ([member + "ContentDeveloper"], "designer"),
    ]
    assert [(roles, launch_with({LTI + "roles": roles}).user.role) for roles, _ in cases] == cases


@pytest.mark.parametrize("lms", ["canvas"], indirect=True)
def test_canvas_test_student_is_marked(lms, course, link, outcome_of):
    course.enrol("view", "test-student")
    user = outcome_of(lms.start_url(link, "view")).user
    assert (user.role, user.is_test_user) == (lti.Role.STUDENT, True)


def test_a_copied_link_keeps_its_parameters_under_new_ids(lms, course, link, outcome_of):
    copy = lms.copy_course(course)
    copy.enrol("ada")
    old, new = (outcome_of(lms.start_url(place, "ada")) for place in (link, copy.links[0]))
    assert new.custom == old.custom
    assert new.context.id != old.context.id
    assert new.link.id != old.link.id
    assert new.grades.line_item_url != old.grades.line_item_url


def test_an_unknown_deployment_is_named_only_by_an_otherwise_good_launch(
    tool, platform, launch_with
):
    tool.platforms = [replace(platform, deployments=frozenset())]
    assert {launch_with({}).found} == platform.deployments
    assert launch_with({"sub": ABSENT}).cause == "missing_sub"


@pytest.mark.parametrize(
    "settings",
    [
        {"deep_link_return_url": "javascript:void(0)", "accept_types": ["ltiResourceLink"]},
        {"deep_link_return_url": "https://lms.invalid/return", "accept_types": ["file"]},
    ],
)
def test_deep_linking_that_cannot_be_answered_is_refused(lms, course, outcome_of, settings):
    start = lms.start_url(course, "teacher", claims={DL + "deep_linking_settings": settings})
    assert outcome_of(start).cause == "bad_deep_linking"
