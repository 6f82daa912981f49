"""Who is in a course, and the links that let them in."""

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.rosters import csv_lines
from grader.services.base.refusals import NotFound
from grader.services.people.invitations import invite_member, invite_members, undo_join
from grader.services.people.resets import reset_member
from grader.services.people.roster import (
    ROLES,
    Member,
    Person,
    drop_member,
    member_state,
    set_member,
)
from grader.web.downloads import download
from grader.web.instructor.staff import Staff, done, searched
from grader.web.pages import page_paging, public_address
from grader.web.pages.fields import EditForm, Flag, Form, Text, Whole
from grader.web.pages.forms import kept_errors

_DETAILS = ("name", "email", "student_number", "canvas_id")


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


def roster(staff: Staff) -> ResponseReturnValue:
    dropped = "dropped" in request.args
    members = staff.members(dropped).values()
    found = sorted(searched(members), key=lambda member: ROLES.index(member.role))
    return staff.page(
        "roster.html",
        page=page_paging().page_of_list(found),
        dropped=dropped,
        students=sum(member.role == "student" for member in members),
        waiting=sum(not member.joined for member in members),
    )


def member(staff: Staff) -> ResponseReturnValue:
    """Changes the member whom the address names, or else adds one."""
    username = request.args.get("username")
    known = (staff.members(dropped=True) | staff.members()).get(username) if username else None
    if username and known is None:
        raise NotFound(Message("Nobody called {username} is on this roster.", username=username))
    with kept_errors() as errors:
        if request.method == "POST":
            username = _save(staff, known).username
            return done(Message("Saved {username}.", username=username), _next(staff, username))
    return staff.page("member.html", errors, member=known, state=known and member_state(known))


def drop(staff: Staff) -> ResponseReturnValue:
    username = MemberButton.read().username.data
    drop_member(staff.site, staff.caller, staff.course, username)
    told = Message("Dropped {username}. Their work is kept.", username=username)
    return done(told, _next(staff, username))


def link(staff: Staff) -> ResponseReturnValue:
    form = MemberButton.read()
    issue = reset_member if form.kind.data == "reset" else invite_member
    issued = issue(staff.site, staff.caller, staff.course, form.username.data)
    return staff.page("link.html", link=issued)


def detach(staff: Staff) -> ResponseReturnValue:
    form = MemberButton.read()
    username, account = form.username.data, form.account.data
    if issued := undo_join(staff.site, staff.caller, staff.course, username, account):
        return staff.page("link.html", link=issued)
    told = Message(
        "This enrolment belongs to the operator's account {username}.",
        username=username,
    )
    return done(told, ".roster")


def invitations(staff: Staff) -> ResponseReturnValue:
    links = invite_members(staff.site, staff.caller, staff.course)
    members, address = staff.members(), public_address()
    rows = [
        (who.username, who.name, who.email, each.url(address), each.expires_at.isoformat())
        for each in links
        if (who := members.get(each.username))
    ]
    lines = csv_lines([("username", "name", "email", "link", "expires_at"), *rows])
    return download(f"{staff.course}-invitations.csv", lines)


def _next(staff: Staff, changed: str) -> str:
    """Someone who changes their own place may no longer see the roster."""
    return "student.home" if changed == staff.access.username else ".roster"


def _save(staff: Staff, known: Member | None) -> Member:
    form = MemberForm.read()
    username = known.username if known else form.username.data
    if known is None and username in staff.members():
        raise InputError({"username": Message("Someone on the roster has this username.")})
    # A blank clears a detail only where the form showed it.
    details = {name: form[name].data or ("" if known else None) for name in _DETAILS}
    person = Person(username, form.role.data, is_test=form.is_test.data, **details)
    return set_member(staff.site, staff.caller, staff.course, person, expected=form.expected)
