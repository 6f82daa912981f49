"""A course of simulated students, made through the same services as a real one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from random import Random

import numpy as np

from grader.errors import Message, OperatorError
from grader.marking import Answers, Problem
from grader.marking.result import plain_values
from grader.plugins import Catalogue, Plugin
from grader.plugins.check.students import work_through
from grader.plugins.symptoms import applicable_twins
from grader.services.assignments.deadlines import Extension
from grader.services.assignments.model import (
    Assignment,
    AssignmentDraft,
    ProblemDraft,
    course_assignments,
)
from grader.services.base.checks import numbered_names, range_fault, refuse, username_fault
from grader.services.base.jobs import (
    Job,
    KeepRunning,
    RunningJob,
    create_job,
    leave_to_workers,
    run_job,
)
from grader.services.base.refusals import Conflict
from grader.services.base.rights import OPERATOR, Access, Caller
from grader.services.base.site import Site
from grader.services.coursework.assignments import create_assignment
from grader.services.coursework.enrolling import ImportOptions, sync_roster
from grader.services.coursework.submitting import submit
from grader.services.coursework.worksheets import ProblemAddress, show_problem
from grader.services.exercises import DEFAULT_VARIANT
from grader.services.grades.adjustments import StandingAddress, excuse, extend, override
from grader.services.people.courses import create_course
from grader.services.people.roster import Person, find_student

WEEKS = 3
WEEK = timedelta(weeks=1)
GRACE = timedelta(days=2)
MAX_ATTEMPTS = 4
_SHORT = 10  # steps; longer exercises are slow to draw for a whole class


# The assignments, chosen from whichever exercises are installed


@dataclass(frozen=True)
class Translator:
    """The language in which the demo's titles and names are written."""

    language: str
    translate: Callable[[Message], str]


IN_ENGLISH = Translator("en", str)


def syllabus(catalogue: Catalogue, now: datetime, translator: Translator) -> list[AssignmentDraft]:
    """One assignment a week, each on its own topic.

    The last week is still open, and the first also has a problem with shared numbers.
    """
    plugins = _one_of_each_topic(catalogue)[:WEEKS]
    if not plugins:
        raise OperatorError("No installed exercise suits a demo. Run `grader check`.")
    last_due = now.replace(hour=23, minute=59, second=0, microsecond=0) + GRACE
    return [
        _week(number, plugin, last_due - (len(plugins) - number) * WEEK, translator)
        for number, plugin in enumerate(plugins, start=1)
    ]


def _week(number: int, plugin: Plugin, due: datetime, translator: Translator) -> AssignmentDraft:
    shared = ProblemDraft(slug="warm-up", exercise=plugin.id, points=2, variant=DEFAULT_VARIANT)
    own = ProblemDraft(slug="own-numbers", exercise=plugin.id, points=8 if number == 1 else 10)
    title = plugin.title(translator.language)
    return AssignmentDraft(
        slug=f"week-{number}",
        title=translator.translate(Message("Week {number}: {title}", number=number, title=title)),
        opens=due - WEEK,
        due=due,
        closes=due + GRACE,
        late_penalty=0.2,
        max_attempts=MAX_ATTEMPTS,
        problems=[shared, own] if number == 1 else [own],
    )


def _one_of_each_topic(catalogue: Catalogue) -> list[Plugin]:
    chosen: dict[str, Plugin] = {}
    for plugin in catalogue:
        if plugin.topic not in chosen and plugin.generates and _suits(plugin):
            chosen[plugin.topic] = plugin
    return list(chosen.values())


def _suits(plugin: Plugin) -> bool:
    problem = plugin.pose(plugin.configure())
    return (
        len(problem.steps) <= _SHORT
        and len({twin.mistake for twin in problem.twins}) > 1
        and all(step.kind == "numeric" for step in problem.asked)
    )


# How a simulated student works: with rounding, slips, known mistakes, blanks and retries


_MEAN_HEAD_START = 30  # hours before the deadline


@dataclass(frozen=True)
class Habits:
    """The probabilities that a student errs, skips a week, is late and tries again."""

    errs: float
    skips: float
    is_late: float
    retries: float


_KINDS = {
    Habits(errs=0.15, skips=0.01, is_late=0.02, retries=0.95): 45,
    Habits(errs=0.45, skips=0.04, is_late=0.08, retries=0.75): 38,
    Habits(errs=0.85, skips=0.10, is_late=0.20, retries=0.80): 14,
    Habits(errs=0.50, skips=1.00, is_late=0.00, retries=0.00): 3,
}


def habits_of(random: Random) -> Habits:
    return random.choices(list(_KINDS), list(_KINDS.values()))[0]


def start_time(assignment: Assignment, habits: Habits, random: Random) -> datetime:
    assert assignment.opens
    assert assignment.due
    if random.random() < habits.is_late:
        return assignment.due + timedelta(hours=random.uniform(0.1, 36))
    head_start = timedelta(hours=random.expovariate(1 / _MEAN_HEAD_START))
    return max(assignment.opens, assignment.due - head_start)


def tries(problem: Problem, habits: Habits, random: Random) -> Iterator[dict[str, str]]:
    """What is typed at each attempt, until it is right or the student gives up."""
    for _ in range(MAX_ATTEMPTS):
        if random.random() >= habits.errs:
            yield faultless(problem)
            return
        yield _typed(problem, _flawed(problem, random))
        if random.random() >= habits.retries:
            return


