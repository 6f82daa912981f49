"""Who changed what in a course, and why."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select

from grader.services.base.checks import MAX_REASON, refuse, text_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.storage.tables import audit_entries, enrolments


@dataclass(frozen=True)
class AuditEntry:
    id: int
    created_at: datetime
    actor: str
    action: str
    assignment: str | None
    username: str | None
    details: dict[str, Any]
    reason: str | None


def audit(
    connection: Connection,
    access: Access,
    action: str,
    details: Mapping[str, object],
    now: datetime,
    *,
    assignment: str | None = None,
    enrolment_id: int | None = None,
    reason: str | None = None,
) -> None:
    """Add an entry, in the transaction of the change.

    Name a person only through `enrolment_id`, so that erasing them also erases the entry.
    """
    refuse({"reason": text_fault(reason, MAX_REASON)})
    entry = {
        "course_id": access.course.id,
        "enrolment_id": enrolment_id,
        "assignment": assignment,
        "actor": access.caller.username,
        "actor_key": access.caller.key,
        "action": action,
        "details": json.loads(json.dumps(details, default=datetime.isoformat)),
        "reason": reason,
        "created_at": now,
    }
    connection.execute(insert(audit_entries), entry)


def differences(before: Mapping[str, object], after: Mapping[str, object]) -> dict[str, object]:
    """Details for an entry: each value that changed, as it was and as it is."""
    return {
        name: {"from": before.get(name), "to": after.get(name)}
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    }


def audit_log(
    site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE
) -> Page[AuditEntry]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        query = (
            select(audit_entries, enrolments.c.username)
            .outerjoin_from(audit_entries, enrolments)
            .where(audit_entries.c.course_id == access.course.id)
        )
        rows = connection.execute(paging.newest_first(query, audit_entries.c.id)).all()
    return paging.page(rows, lambda row: from_row(AuditEntry, row))
