"""The editor: an exercise's text on one side, and its preview on the other.

The form holds the whole draft, so the server keeps nothing until Save. The page's script posts the
same form for each preview, and keeps a copy of the draft in the browser.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import unified_diff
from pathlib import PurePosixPath

from flask import request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from grader.errors import InputError, Message
from grader.formulas import LONGEST_TEXT, FormulaError
from grader.formulas.functions import FUNCTIONS
from grader.plugins import STARTER
from grader.services.attempts.store import digest
from grader.services.authoring import copying, editing, viewing
from grader.services.authoring.editing import Content, Saved
from grader.services.authoring.viewing import ExerciseView
from grader.services.base.checks import refuse, slug_fault, text_fault
from grader.services.base.rate_limit import person_key
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Right
from grader.services.base.versions import Expected, State
from grader.services.exercises import DEFAULT_VARIANT, Pictures
from grader.services.pictures import MAX_PICTURE_BYTES, picture_name, sign_stored_pictures
from grader.web.instructor.context import CourseContext, done, slug_from
from grader.web.instructor.exercises import exercises
from grader.web.pages import current_language
from grader.web.pages.fields import EditForm, ExactText, Field, Flag, Text
from grader.web.pages.forms import FormErrors, flash, form_errors, kept_errors
from grader.web.pictures import links_for
from grader.web.worksheet.answers import form_steps
from grader.web.worksheet.problems import problem_sheet

LARGEST_FORM = 3 * MAX_PICTURE_BYTES
_TEXT_SUFFIXES = (".md", ".markdown", ".txt")
_DIGEST = re.compile("[0-9a-f]{64}")
_WARNINGS_FLASHED = 3  # they travel in a cookie


class _Pictures(Field):
    """Each picture's digest by its name, as JSON."""

    def parse(self, text: str) -> dict[str, str]:
        with suppress(ValueError, TypeError, RecursionError):
            named = dict(json.loads(text))
            if all(n == picture_name(n) and _DIGEST.fullmatch(key) for n, key in named.items()):
                return named
        raise ValueError(Message("This form is damaged. Reload the page."))


class _Editor(EditForm):
    text = ExactText()
    pictures = _Pictures(blank={})
    slug = Text()
    save = Flag()
    remove = Text()  # a picture's name
    # For a preview: the exercise that is being edited, and the numbers to show.
    exercise = Text(blank=None)
    variant = Text(blank=DEFAULT_VARIANT)

    @property
    def draft(self) -> "Draft":
        kept = {name: key for name, key in self.pictures.data.items() if name != self.remove.data}
        return Draft(_with_plain_line_ends(self.text.data), kept, self.seen.data, self.slug.data)


@dataclass(frozen=True)
class Draft:
    """An unsaved exercise.

    `seen` is the state of the saved version that it started from, if any.
    """

    text: str
    pictures: Pictures
    seen: State | None = None
    slug: str = ""


# The pages


def new_exercise(ctx: CourseContext) -> ResponseReturnValue:
    if request.method == "POST":
        return _take_form(ctx, None)
    if installed := request.args.get("copy"):
        content = copying.start_from(
            ctx.site, ctx.caller, ctx.course, installed, current_language()
        )
        slug = copying.free_slug(ctx.site, ctx.access, f"my-{installed}")
        return _page(ctx, None, Draft(content.text, content.pictures, slug=slug))
    return _page(ctx, None, Draft(STARTER, {}))


def edit_exercise(ctx: CourseContext, exercise: str) -> ResponseReturnValue:
    """Edit an exercise. An older version opens as a draft, and saving it makes a new version."""
    if request.method == "POST":
        ctx.access.require(Right.EDIT_ASSIGNMENTS)
        return _take_form(ctx, exercise)
    site, caller, version = ctx.site, ctx.caller, request.args.get("version", type=int)
    view = viewing.view_exercise(site, caller, ctx.course, exercise)
    own = view.own
    if version is not None:
        own = viewing.view_exercise(site, caller, ctx.course, exercise, version).own
    draft = Draft(own.text, own.pictures, view.state)
    return _page(ctx, view, draft, older=own.version if own != view.own else None)


def upload_exercise(ctx: CourseContext) -> ResponseReturnValue:
    """Open an uploaded file and its pictures in the editor. Nothing is saved until Save."""
    with form_errors() as errors:
        files = [file for file in request.files.getlist("files") if file.filename]
        texts = [file for file in files if _path(file).suffix.lower() in _TEXT_SUFFIXES]
        if len(texts) != 1:
            raise InputError(
                {"files": Message("Choose one .md file, and any pictures that it shows.")}
            )
        text, stem = _text_of(texts[0]), _path(texts[0]).stem
        slug = slug_from(stem, "exercise") if slug_fault(stem) else stem
        added = _uploaded(ctx, [file for file in files if file is not texts[0]])
        view = _saved_view(ctx, slug)
        if view is None:
            draft = Draft(text, added, slug=copying.free_slug(ctx.site, ctx.access, slug))
        else:
            draft = Draft(text, {**view.own.pictures, **added}, view.state)
        return _page(ctx, view, draft, uploaded=_path(texts[0]).name)
    return exercises(ctx, errors)


# What the script asks for


def preview_exercise(ctx: CourseContext) -> ResponseReturnValue:
    form = _Editor.read()
    return ctx.page(
        "editor_reply.html",
        None,
        links=_picture_links(ctx, form.draft),
        **_preview(ctx, form.exercise.data, form.draft, form.variant.data),
    )


def upload_pictures(ctx: CourseContext) -> ResponseReturnValue:
    return {"pictures": _uploaded(ctx, request.files.getlist("files"))}


