"""A person as a launch or a roster describes them, and their role in the course."""

import re
from dataclasses import dataclass
from enum import StrEnum

from grader.lti.fields import Fields, text

# The full name, LTI 1.1's URN, or the bare word. Institution and system roles do not match.
_CONTEXT_ROLE = re.compile(
    r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/]|urn:lti:role:ims/lis/)?"
    r"(?P<principal>[A-Za-z]+)(?:[#/](?P<sub>[A-Za-z]+))?"
)
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


class Role(StrEnum):
    INSTRUCTOR = "instructor"
    ASSISTANT = "assistant"
    STUDENT = "student"
    OBSERVER = "observer"
    NONE = "none"


@dataclass(frozen=True)
class Person:
    id: str  # unique only within an issuer
    role: Role
    is_test_user: bool = False  # stays out of statistics
    name: str | None = None
    email: str | None = None  # the LMS's word only: never a reason to join an account
    student_number: str | None = None


def read_person(user_id: str, roles: tuple[str, ...], about: Fields, number: object) -> Person:
    parts = filter(None, [text(about.get("given_name")), text(about.get("family_name"))])
    return Person(
        id=user_id,
        role=_course_role(roles),
        is_test_user=_TEST_USER in roles,
        name=text(about.get("name")) or " ".join(parts) or None,
        email=text(about.get("email")),
        student_number=text(number),
    )


def _course_role(roles: tuple[str, ...]) -> Role:
    matches = [match for role in roles if (match := _CONTEXT_ROLE.fullmatch(role))]
    held = {match["principal"] for match in matches if not match["sub"]}
    implied = {match["principal"] for match in matches}
    assists = any("TeachingAssistant" in match[0] for match in matches)
    if "Administrator" in held:
        return Role.INSTRUCTOR
    if "Instructor" in held:
        return Role.ASSISTANT if assists else Role.INSTRUCTOR
    # Open edX gives the assistant's sub-role to students who moderate its forum.
    if "Learner" in implied:
        return Role.STUDENT
    if assists or "Instructor" in implied:
        return Role.ASSISTANT
    return Role.OBSERVER if "Mentor" in implied else Role.NONE
