"""A course's members, the links that let them in, and the upload of a roster file."""

from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import replace
from functools import partial

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.rosters import ENCODINGS, MAX_FILE_BYTES, Choices, csv_lines, read_layout
from grader.services.base.refusals import NotFound
from grader.services.base.versions import Outdated, version_of
from grader.services.coursework.enrolling import ImportOptions, import_roster, set_member
from grader.services.coursework.ownership import detach_account, merge_members
from grader.services.people.invitations import count_waiting, invite_member, invite_members
from grader.services.people.matching import key_of
from grader.services.people.resets import reset_member
from grader.services.people.roster import (
    Member,
    Person,
    drop_member,
    member_access,
    member_state,
    search_roster,
)
from grader.web.downloads import download
from grader.web.instructor.context import CourseContext, done
from grader.web.pages import page_paging, public_address
from grader.web.pages.fields import EditForm, Flag, Form, Several, Text
from grader.web.pages.forms import kept_errors

_DETAILS = ("name", "login", "email", "student_number", "canvas_id", "section")

# The preview page posts the file back in base64, which makes it a third larger.
LARGEST_FORM = MAX_FILE_BYTES * 3 // 2


class MemberForm(EditForm):
    username = Text()
    role = Text()
    name = Text()
    login = Text()
    email = Text()
    student_number = Text()
    canvas_id = Text()
    section = Text()
    is_test = Flag()


class MemberButton(Form):
    """A button beside one member."""

    username = Text()
    kind = Text()
    account = Text()


class MergeForm(Form):
    keep = Text()
    merge = Text()


def roster(ctx: CourseContext) -> ResponseReturnValue:
    dropped = "dropped" in request.args
    site, caller, course = ctx.site, ctx.caller, ctx.course
    page, students = search_roster(
        site, caller, course, page_paging(), dropped, ctx.section, ctx.search
    )
    # Invitations are issued for the whole course, whatever the filter.
    waiting, uninvited = count_waiting(site, caller, course)
    return ctx.page(
        "roster.html",
        page=page,
        dropped=dropped,
        sections=ctx.sections(),
        students=students,
        waiting=waiting,
        uninvited=uninvited,
    )


def member(ctx: CourseContext) -> ResponseReturnValue:
    """Changes the member whom the address names, or else adds one."""
    username = request.args.get("username")
    known = ctx.members_named(username).get(username) if username else None
    if username and known is None:
        raise NotFound(Message("Nobody called {username} is on this roster.", username=username))
    with kept_errors() as errors:
        if request.method == "POST":
            username = _save(ctx, known).username
            return done(Message("Saved {username}.", username=username), _next(ctx, username))
    held = known and member_access(ctx.site, ctx.caller, ctx.course, known.username)
    return ctx.page(
        "member.html", errors, member=known, held=held, state=known and member_state(known)
    )


def drop(ctx: CourseContext) -> ResponseReturnValue:
    username = MemberButton.read().username.data
    drop_member(ctx.site, ctx.caller, ctx.course, username)
    told = Message("Dropped {username}. Their work is kept.", username=username)
    return done(told, _next(ctx, username))


def link(ctx: CourseContext) -> ResponseReturnValue:
    form = MemberButton.read()
    issue = reset_member if form.kind.data == "reset" else invite_member
    issued = issue(ctx.site, ctx.caller, ctx.course, form.username.data)
    return ctx.page("link.html", link=issued)


def detach(ctx: CourseContext) -> ResponseReturnValue:
    """A GET asks first."""
    form = MemberButton.read(request.values)
    username, asks = form.username.data, request.method != "POST"
    outcome = detach_account(
        ctx.site, ctx.caller, ctx.course, username, form.account.data, dry_run=asks
    )
    if asks:
        return ctx.page(
            "detach.html", outcome=outcome, member=ctx.members_named(username)[username]
        )
    if outcome.invitation:
        return ctx.page("link.html", link=outcome.invitation, set_aside_as=outcome.set_aside_as)
    told = Message(
        "This enrolment belongs to the operator's account {username}.", username=username
    )
    return done(told, ".roster")


