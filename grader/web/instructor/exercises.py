"""The Exercises tab, and what can be done with a saved exercise besides editing it."""

from itertools import groupby

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.plugins.topics import topic_title
from grader.services.authoring import copying, editing, viewing
from grader.services.base.refusals import Conflict
from grader.services.base.versions import Outdated
from grader.web.downloads import download
from grader.web.instructor.context import CourseContext, done
from grader.web.pages.fields import EditForm, Form, Text
from grader.web.pages.forms import FormErrors, flash


class _Practice(Form):
    practice = Text()


class _Copy(Form):
    target = Text(required=True)


def exercises(ctx: CourseContext, errors: FormErrors | None = None) -> ResponseReturnValue:
    formulas = (plugin for plugin in ctx.site.catalogue if plugin.text is not None)
    topics = groupby(formulas, lambda plugin: plugin.topic)
    return ctx.page(
        "exercises.html",
        errors,
        views=viewing.list_exercises(ctx.site, ctx.caller, ctx.course),
        topics=[(topic_title(topic), list(plugins)) for topic, plugins in topics],
    )


def download_exercise(ctx: CourseContext, exercise: str) -> ResponseReturnValue:
    version = request.args.get("version", type=int)
    own = viewing.view_exercise(ctx.site, ctx.caller, ctx.course, exercise, version).own
    return download(f"{own.slug}.md", [own.text])


def exercise_practice(ctx: CourseContext, exercise: str) -> ResponseReturnValue:
    is_open = _Practice.read().practice.data == "open"
    editing.set_practice(ctx.site, ctx.caller, ctx.course, exercise, is_open)
    told = (
        Message("This course's students can now practise on this exercise.")
        if is_open
        else Message("Students no longer find this exercise in practice.")
    )
    return done(told, ".edit_exercise", exercise=exercise)


def copy_exercise(ctx: CourseContext, exercise: str) -> ResponseReturnValue:
    target = _Copy.read().target.data
    own = copying.copy_exercise(ctx.site, ctx.caller, ctx.course, exercise, target).view.own
    told = Message("This is the copy. A change to it does not reach the original.")
    return done(told, ".edit_exercise", course=target, exercise=own.slug)


def delete_exercise(ctx: CourseContext, exercise: str) -> ResponseReturnValue:
    expected = EditForm.read().expected
    try:
        editing.delete_exercise(ctx.site, ctx.caller, ctx.course, exercise, expected=expected)
    except Outdated:
        kept = Message("Nothing was deleted, because this was changed after you opened the page.")
    except Conflict as conflict:
        kept = conflict.message
    else:
        return done(Message("The exercise is deleted."), ".exercises")
    flash(kept, "danger")
    return redirect(url_for(".edit_exercise", exercise=exercise), 303)
