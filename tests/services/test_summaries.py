"""A summary of old attempts never changes a grade."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random

from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.grades.records import Record, load_record
from grader.services.grades.rule import derive_grade
from grader.services.grades.summaries import NO_SUMMARY, ScoredAttempt, Summary
from grader.storage.tables import standings
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK, wrong_y

START = datetime(2030, 1, 1, tzinfo=UTC)
PROBLEMS = tuple(
    AssignedProblem(slug=f"p{n}", exercise="e", points=7, id=n, seed="") for n in (1, 2)
)
HOMEWORK = Assignment(slug="hw", title="", id=1, course_id=1, revision="", problems=PROBLEMS)


def history(chance):
    """Some arrive out of order, some at the same moment, and some are unmarked or collected."""
    for number in range(1, 41):
        time = START + timedelta(hours=number + chance.randint(-4, 4))
        score = chance.choice([None, 0, 0.25, 0.5, 0.5, 0.75, 0.75, 1])
        collected = time if chance.random() < 0.05 else None
        yield ScoredAttempt(number, chance.choice([1, 2]), time, str(number), score, collected)


def test_every_policy_gives_the_same_grade_as_from_all_attempts():
    for seed in range(60):
        attempts, summary = tuple(history(Random(seed))), NO_SUMMARY
        for start in (0, 10, 20):
            summary = Summary.from_json(summary.extended(attempts[start : start + 10]).to_json())
        assert summary.left_out
        for end in (30, 40):
            whole = Record(1, attempts[:end])
            brief = Record(1, summary.attempts + attempts[30:end], summary=summary)
            assert [brief.latest_at(n) for n in (1, 2)] == [whole.latest_at(n) for n in (1, 2)]
            assert brief.first_sent_at == whole.first_sent_at
            for keep, penalty, hours in product(["best", "last"], [0, 0.5, 1], range(0, 45, 4)):
                due = START + timedelta(hours=hours)
                policy = replace(HOMEWORK, keep=keep, late_penalty=penalty, due=due)
                assert derive_grade(policy, brief) == derive_grade(policy, whole)


def submit_many(classroom, clock, count):
    for number in range(count):
        clock.advance(seconds=10)
        classroom.ada.submit(wrong_y(number))


def test_a_long_history_is_read_in_part_and_still_counted(classroom, clock):
    classroom.assign(max_attempts=32)
    classroom.ada.submit(NO_RELU)
    submit_many(classroom, clock, 30)
    with classroom.site.database.read() as connection:
        standing = connection.execute(standings.select()).one()
        record = load_record(connection, standing.assignment_id, standing.enrolment_id)
    assert len(record.attempts) == 3  # the best, the thirtieth, and the one since
    assert (classroom.grade(), classroom.ada.get(PROBLEM)["attempts_left"]) == (10, 1)
    classroom.ada.submit(RIGHT)
    classroom.ada.submit(NO_RELU, 409)


def test_a_regrade_reaches_an_attempt_that_was_left_out(classroom, clock):
    classroom.assign()
    classroom.ada.submit(wrong_y(500))
    classroom.ada.submit({**RIGHT, "y": 3.04})
    submit_many(classroom, clock, 10)
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"atol": 0.05}]})
    submit_many(classroom, clock, 1)
    classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)
    classroom.ada.submit(wrong_y(501))
    assert classroom.grade() == 12


def test_a_changed_mark_reaches_an_attempt_that_was_left_out(classroom, clock):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    beaten = classroom.ada.submit(wrong_y(500))
    submit_many(classroom, clock, 10)
    classroom.ta.put(f"/attempts/{beaten['id']}/changed-steps/y", {"score": 1, "reason": "Fine."})
    classroom.ada.submit(wrong_y(501))
    assert classroom.grade() == 12


def test_a_merge_brings_attempts_that_are_older_than_the_summary(classroom, clock):
    classroom.assign()
    classroom.bob.submit(RIGHT)
    submit_many(classroom, clock, 10)
    classroom.prof.post(f"{COURSE}/merges", {"keep": "ada", "merge": "bob"}, 200)
    assert classroom.grade() == 12
