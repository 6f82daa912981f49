"""Routes by which an administrator exports or erases one person's data."""

from grader.services.people import personal_data
from grader.web.api.routes import Call, Routes
from grader.web.api.schemas.people import (
    ErasureQuerySchema,
    ErasureSchema,
    PersonalDataSchema,
    SubjectQuerySchema,
)

routes = Routes("personal data", "One person's data, for administrators.")

PERSON = "/people/<path:username>"


@routes.add("GET", PERSON, query=SubjectQuerySchema, reply=PersonalDataSchema)
def export_person(call: Call, username: str) -> object:
    """Export all that is stored about a person"""
    return personal_data.export_person(call.site, call.caller, username, **call.query)


@routes.add("DELETE", PERSON, query=ErasureQuerySchema, reply=ErasureSchema)
def erase_person(call: Call, username: str) -> object:
    """Erase a person, with their attempts and grades. This cannot be undone"""
    return personal_data.erase_person(call.site, call.caller, username, **call.query)
