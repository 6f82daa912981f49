"""What PostgreSQL really reads. Its statistics know nothing yet of a new assignment."""

import pytest
from sqlalchemy import insert, select, text

from grader.services.assignments.model import load_assignment
from grader.services.attempts.search import Filters, visibility_of
from grader.services.base.paging import Paging
from grader.services.coursework.attempt_log import _visible_page
from grader.services.grades.records import load_record, load_records
from grader.services.people.tokens import authenticate
from grader.services.regrades.remarking import work_of
from grader.storage.tables import attempts, marks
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


def test_neither_a_batch_of_grades_nor_the_unmarked_filter_reads_every_mark(site, classroom):
    classroom.assign()
    classroom.ada.submit(RIGHT)
    classroom.bob.submit(RIGHT)
    prof = authenticate(site, classroom.prof.token)
    unmarked = Filters(course="nn", status="unmarked")
    marks_read = text(ROWS_READ.text.replace("attempts", "marks"))
    with site.database.write() as connection:
        ada, bob = connection.execute(select(attempts).order_by(attempts.c.id)).all()
        mark = connection.execute(select(marks).limit(1)).one()._asdict()
        rows = [(bob if n % 4 else ada)._asdict() | {"id": n} for n in range(100, 2100)]
        connection.execute(insert(attempts), rows)
        connection.execute(
            insert(marks), [mark | {"id": row["id"], "attempt_id": row["id"]} for row in rows]
        )
        connection.exec_driver_sql("ANALYZE attempts, marks")
        before = connection.scalar(marks_read)
        sight = visibility_of(connection, prof)
        assert _visible_page(connection, prof, sight, unmarked, Paging(None, 1)).items == ()
        [record] = load_records(connection, ada.assignment_id, [ada.enrolment_id]).values()
        assert len(record.attempts) == 501
        assert connection.scalar(marks_read) - before < 600
