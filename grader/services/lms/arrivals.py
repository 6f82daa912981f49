"""What a verified launch leads to: a course, a place in it, a sign-in, and somewhere to land."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, update

from grader.lti import Launch, refusal
from grader.services.assignments.store import load_assignment
from grader.services.grades.records import load_record
from grader.services.lms import choosing, contexts, links, members
from grader.services.lms.debts import FAILED, owe_again
from grader.services.lms.references import read_reference
from grader.services.lms.tickets import Tickets
from grader.services.roster.model import Member
from grader.services.signin.sessions import SignIn, start_for_enrolment
from grader.services.site import Site
from grader.storage.tables import lti_members, lti_scores

_WINDOWS = Tickets("window", timedelta(minutes=10))


@dataclass(frozen=True)
class Arrival:
    """`choice` is the ticket of an instructor who has an assignment to choose."""

    enrolment_id: int
    role: str
    course: str
    assignment: str | None = None
    problem: str | None = None
    choice: str | None = None


def arrive(site: Site, platform_id: int, launch: Launch) -> Arrival | None:
    """None for someone whose role in the LMS's course gives them no place in ours."""
    if launch.user.role not in members.ROLES:
        return None
    course_id, now = contexts.course_of(site, launch), site.clock()
    placement = None
    if launch.link:
        reference = read_reference(site, launch)
        placement = links.placement_of(platform_id, launch, launch.link, reference)
    with site.database.write() as connection:
        access = contexts.as_the_lms(connection, course_id)
        assignment_id = links.follow_link(connection, access, placement, now) if placement else None
        member = members.admit(connection, access, launch.user, now)
        _note_launch(connection, member, now)
        if launch.roster_url:
            contexts.note_roster(connection, course_id, platform_id, launch.roster_url, now)
        who = member.id, member.role, access.course.slug
        if assignment_id is not None:
            return Arrival(*who, *_next_work(connection, assignment_id, member, now))
    if member.role != "instructor":
        return Arrival(*who)
    return Arrival(*who, choice=choosing.offer(site, member.id, platform_id, launch, placement))


def sign_in(site: Site, arrival: Arrival) -> SignIn:
    with site.database.write() as connection:
        return start_for_enrolment(connection, arrival.enrolment_id, arrival.role, site.clock())


def hold_for_window(site: Site, arrival: Arrival) -> str:
    """For a frame that can keep no cookie: the ticket with which a new window takes over."""
    return _WINDOWS.issue(site, asdict(arrival))


def take_for_window(site: Site, ticket: str) -> Arrival:
    if (held := _WINDOWS.take(site, ticket)) is None:
        raise refusal("used_state")
    return Arrival(**held)


def _note_launch(connection: Connection, member: Member, now: datetime) -> None:
    connection.execute(update(lti_members).filter_by(enrolment_id=member.id), {"launched_at": now})
    # Whatever made the LMS refuse their grades may have been put right.
    owe_again(connection, now, lti_scores.c.enrolment_id == member.id, lti_scores.c.state == FAILED)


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
