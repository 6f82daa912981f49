"""The whole application on a loopback port, with a course in the strict platform."""

import pytest
from sqlalchemy import insert

from grader.lti import ToolKey
from grader.storage.tables import lti_keys
from tests.support.lms.loopback import serve
from tests.support.lms.strict import StrictLms
from tests.support.lms.tool import Grader, Tab, on_loopback


@pytest.fixture
def settings(settings):
    return on_loopback(settings)


@pytest.fixture(scope="session")
def tool_key():
    return ToolKey.generate()


@pytest.fixture
def grader(site, app, tool_key):
    with site.database.write() as connection:
        connection.execute(
            insert(lti_keys).values(generation=1, created_at=site.clock()), vars(tool_key)
        )
    with serve(app) as port:
        yield Grader(site, app, f"http://127.0.0.1:{port}")


@pytest.fixture
def lms(request, clock):
    with StrictLms(getattr(request, "param", "moodle"), clock) as lms:
        yield lms


@pytest.fixture
def course(lms, grader):
    grader.trust(lms.install(grader.url))
    course = lms.add_course()
    course.enrol("ada", name="Ada", email="ada@example.edu")
    course.enrol("bob", name="Bob")
    course.enrol("teacher", "instructor", name="Teacher")
    return course


@pytest.fixture
def teacher(lms, grader, course):
    """Has placed the assignment hw by Deep Linking, and is on the course's LMS page."""
    choosing = Tab(lms.start_url(course, "teacher"))
    slug = choosing.course
    grader.assign(slug)
    choosing.post(assignment="hw").go_on()
    tab = Tab(lms.start_url(course.links[0], "teacher"))
    assert (tab.page.status_code, tab.path) == (200, f"/teach/{slug}/assignments/hw")
    return tab.get(f"/teach/{slug}/lms")


@pytest.fixture
def link(course, teacher):
    return course.links[0]