def faultless(problem: Problem) -> dict[str, str]:
    return _typed(problem, work_through(problem))


@np.errstate(all="ignore")
def _flawed(problem: Problem, random: Random) -> Answers:
    flaw = random.random()
    if flaw < 0.55 and (twins := applicable_twins(problem)):
        # A class has its favourite mistakes.
        [twin] = random.choices(twins, [1 / rank for rank in range(1, len(twins) + 1)])
        return work_through(problem, swaps={twin.step: twin.call})
    if flaw < 0.92 or len(problem.asked) == 1:
        step = random.choice(problem.asked)
        slip = np.zeros(step.shape)
        unit = 1 if (step.key == step.key.round()).all() else 0.1
        slip.flat[random.randrange(slip.size)] = unit * random.choice([-2, -1, 1, 2])
        return work_through(problem, slips={step.name: slip})
    return dict(list(work_through(problem).items())[:-1])


def _typed(problem: Problem, answers: Answers) -> dict[str, str]:
    return {
        step.name: str(plain_values(step, answers[step.name].round(problem.decimals)))
        for step in problem.asked
        if step.name in answers
    }


# One batch: a few students do one assignment, each at a plausible time


DEMO_JOB = "demo"
COUNTS = ("attempts",)
_BATCH = 20
# In the first week, these students get an extension, an excusal and an override, and one copies.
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
    """An interrupted batch can be run again, since its seeds and idempotency keys are fixed."""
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
    moment, sent = start_time(term.assignment, habits, random), 0
    copies = term.is_first_week and number == _COPIES
    if term.is_first_week:
        _decide(term, number)
    if moment > term.now or (random.random() < habits.skips and not copies):
        return 0
    student = _student(term, number)
    for problem in term.assignment.problems:
        address = ProblemAddress(term.course, term.assignment.slug, problem.slug)
        posed = show_problem(_at(term, moment), student, address).posed.problem
        answers: Iterable[dict[str, str]] = tries(posed, habits, random)
        if copies:
            friend = show_problem(_at(term, moment), _student(term, number - 1), address)
            answers = [faultless(friend.posed.problem)]
        for index, typed in enumerate(answers):
            moment = min(moment + timedelta(minutes=random.uniform(3, 25)), term.now)
            key = f"demo-{problem.id}-{index}"
            sent += submit(_at(term, moment), student, address, typed, key).is_new
    return sent


def _decide(term: _Term, number: int) -> None:
    site, address = (
        term.site,
        StandingAddress(term.course, term.assignment.slug, username_of(number)),
    )
    assert term.assignment.due
    if number == _EXTENDED:
        extension = Extension(due=term.assignment.due + WEEK)
        extend(site, OPERATOR, address, extension, "Simulated: joined the course late.")
    elif number == _EXCUSED:
        excuse(site, OPERATOR, address, True, "Simulated: was ill.")
    elif number == _OVERRIDDEN:
        override(site, OPERATOR, address, 9, "Simulated: handed in on paper.")


def _student(term: _Term, number: int) -> Caller:
    course_id = term.assignment.course_id
    with term.site.database.read() as connection:
        member = find_student(connection, course_id, username_of(number))
    return Caller(member.username, None, course_id=course_id, enrolment_id=member.id)


def _at(term: _Term, moment: datetime) -> Site:
    return replace(term.site, clock=lambda: moment)


# Starting


STUDENTS = 300
MOST_STUDENTS = 5000


@dataclass(frozen=True)
class Demo:
    course: str
    job: Job


def start_demo(
    site: Site,
    caller: Caller,
    *,
    slug: str | None = None,
    students: int = STUDENTS,
    instructor: str | None = None,
    keep_running: KeepRunning = leave_to_workers,
    translator: Translator = IN_ENGLISH,
) -> Demo:
    """The course, its roster and its assignments exist at once. `view_job` follows the rest."""
    refuse(
        {
            "students": range_fault(students, 1, MOST_STUDENTS),
            "instructor": None if instructor is None else username_fault(instructor),
        }
    )
    drafts = syllabus(site.catalogue, site.clock(), translator)
    access = _new_course(
        site, caller, slug, translator.translate(Message("Demo course (simulated students)"))
    )
    course = access.course.slug
    people = [
        Person(
            username_of(number),
            name=translator.translate(Message("Simulated student {number}", number=f"{number:03}")),
        )
        for number in range(1, students + 1)
    ]
    staff = [Person(instructor, "instructor")] if instructor else []
    sync_roster(site, caller, course, staff + people, ImportOptions())
    for draft in drafts:
        create_assignment(site, caller, course, draft)
    with site.database.write() as connection:
        running = create_job(
            connection,
            access,
            DEMO_JOB,
            site.clock(),
            parameters={"course": course, "students": students},
            total=students * len(drafts),
            counts=COUNTS,
        )
    return Demo(course, run_job(site, running, demo_batch, keep_running))


def _new_course(site: Site, caller: Caller, slug: str | None, title: str) -> Access:
    if slug is not None:
        return create_course(site, caller, slug, title, "UTC")
    names = numbered_names("demo")
    while True:
        with suppress(Conflict):
            return create_course(site, caller, next(names), title, "UTC")
