"""A roster file's bytes to its people."""

import csv
import io

from grader.errors import InputError, Message
from grader.rosters.people import RosterRow


def read_roster(data: bytes) -> tuple[RosterRow, ...]:
    reader = csv.DictReader(io.StringIO(data.decode("utf-8-sig", "replace"), newline=""))
    people = []
    for row in reader:
        cells = {k.strip().lower(): v.strip() for k, v in row.items() if k and v}
        email, number = cells.get("email"), cells.get("student number") or cells.get("学号")
        username = cells.get("username") or cells.get("login") or email or number
        if not username:
            cause = Message("Row {row} has no login, email or student number.", row=reader.line_num)
            raise InputError({f"row {reader.line_num}": cause})
        name = cells.get("name") or cells.get("姓名") or ""
        people.append(RosterRow(reader.line_num, username, name, email, number))
    return tuple(people)
