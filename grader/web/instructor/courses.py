"""Making a course, and a course's home."""

from dataclasses import dataclass
from functools import partial
from statistics import fmean

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.services.attempts.search import Filters
from grader.services.base.jobs import list_jobs
from grader.services.base.paging import Paging, every_item
from grader.services.base.refusals import Conflict
from grader.services.base.rights import Right
from grader.services.coursework.attempt_log import list_attempts
from grader.services.demo import DEMO_JOB as DEMO
from grader.services.demo import Translator, start_demo
from grader.services.grades.gradebook import gradebook
from grader.services.people.courses import create_course, require_course_maker
from grader.web.instructor.staff import Staff, done, slug_from, zone_choices
from grader.web.pages import Visit, current_language, form_errors, translate
from grader.web.pages.fields import Flag, Form, Text
from grader.web.student.agenda import Entry


class NewCourseForm(Form):
    title = Text()
    slug = Text()
    timezone = Text()
    demo = Flag()


@dataclass(frozen=True)
class Progress:
    """How far the class has come with one assignment."""

    entry: Entry
    graded: int
    mean: float | None


def new_course(visit: Visit) -> ResponseReturnValue:
    require_course_maker(visit.caller)
    form = NewCourseForm.read()
    if form.demo.data:
        demo = start_demo(
            visit.site, visit.caller, translator=Translator(current_language(), translate)
        )
        return redirect(url_for(".home", course=demo.course), 303)
    with form_errors() as errors:
        if request.method == "POST":
            return done(Message("The course is ready."), ".home", course=_create(visit, form))
    page = render_template("instructor/new_course.html", zones=zone_choices(), errors=errors)
    return page, errors.status


def home(staff: Staff) -> ResponseReturnValue:
    site, caller, course = staff.site, staff.caller, staff.course
    rows = every_item(partial(gradebook, site, caller, course))
    students = [row for row in rows if not row.student.is_test]
    progress = []
    for view in staff.assignments():
        grades = (row.grades.get(view.policy.slug) for row in students)
        points = [grade.points for grade in grades if grade and grade.points is not None]
        entry = Entry(staff.access, view, site.clock())
        progress.append(Progress(entry, len(points), fmean(points) if points else None))
    unmarked = Filters(course=course, status="unmarked")
    jobs = list_jobs(site, caller, course).items if staff.access.may(Right.CHANGE_GRADES) else ()
    return staff.page(
        "home.html",
        progress=progress,
        students=len(students),
        joined=sum(row.student.joined for row in students),
        has_unmarked=bool(list_attempts(site, caller, unmarked, Paging(limit=1)).items),
        demo=next((job for job in jobs if job.kind == DEMO and job.state != "done"), None),
    )


def _create(visit: Visit, form: NewCourseForm) -> str:
    title, chosen, taken = form.title.data, form.slug.data, set[str]()
    while True:
        slug = chosen or slug_from(title, "course", taken)
        try:
            create_course(visit.site, visit.caller, slug, title, form.timezone.data)
        except Conflict as conflict:
            if chosen:
                raise InputError({"slug": conflict.message}) from None
            taken.add(slug)
        else:
            return slug
