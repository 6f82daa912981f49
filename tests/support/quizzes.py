"""What the tests of timed quizzes share."""

from threading import Event

from sqlalchemy import select

from grader.services.coursework.collecting import collect_quiz
from grader.storage.tables import assignments
from tests.support.school import ASSIGNMENT, PROBLEM

SAVED = f"{PROBLEM}/saved"


def start(student, expect=200, of=ASSIGNMENT):
    return student.post(f"{of}/start", expect=expect)


def collect_all(site):
    """What a worker would do by now."""
    with site.database.read() as connection:
        ids = connection.scalars(select(assignments.c.id)).all()
    for each in ids:
        collect_quiz(site, Event(), each)
