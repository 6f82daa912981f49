"""Which links are sent grades: an instructor's choices, and columns that the LMS has deleted."""

import logging
from collections.abc import Collection
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, select, update

from grader import lti
from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.checks import MAX_TEXT, choice_fault, refuse
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.copies import copy_without_dates
from grader.services.grades.outbox import IS_GRADED, Grading
from grader.services.lms.client import client_of
from grader.services.lms.links import (
    grade_service,
    graded_duplicates,
    start_grading,
    stop_grading,
)
from grader.services.lms.platforms import find_registration
from grader.services.people.courses import lock_course
from grader.storage.columns import LARGEST_ID
from grader.storage.tables import assignments, lti_links

logger = logging.getLogger(__name__)

# An instructor's choices


ADD_COLUMN, SAME, MOVE, COPY, FORGET = CHOICES = ("add_column", "same", "move", "copy", "forget")


def choices_for(link: Any, has_graded_duplicate: bool) -> tuple[str, ...]:
    """What can be done with a link now. A duplicate is another link to the same assignment."""
    match link.grading:
        case Grading.NO_COLUMN if not has_graded_duplicate and _may_add_column(link):
            return ADD_COLUMN, FORGET
        case Grading.UNDECIDED | Grading.GRADED if has_graded_duplicate:
            return SAME, MOVE, COPY, FORGET
        case Grading.UNDECIDED | Grading.DUPLICATE:
            return MOVE, COPY, FORGET
    return (FORGET,)


def choose_grading(site: Site, caller: Caller, course: str, link_id: int, choice: str) -> None:
    """A choice that an outdated page offered is refused."""
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        refuse({"choice": choice_fault(choice, CHOICES)})
        lock_course(connection, access.course.id)
        link = _find_link(connection, access, link_id)
        duplicates = graded_duplicates(connection, link.assignment_id, link.resource_link_id)
        if choice not in choices_for(link, bool(duplicates)):
            raise Conflict(Message("This link has changed since you looked. Look at it again."))
        if choice == COPY:
            _give_own_copy(connection, access, link, now)
        elif choice in (SAME, FORGET):
            stop_grading(connection, link.id, Grading.DUPLICATE if choice == SAME else Grading.GONE)
        else:
            for duplicate in duplicates:
                stop_grading(connection, duplicate, Grading.DUPLICATE)
            start_grading(connection, link.id, link.assignment_id, now)
        slug = connection.scalar(select(assignments.c.slug).filter_by(id=link.assignment_id))
        audit(connection, access, f"link.{choice}", {"title": link.title}, now, assignment=slug)


def _may_add_column(link: Any) -> bool:
    return link.grades is not None and grade_service(link.grades).may_add_column


def _find_link(connection: Connection, access: Access, link_id: int) -> Any:
    ours = select(lti_links).filter_by(id=link_id, course_id=access.course.id)
    if 0 < link_id <= LARGEST_ID and (link := connection.execute(ours).first()):
        return link
    raise NotFound(Message("This course has no such link."))


def _give_own_copy(connection: Connection, access: Access, link: Any, now: datetime) -> None:
    title = link.title and link.title[:MAX_TEXT]
    made = copy_without_dates(connection, access, link.assignment_id, now, title)
    connection.execute(update(lti_links).filter_by(id=link.id).values(assignment_id=made))
    start_grading(connection, link.id, made, now)


# An LMS does not say when a link or its column is deleted


def is_missing(column_url: str, listed: Collection[str] | None) -> bool:
    """Only paths are compared, since Canvas serves one course under several host names."""
    return listed is not None and _path(column_url) not in map(_path, listed)


def forget_deleted_links(site: Site, course_id: int) -> None:
    """Stop grading the links whose columns the LMS no longer lists. A launch brings one back."""
    ours = select(lti_links).filter_by(course_id=course_id)
    with site.database.read() as connection:
        links = connection.execute(ours.where(IS_GRADED, lti_links.c.column_url.is_not(None))).all()
        platforms = {
            each: find_registration(connection, each).platform
            for each in {link.platform_id for link in links}
        }
    lists: dict[tuple[int, str | None], frozenset[str] | None] = {}
    for link in links:
        service = grade_service(link.grades)
        if (key := (link.platform_id, service.line_items_url)) not in lists:
            lists[key] = _list_columns(site, platforms[link.platform_id], service)
        if is_missing(link.column_url, lists[key]):
            with site.database.write() as connection:
                lock_course(connection, course_id)
                if connection.scalar(ours.filter_by(id=link.id, column_url=link.column_url)):
                    stop_grading(connection, link.id, Grading.GONE)


def _list_columns(
    site: Site, platform: lti.Platform, service: lti.GradeService
) -> frozenset[str] | None:
    try:
        return client_of(site).line_item_urls(platform, service)
    except lti.LtiError as error:
        logger.warning("The grade columns were not listed: %s", error)
        return None


def _path(url: str) -> str:
    return urlsplit(url).path.rstrip("/")
