"""An LTI launch: from the LMS's login request to a course, an enrolment and a page to open."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, update

from grader import lti
from grader.lti import Launch, refusal
from grader.services.assignments.model import load_assignment
from grader.services.base.checks import character_fault
from grader.services.base.site import Site
from grader.services.grades.outbox import FAILED, queue_again
from grader.services.grades.rule import load_record
from grader.services.lms.client import OneTimeSecrets, client_of
from grader.services.lms.courses import LMS_ROLES, course_of, enrol_person, lms_access, note_roster
from grader.services.lms.deep_linking import offer_choice
from grader.services.lms.links import follow_link, placement_of, read_reference
from grader.services.lms.platforms import (
    Registration,
    find_registration,
    learn_origins,
    load_registrations,
    note_deployment,
)
from grader.services.people.roster import Member
from grader.services.people.sessions import SignIn, start_for_enrolment
from grader.storage.tables import lti_members, lti_platforms, lti_scores

LOGINS = OneTimeSecrets("login", timedelta(minutes=10))


# Verifying a launch. A state and its nonce work once


def begin_login(site: Site, params: Mapping[str, str], tool: lti.Tool) -> lti.Login:
    issuer = params.get("iss", "")
    if character_fault(issuer):
        raise lti.refusal("bad_login")
    with site.database.read() as connection:
        known = load_registrations(connection, lti_platforms.c.issuer == issuer)
    ids = {registration.platform: registration.id for registration in known}
    login = lti.begin_login(params, ids, tool)
    storage = login.storage and asdict(login.storage)
    content = {"platform": ids[login.platform], "nonce": login.nonce, "storage": storage}
    LOGINS.issue(site, content, login.state)
    return login


def storage_of(site: Site, state: str) -> lti.Storage | None:
    """Where the LMS offered to keep this login's state, if it did."""
    login = LOGINS.peek(site, state)
    return lti.Storage(**login["storage"]) if login and login["storage"] else None


def verify_launch(site: Site, posted: lti.PostedLaunch) -> tuple[Registration, lti.Launch]:
    """The caller must have checked that the launch comes from the browser that began the login."""
    if (login := LOGINS.take(site, posted.state)) is None:
        raise lti.refusal("used_state")
    with site.database.read() as connection:
        registration = find_registration(connection, login["platform"])
    try:
        client = client_of(site)
        launch = client.verify_launch(registration.platform, posted.id_token, login["nonce"])
    except lti.LaunchRefused as refused:
        if refused.cause == "unknown_deployment":
            note_deployment(site, registration.id, refused.found)
        raise
    learn_origins(site, registration, launch.service_origins)
    return registration, launch


# Acting on a verified launch


_WINDOWS = OneTimeSecrets("window", timedelta(minutes=10))


@dataclass(frozen=True)
class Landing:
    """Where a launch leads. `choice` is the secret with which an instructor picks an assignment."""

    enrolment_id: int
    role: str
    course: str
    assignment: str | None = None
    problem: str | None = None
    choice: str | None = None


def accept_launch(site: Site, platform_id: int, launch: Launch) -> Landing | None:
    """Find or create the course and enrol the person. None if their LMS role has no place here."""
    if launch.user.role not in LMS_ROLES:
        return None
    course_id, now = course_of(site, launch), site.clock()
    placement = None
    if launch.link:
        reference = read_reference(site, launch)
        placement = placement_of(platform_id, launch, launch.link, reference)
    with site.database.write() as connection:
        access = lms_access(connection, course_id)
        assignment_id = follow_link(connection, access, placement, now) if placement else None
        member = enrol_person(connection, access, launch.user, now)
        _note_launch(connection, member, now)
        if launch.roster_url:
            note_roster(connection, course_id, platform_id, launch.roster_url, now)
        who = member.id, member.role, access.course.slug
        if assignment_id is not None:
            return Landing(*who, *_next_work(connection, assignment_id, member, now))
    if member.role != "instructor":
        return Landing(*who)
    return Landing(*who, choice=offer_choice(site, member.id, platform_id, launch, placement))


def sign_in(site: Site, landing: Landing) -> SignIn:
    with site.database.write() as connection:
        return start_for_enrolment(connection, landing.enrolment_id, landing.role, site.clock())


def hold_for_window(site: Site, landing: Landing) -> str:
    """For a frame that cannot keep cookies: a secret with which a new window ends the launch."""
    return _WINDOWS.issue(site, asdict(landing))


def take_for_window(site: Site, secret: str) -> Landing:
    if (held := _WINDOWS.take(site, secret)) is None:
        raise refusal("used_state")
    return Landing(**held)


def _note_launch(connection: Connection, member: Member, now: datetime) -> None:
    connection.execute(update(lti_members).filter_by(enrolment_id=member.id), {"launched_at": now})
    # Whatever made the LMS refuse their grades may have been put right.
    queue_again(
        connection, now, lti_scores.c.enrolment_id == member.id, lti_scores.c.state == FAILED
    )


def _next_work(
    connection: Connection, assignment_id: int, member: Member, now: datetime
) -> tuple[str, str | None]:
    """A student goes to the first problem that they have not tried, once the assignment opens."""
    assignment = load_assignment(connection, assignment_id)
    if member.role != "student" or (assignment.opens and now < assignment.opens):
        return assignment.slug, None
    record = load_record(connection, assignment_id, member.id)
    untried = (problem for problem in assignment.problems if not record.attempts_at(problem.id))
    return assignment.slug, next(untried, assignment.problems[0]).slug
