"""The custom parameters by which a link names its assignment, and what a copied link leads to."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count

from sqlalchemy import Connection, insert, select

from grader.lti import Launch
from grader.services.assignments.editing import set_version
from grader.services.assignments.store import load_assignment, new_revision
from grader.services.audit import audit
from grader.services.authoring.copying import carry_over
from grader.services.rights import Access
from grader.services.rows import to_row
from grader.services.site import Site, shared_secret
from grader.storage.tables import assignments, lti_links, problems

_SLUG_ROOM = 58


@dataclass(frozen=True)
class Reference:
    """`slug` counts within the launch's own course. `source_id` is set only if we signed it."""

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


def resolve(
    connection: Connection, access: Access, reference: Reference, now: datetime
) -> int | None:
    """An assignment of this course. One from another course is copied, once."""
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
    for link in connection.execute(select(lti_links).filter_by(course_id=course_id)):
        if Reference(**link.reference) == reference:
            return int(link.assignment_id)
    return _copy(connection, access, reference.source_id, now)


def free_slug(connection: Connection, course_id: int, wanted: str) -> str:
    taken = set(connection.scalars(select(assignments.c.slug).filter_by(course_id=course_id)))
    numbered = (f"{wanted[:_SLUG_ROOM]}-{number}" for number in count(2))
    return next(slug for slug in chain([wanted], numbered) if slug not in taken)


def _signed(site: Site, issuer: str, number: str) -> str:
    # A secret of its own: links stay in an LMS for years, and must outlive GRADER_SECRET_KEY.
    secret = shared_secret(site.database, "lti_links")
    signature = hmac.digest(secret.encode(), f"{issuer} {number}".encode(), "sha256")
    return f"{number}-{signature[:16].hex()}"


def _copy(connection: Connection, access: Access, source_id: int, now: datetime) -> int:
    """The policy and the problems, with new numbers and without last term's dates."""
    source = load_assignment(connection, source_id)
    slug = free_slug(connection, access.course.id, source.slug)
    row = to_row(source, assignments) | dict.fromkeys(("opens", "due", "closes"))
    row |= {"course_id": access.course.id, "slug": slug, "revision": new_revision()}
    del row["id"]
    new = insert(assignments).values(created_at=now).returning(assignments.c.id)
    made: int = connection.execute(new, row).scalar_one()
    for position, problem in enumerate(source.problems):
        row = to_row(problem, problems) | {"seed": secrets.token_hex(16), "voided": []}
        del row["id"]
        own = carry_over(connection, access, problem.own, now) if problem.own else None
        row |= {
            "assignment_id": made,
            "position": position,
            "exercise": own.slug if own else problem.exercise,
        }
        copied = connection.execute(insert(problems).returning(problems.c.id), row)
        set_version(connection, copied.scalar_one(), own)
    audit(connection, access, "assignment.created", {"title": source.title}, now, assignment=slug)
    return made
