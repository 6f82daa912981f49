"""Against Open edX's real platform code."""

import pytest

from grader import lti
from tests.support.lms.edx import OpenEdx


@pytest.fixture(scope="module")
def edx():
    with OpenEdx() as edx:
        edx.enrol("ada", name="Ada Example", email="ada@example.edu")
        edx.enrol("teacher", "instructor")
        edx.enrol("moderator", "Community TA")
        yield edx


@pytest.fixture
def block(edx, tool, request):
    return edx.install(tool.url, getattr(request, "param", "declarative"))


@pytest.fixture
def platform(tool, block):
    return tool.trust(block)


@pytest.fixture
def launch(edx, block, platform, outcome_of):
    return outcome_of(edx.start_url(block, "ada"))


def test_a_launch_is_accepted(launch):
    ada = lti.Person("ada", lti.Role.STUDENT, name="Ada Example", email="ada@example.edu")
    assert launch.user == ada
    assert launch.context.id == "course-v1:Paper+NN101+2026"
    assert launch.link.id.startswith("block-v1:Paper+NN101+2026")


def test_a_forum_moderator_is_still_a_student(edx, block, platform, outcome_of):
    assert outcome_of(edx.start_url(block, "moderator")).user.role == lti.Role.STUDENT


def test_a_deep_link_is_saved_and_launched(edx, tool, block, platform, session, outcome_of):
    asked = outcome_of(edx.start_url(block, "teacher", deep_linking=True))
    assert asked.user.role == lti.Role.INSTRUCTOR
    column = lti.LineItem("Homework", 10, "hw1")
    link = lti.ContentLink("Homework", tool.url + "/lti/launch", {"assignment": "hw1"}, column)
    reply = tool.client.deep_linking_reply(platform, asked.deep_linking, link)
    assert session.post(reply.url, reply.fields).status_code == 200
    assert outcome_of(edx.start_url(block, "ada")).custom == {"assignment": "hw1"}


def test_scores_are_published_in_order(edx, tool, block, platform, launch, clock):
    def send(points):
        tool.client.send_score(platform, launch.grades.line_item_url, lti.Score("ada", points, 8))

    for points, share in ((6, 0.75), (0, 0), (2, 0.25)):
        clock.advance(0.01)
        send(points)
        assert edx.gradebook(block) == {"ada": share}
    for seconds in (0, -5):
        clock.advance(seconds)
        with pytest.raises(lti.TryLater, match=r"^conflict:"):
            send(8)
    clock.advance(6)
    send(None)  # accepted, but Open edX has no way to take a grade away
    assert edx.gradebook(block) == {"ada": 0.25}


@pytest.mark.parametrize("block", ["programmatic"], indirect=True)
@pytest.mark.parametrize("maximum", [10.0, 7.5])
def test_a_line_item_is_made_once(edx, tool, block, platform, launch, maximum):
    wanted = lti.LineItem("A long title " * 20, maximum, "hw1")
    first, again = (
        tool.client.ensure_line_item(platform, launch.grades, wanted, launch.link.id)
        for _ in range(2)
    )
    assert first == again
    tool.client.send_score(platform, first, lti.Score("ada", maximum / 2, maximum))
    assert edx.gradebook(block) == {"ada": 0.5}


@pytest.mark.parametrize("query", ["", "?limit=1"])
def test_the_roster_is_read_whole_or_in_pages(tool, platform, launch, query):
    members = tool.client.fetch_roster(platform, launch.roster_url + query)
    assert [(m.person.id, m.person.role, m.person.name, m.is_active) for m in members] == [
        ("ada", "student", "Ada Example", True),
        ("teacher", "instructor", None, True),
        ("moderator", "student", None, True),
    ]
