"""Courses, their members and their audit logs."""

from typing import Any

from marshmallow import Schema, fields, post_load, validate

from grader.services.people.roster import ACTIONS, ROLES, Person
from grader.web.api.schemas.basics import PagingSchema, about, slug, text_or_null


class CourseChangesSchema(Schema):
    title = fields.String(metadata=about(example="Neural networks by hand"))
    timezone = fields.String(metadata=about("An IANA name.", "Asia/Shanghai"))


class NewCourseSchema(Schema):
    slug = slug("nn-101")
    title = fields.String(required=True, metadata=about(example="Neural networks by hand"))
    timezone = fields.String(load_default="UTC", metadata=about("An IANA name.", "Asia/Shanghai"))


class CourseSchema(Schema):
    slug = fields.String(required=True, attribute="course.slug")
    title = fields.String(required=True, attribute="course.title")
    timezone = fields.String(required=True, attribute="course.timezone")
    role = text_or_null("The caller's. Null for an administrator who is not a member.", "student")


class AuditEntrySchema(Schema):
    id = fields.Integer(required=True)
    created_at = fields.DateTime(required=True)
    actor = fields.String(required=True)
    action = fields.String(required=True, metadata=about(example="override.changed"))
    assignment = text_or_null()
    username = text_or_null("Whom it concerns.")
    details = fields.Dict(required=True, metadata=about(example={"override": {"from": 5, "to": 8}}))
    reason = text_or_null()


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
