"""Sets the demo course up, and starts the job that fills it with work."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from grader.errors import Message
from grader.services.assignments.editing import create_assignment
from grader.services.callers import Caller
from grader.services.checks import range_fault, refuse, username_fault
from grader.services.courses import create_course
from grader.services.demo.filling import COUNTS, KIND, demo_batch, username_of
from grader.services.demo.syllabus import IN_ENGLISH, Voice, syllabus
from grader.services.jobs.model import Job
from grader.services.jobs.running import Patience, create_job, leave_to_workers, run
from grader.services.refusals import Conflict
from grader.services.rights import Access
from grader.services.roster.importing import sync_roster
from grader.services.roster.plan import Person
from grader.services.site import Site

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
    patience: Patience = leave_to_workers,
    voice: Voice = IN_ENGLISH,
) -> Demo:
    """The course, its roster and its assignments exist at once. `view_job` follows the rest."""
    refuse(
        {
            "students": range_fault(students, 1, MOST_STUDENTS),
            "instructor": None if instructor is None else username_fault(instructor),
        }
    )
    drafts = syllabus(site.catalogue, site.clock(), voice)
    access = _new_course(site, caller, slug, voice.say(Message("Demo course (simulated students)")))
    course = access.course.slug
    people = [
        Person(
            username_of(number),
            name=voice.say(Message("Simulated student {number}", number=f"{number:03}")),
        )
        for number in range(1, students + 1)
    ]
    staff = [Person(instructor, "instructor")] if instructor else []
    sync_roster(site, caller, course, staff + people)
    for draft in drafts:
        create_assignment(site, caller, course, draft)
    with site.database.write() as connection:
        running = create_job(
            connection,
            access,
            KIND,
            site.clock(),
            parameters={"course": course, "students": students},
            total=students * len(drafts),
            counts=COUNTS,
        )
    return Demo(course, run(site, running, demo_batch, patience))


def _new_course(site: Site, caller: Caller, slug: str | None, title: str) -> Access:
    if slug is not None:
        return create_course(site, caller, slug, title, "UTC")
    names = ("demo" if number == 1 else f"demo-{number}" for number in count(1))
    while True:
        with suppress(Conflict):
            return create_course(site, caller, next(names), title, "UTC")
