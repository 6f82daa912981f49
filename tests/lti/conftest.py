import socket

import pytest

from tests.lti.small_tool import Clock, SmallTool
from tests.support.lms.loopback import serve
from tests.support.lms.strict import StrictLms
from tests.support.lms.visitor import new_session, visit


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    """Records every connection, and stops any that would leave loopback."""
    made, connect = [], socket.socket.connect

    def checked(self, address):
        assert address[0] == "127.0.0.1", f"a test tried to reach {address}"
        made.append(address)
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", checked)
    return made


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def tool(clock):
    tool = SmallTool(clock)
    with serve(tool.app) as port:
        tool.url = f"http://127.0.0.1:{port}"
        yield tool


@pytest.fixture
def lms(request, clock):
    with StrictLms(getattr(request, "param", "moodle"), clock) as lms:
        yield lms


@pytest.fixture
def platform(lms, tool):
    return tool.trust(lms.install(tool.url))


@pytest.fixture
def course(lms, platform):
    course = lms.add_course()
    course.enrol("ada", name="Ada Example", email="ada@example.edu")
    course.enrol("teacher", "instructor")
    return course


@pytest.fixture
def link(course):
    return course.add_link("Homework 1", {"assignment": "hw1"}, maximum=10)


@pytest.fixture
def session():
    with new_session() as session:
        yield session


@pytest.fixture
def outcome_of(tool, session):
    """Follows a launch from its start, and gives the Launch or the refusal."""

    def follow(start_url):
        tool.outcome = None
        visit(session, start_url)
        return tool.outcome

    return follow
