"""A lease lets one process at a time work on a row: a job, or a link's grades for an LMS.

Taking a lease puts a random name in the row's `holder`. Later writes succeed only while that name
is still there, so a process that was presumed dead and replaced can change nothing.
"""

import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, update


@dataclass(frozen=True)
class Lease:
    """`row` is as it was when the lease was taken or last written."""

    table: Table
    row: Any

    def write(self, connection: Connection, **values: object) -> "Lease | None":
        """Update the row. None if the lease has been lost."""
        is_held = self.table.c.holder == self.row.holder
        return _update(connection, self.table, self.row.id, is_held, values)


def take_lease(
    connection: Connection,
    table: Table,
    row_id: int,
    is_free: ColumnElement[bool],
    **values: object,
) -> Lease | None:
    """None if the row is not free. `values` say, among other things, when the lease runs out."""
    return _update(connection, table, row_id, is_free, {**values, "holder": new_holder()})


def new_holder() -> str:
    return secrets.token_hex(12)


def _update(
    connection: Connection,
    table: Table,
    row_id: int,
    condition: ColumnElement[bool],
    values: dict[str, object],
) -> Lease | None:
    change = update(table).where(table.c.id == row_id, condition).values(values)
    row = connection.execute(change.returning(table)).first()
    return None if row is None else Lease(table, row)
