"""The catalogue of exercises, and an ungraded worksheet for each.

The address of a course's own exercise names that course, as `?course=`.
"""

import secrets
from functools import partial
from itertools import groupby

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from grader.errors import Message
from grader.marking import feedback_for
from grader.plugins.statements import nearest_statement
from grader.plugins.topics import topic_title
from grader.services.coursework.attempt_log import solved_in_practice
from grader.services.coursework.help import EVERY_KIND, practice_sheet
from grader.services.coursework.practice import practise
from grader.services.coursework.progress import (
    SEEDS,
    TO_CLEAR,
    Mistake,
    practice_for,
    view_progress,
)
from grader.services.exercises import (
    DEFAULT_VARIANT,
    CoursePlugin,
    can_vary,
    find_exercise,
    own_practice,
    pose_practice,
    practice_catalogue,
)
from grader.services.people.courses import list_courses
from grader.web.pages import PageContext, current_language
from grader.web.student.submitting import WorksheetPage, named_attempt, serve, take_answers
from grader.web.student.words import practice_words
from grader.web.worksheet.problems import preset_names


def catalogue(ctx: PageContext) -> str:
    site, caller = ctx.site, ctx.caller
    topics = [
        (topic_title(topic), list(plugins))
        for topic, plugins in groupby(site.catalogue, lambda plugin: plugin.topic)
    ]
    courses = [
        (access.course, own, solved_in_practice(site, caller, access.course.slug))
        for access, own in own_practice(site, caller)
    ]
    solved = solved_in_practice(site, caller)
    return render_template("student/catalogue.html", courses=courses, topics=topics, solved=solved)


def practice(ctx: PageContext, exercise: str) -> ResponseReturnValue:
    site, caller, course = ctx.site, ctx.caller, request.args.get("course")
    variant = request.args.get("variant") or DEFAULT_VARIANT
    offered = practice_catalogue(site, caller, course)
    plugin = find_exercise(offered, exercise)
    if not isinstance(plugin, CoursePlugin):
        offered, course = practice_catalogue(site, caller, None), None
    posed = pose_practice(site, plugin, variant)
    url = partial(url_for, ".practice", exercise=exercise, course=course, variant=variant)
    sent = take_answers(
        posed,
        lambda answers, key: practise(site, caller, exercise, answers, variant, key, course),
        url,
    )
    if isinstance(sent, Response):
        return sent
    plugins = list(offered)
    following = plugins[[each.id for each in plugins].index(exercise) + 1 :]
    return serve(
        ctx,
        WorksheetPage(
            posed,
            url,
            attempt=named_attempt(ctx, posed),
            can_submit=True,
            may_see_solution=True,
            help_kinds=EVERY_KIND,
            help_sheet=partial(practice_sheet, site, caller, exercise, variant, course),
            course=course,
            template="student/practice.html",
            context={
                "plugin": plugin,
                "course": course,
                "can_vary": can_vary(plugin),
                "variant": variant,
                "presets": preset_names(plugin),
                "following": following[:1],
            },
            words=practice_words(ctx, plugin),
        ),
        refusal=sent,
    )


def new_numbers(ctx: PageContext, exercise: str) -> ResponseReturnValue:
    course = request.args.get("course")
    plugin = find_exercise(practice_catalogue(ctx.site, ctx.caller, course), exercise)
    variant = secrets.randbelow(SEEDS) if can_vary(plugin) else DEFAULT_VARIANT
    return redirect(url_for(".practice", exercise=exercise, course=course, variant=variant))


def practise_mistake(ctx: PageContext, mistake: str) -> ResponseReturnValue:
    found = practice_for(ctx.site, ctx.caller, mistake, request.args.get("course"))
    return redirect(
        url_for(".practice", exercise=found.plugin.id, course=found.course, variant=found.variant)
    )


def progress(ctx: PageContext) -> str:
    return render_template(
        "student/progress.html",
        progress=view_progress(ctx.site, ctx.caller),
        courses={access.course.slug for access in list_courses(ctx.site, ctx.caller)},
        to_clear=TO_CLEAR,
        explain=_explain,
        preset_names=preset_names,
    )


def _explain(mistake: Mistake) -> Message | str:
    plugin = mistake.plugin
    own = nearest_statement(plugin.statements, current_language()).mistakes if plugin else {}
    return own.get(mistake.id) or feedback_for(mistake.id) or mistake.id
