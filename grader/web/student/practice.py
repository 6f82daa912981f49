"""The catalogue of exercises, and a worksheet for each that counts for nothing."""

import secrets
from functools import partial
from itertools import groupby

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.plugins.topics import topic_title
from grader.services.attempts.own import solved_in_practice
from grader.services.attempts.practice import practise
from grader.services.exercises import DEFAULT_VARIANT, find_exercise, pose_practice
from grader.web.pages import Visit
from grader.web.student.presets import preset_names
from grader.web.student.worksheet import Desk, named_attempt, serve

_SEEDS = 1_000_000  # short enough to read out to a classmate


def catalogue(visit: Visit) -> str:
    topics = [
        (topic_title(topic), list(plugins))
        for topic, plugins in groupby(visit.site.catalogue, lambda plugin: plugin.topic)
    ]
    solved = solved_in_practice(visit.site, visit.caller)
    return render_template("student/catalogue.html", topics=topics, solved=solved)


def practice(visit: Visit, exercise: str) -> ResponseReturnValue:
    site, caller = visit.site, visit.caller
    variant = request.args.get("variant") or DEFAULT_VARIANT
    posed = pose_practice(site, exercise, variant)
    plugins = list(site.catalogue)
    following = plugins[plugins.index(posed.plugin) + 1 :]
    return serve(
        visit,
        Desk(
            posed,
            url=partial(url_for, ".practice", exercise=exercise, variant=variant),
            submit=lambda answers, key: practise(site, caller, exercise, answers, variant, key),
            attempt=named_attempt(visit, posed),
            can_submit=True,
            may_see_solution=True,
            template="student/practice.html",
            context={
                "plugin": posed.plugin,
                "variant": variant,
                "presets": preset_names(posed.plugin),
                "following": following[:1],
            },
        ),
    )


def new_numbers(visit: Visit, exercise: str) -> ResponseReturnValue:
    plugin = find_exercise(visit.site, exercise)
    variant = secrets.randbelow(_SEEDS) if plugin.generates else DEFAULT_VARIANT
    return redirect(url_for(".practice", exercise=exercise, variant=variant))
