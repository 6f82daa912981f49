"""A student's courses, their assignments, and the worksheet of an assigned problem."""

from dataclasses import replace
from functools import partial

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from grader.errors import AuthorError, Message
from grader.services.assignments.deadlines import NotStarted
from grader.services.base.paging import Paging
from grader.services.base.rights import Access, Right, may_create_courses
from grader.services.coursework.assignments import list_assignments, student_view, view_assignment
from grader.services.coursework.discussions import unread_comments
from grader.services.coursework.help import assigned_sheet, kinds_on_assignment
from grader.services.coursework.quizzes import QuizAddress, view_quiz
from grader.services.coursework.submitting import submit
from grader.services.coursework.worksheets import ProblemAddress, latest_attempts, show_problem
from grader.services.grades.rule import grade_attempt
from grader.services.people.courses import list_courses, open_course
from grader.web.agenda import Entry, coming_up
from grader.web.context import arrival_time
from grader.web.figures.typesetting import typeset
from grader.web.pages import PageContext, flash
from grader.web.student.quizzes import after_saving, quiz_sheet
from grader.web.student.submitting import (
    OTHER_BUTTONS,
    WorksheetPage,
    draft_owner,
    keep_unmarked,
    named_attempt,
    serve,
    take_answers,
)
from grader.web.student.words import assigned_words, take_words

_FEW_UNREAD = Paging(limit=10)


def home(ctx: PageContext) -> ResponseReturnValue:
    site, caller = ctx.site, ctx.caller
    accesses = list_courses(site, caller)
    if caller.is_confined and accesses:
        return redirect(url_for(".course", course=accesses[0].course.slug))
    studied = [(access, _entries(ctx, access)) for access in accesses if access.may(Right.SUBMIT)]
    return render_template(
        "student/home.html",
        studied=studied,
        unread=unread_comments(site, caller, paging=_FEW_UNREAD) if studied else None,
        taught=[access for access in accesses if access.may(Right.VIEW_WORK)],
        due=coming_up(entry for _, entries in studied for entry in entries),
        may_create=may_create_courses(caller),
        first_exercise=next(iter(site.catalogue), None),
    )


def course(ctx: PageContext, course: str) -> str:
    access = open_course(ctx.site, ctx.caller, course)
    return render_template(
        "student/course.html",
        course=access.course,
        unread=unread_comments(ctx.site, ctx.caller, course, paging=_FEW_UNREAD),
        entries=_entries(ctx, access),
        teaches=access.may(Right.VIEW_WORK),
    )


def assignment(ctx: PageContext, course: str, assignment: str) -> str:
    entry = _entry(ctx, course, assignment)
    pending: frozenset[str] = frozenset()
    if entry.view.terms.ends_at:
        pending = view_quiz(ctx.site, ctx.caller, QuizAddress(course, assignment)).pending
        entry = _entry(ctx, course, assignment)
    return _assignment_page(ctx, entry, pending)


def _assignment_page(ctx: PageContext, entry: Entry, pending: frozenset[str] = frozenset()) -> str:
    return render_template(
        "student/assignment.html",
        entry=entry,
        catalogue=ctx.site.catalogue,
        pending=pending,
        draft_owner=draft_owner(ctx),
    )


def problem(ctx: PageContext, course: str, assignment: str, problem: str) -> ResponseReturnValue:
    site, caller = ctx.site, ctx.caller
    address = ProblemAddress(course, assignment, problem)
    words = take_words(ctx, address)
    arrived_at = arrival_time()
    send = partial(submit, site, caller, address, arrived_at=arrived_at)
    try:
        view = show_problem(site, caller, address)
    except NotStarted:
        return _assignment_page(ctx, _entry(ctx, course, assignment)), 403
    except AuthorError:
        if words.is_saved:
            flash(Message("Your words are saved."))
        if "shown" in request.form:
            quiz_sheet(ctx, address, arrived_at)
        if request.method != "POST" or request.form.keys() & OTHER_BUTTONS:
            raise
        return keep_unmarked(send)
    quiz, is_running = None, view.terms.is_running(site.clock())
    if view.terms.ends_at:
        quiz = quiz_sheet(ctx, address, arrived_at, only_words=is_running and not view.can_submit)
        if "save" in request.form and not quiz.failure:
            return after_saving(ctx, address)
        if not is_running:
            # This collects the saved answers, in case no worker has yet.
            view_quiz(site, caller, QuizAddress(course, assignment))
            view = show_problem(site, caller, address)
    if view.has_questions:
        words = assigned_words(ctx, address, words, is_preview=view.preview)
        words = replace(words, on_quiz=quiz.texts if quiz and is_running else None)
    url = partial(url_for, ".problem", course=course, assignment=assignment, problem=problem)
    # The form says what penalty its page warned of, and the deadline may have passed since.
    send = partial(send, accepted_penalty=request.form.get("penalty", 1.0, type=float))
    sent = take_answers(view.posed, send, url, words)
    if isinstance(sent, Response):
        return sent
    policy = view.context.assignment
    attempt, earlier = latest_attempts(site, view)
    grade = None
    if attempt:
        grade = grade_attempt(policy, view.terms, view.points, attempt.submitted_at, attempt.score)
    if view.preview:
        entry, attempt = _entry(ctx, course, assignment), named_attempt(ctx, view.posed)
    else:
        entry = Entry(view.context.access, student_view(policy, view.record), site.clock())
    return serve(
        ctx,
        WorksheetPage(
            view.posed,
            url,
            # Staff who try a problem see as little as their students will.
            attempt=attempt and attempt.with_feedback(policy.feedback),
            can_submit=view.can_submit,
            may_see_solution=view.solution_visible,
            help_kinds=kinds_on_assignment(policy, view),
            help_sheet=partial(assigned_sheet, site, caller, address),
            course=course,
            template="student/problem.html",
            context={
                "entry": entry,
                "view": view,
                "introduction": typeset(view.introduction or ""),
                "earlier": earlier,
                "position": policy.problems.index(view.context.problem),
            },
            grade=grade,
            words=words,
            quiz=quiz,
        ),
        refusal=sent,
    )


def _entry(ctx: PageContext, course: str, assignment: str) -> Entry:
    site, caller = ctx.site, ctx.caller
    view = view_assignment(site, caller, course, assignment)
    return Entry(open_course(site, caller, course), view, site.clock())


def _entries(ctx: PageContext, access: Access) -> list[Entry]:
    site = ctx.site
    views = list_assignments(site, access.caller, access.course.slug)
    return [Entry(access, view, site.clock()) for view in views]
