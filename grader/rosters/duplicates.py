"""People who appear twice in one file."""

from grader.errors import Message
from grader.rosters.cells import CellError
from grader.rosters.people import RosterRow


class Register:
    """The people so far. A plain repeat is dropped; a repeat that differs is a fault."""

    def __init__(self) -> None:
        self.people: list[RosterRow] = []
        self._owners: tuple[dict[str, RosterRow], ...] = ({}, {}, {}, {})

    def add(self, person: RosterRow) -> None:
        claims = [
            (owners, value)
            for owners, value in zip(self._owners, _identifiers(person), strict=True)
            if value
        ]
        for owners, value in claims:
            if earlier := owners.get(value.casefold()):
                if _details(earlier) == _details(person):
                    return
                raise CellError(
                    Message(
                        "“{value}” is also in row {other}, with different details.",
                        value=value,
                        other=earlier.line,
                    )
                )
        for owners, value in claims:
            owners[value.casefold()] = person
        self.people.append(person)


def _identifiers(person: RosterRow) -> tuple[str | None, ...]:
    return person.username, person.email, person.student_number, person.lms_id


def _details(person: RosterRow) -> list[str]:
    return [(value or "").casefold() for value in (*_identifiers(person), person.name, person.role)]
