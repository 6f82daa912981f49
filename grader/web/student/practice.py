"""The catalogue of exercises, and an ungraded worksheet for each.

The address of a course's own exercise names that course, as `?course=`.
"""

import secrets
from functools import partial
from itertools import groupby

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.plugins.topics import topic_title
from grader.services.coursework.attempt_log import solved_in_practice
from grader.services.coursework.practice import practise
from grader.services.exercises import (
    DEFAULT_VARIANT,
    CoursePlugin,
    can_vary,
    find_exercise,
    own_practice,
    pose_practice,
    practice_catalogue,
)
from grader.web.pages import PageContext
from grader.web.student.submitting import WorksheetPage, named_attempt, serve
from grader.web.worksheet.problems import preset_names

_SEEDS = 1_000_000  # short enough to read out to a classmate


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
    plugins = list(offered)
    following = plugins[[each.id for each in plugins].index(exercise) + 1 :]
    return serve(
        ctx,
        WorksheetPage(
            posed,
            url=partial(url_for, ".practice", exercise=exercise, course=course, variant=variant),
            submit=lambda answers, key: practise(
                site, caller, exercise, answers, variant, key, course
            ),
            attempt=named_attempt(ctx, posed),
            can_submit=True,
            may_see_solution=True,
            template="student/practice.html",
            context={
                "plugin": plugin,
                "course": course,
                "can_vary": can_vary(plugin),
                "variant": variant,
                "presets": preset_names(plugin),
                "following": following[:1],
            },
        ),
    )


def new_numbers(ctx: PageContext, exercise: str) -> ResponseReturnValue:
    course = request.args.get("course")
    plugin = find_exercise(practice_catalogue(ctx.site, ctx.caller, course), exercise)
    variant = secrets.randbelow(_SEEDS) if can_vary(plugin) else DEFAULT_VARIANT
    return redirect(url_for(".practice", exercise=exercise, course=course, variant=variant))