# Taking the form


def _take_form(ctx: CourseContext, slug: str | None) -> ResponseReturnValue:
    """Act on the editor's form. After any error, the page comes back with all that was typed."""
    form = _Editor.read()
    draft, preview = form.draft, {}
    with kept_errors() as errors:
        added = _uploaded(ctx, request.files.getlist("files"))
        draft = replace(draft, pictures={**draft.pictures, **added}, slug=slug or draft.slug)
        if form.save.data:
            return _saved(_save(ctx, slug, draft, form.expected))
        preview = _preview(ctx, slug, draft, DEFAULT_VARIANT)
    view = _saved_view(ctx, slug) if slug else None
    if errors.changes is None:
        return _page(ctx, view, draft, errors, **preview)
    # Two texts cannot be merged. The page shows the difference, so a second Save may win.
    errors["form"], errors.changes = _what_happened(view), {}
    draft = replace(draft, seen=view.state if view else None)
    return _page(ctx, view, draft, errors, differences=view and _differences(view, draft))


def _save(ctx: CourseContext, slug: str | None, draft: Draft, expected: Expected) -> Saved:
    site, caller, course = ctx.site, ctx.caller, ctx.course
    if slug is not None:
        return editing.save_exercise(
            site, caller, course, slug, draft.text, draft.pictures, expected=expected
        )
    title = draft.text.lstrip().partition("\n")[0]
    slug = draft.slug or copying.free_slug(site, ctx.access, slug_from(title, "exercise"))
    refuse({"slug": slug_fault(slug)})
    return editing.create_exercise(site, caller, course, slug, Content(draft.text, draft.pictures))


def _saved(saved: Saved) -> ResponseReturnValue:
    own = saved.view.own
    told = (
        Message("Version {version} is saved.", version=own.version)
        if saved.is_changed
        else Message("Nothing has changed since version {version}.", version=own.version)
    )
    reply = done(told, ".edit_exercise", exercise=own.slug)
    for warning in saved.unreached[:_WARNINGS_FLASHED]:
        flash(warning, "warning")
    return reply


def _what_happened(view: ExerciseView | None) -> Message:
    if view is None:
        return Message("This exercise was deleted while you were editing. Save again to keep it.")
    return Message(
        "Version {version} was saved while you were editing, so yours is not saved yet. "
        "Compare the two below. Save again, and yours becomes the newest.",
        version=view.own.version,
    )


def _differences(view: ExerciseView, draft: Draft) -> list[str]:
    lines = unified_diff(view.own.text.splitlines(), draft.text.splitlines(), n=1)
    return ["…" if line.startswith("@@") else line for line in [*lines][3:]]


# Drawing the page


def _page(
    ctx: CourseContext,
    view: ExerciseView | None,
    draft: Draft,
    errors: FormErrors | None = None,
    **context: object,
) -> ResponseReturnValue:
    site, caller = ctx.site, ctx.caller
    action = (
        url_for(".edit_exercise", exercise=view.own.slug)
        if view
        else url_for(".new_exercise", copy=request.args.get("copy"))
    )
    return ctx.page(
        "editor.html",
        errors,
        view=view,
        draft=draft,
        action=action,
        functions=FUNCTIONS,
        saved=view and vars(Content.of(view.own)),
        links=_picture_links(ctx, draft),
        versions=viewing.list_versions(site, caller, ctx.course, view.own.slug) if view else {},
        courses=ctx.copy_targets(),
        # Tells apart the people who share a browser, without naming them in its storage.
        owner=digest([site.secret_key, "editor", person_key(caller.user_id, caller.enrolment_id)]),
        **context,
    )


def _preview(ctx: CourseContext, slug: str | None, draft: Draft, variant: str) -> dict[str, object]:
    try:
        preview = viewing.preview_exercise(
            ctx.site, ctx.caller, ctx.course, slug, draft.text, draft.pictures, variant
        )
    except FormulaError as error:
        return {"fault": error.cause, "line": error.line}
    except InputError as error:
        return {"fault": next(iter(error.errors.values()))}
    sheet = problem_sheet(preview.posed, solution=True)
    steps = form_steps(preview.posed.problem, sheet.wording, {})
    return {"preview": preview, "sheet": sheet, "steps": steps}


def _picture_links(ctx: CourseContext, draft: Draft) -> dict[str, str]:
    course_id = ctx.access.course.id
    return links_for(sign_stored_pictures(ctx.site, ctx.caller, course_id, draft.pictures))


def _saved_view(ctx: CourseContext, slug: str) -> ExerciseView | None:
    try:
        return viewing.view_exercise(ctx.site, ctx.caller, ctx.course, slug)
    except NotFound:
        return None


# Reading files and fields


def _uploaded(ctx: CourseContext, files: list[FileStorage]) -> dict[str, str]:
    pictures: dict[str, str] = {}
    for file in files:
        if file.filename:
            pictures |= editing.upload_picture(
                ctx.site, ctx.caller, ctx.course, file.filename, file.stream.read()
            )
    return pictures


def _path(file: FileStorage) -> PurePosixPath:
    return PurePosixPath(file.filename or "")


def _text_of(file: FileStorage) -> str:
    """Decode a file as UTF-8, or as the UTF-16 that Notepad and PowerShell write."""
    content = file.stream.read()
    try:
        is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = _with_plain_line_ends(content.decode("utf-16" if is_wide else "utf-8-sig"))
    except UnicodeDecodeError:
        cause = Message("This file is not UTF-8 text. Save it as UTF-8, and upload it again.")
        raise InputError({"files": cause}) from None
    refuse({"files": text_fault(text, LONGEST_TEXT)})
    return text


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
