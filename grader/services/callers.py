"""Who is asking, however they proved it: a token, a password, a sign-in link or an LMS."""

from dataclasses import dataclass
from enum import StrEnum


class SiteRole(StrEnum):
    """What an account may do outside any course. Rights within a course come from its roster."""

    ADMIN = "admin"
    INSTRUCTOR = "instructor"
    STUDENT = "student"


class Scope(StrEnum):
    """What an integration token may be used for."""

    ROSTER = "roster"
    ASSIGNMENTS = "assignments"
    SUBMIT = "submit"
    GRADES = "grades"
    SIGN_IN = "sign-in"


@dataclass(frozen=True)
class Caller:
    """An account, an enrolment that may have no account yet, or an account's integration.

    | who                              | user_id | course_id | enrolment_id | scopes |
    | password or personal token       | set     |           |              |        |
    | sign-in link or LMS launch       | either  | set       | set          |        |
    | integration token, as its issuer | set     | set       |              | set    |
    """

    username: str
    user_id: int | None
    role: SiteRole = SiteRole.STUDENT
    course_id: int | None = None
    enrolment_id: int | None = None
    scopes: frozenset[Scope] | None = None

    @property
    def is_confined(self) -> bool:
        """Nothing outside the one course exists for this caller, not even their own account."""
        return self.course_id is not None

    @property
    def is_admin(self) -> bool:
        return self.role is SiteRole.ADMIN and not self.is_confined


# Whoever runs a command has the database itself, so no right is worth withholding.
OPERATOR = Caller("operator", None, SiteRole.ADMIN)
