"""A link placed in an LMS: which assignment it opens, and which column its grades go to."""

import hmac
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select, update

from grader.lti import GradeService, Launch, ResourceLink
from grader.services.assignments.model import revise
from grader.services.base.rights import Access
from grader.services.base.site import Site, shared_secret
from grader.services.copies import copy_without_dates
from grader.services.grades.changes import lock_standings
from grader.services.grades.outbox import IS_GRADED, Grading, cancel_queued, queue_every_grade
from grader.storage.statements import upsert
from grader.storage.tables import assignments, lti_links, lti_scores

# How a link names its assignment, and what a copied link leads to


@dataclass(frozen=True)
class Reference:
    """How a link names its assignment.

    `slug` is looked up in the launch's own course. `source_id` may be in another course, so it is
    set only if we signed it.
    """

    slug: str | None
    source_id: int | None


def custom_for(site: Site, issuer: str, assignment_id: int, slug: str) -> dict[str, str]:
    return {"assignment": slug, "source": _signed(site, issuer, str(assignment_id))}


def read_reference(site: Site, launch: Launch) -> Reference:
    """An instructor can type any parameter, so only our signature reaches into another course."""
    source = launch.custom.get("source", "")
    number = source.partition("-")[0]
    is_ours = hmac.compare_digest(source.encode(), _signed(site, launch.issuer, number).encode())
    return Reference(launch.custom.get("assignment"), int(number) if is_ours else None)


def _resolve(
    connection: Connection, access: Access, reference: Reference, now: datetime
) -> int | None:
    """The assignment that the reference names. One from another course is copied here, once."""
    course_id = access.course.id
    if reference.source_id is None:
        named: int | None = connection.scalar(
            select(assignments.c.id).filter_by(course_id=course_id, slug=reference.slug)
        )
        return named
    home = connection.scalar(select(assignments.c.course_id).filter_by(id=reference.source_id))
    if home is None:
        return None
    if home == course_id:
        return reference.source_id
    for link in connection.execute(select(lti_links).filter_by(course_id=course_id).order_by("id")):
        if Reference(**link.reference) == reference:
            return int(link.assignment_id)
    return copy_without_dates(connection, access, reference.source_id, now)


def _signed(site: Site, issuer: str, number: str) -> str:
    # A secret of its own: links stay in an LMS for years, and must outlive GRADER_SECRET_KEY.
    secret = shared_secret(site.database, "lti_links")
    signature = hmac.digest(secret.encode(), f"{issuer} {number}".encode(), "sha256")
    return f"{number}-{signature[:16].hex()}"


# Storing a link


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
    """Store the link and return its assignment. None if an instructor has yet to choose one."""
    link = _stored(connection, access, placement)
    if link and link.reference == placement.reference:
        assignment_id: int | None = link.assignment_id
    else:
        found = _resolve(connection, access, Reference(**placement.reference), now)
        assignment_id = found or (link.assignment_id if link else None)
    if assignment_id is not None:
        store_link(connection, access, placement, assignment_id, now)
    return assignment_id


def store_link(
    connection: Connection, access: Access, placement: Placement, assignment_id: int, now: datetime
) -> None:
    """The caller must hold the course's lock. Every grade is queued for a new gradebook column."""
    link = _stored(connection, access, placement)
    values: dict[str, Any] = asdict(placement) | {"assignment_id": assignment_id}
    if link and placement.grades is None:
        # One launch that leaves the service out must not stop the whole class's grades.
        values["grades"] = link.grades
    named = values["grades"] and values["grades"]["line_item_url"]
    was = link.grading if link and link.assignment_id == assignment_id else None
    # A launch does not name a column that we made and the LMS could not tie to the link.
    is_untied = was == Grading.GRADED and not link.grades["line_item_url"]
    column_url = values["column_url"] = named or (link.column_url if is_untied else None)

    if not named and not is_untied:
        grading = Grading.NO_COLUMN
    elif was == Grading.GRADED or not graded_duplicates(
        connection, assignment_id, placement.resource_link_id
    ):
        grading = Grading.GRADED
    else:
        grading = Grading.DUPLICATE if was == Grading.DUPLICATE else Grading.UNDECIDED
    if grading == was and all(getattr(link, name) == value for name, value in values.items()):
        return

    new = upsert(connection.dialect, lti_links).values(
        course_id=access.course.id, tries=0, **values
    )
    kept = new.on_conflict_do_update(index_elements=["course_id", "resource_link_id"], set_=values)
    if grading == Grading.GRADED:
        _await_grade_changes(connection, assignment_id)
    link_id = connection.execute(kept.returning(lti_links.c.id)).scalar_one()
    if grading != Grading.GRADED:
        stop_grading(connection, link_id, grading)
    elif was != grading or (link.platform_id, link.column_url) != (
        placement.platform_id,
        column_url,
    ):
        start_grading(connection, link_id, assignment_id, now)


def graded_duplicates(
    connection: Connection, assignment_id: int, resource_link_id: str
) -> list[int]:
    """The other links that are sent this assignment's grades."""
    others = select(lti_links.c.id).where(
        lti_links.c.assignment_id == assignment_id,
        lti_links.c.resource_link_id != resource_link_id,
        IS_GRADED,
    )
    return list(connection.scalars(others))


def start_grading(connection: Connection, link_id: int, assignment_id: int, now: datetime) -> None:
    _await_grade_changes(connection, assignment_id)
    _set_grading(connection, link_id, Grading.GRADED)
    connection.execute(update(lti_scores).filter_by(link_id=link_id).values(has_submission=False))
    queue_every_grade(connection, link_id, now)


def stop_grading(connection: Connection, link_id: int, why: Grading) -> None:
    _set_grading(connection, link_id, why)
    cancel_queued(connection, link_id)


def _await_grade_changes(connection: Connection, assignment_id: int) -> None:
    """Wait for those that are under way, before locking a link. Later ones will find the link."""
    revise(connection, assignment_id)
    lock_standings(connection, assignment_id, None)


def _set_grading(connection: Connection, link_id: int, grading: Grading) -> None:
    """This also ends the lease of a worker who is sending the link's grades."""
    that = update(lti_links).filter_by(id=link_id)
    connection.execute(that.values(grading=grading.value, holder=None, free_at=None, reason=None))


def _stored(connection: Connection, access: Access, placement: Placement) -> Any:
    query = select(lti_links).filter_by(
        course_id=access.course.id, resource_link_id=placement.resource_link_id
    )
    return connection.execute(query).first()
