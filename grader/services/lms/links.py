"""A link placed in an LMS: which assignment it opens, and which column its grades go to."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, select

from grader.lti import GradeService, Launch, ResourceLink
from grader.services.assignments.store import revise
from grader.services.grades.changes import lock_standings
from grader.services.lms.debts import owe_every_grade
from grader.services.lms.references import Reference, resolve
from grader.services.rights import Access
from grader.storage.statements import upsert
from grader.storage.tables import lti_links, lti_scores


@dataclass(frozen=True)
class Placement:
    """What a launch says of its link, in the form in which it is stored."""

    platform_id: int
    resource_link_id: str
    title: str | None
    reference: dict[str, Any]
    grades: dict[str, Any] | None


def placement_of(
    platform_id: int, launch: Launch, link: ResourceLink, reference: Reference
) -> Placement:
    service = launch.grades
    grades = asdict(service) | {"scopes": sorted(service.scopes)} if service else None
    return Placement(platform_id, link.id, link.title, asdict(reference), grades)


def grade_service(grades: dict[str, Any]) -> GradeService:
    return GradeService(
        frozenset(grades["scopes"]), grades["line_items_url"], grades["line_item_url"]
    )


def follow_link(
    connection: Connection, access: Access, placement: Placement, now: datetime
) -> int | None:
    """Its assignment, or None if an instructor has yet to choose one."""
    link = _stored(connection, access, placement)
    if link and link.reference == placement.reference:
        assignment_id: int | None = link.assignment_id
    else:
        found = resolve(connection, access, Reference(**placement.reference), now)
        assignment_id = found or (link.assignment_id if link else None)
    if assignment_id is not None:
        tie_link(connection, access, placement, assignment_id, now)
    return assignment_id


def tie_link(
    connection: Connection, access: Access, placement: Placement, assignment_id: int, now: datetime
) -> None:
    """The caller holds the course's lock. A column that is new to us is owed every grade."""
    link = _stored(connection, access, placement)
    values = asdict(placement) | {"assignment_id": assignment_id}
    if link and placement.grades is None:
        # One launch that leaves the service out must not stop the whole class's grades.
        values["grades"] = link.grades
    elif _would_count_twice(connection, placement, assignment_id):
        values["grades"] = None
    changed = {name for name in values if link is None or getattr(link, name) != values[name]}
    if not changed:
        return
    is_new_column = bool(changed & {"platform_id", "assignment_id", "grades"})
    if is_new_column:
        # Wait for grade changes that are under way. Those that follow will find the link.
        revise(connection, assignment_id)
        lock_standings(connection, assignment_id, None)
        values |= dict.fromkeys(("column_url", "holder", "free_at", "reason"))
    new = upsert(connection.dialect, lti_links).values(
        course_id=access.course.id, tries=0, **values
    )
    kept = new.on_conflict_do_update(index_elements=["course_id", "resource_link_id"], set_=values)
    link_id = connection.execute(kept.returning(lti_links.c.id)).scalar_one()
    if values["grades"] is None:
        connection.execute(delete(lti_scores).where(lti_scores.c.link_id == link_id))
    elif is_new_column:
        owe_every_grade(connection, link_id, now)


def _stored(connection: Connection, access: Access, placement: Placement) -> Any:
    query = select(lti_links).filter_by(
        course_id=access.course.id, resource_link_id=placement.resource_link_id
    )
    return connection.execute(query).first()


def _would_count_twice(connection: Connection, placement: Placement, assignment_id: int) -> bool:
    """We make a column for a link that has none only if its assignment has no other."""
    if placement.grades is None or placement.grades["line_item_url"]:
        return False
    others = select(lti_links.c.id).where(
        lti_links.c.assignment_id == assignment_id,
        lti_links.c.resource_link_id != placement.resource_link_id,
        lti_links.c.grades.is_not(None),
    )
    return connection.scalar(others.limit(1)) is not None
