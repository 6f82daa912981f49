"""An instructor chooses an assignment: for Deep Linking, or for a link that names none."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

from grader import lti
from grader.errors import InputError, Message
from grader.services.assignments.model import (
    Assignment,
    AssignmentDraft,
    ProblemDraft,
    find_assignment,
)
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Access, Caller, Right
from grader.services.base.site import Site
from grader.services.copies import free_slug
from grader.services.coursework.assignments import create_assignment
from grader.services.lms.client import OneTimeSecrets, client_of
from grader.services.lms.links import Placement, custom_for, store_link
from grader.services.lms.platforms import find_registration
from grader.services.people.courses import lock_course, open_course

_CHOICES = OneTimeSecrets("choice", timedelta(hours=2))


@dataclass(frozen=True)
class Choice:
    """An instructor's pending choice. Exactly one of `request` and `placement` is set."""

    secret: str
    access: Access
    platform: lti.Platform
    request: lti.DeepLinking | None
    placement: Placement | None


def offer_choice(
    site: Site, enrolment_id: int, platform_id: int, launch: lti.Launch, placement: Placement | None
) -> str:
    content = {
        "enrolment": enrolment_id,
        "platform": platform_id,
        "request": launch.deep_linking and asdict(launch.deep_linking),
        "placement": placement and asdict(placement),
    }
    return _CHOICES.issue(site, content)


def open_choice(site: Site, caller: Caller, course: str, secret: str) -> Choice:
    access = open_course(site, caller, course, Right.EDIT_ASSIGNMENTS)
    held = _CHOICES.peek(site, secret)
    if held is None or held["enrolment"] != access.enrolment_id:
        raise NotFound(Message("This page has been used or has expired. Start again from the LMS."))
    with site.database.read() as connection:
        platform = find_registration(connection, held["platform"]).platform
    request = held["request"] and lti.DeepLinking(**held["request"])
    placement = held["placement"] and Placement(**held["placement"])
    return Choice(secret, access, platform, request, placement)


def make_assignment(
    site: Site, choice: Choice, title: str, exercises: Sequence[str], points: float
) -> str:
    """Create an assignment with one problem for each exercise, and return its slug."""
    if not exercises:
        raise InputError({"exercise": Message("Choose at least one exercise.")})
    course = choice.access.course
    wanted = "-".join(re.findall("[a-z0-9]+", title.lower()[:50])) or "assignment"
    with site.database.read() as connection:
        slug = free_slug(connection, course.id, wanted)
    drafts = [ProblemDraft(slug=each, exercise=each, points=points) for each in exercises]
    draft = AssignmentDraft(slug=slug, title=title, problems=drafts)
    create_assignment(site, choice.access.caller, course.slug, draft)
    return slug


def choose(site: Site, choice: Choice, slug: str | None, tool: lti.Tool) -> lti.FormPost | None:
    """Returns the reply for the LMS, if it asked for one. A slug of None cancels the choice."""
    course_id = choice.access.course.id
    with site.database.write() as connection:
        lock_course(connection, course_id)
        chosen = find_assignment(site, connection, course_id, slug) if slug else None
        if choice.placement and chosen:
            store_link(connection, choice.access, choice.placement, chosen.id, site.clock())
    _CHOICES.take(site, choice.secret)
    if choice.request is None:
        return None
    link = _content(site, choice, chosen, tool) if chosen else None
    return client_of(site).deep_linking_reply(choice.platform, choice.request, link)


def column_for(assignment: Assignment) -> lti.LineItem:
    return lti.LineItem(assignment.title, assignment.points, assignment.slug)


def _content(site: Site, choice: Choice, assignment: Assignment, tool: lti.Tool) -> lti.ContentLink:
    custom = custom_for(site, choice.platform.issuer, assignment.id, assignment.slug)
    column = column_for(assignment) if assignment.points else None
    return lti.ContentLink(assignment.title, tool.launch_url, custom, column)
