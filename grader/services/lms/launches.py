"""An LTI launch: from the LMS's login request to a course, an enrolment and a page to open."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, select, update

from grader import lti
from grader.lti import Launch, refusal
from grader.services.assignments.model import load_assignment
from grader.services.base.checks import character_fault
from grader.services.base.rights import DESIGNER, PREVIEW
from grader.services.base.site import Site
from grader.services.grades.outbox import FAILED, Grading, queue_again
from grader.services.grades.records import load_record
from grader.services.lms.client import OneTimeSecrets, client_of
from grader.services.lms.courses import (
    LMS_ROLES,
    adopt_zone,
    course_of,
    enrol_person,
    lms_access,
    note_roster,
)
from grader.services.lms.deep_linking import offer_choice
from grader.services.lms.links import follow_link, placement_of, read_reference
from grader.services.lms.platforms import (
    Registration,
    find_registration,
    hold_deployment,
    learn_origins,
    load_registrations,
    note_deployment,
)
from grader.services.lms.roles import settle_role
from grader.services.people.roster import Member
from grader.services.people.sessions import Launched, SignIn, start_for_enrolment
from grader.services.people.tokens import digest_of
from grader.storage.tables import lti_links, lti_members, lti_platforms, lti_scores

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
    """Who has come, as what, and where their launch leads.

    `person` is the same in each course of one LMS. `choice` is the secret with which an instructor
    picks an assignment, and `is_undecided` says that they must say what a duplicated link is.
    """

    platform_id: int
    deployment: str
    person: str
    enrolment_id: int
    role: str
    launched_as: str | None
    locale: str | None
    course: str
    assignment_id: int | None = None
    assignment: str | None = None
    problem: str | None = None
    choice: str | None = None
    is_undecided: bool = False

    @property
    def is_students_view(self) -> bool:
        return self.role == "student" or self.launched_as == PREVIEW

    @property
    def may_choose(self) -> bool:
        return (self.launched_as or self.role) in ("instructor", DESIGNER)


def accept_launch(site: Site, platform_id: int, launch: Launch) -> Landing | None:
    """Find or create the course and enrol the person. None if their LMS role has no place here."""
    if launch.user.role not in LMS_ROLES:
        return None
    course_id = course_of(site, launch)
    user = replace(launch.user, role=settle_role(site, platform_id, course_id, launch))
    placement, now = None, site.clock()
    if launch.link:
        reference = read_reference(site, launch)
        placement = placement_of(platform_id, launch, launch.link, reference)
    with site.database.write() as connection:
        access = lms_access(connection, course_id)
        assignment_id = follow_link(connection, access, placement, now) if placement else None
        member = enrol_person(connection, access, user, now)
        _note_launch(connection, launch, member, now)
        if launch.roster_url:
            note_roster(connection, course_id, platform_id, launch.roster_url, now)
        landing = Landing(
            platform_id=platform_id,
            deployment=launch.deployment_id,
            person=f"lms {digest_of(f'{launch.issuer} {user.id}')[:32]}",
            enrolment_id=member.id,
            role=member.role,
            launched_as=_launched_as(launch, user.role),
            locale=launch.locale,
            course=access.course.slug,
        )
        if landing.may_choose:
            adopt_zone(connection, access, launch.timezone, now)
        if placement and assignment_id is not None:
            grading = select(lti_links.c.grading).filter_by(
                course_id=course_id, resource_link_id=placement.resource_link_id
            )
            asks = connection.scalar(grading) == Grading.UNDECIDED and member.role == "instructor"
            landing = replace(landing, is_undecided=asks and not landing.is_students_view)
            return _at_next_work(connection, landing, assignment_id, now)
    if not landing.may_choose:
        return landing
    return replace(landing, choice=offer_choice(site, member.id, platform_id, launch, placement))


def sign_in(site: Site, landing: Landing) -> SignIn:
    """The student's view opens only the assignment of its link. Staff get the whole course."""
    launch = Launched(
        platform_id=landing.platform_id,
        deployment=landing.deployment,
        launched_as=landing.launched_as,
    )
    if landing.is_students_view:
        launch["opened"] = [landing.assignment_id] if landing.assignment_id else []
    with site.database.write() as connection:
        hold_deployment(connection, landing.platform_id, landing.deployment)
        made = start_for_enrolment(
            connection, landing.enrolment_id, landing.role, site.clock(), launch
        )
    return replace(made, person=landing.person)


def hold_for_window(site: Site, landing: Landing) -> str:
    """For a frame that cannot keep cookies: a secret with which a new window ends the launch."""
    return _WINDOWS.issue(site, asdict(landing))


def take_for_window(site: Site, secret: str) -> Landing:
    if (held := _WINDOWS.take(site, secret)) is None:
        raise refusal("used_state")
    return Landing(**held)


def _launched_as(launch: Launch, real: lti.Role) -> str | None:
    if launch.user.role is lti.Role.STUDENT and real is not lti.Role.STUDENT:
        return PREVIEW
    return DESIGNER if real is lti.Role.DESIGNER else None


def _note_launch(connection: Connection, launch: Launch, member: Member, now: datetime) -> None:
    noted = {"launched_at": now, "teaches_in_moodle": launch.is_moodle and member.role != "student"}
    connection.execute(update(lti_members).filter_by(enrolment_id=member.id), noted)
    # Whatever made the LMS refuse their grades may have been put right.
    queue_again(
        connection, now, lti_scores.c.enrolment_id == member.id, lti_scores.c.state == FAILED
    )


def _at_next_work(
    connection: Connection, landing: Landing, assignment_id: int, now: datetime
) -> Landing:
    """A student goes to the first problem that they have not tried, once the assignment opens."""
    assignment = load_assignment(connection, assignment_id)
    landing = replace(landing, assignment_id=assignment_id, assignment=assignment.slug)
    if not landing.is_students_view:
        return landing
    record = load_record(connection, assignment_id, landing.enrolment_id)
    if not record.terms(assignment).has_opened(now):
        return landing
    if assignment.time_limit:
        return landing  # The quiz's own page has the button that starts it.
    untried = (problem for problem in assignment.problems if not record.attempts_at(problem.id))
    return replace(landing, problem=next(untried, assignment.problems[0]).slug)
