"""Schemas and routes for a course's members."""

from typing import Any

from flask import request
from marshmallow import Schema, fields, post_load, validate

from grader.errors import InputError, Message
from grader.rosters import MAX_FILE_BYTES
from grader.services.base.rights import Right
from grader.services.people import roster
from grader.services.people.courses import open_course
from grader.services.people.roster import ACTIONS, ROLES, BadPerson, Person
from grader.web.api.fields import PagingSchema, about, page_of, text_or_null
from grader.web.api.routes import COURSE, ApiContext, Routes, content

routes = Routes("roster", "Who is in a course.")

ROSTER = f"{COURSE}/roster"
MEMBER = f"{ROSTER}/<path:username>"
_FILE = {"type": "string", "format": "binary", "examples": ["username,name\nada,Ada Lovelace\n"]}


class MemberDetailsSchema(Schema):
    """A detail that is left out or null stays as it is, and empty text clears it."""

    role = fields.String(metadata=about("A new member is a student by default.", enum=list(ROLES)))
    name = fields.String(allow_none=True, metadata=about(example="Ada Lovelace"))
    email = fields.String(allow_none=True, metadata=about(example="ada@example.edu"))
    student_number = fields.String(allow_none=True, metadata=about(example="0071"))
    lms_id = fields.String(
        allow_none=True, metadata=about("The LMS's own id for the user.", "4711")
    )
    canvas_id = fields.String(
        allow_none=True, metadata=about("For the ID column of a Canvas gradebook file.", "4711")
    )
    is_test = fields.Boolean(metadata=about("A test student stays out of insight and flags."))


class LmsMemberSchema(MemberDetailsSchema):
    lms_id = fields.String(
        required=True,
        validate=validate.Length(min=1),
        metadata=about(
            "The LMS's own id for the user. It finds them, whatever else changes.", "4711"
        ),
    )
    username = fields.String(metadata=about("For a new member. By default lms-ID.", "ada"))

    @post_load
    def as_person(self, data: dict[str, Any], **_: object) -> Person:
        return Person(**{"username": f"lms-{data['lms_id']}", **data})


class RosterSyncSchema(Schema):
    members = fields.List(fields.Nested(LmsMemberSchema), required=True)


class PersonSchema(Schema):
    username = fields.String(required=True, metadata=about(example="ada"))
    role = fields.String(required=True, metadata=about(enum=list(ROLES)))
    name = text_or_null(example="Ada Lovelace")
    email = text_or_null(example="ada@example.edu")
    student_number = text_or_null(example="0071")
    lms_id = text_or_null(example="4711")
    canvas_id = text_or_null(example="4711")
    is_test = fields.Boolean(required=True)


class MemberSchema(PersonSchema):
    joined = fields.Boolean(
        required=True, metadata=about("Whether an account has joined this row.")
    )
    dropped_at = fields.DateTime(required=True, allow_none=True)


class RosterQuerySchema(PagingSchema):
    dropped = fields.Boolean(load_default=False, metadata=about("List the dropped instead."))


class ImportQuerySchema(Schema):
    dry_run = fields.Boolean(load_default=False, metadata=about("Preview, and change nothing."))
    drop_missing = fields.Boolean(
        load_default=False, metadata=about("Drop the students who are not listed.")
    )


class RosterChangeSchema(Schema):
    action = fields.String(required=True, metadata=about(enum=list(ACTIONS)))
    person = fields.Nested(PersonSchema, required=True, attribute="after")


class ImportSchema(Schema):
    dry_run = fields.Boolean(required=True)
    counts = fields.Dict(
        values=fields.Integer(), required=True, metadata=about(example=dict.fromkeys(ACTIONS, 0))
    )
    changes = fields.List(fields.Nested(RosterChangeSchema), required=True)


@routes.add("GET", ROSTER, query=RosterQuerySchema, reply=page_of(MemberSchema))
def list_members(ctx: ApiContext, course: str) -> object:
    """List a course's members"""
    return roster.list_members(ctx.site, ctx.caller, course, ctx.paging, ctx.query["dropped"])


@routes.add(
    "POST",
    ROSTER,
    query=ImportQuerySchema,
    reply=ImportSchema,
    doc={"requestBody": {"required": True, **content(_FILE, "application/octet-stream")}},
)
def import_roster(ctx: ApiContext, course: str) -> object:
    """Import a CSV, TSV or xlsx file: all of it or none"""
    # Rights are checked first, so that only a roster's editor can make us read a large body.
    open_course(ctx.site, ctx.caller, course, Right.EDIT_ROSTER)
    request.max_content_length = MAX_FILE_BYTES
    return roster.import_roster(ctx.site, ctx.caller, course, uploaded_file(), **ctx.query)


@routes.add("PUT", ROSTER, body=RosterSyncSchema, query=ImportQuerySchema, reply=ImportSchema)
def sync_roster(ctx: ApiContext, course: str) -> object:
    """Sync members by the LMS's own user ids: all of them or none"""
    people = ctx.body["members"]
    try:
        return roster.sync_roster(ctx.site, ctx.caller, course, people, **ctx.query)
    except BadPerson as bad:
        located = {f"members.{bad.index}.{field}": cause for field, cause in bad.errors.items()}
        raise InputError(located) from None


@routes.add("PUT", MEMBER, body=MemberDetailsSchema, reply=MemberSchema)
def set_member(ctx: ApiContext, course: str, username: str) -> object:
    """Add or change one member"""
    return roster.set_member(ctx.site, ctx.caller, course, Person(username, **ctx.body))


@routes.add("DELETE", MEMBER, status=204)
def drop_member(ctx: ApiContext, course: str, username: str) -> None:
    """Drop a member, and keep their work"""
    roster.drop_member(ctx.site, ctx.caller, course, username)


def uploaded_file() -> bytes:
    """The body itself, or the one file of a form, as `curl -F` sends it."""
    if request.mimetype != "multipart/form-data":
        return request.get_data()
    files = [file for group in request.files.listvalues() for file in group]
    if len(files) != 1:
        raise InputError({"file": Message("Send exactly one file.")})
    return files[0].stream.read()
