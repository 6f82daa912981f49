"""Who is asking, and what they may do. No other module decides that."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, select

from grader.errors import Message
from grader.services.base.paging import Query
from grader.services.base.rate_limit import person_key
from grader.services.base.refusals import Forbidden, NotFound
from grader.storage.statements import Prebuilt
from grader.storage.tables import courses, enrolments

# Callers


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

    A launch may narrow this: to the rights of `launched_as` in place of the enrolment's, and to the
    assignments whose ids are in `opened`.

    `token_id` is the token that they used, or that issued their sign-in link. `issuer_id` is the
    account that issued that link, and `issuer_enrolment_id` the instructor, who may have none.
    """

    username: str
    user_id: int | None
    role: SiteRole = SiteRole.STUDENT
    course_id: int | None = None
    enrolment_id: int | None = None
    scopes: frozenset[Scope] | None = None
    launched_as: str | None = None
    opened: frozenset[int] | None = None
    token_id: int | None = None
    issuer_id: int | None = None
    issuer_enrolment_id: int | None = None

    @property
    def key(self) -> str | None:
        """Who this is, whatever their name. The operator and an LMS are nobody."""
        is_nobody = self.user_id is None and self.enrolment_id is None
        return None if is_nobody else person_key(self.user_id, self.enrolment_id)

    @property
    def is_confined(self) -> bool:
        """Whether the caller is limited to one course, without access even to their own account."""
        return self.course_id is not None

    @property
    def is_integration(self) -> bool:
        return self.scopes is not None

    @property
    def is_admin(self) -> bool:
        return self.role is SiteRole.ADMIN and not self.is_confined


# Whoever runs a command can already write to the database, so they have every right.
OPERATOR = Caller("operator", None, SiteRole.ADMIN)


# Rights in a course


class Right(Enum):
    VIEW_COURSE = auto()
    SUBMIT = auto()  # one's own work, for a grade
    TRY_OUT = auto()  # a problem on sample numbers, for no grade
    ACT_FOR_STUDENTS = auto()
    VIEW_ROSTER = auto()
    EDIT_ROSTER = auto()  # students only
    ISSUE_SIGN_IN_LINKS = auto()
    VIEW_ASSIGNMENTS = auto()  # with their numbers and solutions, at any time
    EDIT_ASSIGNMENTS = auto()
    VIEW_WORK = auto()  # everyone's attempts, keys and grades
    GRANT_EXTENSIONS = auto()
    ENTER_PAPERS = auto()  # print an exam's papers, and type in what students wrote
    MARK_WORDS = auto()  # tick the rubric of an answer in words
    REVIEW_ATTEMPTS = auto()  # comment, change one step's mark, answer a second look
    CHANGE_GRADES = auto()  # override, excuse, regrade, void
    MANAGE_COURSE = auto()  # its settings, staff, tokens and audit log


# An LMS's course designer, and an instructor whom the LMS is showing the student's view.
DESIGNER, PREVIEW = "designer", "preview"

_TA = {
    Right.ENTER_PAPERS,
    Right.TRY_OUT,
    Right.VIEW_COURSE,
    Right.VIEW_ROSTER,
    Right.VIEW_ASSIGNMENTS,
    Right.VIEW_WORK,
    Right.GRANT_EXTENSIONS,
    Right.MARK_WORDS,
    Right.REVIEW_ATTEMPTS,
}
_BY_ROLE = {
    "student": frozenset({Right.VIEW_COURSE, Right.SUBMIT}),
    "ta": frozenset(_TA),
    "instructor": frozenset(Right) - {Right.SUBMIT},
    DESIGNER: frozenset(
        {Right.VIEW_COURSE, Right.TRY_OUT, Right.VIEW_ASSIGNMENTS, Right.EDIT_ASSIGNMENTS}
    ),
    PREVIEW: frozenset({Right.VIEW_COURSE, Right.TRY_OUT}),
}
_BY_SCOPE = {
    Scope.ROSTER: {Right.VIEW_ROSTER, Right.EDIT_ROSTER},
    Scope.ASSIGNMENTS: {
        Right.TRY_OUT,
        Right.VIEW_ASSIGNMENTS,
        Right.EDIT_ASSIGNMENTS,
        Right.GRANT_EXTENSIONS,
    },
    Scope.SUBMIT: {Right.ACT_FOR_STUDENTS},
    Scope.GRADES: {Right.VIEW_WORK},
    Scope.SIGN_IN: {Right.ISSUE_SIGN_IN_LINKS},
}


@dataclass(frozen=True)
class Course:
    id: int
    slug: str
    title: str
    timezone: str


