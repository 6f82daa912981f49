"""A course under any release. Work goes through its server, and people are inserted in bulk."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle, islice
from typing import Any

from argon2 import PasswordHasher
from sqlalchemy import Column, Connection, MetaData, Table, insert, inspect, select

from benchmarks.speed.load import prepare, send
from benchmarks.speed.papers import ATTEMPTS, Paper, papers
from benchmarks.speed.releases import Release
from benchmarks.speed.servers import Running, grader
from benchmarks.speed.visitor import Visitor, hidden_fields
from grader.services.base.rights import Caller, SiteRole
from grader.services.people.tokens import digest_of
from grader.settings import Settings
from grader.storage import tables
from grader.storage.database import Database

SLUG = "nn"
COURSE = f"/api/v1/courses/{SLUG}"
PROBLEM = "p"
PASSWORD = "a password for benchmarks"

# The cheapest hash that there is, so that thousands can sign in before a measurement.
_HASH = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)


@dataclass(frozen=True)
class Member:
    caller: Caller
    token: str


@dataclass(frozen=True)
class Homework:
    """An assignment. `problems` are ids by slug, and every student has a paper for the first."""

    id: int
    slug: str
    problems: Mapping[str, int]
    papers: Sequence[Paper]

    @property
    def page(self) -> str:
        return f"/courses/{SLUG}/{self.slug}"

    @property
    def worksheet(self) -> str:
        return f"{self.page}/{PROBLEM}"

    @property
    def attempts(self) -> str:
        return f"{COURSE}/assignments/{self.slug}/problems/{PROBLEM}/attempts"


@dataclass(frozen=True, eq=False)
class Course:
    release: Release
    settings: Settings
    database: Database
    server: Running
    instructor: Member
    students: Sequence[Member]
    enrolment_ids: Sequence[int]

    @property
    def connections(self) -> int:
        """Well below the number of students, or one's attempts could overtake each other."""
        return max(1, min(16, len(self.students) // 4))

    def sign_in(self, member: Member) -> Visitor:
        visitor = Visitor(self.server.port)
        fields = {"username": member.caller.username, "password": PASSWORD}
        visitor.post("/login", hidden_fields(visitor.get("/login")) | fields)
        visitor.leave()
        return visitor

    def assign(
        self, slug: str, exercise: str, *problems: Mapping[str, Any], **policy: object
    ) -> tuple[int, dict[str, int]]:
        """Gives the ids of the assignment and of its problems, of which there is one by default."""
        drafts = [
            {"slug": PROBLEM, "exercise": exercise, "points": 10, **p} for p in problems or [{}]
        ]
        body = {"slug": slug, "title": slug, "problems": drafts, **policy}
        _create(self.server, self.instructor, f"{COURSE}/assignments", body)
        made = tables.problems.c["assignment_id", "slug", "id"]
        query = select(*made).join(tables.assignments).where(tables.assignments.c.slug == slug)
        with self.database.read() as connection:
            rows = connection.execute(query).all()
        return rows[0].assignment_id, {row.slug: row.id for row in rows}

    def hand_out(
        self,
        slug: str,
        exercise: str,
        *problems: Mapping[str, Any],
        own: Sequence[Paper] = (),
        **policy: object,
    ) -> Homework:
        """Assign it, as if every student had then opened its first problem and got their `own`."""
        assignment_id, ids = self.assign(slug, exercise, *problems, **policy)
        homework = Homework(assignment_id, slug, ids, own or papers(exercise, len(self.students)))
        sheets = [
            {"enrolment_id": who, "config": paper.config, "asked": [*paper.answers[0]]}
            for who, paper in zip(self.enrolment_ids, homework.papers, strict=True)
        ]
        with self.database.write() as connection:
            _insert(connection, tables.worksheets, sheets, problem_id=ids[PROBLEM], shown_at=_now())
            everyone = [{"enrolment_id": who} for who in self.enrolment_ids]
            _insert(connection, tables.standings, everyone, assignment_id=assignment_id)
        return homework

    def submissions(self, homework: Homework) -> Iterator[bytes]:
        """Over REST, without end. The students take turns."""
        return cycle(
            prepare(homework.attempts, student.token, {"answers": paper.answers[turn]})
            for turn in range(ATTEMPTS)
            for student, paper in zip(self.students, homework.papers, strict=True)
        )

    def work_through(self, homework: Homework, attempts: int) -> None:
        """Every student makes this many attempts."""
        submissions, size = self.submissions(homework), len(self.students)
        for _ in range(attempts):
            run = send(self.server.port, islice(submissions, size), self.connections)
            assert run.statuses == {201: size}, run.statuses


@contextmanager
def open_course(release: Release, settings: Settings, size: int) -> Iterator[Course]:
    """The release's own server makes the tables."""
    with grader(settings, release) as server, closing(Database(settings)) as database:
        with database.write() as connection:
            [instructor] = _add_accounts(connection, ["prof"], SiteRole.INSTRUCTOR)
            names = [f"s{number:04}" for number in range(size)]
            students = _add_accounts(connection, names, SiteRole.STUDENT)
        new = {"slug": SLUG, "title": "Networks", "timezone": "UTC"}
        _create(server, instructor, "/api/v1/courses", new)
        with database.write() as connection:
            enrolment_ids = _enrol(connection, students)
        yield Course(release, settings, database, server, instructor, students, enrolment_ids)


def as_stored(connection: Connection, table: Table) -> Table:
    """The table without the columns that the database's release does not have."""
    stored = {column["name"] for column in inspect(connection).get_columns(table.name)}
    columns = (
        Column(c.name, c.type, primary_key=c.primary_key, default=getattr(c.default, "arg", None))
        for c in table.c
        if c.name in stored
    )
    return Table(table.name, MetaData(), *columns)


def _now() -> datetime:
    return datetime.now(UTC)


def _create(server: Running, instructor: Member, path: str, body: object) -> None:
    send(server.port, [prepare(path, instructor.token, body)], 1).expect(201)


def _insert(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], **common: object
) -> None:
    connection.execute(insert(as_stored(connection, table)), [{**row, **common} for row in rows])


def _add_accounts(connection: Connection, names: Sequence[str], role: SiteRole) -> list[Member]:
    """Each has a password and a token."""
    rows: list[dict[str, Any]] = [{"username": name} for name in names]
    _insert(connection, tables.users, rows, role=role, made_by_operator=True, created_at=_now())
    accounts = connection.execute(select(*tables.users.c["username", "id"]))
    ids = {row.username: row.id for row in accounts}
    members = [Member(Caller(name, ids[name], role), secrets.token_hex()) for name in names]
    rows = [{"user_id": ids[name], "short_name": name} for name in names]
    _insert(connection, tables.credentials, rows, password_hash=_HASH)
    rows = [{"user_id": each.caller.user_id, "digest": digest_of(each.token)} for each in members]
    _insert(connection, tables.tokens, rows, name="", created_at=_now())
    return members


def _enrol(connection: Connection, students: Sequence[Member]) -> Sequence[int]:
    course_id, enrolments = connection.scalar(select(tables.courses.c.id)), tables.enrolments
    callers = (student.caller for student in students)
    rows = [{"username": each.username, "user_id": each.user_id} for each in callers]
    _insert(connection, enrolments, rows, role="student", course_id=course_id, created_at=_now())
    enrolled = select(enrolments.c.id).where(enrolments.c.role == "student")
    return connection.scalars(enrolled.order_by(enrolments.c.user_id)).all()
