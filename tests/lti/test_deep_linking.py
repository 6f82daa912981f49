"""An instructor's choice goes back to the LMS and becomes a link with a grade column."""

from dataclasses import replace

import pytest

from grader import lti

both = pytest.mark.parametrize("lms", ["moodle", "canvas"], indirect=True)


@pytest.fixture
def asked(lms, course, outcome_of):
    return outcome_of(lms.start_url(course, "teacher")).deep_linking


@pytest.fixture
def homework(tool):
    column = lti.LineItem("作业 1", 12, "hw1")
    return lti.ContentLink("作业 1", tool.url + "/lti/launch", {"assignment": "hw1"}, column)


@pytest.fixture
def answer(tool, platform, session):
    def post(asked, link):
        reply = tool.client.deep_linking_reply(platform, asked, link)
        response = session.post(reply.url, reply.fields)
        assert response.ok, response.text

    return post


@both
def test_the_chosen_link_launches_with_its_column(lms, course, asked, homework, answer, outcome_of):
    answer(asked, homework)
    [link] = course.links
    assert (link.title, link.column.maximum, link.column.resource_id) == ("作业 1", 12, "hw1")
    launch = outcome_of(lms.start_url(link, "ada"))
    assert launch.custom == {"assignment": "hw1", "timezone": "99"}
    assert launch.grades.line_item_url == lms.line_items_url(course, link.column)


def test_no_link_or_one_with_no_column_can_be_sent(course, asked, homework, answer):
    answer(asked, None)
    assert not course.links
    answer(asked, replace(homework, line_item=None))
    assert (len(course.links), len(course.columns)) == (1, 0)


@pytest.mark.parametrize("lms", ["canvas"], indirect=True)
def test_the_platforms_limits_are_kept(course, asked, homework, answer):
    answer(replace(asked, accepts_line_item=False), homework)
    assert (len(course.links), course.columns) == (1, [])