def merge(ctx: CourseContext) -> ResponseReturnValue:
    """A GET picks the two members and previews the result."""
    form, outcome = MergeForm.read(request.values), None
    keep, other = form.keep.data, form.merge.data
    with kept_errors() as errors:
        if keep and other:
            asks = request.method != "POST"
            outcome = merge_members(ctx.site, ctx.caller, ctx.course, keep, other, dry_run=asks)
            if not asks:
                return done(
                    Message("Merged {other} into {username}.", other=other, username=keep),
                    ".roster",
                )
    members = ctx.members() | ctx.members(dropped=True)
    return ctx.page("merge.html", errors, members=members.values(), outcome=outcome, **form.data)


def invitations(ctx: CourseContext) -> ResponseReturnValue:
    renew = MemberButton.read().kind.data != "missing"
    links = invite_members(ctx.site, ctx.caller, ctx.course, renew=renew)
    members, address = ctx.members(), public_address()
    rows = [
        (who.username, who.name, who.email, each.url(address), each.expires_at.isoformat())
        for each in links
        if (who := members.get(each.username))
    ]
    lines = csv_lines([("username", "name", "email", "link", "expires_at"), *rows])
    return download(f"{ctx.course}-invitations.csv", lines)


def _next(ctx: CourseContext, changed: str) -> str:
    """The page to go to next. Someone who changed their own role may have lost the roster page."""
    return "student.home" if changed == ctx.access.username else ".roster"


def _save(ctx: CourseContext, known: Member | None) -> Member:
    form = MemberForm.read()
    username = known.username if known else form.username.data
    if known is None and key_of(username) in map(key_of, ctx.members()):
        raise InputError({"username": Message("Someone on the roster has this username.")})
    # A blank box clears a stored detail only if the form had shown that detail.
    details = {name: form[name].data or ("" if known else None) for name in _DETAILS}
    person = Person(username, form.role.data, is_test=form.is_test.data, **details)
    return set_member(ctx.site, ctx.caller, ctx.course, person, expected=form.expected)


class UploadForm(Form):
    drop_missing = Flag()
    same_name = Text(blank="ask")
    encoding = Text(blank=None)
    # The choices of column, each as NUMBER=FIELD. A blank one leaves the column to the grader.
    column = Several()
    preview = Flag()
    # The file in base64, and the version of the changes that its preview showed.
    previewed = Text()
    version = Several()


def upload(ctx: CourseContext) -> ResponseReturnValue:
    with kept_errors() as errors:
        if request.method == "POST":
            return _import(ctx)
    return ctx.page("upload.html", errors)


def _import(ctx: CourseContext) -> ResponseReturnValue:
    form = UploadForm.read()
    file = _file(form)
    choices = Choices.from_text(form.encoding.data, ",".join(filter(None, form.column.data)))
    options = ImportOptions(False, form.drop_missing.data, form.same_name.data)
    run = partial(import_roster, ctx.site, ctx.caller, ctx.course, file, choices=choices)
    outcome = layout = None
    with kept_errors() as errors:
        if form.previewed.data and not form.preview.data:
            try:
                counts = run(options, expected=form.version.data or None).counts
            except Outdated:
                errors["form"] = Message(
                    "The roster has changed since that preview. Check this new one."
                )
            else:
                told = Message(
                    "Roster imported: {added} added, {changed} changed, {dropped} dropped.",
                    **counts,
                )
                return done(told, ".roster")
        outcome = run(replace(options, dry_run=True))
    # A refused file still shows its columns, since another choice of them may be the cure.
    with suppress(InputError):
        layout = outcome.layout if outcome else read_layout(file, choices)
    return ctx.page(
        "upload_preview.html",
        errors,
        outcome=outcome,
        layout=layout,
        encodings=ENCODINGS,
        file=b64encode(file).decode(),
        version=outcome and version_of(outcome.state),
    )


def _file(form: UploadForm) -> bytes:
    if sent := request.files.get("file"):
        return sent.stream.read()
    try:
        file = b64decode(form.previewed.data, validate=True)
    except ValueError:
        file = b""
    if not file:
        raise InputError({"file": Message("Choose a file.")})
    return file
