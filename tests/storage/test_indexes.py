"""What PostgreSQL really reads. Its statistics know nothing yet of a new assignment."""

import pytest
from sqlalchemy import select, text

from grader.services.assignments.model import load_assignment
from grader.services.attempts.search import Filters, visibility_of
from grader.services.base.paging import Paging
from grader.services.coursework.attempt_log import _visible_page
from grader.services.grades.rule import load_record, load_records
from grader.services.people.tokens import authenticate
from grader.services.regrades.remarking import work_of
from grader.storage.tables import attempts
from tests.support.databases import on_postgresql
from tests.support.school import RIGHT, wrong_y

pytestmark = on_postgresql

CLASSMATES_ATTEMPTS = 20
ROWS_READ = text(
    "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'attempts'"
)


def for_a_submission(connection, _caller, assignment, student):
    return load_record(connection, assignment.id, student).attempts


def for_the_gradebook(connection, _caller, assignment, student):
    return load_records(connection, assignment.id, [student])[student].attempts


def for_a_regrade(connection, _caller, assignment, student):
    return dict(work_of(connection, assignment.id, [student]))[student]


def for_the_log(connection, caller, _assignment, _student):
    sight, filters = visibility_of(connection, caller), Filters(assignment="hw")
    return _visible_page(connection, caller, sight, filters, Paging(None, 50)).items


@pytest.mark.parametrize("read", [for_a_submission, for_the_gradebook, for_a_regrade, for_the_log])
def test_one_students_work_is_found_without_reading_the_classs(site, classroom, read):
    classroom.assign()
    classroom.ada.submit(RIGHT)
    for number in range(CLASSMATES_ATTEMPTS):
        classroom.bob.submit(wrong_y(number))
    ada = authenticate(site, classroom.ada.token)
    with site.database.write() as connection:
        first = connection.execute(select(attempts).order_by(attempts.c.id).limit(1)).one()
        assignment = load_assignment(connection, first.assignment_id)
        before = connection.scalar(ROWS_READ)
        assert len(read(connection, ada, assignment, first.enrolment_id)) == 1
        assert connection.scalar(ROWS_READ) - before < CLASSMATES_ATTEMPTS
