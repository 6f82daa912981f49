"""Routes for a course's members."""

from flask import request

from grader.errors import InputError, Message
from grader.rosters import MAX_FILE_BYTES
from grader.services.base.rights import Right
from grader.services.people import roster
from grader.services.people.courses import open_course
from grader.services.people.roster import BadPerson, Person
from grader.web.api.courses import COURSE
from grader.web.api.routes import Call, Routes, content
from grader.web.api.schemas.basics import page_of
from grader.web.api.schemas.courses import (
    ImportQuerySchema,
    ImportSchema,
    MemberDetailsSchema,
    MemberSchema,
    RosterQuerySchema,
    RosterSyncSchema,
)

routes = Routes("roster", "Who is in a course.")

ROSTER = f"{COURSE}/roster"
MEMBER = f"{ROSTER}/<path:username>"
_FILE = {"type": "string", "format": "binary", "examples": ["username,name\nada,Ada Lovelace\n"]}


@routes.add("GET", ROSTER, query=RosterQuerySchema, reply=page_of(MemberSchema))
def list_members(call: Call, course: str) -> object:
    """List a course's members"""
    return roster.list_members(call.site, call.caller, course, call.paging, call.query["dropped"])


@routes.add(
    "POST",
    ROSTER,
    query=ImportQuerySchema,
    reply=ImportSchema,
    doc={"requestBody": {"required": True, **content(_FILE, "application/octet-stream")}},
)
def import_roster(call: Call, course: str) -> object:
    """Import a CSV, TSV or xlsx file: all of it or none"""
    # Only someone who may import gets to send a large body.
    open_course(call.site, call.caller, course, Right.EDIT_ROSTER)
    request.max_content_length = MAX_FILE_BYTES
    return roster.import_roster(call.site, call.caller, course, uploaded_file(), **call.query)


@routes.add("PUT", ROSTER, body=RosterSyncSchema, query=ImportQuerySchema, reply=ImportSchema)
def sync_roster(call: Call, course: str) -> object:
    """Sync members by the LMS's own user ids: all of them or none"""
    people = call.body["members"]
    try:
        return roster.sync_roster(call.site, call.caller, course, people, **call.query)
    except BadPerson as bad:
        located = {f"members.{bad.index}.{field}": cause for field, cause in bad.errors.items()}
        raise InputError(located) from None


@routes.add("PUT", MEMBER, body=MemberDetailsSchema, reply=MemberSchema)
def set_member(call: Call, course: str, username: str) -> object:
    """Add or change one member"""
    return roster.set_member(call.site, call.caller, course, Person(username, **call.body))


@routes.add("DELETE", MEMBER, status=204)
def drop_member(call: Call, course: str, username: str) -> None:
    """Drop a member, and keep their work"""
    roster.drop_member(call.site, call.caller, course, username)


def uploaded_file() -> bytes:
    """The body itself, or the one file of a form, as `curl -F` sends it."""
    if request.mimetype != "multipart/form-data":
        return request.get_data()
    files = [file for group in request.files.listvalues() for file in group]
    if len(files) != 1:
        raise InputError({"file": Message("Send exactly one file.")})
    return files[0].stream.read()
