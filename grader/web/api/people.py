"""Schemas and routes by which an administrator finds, manages, exports and erases people."""

from marshmallow import Schema, fields

from grader.services.base.rights import SiteRole
from grader.services.people import accounts, directory, personal_data
from grader.web.api.fields import DryRunSchema, EndingSchema, PagingSchema, about, page_of
from grader.web.api.routes import ApiContext, Routes

_NAMESAKES = about("Courses whose roster has this name, with nothing to tie it to this person.")

routes = Routes("personal data", "People, their accounts and their data, for administrators.")

PERSON = "/people/<path:username>"


def _records() -> fields.List[dict[str, object]]:
    return fields.List(fields.Dict(), required=True)


class SubjectQuerySchema(Schema):
    course = fields.String(metadata=about("Only their data in this course."))
    person_id = fields.String(
        data_key="id", metadata=about("If the name fits several people.", "user:5")
    )


class ErasureQuerySchema(SubjectQuerySchema, DryRunSchema):
    pass


class PeopleQuerySchema(PagingSchema):
    search = fields.String(
        load_default="", metadata=about("A name, an email, a number or a course.")
    )


class AccountSchema(Schema):
    username = fields.String(required=True, metadata=about(example="ada"))
    role = fields.String(required=True, metadata=about(enum=[*map(str, SiteRole)]))
    disabled = fields.Boolean(required=True)
    has_password = fields.Boolean(required=True)


class ProfileSchema(Schema):
    id = fields.String(required=True, metadata=about(example="user:5"))
    username = fields.String(required=True, metadata=about(example="ada"))
    names = fields.List(fields.String(), required=True, metadata=about(example=["Ada Lovelace"]))
    emails = fields.List(
        fields.String(), required=True, metadata=about(example=["ada@example.edu"])
    )
    courses = fields.List(fields.String(), required=True, metadata=about(example=["nn-101"]))
    account = fields.Nested(AccountSchema, required=True, allow_none=True)


class AccountChangesSchema(Schema):
    role = fields.String(metadata=about(enum=[*map(str, SiteRole)]))
    disabled = fields.Boolean()
    end_access = fields.Boolean(metadata=about("End its sign-ins, tokens and links."))


class AccountChangeSchema(Schema):
    dry_run = fields.Boolean(required=True)
    account = fields.Nested(AccountSchema, required=True)
    ending = fields.Nested(EndingSchema, required=True)


class PersonalDataSchema(Schema):
    id = fields.String(required=True, metadata=about(example="user:5"))
    username = fields.String(required=True, metadata=about(example="ada"))
    account = fields.Dict(required=True, allow_none=True)
    tokens = _records()
    enrolments = _records()
    worksheets = _records()
    attempts = _records()
    marks = _records()
    written_answers = _records()
    comments = _records()
    second_looks = _records()
    standings = _records()
    grade_changes = _records()
    lms_identities = _records()
    lms_grades = _records()
    audit_entries = _records()
    other = fields.Dict(required=True, metadata=about("Their rows in any other table."))
    same_name_in = fields.List(fields.String(), required=True, metadata=_NAMESAKES)


class ErasureSchema(Schema):
    dry_run = fields.Boolean(required=True)
    person = fields.Nested(ProfileSchema, required=True)
    account = fields.Boolean(
        required=True, attribute="has_account", metadata=about("Whether an account goes too.")
    )
    courses = fields.List(
        fields.String(),
        required=True,
        attribute="person.courses",
        metadata=about(example=["nn-101"]),
    )
    ending = fields.Nested(EndingSchema, required=True)
    left_without_instructor = fields.List(fields.String(), required=True)
    attempts = fields.Integer(required=True, metadata=about(example=14))
    same_name_in = fields.List(fields.String(), required=True, metadata=_NAMESAKES)


@routes.add("GET", "/people", query=PeopleQuerySchema, reply=page_of(ProfileSchema))
def list_people(ctx: ApiContext) -> object:
    """List or search everyone, with or without an account"""
    return directory.list_people(ctx.site, ctx.caller, ctx.query["search"], ctx.paging)


@routes.add(
    "PATCH",
    "/accounts/<path:username>",
    body=AccountChangesSchema,
    query=DryRunSchema,
    reply=AccountChangeSchema,
)
def change_account(ctx: ApiContext, username: str) -> object:
    """Disable or enable an account, change its role, or end its sign-ins and tokens"""
    return accounts.change_account(ctx.site, ctx.caller, username, **ctx.body, **ctx.query)


@routes.add("GET", PERSON, query=SubjectQuerySchema, reply=PersonalDataSchema)
def export_person(ctx: ApiContext, username: str) -> object:
    """Export all that is stored about a person"""
    return personal_data.export_person(ctx.site, ctx.caller, username, **ctx.query)


@routes.add("DELETE", PERSON, query=ErasureQuerySchema, reply=ErasureSchema)
def erase_person(ctx: ApiContext, username: str) -> object:
    """Erase a person, with their attempts and grades. This cannot be undone"""
    return personal_data.erase_person(ctx.site, ctx.caller, username, **ctx.query)
