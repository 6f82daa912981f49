"""One batch of the demo: a few students do one assignment, at the times they would have."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from random import Random

from grader.services.assignments.model import Assignment
from grader.services.assignments.showing import show_problem
from grader.services.assignments.store import course_assignments
from grader.services.assignments.terms import Extension
from grader.services.assignments.worksheets import Address
from grader.services.attempts.submitting import submit
from grader.services.callers import OPERATOR, Caller
from grader.services.demo.students import faultless, habits_of, sits_down_at, tries
from grader.services.demo.syllabus import WEEK
from grader.services.grades.adjustments import Whose, excuse, extend, override
from grader.services.jobs.running import RunningJob
from grader.services.roster.model import find_student
from grader.services.site import Site

KIND = "demo"
COUNTS = ("attempts",)
_BATCH = 20
# The students, by number, on whom the first week shows what else can happen in a term.
_EXTENDED, _EXCUSED, _OVERRIDDEN, _COPIES = 2, 3, 4, 6


@dataclass(frozen=True)
class _Term:
    site: Site
    course: str
    assignment: Assignment
    is_first_week: bool
    now: datetime


def username_of(number: int) -> str:
    return f"sim-{number:03}"


def demo_batch(site: Site, running: RunningJob) -> RunningJob | None:
    """A batch that is cut short can be done again: its chance and its keys are the same."""
    job = running.job
    course, size = job.parameters["course"], job.parameters["students"]
    if job.done == job.total:
        return None
    week, done = divmod(job.done, size)
    with site.database.read() as connection:
        assignment = course_assignments(site, connection, job.course_id)[week]
    unlimited = replace(site, settings=replace(site.settings, rate_limit=0))
    term = _Term(unlimited, course, assignment, week == 0, job.created_at)
    numbers = range(done + 1, min(done + _BATCH, size) + 1)
    counted = {"attempts": sum(_do_week(term, number) for number in numbers)}
    with site.database.write() as connection:
        return running.advance(
            connection, site.clock(), done=len(numbers), checkpoint=None, counted=counted
        )


def _do_week(term: _Term, number: int) -> int:
    habits = habits_of(Random(number))
    random = Random(f"{number} {term.assignment.slug}")
    moment, sent = sits_down_at(term.assignment, habits, random), 0
    copies = term.is_first_week and number == _COPIES
    if term.is_first_week:
        _decide(term, number)
    if moment > term.now or (random.random() < habits.skips and not copies):
        return 0
    student = _student(term, number)
    for problem in term.assignment.problems:
        address = Address(term.course, term.assignment.slug, problem.slug)
        posed = show_problem(_at(term, moment), student, address).posed.problem
        answers: Iterable[dict[str, str]] = tries(posed, habits, random)
        if copies:
            friend = show_problem(_at(term, moment), _student(term, number - 1), address)
            answers = [faultless(friend.posed.problem)]
        for count, typed in enumerate(answers):
            moment = min(moment + timedelta(minutes=random.uniform(3, 25)), term.now)
            key = f"demo-{problem.id}-{count}"
            sent += submit(_at(term, moment), student, address, typed, key).is_new
    return sent


def _decide(term: _Term, number: int) -> None:
    site, whose = term.site, Whose(term.course, term.assignment.slug, username_of(number))
    assert term.assignment.due
    if number == _EXTENDED:
        extension = Extension(due=term.assignment.due + WEEK)
        extend(site, OPERATOR, whose, extension, "Simulated: joined the course late.")
    elif number == _EXCUSED:
        excuse(site, OPERATOR, whose, True, "Simulated: was ill.")
    elif number == _OVERRIDDEN:
        override(site, OPERATOR, whose, 9, "Simulated: handed in on paper.")


def _student(term: _Term, number: int) -> Caller:
    course_id = term.assignment.course_id
    with term.site.database.read() as connection:
        member = find_student(connection, course_id, username_of(number))
    return Caller(member.username, None, course_id=course_id, enrolment_id=member.id)


def _at(term: _Term, moment: datetime) -> Site:
    return replace(term.site, clock=lambda: moment)
