"""Schemas and routes by which an administrator exports or erases one person's data."""

from marshmallow import Schema, fields

from grader.services.people import personal_data
from grader.web.api.fields import about
from grader.web.api.routes import ApiContext, Routes

_NAMESAKES = about("Courses whose roster has this name, with nothing to tie it to this person.")

routes = Routes("personal data", "One person's data, for administrators.")

PERSON = "/people/<path:username>"


def _records() -> fields.List[dict[str, object]]:
    return fields.List(fields.Dict(), required=True)


class SubjectQuerySchema(Schema):
    course = fields.String(metadata=about("Only their enrolment in this course."))


class ErasureQuerySchema(SubjectQuerySchema):
    dry_run = fields.Boolean(load_default=False, metadata=about("Preview, and change nothing."))


class PersonalDataSchema(Schema):
    username = fields.String(required=True, metadata=about(example="ada"))
    account = fields.Dict(required=True, allow_none=True)
    tokens = _records()
    enrolments = _records()
    worksheets = _records()
    attempts = _records()
    marks = _records()
    standings = _records()
    grade_changes = _records()
    lms_identities = _records()
    lms_grades = _records()
    audit_entries = _records()
    same_name_in = fields.List(fields.String(), required=True, metadata=_NAMESAKES)


class ErasureSchema(Schema):
    dry_run = fields.Boolean(required=True)
    account = fields.Boolean(required=True, metadata=about("Whether an account goes too."))
    courses = fields.List(fields.String(), required=True, metadata=about(example=["nn-101"]))
    attempts = fields.Integer(required=True, metadata=about(example=14))
    same_name_in = fields.List(fields.String(), required=True, metadata=_NAMESAKES)


@routes.add("GET", PERSON, query=SubjectQuerySchema, reply=PersonalDataSchema)
def export_person(ctx: ApiContext, username: str) -> object:
    """Export all that is stored about a person"""
    return personal_data.export_person(ctx.site, ctx.caller, username, **ctx.query)


@routes.add("DELETE", PERSON, query=ErasureQuerySchema, reply=ErasureSchema)
def erase_person(ctx: ApiContext, username: str) -> object:
    """Erase a person, with their attempts and grades. This cannot be undone"""
    return personal_data.erase_person(ctx.site, ctx.caller, username, **ctx.query)
