"""A deadline on a whole minute lasts through that minute, wherever it is compared."""

import csv
import json
from datetime import UTC, datetime
from threading import Event

import pytest
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from grader.services.assignments import deadlines
from grader.services.base.jobs import unattended_jobs
from grader.services.worker import resume_job
from grader.storage.migrations import alembic_config
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, wrong_y

DUE, CLOSES = "2030-01-11T23:59", "2030-01-12T23:59"
SOLUTION = f"{PROBLEM}/solution"


@pytest.fixture
def at(clock):
    """Sets the clock, in the course's zone."""

    def set_clock(day, time):
        clock.now = datetime.fromisoformat(f"2030-01-{day}T{time}+08:00").astimezone(UTC)

    return set_clock


def test_an_attempt_within_the_due_minute_is_on_time_everywhere(classroom, at):
    classroom.assign(due=DUE, closes=CLOSES, late_penalty=0.5)
    at(11, "23:59:30")
    assert classroom.ada.submit(RIGHT)["late"] is False
    at(12, "00:00:00")
    assert classroom.bob.submit(RIGHT)["late"] is True
    assert (classroom.grade("ada"), classroom.grade("bob")) == (12, 6)
    prof = classroom.prof
    assert [attempt["late"] for attempt in prof.get("/attempts")["items"]] == [True, False]
    rows = csv.DictReader(prof.send("GET", "/attempts.csv").text.splitlines())
    assert [row["late"] for row in rows] == ["true", "false"]
    lines = prof.send("GET", "/attempts.jsonl").text.splitlines()
    assert [json.loads(line)["late"] for line in lines] == [True, False]


def test_an_assignment_closes_and_shows_its_solution_after_the_minute(classroom, at):
    classroom.assign(due=DUE)
    at(11, "23:59:59.999999")
    classroom.ada.get(SOLUTION, expect=403)
    classroom.ada.submit(NO_RELU)
    at(12, "00:00:00")
    classroom.ada.submit(RIGHT, expect=403)
    classroom.ada.get(SOLUTION)


@pytest.mark.parametrize("field", ["due", "closes"])
def test_an_extension_lasts_through_its_minute_and_hides_a_shared_solution(classroom, at, field):
    classroom.assign(due=DUE)
    classroom.prof.put(f"{ASSIGNMENT}/extensions/bob", {field: CLOSES})
    at(12, "23:59:59.999999")
    classroom.ada.get(SOLUTION, expect=403)
    assert classroom.bob.submit(RIGHT)["late"] is (field == "closes")
    at(13, "00:00:00")
    classroom.ada.get(SOLUTION)


def test_a_deadline_with_seconds_is_exact(classroom, at):
    classroom.assign(due=f"{DUE}:20")
    at(11, "23:59:20")
    classroom.ada.submit(NO_RELU)
    at(11, "23:59:20.000001")
    classroom.ada.submit(RIGHT, expect=403)


def test_a_time_within_the_due_minute_never_cuts_it_short(classroom, at):
    classroom.assign(due=DUE, closes=f"{DUE}:20")
    classroom.prof.put(f"{ASSIGNMENT}/extensions/bob", {"due": f"{DUE}:30"})
    at(11, "23:59:45")
    assert [s.submit(RIGHT)["late"] for s in (classroom.ada, classroom.bob)] == [False, False]


def test_an_attempt_gives_its_deadline_penalty_and_points(classroom, at):
    classroom.assign(due=DUE, closes=CLOSES, late_penalty=0.25)
    at(12, "08:00:00")
    ada = classroom.ada
    path = f"/attempts/{ada.submit(wrong_y(0))['id']}"
    late = {"penalty": 0.25, "deduction": 2, "points": 6, "out_of": 12}
    for reader in (ada, classroom.ta):
        assert reader.get(path)["grade"] == late | {"deadline": "2030-01-11T15:59:00+00:00"}
    classroom.prof.put(f"{ASSIGNMENT}/extensions/ada", {"due": CLOSES})
    on_time = {"deadline": "2030-01-12T15:59:00+00:00", "penalty": 0, "deduction": 0, "points": 8}
    assert ada.get(path)["grade"] == late | on_time
    assert "grade" not in ada.get(f"/attempts/{ada.practise(RIGHT)['id']}")


def test_the_upgrade_announces_the_grades_that_the_minute_raises(classroom, at, monkeypatch):
    site = classroom.site
    classroom.assign(due=DUE, closes=CLOSES, late_penalty=0.5)
    with monkeypatch.context() as old_rule:
        old_rule.setattr(deadlines, "last_moment", lambda deadline: deadline)
        at(11, "23:59:30")
        classroom.ada.submit(RIGHT)
        at(12, "00:00:30")
        classroom.bob.submit(RIGHT)
        assert classroom.grade("ada") == 6
    seen = classroom.prof.get(f"{COURSE}/grade-changes")["next"]

    scripts = ScriptDirectory.from_config(alembic_config()).walk_revisions()
    [script] = [each for each in scripts if "whole_minute_deadlines" in each.path]
    with (
        site.database.write() as connection,
        Operations.context(MigrationContext.configure(connection)),
    ):
        script.module.upgrade()
    for job_id in unattended_jobs(site):
        resume_job(site, Event(), job_id)

    news = classroom.prof.get(f"{COURSE}/grade-changes", cursor=seen)["items"]
    assert [(e["username"], e["points"], e["cause"]) for e in news] == [("ada", 12, "policy")]
    assert [job["state"] for job in classroom.prof.get(f"{COURSE}/jobs")["items"]] == ["done"]
