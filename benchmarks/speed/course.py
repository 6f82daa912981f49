"""A course whose students have tokens, and have each opened their own numbers."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from sqlalchemy import insert, select

from benchmarks.speed.load import prepare
from benchmarks.speed.papers import ATTEMPTS, Paper, papers
from grader.services.assignments.model import (
    Assignment,
    AssignmentDraft,
    ProblemDraft,
    find_assignment,
)
from grader.services.base.rights import Caller, SiteRole
from grader.services.base.site import Site
from grader.services.coursework.assignments import create_assignment
from grader.services.people.accounts import ensure_account
from grader.services.people.courses import create_course
from grader.services.people.tokens import digest_of, issue_token
from grader.storage.tables import courses, enrolments, standings, tokens, users, worksheets

SLUG = "nn"
COURSE = f"/api/v1/courses/{SLUG}"
PROBLEM = "p"


@dataclass(frozen=True)
class Member:
    caller: Caller
    enrolment_id: int
    token: str


@dataclass(frozen=True)
class Course:
    site: Site
    id: int
    instructor: Caller
    instructor_token: str
    students: Sequence[Member]

    def assign(self, slug: str, exercise: str) -> Assignment:
        problem = ProblemDraft(slug=PROBLEM, exercise=exercise, points=10)
        draft = AssignmentDraft(slug=slug, title=slug, problems=[problem])
        create_assignment(self.site, self.instructor, SLUG, draft)
        with self.site.database.read() as connection:
            return find_assignment(self.site, connection, self.id, slug)

    def hand_out(self, slug: str, exercise: str) -> Assignment:
        """As if every student had opened it."""
        assignment = self.assign(slug, exercise)
        [problem] = assignment.problems
        sheets = [
            {"enrolment_id": who.enrolment_id, "config": own.config, "asked": [*own.answers[0]]}
            for who, own in self.with_papers(exercise)
        ]
        shown = insert(worksheets).values(problem_id=problem.id, shown_at=self.site.clock())
        with self.site.database.write() as connection:
            connection.execute(shown, sheets)
            connection.execute(
                insert(standings).values(assignment_id=assignment.id),
                [{"enrolment_id": student.enrolment_id} for student in self.students],
            )
        return assignment

    def submissions(self, assignment: Assignment) -> Iterator[bytes]:
        """Without end. The students take turns."""
        path = f"{COURSE}/assignments/{assignment.slug}/problems/{PROBLEM}/attempts"
        prepared = [
            prepare(path, student.token, {"answers": paper.answers[turn]})
            for turn in range(ATTEMPTS)
            for student, paper in self.with_papers(assignment.problems[0].exercise)
        ]
        return cycle(prepared)

    def with_papers(self, exercise: str) -> Iterator[tuple[Member, Paper]]:
        return zip(self.students, papers(exercise, len(self.students)), strict=True)


def open_course(site: Site, size: int) -> Course:
    instructor = ensure_account(site, "prof", SiteRole.INSTRUCTOR)
    create_course(site, instructor, SLUG, "Networks", "UTC")
    with site.database.read() as connection:
        course_id = connection.execute(select(courses.c.id)).scalar_one()
    token = issue_token(site, instructor).secret or ""
    return Course(site, course_id, instructor, token, _enrol(site, course_id, size))


def _enrol(site: Site, course_id: int, size: int) -> list[Member]:
    now, members = site.clock(), []
    account = insert(users).values(role="student", made_by_operator=True, created_at=now)
    place = insert(enrolments).values(role="student", course_id=course_id, created_at=now)
    issue = insert(tokens).values(name="", created_at=now)
    account, place = account.returning(users.c.id), place.returning(enrolments.c.id)
    with site.database.write() as connection:
        for name in (f"s{number}" for number in range(size)):
            user_id = connection.execute(account, {"username": name}).scalar_one()
            enrolled = connection.execute(place, {"username": name, "user_id": user_id})
            members.append(
                Member(Caller(name, user_id), enrolled.scalar_one(), secrets.token_hex())
            )
            connection.execute(issue, {"user_id": user_id, "digest": digest_of(members[-1].token)})
    return members
