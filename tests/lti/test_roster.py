"""Rosters from the strict platform."""

import pytest

from grader import lti


@pytest.mark.parametrize("lms", ["moodle", "canvas"], indirect=True)
def test_every_page_is_read_with_roles_and_dropped_students(lms, tool, platform, course):
    lms.page_size, lms.lists_dropped = 2, not lms.is_canvas
    course.enrol("ta", "assistant")
    course.enrol("parent", "observer")
    course.enrol("gone", active=False)
    course.enrol("last")
    members = tool.client.fetch_roster(platform, lms.roster_url(course))
    assert {m.person.id: m.person.role for m in members if m.is_active} == {
        "ada": "student",
        "teacher": "instructor",
        "ta": "assistant",
        "parent": "observer",
        "last": "student",
    }
    assert [m.person.id for m in members if not m.is_active] == ([] if lms.is_canvas else ["gone"])
    ada = lti.Person("ada", lti.Role.STUDENT, name="Ada Example", email="ada@example.edu")
    assert members[0].person == ada
    assert lms.calls["members"] == 3
