"""A course's members, the links that let them in, and the upload of a roster file."""

from base64 import b64decode, b64encode
from functools import partial

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.rosters import MAX_FILE_BYTES, csv_lines
from grader.services.base.refusals import NotFound
from grader.services.base.versions import Outdated, version_of
from grader.services.people.invitations import invite_member, invite_members, undo_join
from grader.services.people.resets import reset_member
from grader.services.people.roster import (
    ROLES,
    Member,
    Person,
    drop_member,
    import_roster,
    member_state,
    set_member,
)
from grader.web.downloads import download
from grader.web.instructor.context import CourseContext, done, searched
from grader.web.pages import page_paging, public_address
from grader.web.pages.fields import EditForm, Flag, Form, Several, Text, Whole
from grader.web.pages.forms import FormErrors, kept_errors

_DETAILS = ("name", "email", "student_number", "canvas_id")

# The preview page posts the file back in base64, which makes it a third larger.
LARGEST_FORM = MAX_FILE_BYTES * 3 // 2


class MemberForm(EditForm):
    username = Text()
    role = Text()
    name = Text()
    email = Text()
    student_number = Text()
    canvas_id = Text()
    is_test = Flag()


class MemberButton(Form):
    """A button beside one member."""

    username = Text()
    kind = Text()
    account = Whole(blank=0)


def roster(ctx: CourseContext) -> ResponseReturnValue:
    dropped = "dropped" in request.args
    members = ctx.members(dropped).values()
    found = sorted(searched(members), key=lambda member: ROLES.index(member.role))
    return ctx.page(
        "roster.html",
        page=page_paging().page_of_list(found),
        dropped=dropped,
        students=sum(member.role == "student" for member in members),
        waiting=sum(not member.joined for member in members),
    )


def member(ctx: CourseContext) -> ResponseReturnValue:
    """Changes the member whom the address names, or else adds one."""
    username = request.args.get("username")
    known = (ctx.members(dropped=True) | ctx.members()).get(username) if username else None
    if username and known is None:
        raise NotFound(Message("Nobody called {username} is on this roster.", username=username))
    with kept_errors() as errors:
        if request.method == "POST":
            username = _save(ctx, known).username
            return done(Message("Saved {username}.", username=username), _next(ctx, username))
    return ctx.page("member.html", errors, member=known, state=known and member_state(known))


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
    form = MemberButton.read()
    username, account = form.username.data, form.account.data
    if issued := undo_join(ctx.site, ctx.caller, ctx.course, username, account):
        return ctx.page("link.html", link=issued)
    told = Message(
        "This enrolment belongs to the operator's account {username}.",
        username=username,
    )
    return done(told, ".roster")


def invitations(ctx: CourseContext) -> ResponseReturnValue:
    links = invite_members(ctx.site, ctx.caller, ctx.course)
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
    if known is None and username in ctx.members():
        raise InputError({"username": Message("Someone on the roster has this username.")})
    # A blank box clears a stored detail only if the form had shown that detail.
    details = {name: form[name].data or ("" if known else None) for name in _DETAILS}
    person = Person(username, form.role.data, is_test=form.is_test.data, **details)
    return set_member(ctx.site, ctx.caller, ctx.course, person, expected=form.expected)


class UploadForm(Form):
    drop_missing = Flag()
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
    run = partial(
        import_roster,
        ctx.site,
        ctx.caller,
        ctx.course,
        file,
        drop_missing=form.drop_missing.data,
    )

    def preview(errors: FormErrors) -> ResponseReturnValue:
        outcome = run(dry_run=True)
        kept = {"file": b64encode(file).decode(), "version": version_of(outcome.state)}
        return ctx.page("upload_preview.html", errors, outcome=outcome, **kept)

    if not form.previewed.data:
        return preview(FormErrors())
    try:
        outcome = run(expected=form.version.data or None)
    except Outdated:
        cause = Message("The roster has changed since that preview. Check this new one.")
        return preview(FormErrors(form=cause))
    told = Message(
        "Roster imported: {added} added, {changed} changed, {dropped} dropped.", **outcome.counts
    )
    return done(told, ".roster")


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
