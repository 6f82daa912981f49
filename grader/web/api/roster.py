"""Schemas and routes for a course's members."""

from typing import Any

from flask import request
from marshmallow import Schema, fields, post_load, validate

from grader.errors import InputError, Message
from grader.rosters import COLUMN_USES, MAX_FILE_BYTES, Choices
from grader.services.base.rights import Right
from grader.services.coursework import enrolling, ownership
from grader.services.coursework.enrolling import ImportOptions
from grader.services.people import roster
from grader.services.people.courses import open_course
from grader.services.people.matching import SAME_NAME_CHOICES
from grader.services.people.roster import ACTIONS, ROLES, Person
from grader.services.people.sections import list_sections
from grader.web.api.fields import (
    DryRunSchema,
    EndingSchema,
    PagingSchema,
    SectionQuerySchema,
    about,
    page_of,
    text_or_null,
)
from grader.web.api.routes import COURSE, ApiContext, Routes, content
from grader.web.pages import public_address

routes = Routes("roster", "Who is in a course.")

ROSTER = f"{COURSE}/roster"
MEMBER = f"{ROSTER}/<path:username>"
_FILE = {"type": "string", "format": "binary", "examples": ["username,name\nada,Ada Lovelace\n"]}


class MemberDetailsSchema(Schema):
    """A detail that is left out or null stays as it is, and empty text clears it."""

    role = fields.String(metadata=about("A new member is a student by default.", enum=list(ROLES)))
    name = fields.String(allow_none=True, metadata=about(example="Ada Lovelace"))
    login = fields.String(allow_none=True, metadata=about("If it is not their username.", "alove"))
    email = fields.String(allow_none=True, metadata=about(example="ada@example.edu"))
    student_number = fields.String(allow_none=True, metadata=about(example="0071"))
    lms_id = fields.String(
        allow_none=True, metadata=about("The LMS's own id for the user.", "4711")
    )
    canvas_id = fields.String(
        allow_none=True, metadata=about("For the ID column of a Canvas gradebook file.", "4711")
    )
    section = fields.String(
        allow_none=True, metadata=about("Several have semicolons between them.", "Lab A")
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
    login = text_or_null("If a list gave them a login that is not their username.", "alove")
    email = text_or_null(example="ada@example.edu")
    student_number = text_or_null(example="0071")
    lms_id = text_or_null(example="4711")
    canvas_id = text_or_null(example="4711")
    section = text_or_null("Several have semicolons between them.", "Lab A")
    is_test = fields.Boolean(required=True)


class MemberSchema(PersonSchema):
    joined = fields.Boolean(
        required=True, metadata=about("Whether an account has joined this row.")
    )
    dropped_at = fields.DateTime(required=True, allow_none=True)


class RosterQuerySchema(PagingSchema, SectionQuerySchema):
    dropped = fields.Boolean(load_default=False, metadata=about("List the dropped instead."))


class SectionSchema(Schema):
    name = fields.String(required=True, metadata=about(example="Lab A"))
    students = fields.Integer(required=True, metadata=about(example=24))


class SyncQuerySchema(DryRunSchema):
    drop_missing = fields.Boolean(
        load_default=False, metadata=about("Drop the students who are not listed.")
    )
    same_name = fields.String(
        load_default="ask",
        metadata=about(
            "Whether someone who has only a name in common with a member is that member.",
            enum=list(SAME_NAME_CHOICES),
        ),
    )


class ImportQuerySchema(SyncQuerySchema):
    encoding = fields.String(metadata=about("By default it is detected.", "cp1252"))
    columns = fields.String(
        metadata=about(
            f"HEADING=FIELD or NUMBER=FIELD, with commas between: {', '.join(COLUMN_USES)}.",
            "Matr=student_number,1=ignore",
        )
    )


class RosterChangeSchema(Schema):
    action = fields.String(required=True, metadata=about(enum=list(ACTIONS)))
    person = fields.Nested(PersonSchema, required=True, attribute="after")


class ColumnSchema(Schema):
    number = fields.Integer(required=True, metadata=about("From 1."))
    heading = fields.String(required=True, metadata=about(example="Student ID"))
    field = text_or_null("Null if the column was not used.", "student_number")


class LeftOutSchema(Schema):
    row = fields.Integer(required=True, attribute="line")
    who = fields.String(required=True, metadata=about(example="Bob Moss"))
    status = fields.String(required=True, metadata=about(example="Withdrawn"))


class ImportSchema(Schema):
    dry_run = fields.Boolean(required=True)
    counts = fields.Dict(
        values=fields.Integer(), required=True, metadata=about(example=dict.fromkeys(ACTIONS, 0))
    )
    changes = fields.List(fields.Nested(RosterChangeSchema), required=True)
    encoding = fields.String(required=True, allow_none=True, attribute="layout.encoding")
    columns = fields.List(fields.Nested(ColumnSchema), required=True, attribute="layout.columns")
    ignored_columns = fields.List(
        fields.String(), required=True, attribute="layout.ignored_columns"
    )
    left_out = fields.List(fields.Nested(LeftOutSchema), required=True)
    ending = fields.Nested(EndingSchema, required=True)


class NewMergeSchema(Schema):
    keep = fields.String(required=True, metadata=about("The username that stays.", "ada"))
    merge = fields.String(required=True, metadata=about("The username that goes.", "0071"))


class MergeSchema(Schema):
    dry_run = fields.Boolean(required=True)
    member = fields.Nested(PersonSchema, required=True)
    attempts = fields.Integer(required=True, metadata=about("How many move to the kept member."))
    unlinked_account = text_or_null("A second account, which loses its place in the course.")
    ending = fields.Nested(EndingSchema, required=True)


class NewDetachmentSchema(Schema):
    username = fields.String(required=True, metadata=about(example="0071"))
    account = fields.String(required=True, metadata=about("The account to detach.", "nn-101/0071"))


class DetachmentSchema(Schema):
    dry_run = fields.Boolean(required=True)
    attempts = fields.Integer(required=True, metadata=about("How many are set aside."))
    set_aside_as = text_or_null("The dropped member who now holds them.", "set-aside-12")
    invitation = text_or_null("The link to send to the right person.")
    ending = fields.Nested(EndingSchema, required=True)


class MemberAccessSchema(Schema):
    account = text_or_null("The account that has joined.", "nn-101/0071")
    ending = fields.Nested(EndingSchema, required=True)


@routes.add("GET", ROSTER, query=RosterQuerySchema, reply=page_of(MemberSchema))
def list_members(ctx: ApiContext, course: str) -> object:
    """List a course's members"""
    dropped, section = ctx.query["dropped"], ctx.query.get("section")
    return roster.list_members(ctx.site, ctx.caller, course, ctx.paging, dropped, section)


@routes.add("GET", f"{COURSE}/sections", query=PagingSchema, reply=page_of(SectionSchema))
def get_sections(ctx: ApiContext, course: str) -> object:
    """List the sections that have students"""
    return ctx.paging.page_of_list(list_sections(ctx.site, ctx.caller, course))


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
    choices = Choices.from_text(ctx.query.pop("encoding", None), ctx.query.pop("columns", ""))
    options = ImportOptions(**ctx.query)
    return enrolling.import_roster(ctx.site, ctx.caller, course, uploaded_file(), options, choices)


@routes.add("PUT", ROSTER, body=RosterSyncSchema, query=SyncQuerySchema, reply=ImportSchema)
def sync_roster(ctx: ApiContext, course: str) -> object:
    """Sync members by the LMS's own user ids: all of them or none"""
    options = ImportOptions(**ctx.query)
    return enrolling.sync_roster(ctx.site, ctx.caller, course, ctx.body["members"], options)


@routes.add("PUT", MEMBER, body=MemberDetailsSchema, reply=MemberSchema)
def set_member(ctx: ApiContext, course: str, username: str) -> object:
    """Add or change one member"""
    return enrolling.set_member(ctx.site, ctx.caller, course, Person(username, **ctx.body))


@routes.add("DELETE", MEMBER, status=204)
def drop_member(ctx: ApiContext, course: str, username: str) -> None:
    """Drop a member, and keep their work"""
    roster.drop_member(ctx.site, ctx.caller, course, username)


@routes.add("GET", f"{COURSE}/access/<path:username>", reply=MemberAccessSchema)
def get_member_access(ctx: ApiContext, course: str, username: str) -> object:
    """Name a member's account, and what would stop if they were dropped or given another role"""
    return roster.member_access(ctx.site, ctx.caller, course, username)


@routes.add("POST", f"{COURSE}/merges", body=NewMergeSchema, query=DryRunSchema, reply=MergeSchema)
def merge_members(ctx: ApiContext, course: str) -> object:
    """Merge two members who are one person, and keep all their work"""
    return ownership.merge_members(ctx.site, ctx.caller, course, **ctx.body, **ctx.query)


@routes.add(
    "POST",
    f"{COURSE}/detachments",
    body=NewDetachmentSchema,
    query=DryRunSchema,
    reply=DetachmentSchema,
)
def detach_account(ctx: ApiContext, course: str) -> object:
    """Detach an account that used someone else's invitation, and set its work aside"""
    done = ownership.detach_account(ctx.site, ctx.caller, course, **ctx.body, **ctx.query)
    return vars(done) | {"invitation": done.invitation and done.invitation.url(public_address())}


def uploaded_file() -> bytes:
    """The body itself, or the one file of a form, as `curl -F` sends it."""
    if request.mimetype != "multipart/form-data":
        return request.get_data()
    files = [file for group in request.files.listvalues() for file in group]
    if len(files) != 1:
        raise InputError({"file": Message("Send exactly one file.")})
    return files[0].stream.read()