@dataclass(frozen=True)
class Access:
    """A caller in one course. An administrator may have no enrolment, username or role there."""

    caller: Caller
    course: Course
    enrolment_id: int | None
    username: str | None
    role: str | None
    rights: frozenset[Right]
    name: str | None = None

    def may(self, right: Right) -> bool:
        return right in self.rights

    def require(self, right: Right) -> None:
        if right not in self.rights:
            raise Forbidden(Message("You do not have the right to do this in this course."))

    def may_open(self, assignment_id: int) -> bool:
        return self.caller.opened is None or assignment_id in self.caller.opened

    def require_launched(self, assignment_id: int) -> None:
        if not self.may_open(assignment_id):
            raise Forbidden(Message("Open this assignment from its own link in the LMS."))


def authorize(connection: Connection, caller: Caller, slug: str, right: Right) -> Access:
    """The caller's access to a course, if they have this right in it.

    Raises NotFound for an outsider, and Forbidden for a member who lacks the right.
    """
    access, _ = _PLAIN.authorize(connection, caller, slug, right)
    return access


class Authorizer:
    """Checks rights in one query. `widen` adds joins to it, to fetch more in the same trip."""

    def __init__(self, widen: Callable[[Query], Query] = lambda query: query) -> None:
        named = courses.c.slug == bindparam("slug")
        self._as_account, self._as_enrolment = (
            Prebuilt(widen(_courses_with(who == bindparam("who")).where(named)))
            for who in enrolments.c["user_id", "id"]
        )

    def authorize(
        self, connection: Connection, caller: Caller, slug: str, right: Right, **more: object
    ) -> tuple[Access, Any]:
        """Like the function `authorize`, but also returns the row that was read."""
        statement, who = self._as_enrolment, caller.enrolment_id
        if who is None:
            statement, who = self._as_account, caller.user_id
        row = statement.first(connection, slug=slug, who=who, **more)
        access = None if row is None else _access(caller, row)
        if access is None:
            raise NotFound(Message("You have no course called {slug}.", slug=slug))
        access.require(right)
        return access, row


def accesses(connection: Connection, caller: Caller) -> list[Access]:
    """Every course that the caller can open, oldest first."""
    if caller.enrolment_id is None:
        query = _courses_with(enrolments.c.user_id == bindparam("who", caller.user_id))
    else:
        query = _courses_with(enrolments.c.id == caller.enrolment_id)
    if caller.role is not SiteRole.ADMIN:
        query = query.where(enrolments.c.id.is_not(None))
    rows = connection.execute(query.order_by(courses.c.id))
    return [access for row in rows if (access := _access(caller, row))]


def require_account(caller: Caller) -> int:
    """The caller's user id, for what reaches beyond one course, such as a personal token."""
    if caller.user_id is None or caller.is_confined:
        raise Forbidden(Message("This needs your own account, not access to a single course."))
    return caller.user_id


def require_person(caller: Caller) -> None:
    if caller.scopes is not None:
        raise Forbidden(Message("An integration token cannot do this."))


def require_admin(caller: Caller) -> None:
    if not caller.is_admin:
        raise Forbidden(Message("Only an administrator can do this."))


def may_create_courses(caller: Caller) -> bool:
    return caller.role is not SiteRole.STUDENT and not caller.is_confined


def _access(caller: Caller, row: Any) -> Access | None:
    if caller.is_confined and caller.course_id != row.id:
        return None
    rights = _BY_ROLE.get(row.role and (caller.launched_as or row.role), frozenset())
    if caller.role is SiteRole.ADMIN and caller.enrolment_id is None:
        rights |= _BY_ROLE["instructor"]
    if not rights:
        return None
    if caller.scopes is None:
        rights -= {Right.ACT_FOR_STUDENTS}
    else:
        rights &= {Right.VIEW_COURSE}.union(*(_BY_SCOPE[scope] for scope in caller.scopes))
    course = Course(row.id, row.slug, row.title, row.timezone)
    return Access(caller, course, row.enrolment_id, row.username, row.role, rights, row.name)


def _courses_with(is_caller: ColumnElement[bool]) -> Query:
    enrolled = and_(
        enrolments.c.course_id == courses.c.id, is_caller, enrolments.c.dropped_at.is_(None)
    )
    return select(
        *courses.c["id", "slug", "title", "timezone"],
        enrolments.c.id.label("enrolment_id"),
        *enrolments.c["username", "role", "name"],
    ).outerjoin_from(courses, enrolments, enrolled)


_PLAIN = Authorizer()
