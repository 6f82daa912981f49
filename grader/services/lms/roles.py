"""The role in which a launch brings someone, where the launch alone does not settle it.

Moodle launches a non-editing teacher as an instructor, and a teacher who has switched role as a
student. Its roster lists as instructors exactly those who may edit the course, so we ask it.
"""

import logging

from grader import lti
from grader.lti import Launch, Role
from grader.services.base.site import Site
from grader.services.lms.client import client_of
from grader.services.lms.courses import known_members
from grader.services.lms.platforms import find_registration
from grader.storage.tables import enrolments, lti_members

logger = logging.getLogger(__name__)


def settle_role(site: Site, platform_id: int, course_id: int, launch: Launch) -> Role:
    """Their real role in the LMS's course. It may call the LMS, so hold no lock."""
    said, user_id = launch.user.role, launch.user.id
    # Only someone who may edit a Moodle course can start Deep Linking.
    may_not_edit = said is Role.INSTRUCTOR and launch.is_moodle and not launch.deep_linking
    if said is not Role.STUDENT and not may_not_edit:
        return said
    matters = (lti_members.c.subject == user_id) | (enrolments.c.role == "instructor")
    with site.database.read() as connection:
        platform = find_registration(connection, platform_id).platform
        known = known_members(connection, course_id, matters, enrolments.c.dropped_at.is_(None))
    held = known[user_id].role if user_id in known else None

    if said is Role.STUDENT and held != "instructor":
        is_newcomer = held is None and launch.is_moodle
        teaches = is_newcomer and _listed_as(site, platform, launch, only_instructors=True)
        return Role.INSTRUCTOR if teaches is Role.INSTRUCTOR else said
    if (listed := _listed_as(site, platform, launch)) is None:
        is_first = not known and not launch.roster_url
        return Role.INSTRUCTOR if held == "instructor" or is_first else Role.ASSISTANT
    if listed is Role.INSTRUCTOR or (listed is Role.NONE and launch.is_moodle):
        return Role.INSTRUCTOR  # Moodle's roster leaves out its managers and administrators
    return Role.ASSISTANT if may_not_edit else said


def _listed_as(
    site: Site, platform: lti.Platform, launch: Launch, *, only_instructors: bool = False
) -> Role | None:
    """None if there is no roster to read. The short list of instructors is tried first."""
    if not (url := launch.roster_url):
        return None
    short = lti.instructors_url(url)
    try:
        for address in [short] if only_instructors else [short, url]:
            for member in client_of(site).fetch_roster(platform, address):
                if member.is_active and member.person.id == launch.user.id:
                    return member.person.role
    except lti.LtiError as error:
        logger.warning("A role was not checked against the roster: %s", error)
        return None
    return Role.NONE
