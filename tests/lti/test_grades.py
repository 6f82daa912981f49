"""Scores and line items against Moodle's and Canvas's rules."""

from dataclasses import replace
from datetime import timedelta

import pytest

from grader import lti
from tests.support.lms.strict.names import LINE_ITEM_READ, SCOPES, SCORE
from tests.support.lms.strict.records import Column

both = pytest.mark.parametrize("lms", ["moodle", "canvas"], indirect=True)
canvas = pytest.mark.parametrize("lms", ["canvas"], indirect=True)
WANTED = lti.LineItem("Homework 2", 7.5, "hw2")


@pytest.fixture
def send(lms, tool, platform, course, link):
    url = lms.line_items_url(course, link.column)
    return lambda points, user="ada": tool.client.send_score(
        platform, url, lti.Score(user, points, 20)
    )


@pytest.fixture
def ensure(lms, tool, platform, course):
    def call(link_id=None, scopes=SCOPES, line_item_url=None):
        grades = lti.GradeService(frozenset(scopes), lms.line_items_url(course), line_item_url)
        return tool.client.ensure_line_item(platform, grades, WANTED, link_id)

    return call


@both
def test_a_score_arrives_changes_and_can_be_taken_away(link, clock, send):
    for sent, shown in ((15, 7.5), (0, 0), (None, None)):
        send(sent)
        assert link.column.points == {"ada": shown}
        clock.advance(lti.SCORE_SPACING_SECONDS)
    assert link.column.attempts_spent == 0


def test_moodle_takes_one_score_a_second(link, clock, send):
    send(10)
    with pytest.raises(lti.TryLater, match=r"^conflict:") as caught:
        send(20)
    assert link.column.points == {"ada": 5}
    clock.advance(caught.value.retry_after)
    send(20)
    assert link.column.points == {"ada": 10}


def test_moodle_with_its_clock_ahead_gets_the_score_in_the_end(lms, link, clock, send):
    lms.clock = lambda: clock() + timedelta(seconds=30)
    send(10)
    clock.advance(5)
    with pytest.raises(lti.TryLater):
        send(20)
    clock.advance(30)
    send(20)
    assert link.column.points == {"ada": 10}


@canvas
def test_canvas_refusing_an_older_timestamp_is_not_final(link, clock, send):
    send(10)
    clock.advance(0.01)
    send(12)
    clock.advance(-2)
    with pytest.raises(lti.TryLater, match=r"^conflict:"):
        send(20)
    assert link.column.points == {"ada": 6}


@both
@pytest.mark.parametrize(
    ("trouble", "cause"),
    [("down", "unavailable"), ("throttling", "throttled"), ("conflict", "conflict")],
)
def test_trouble_is_never_delivery_and_never_final(lms, link, clock, send, trouble, cause):
    for points in (2, 4):  # first with no token, then with one
        lms.trouble, before = trouble, link.column.points
        with pytest.raises(lti.TryLater, match=f"^{cause}:"):
            send(points)
        assert link.column.points == before
        lms.trouble = None
        send(points)
        assert link.column.points == {"ada": points / 2}
        clock.advance(2)
    assert len(lms.tokens) == 1


@both
def test_a_score_for_someone_who_is_no_student_is_refused_for_good(send):
    with pytest.raises(lti.Refused, match=r"^score_rejected:.*not a student"):
        send(1, "teacher")


@canvas
def test_an_unpublished_assignment_gives_its_reason(link, send):
    link.column.published = False
    with pytest.raises(lti.Refused, match=r"422.*still unpublished"):
        send(1)


def test_a_deleted_column_is_refused_for_good(course, send):
    course.columns.clear()
    with pytest.raises(lti.Refused, match=r"^not_found:"):
        send(1)


@pytest.mark.parametrize(("points", "maximum"), [(-1, 1), (1, 0), (float("nan"), 1)])
def test_an_impossible_score_cannot_be_made(points, maximum):
    with pytest.raises(ValueError, match="not a score"):
        lti.Score("ada", points, maximum)


def test_the_launchs_own_line_item_needs_no_call(lms, ensure):
    assert ensure(line_item_url="https://lms.invalid/7") == "https://lms.invalid/7"
    assert not lms.calls


@both
def test_a_column_is_made_once_and_found_again_on_a_later_page(lms, course, ensure):
    lms.page_size = 2
    course.columns += [Column(f"Quiz {n}", 1) for n in range(5)]
    link = course.add_link()
    assert ensure(link.id) == ensure(link.id) == lms.line_items_url(course, course.columns[5])
    [made] = course.columns[5:]
    # Canvas ties no column to a plain link in a module.
    assert (made.label, made.maximum, made.link_id) == (
        "Homework 2",
        7.5,
        None if lms.is_canvas else link.id,
    )
    assert ensure(scopes=[LINE_ITEM_READ]) == ensure(link.id)


def test_another_links_column_is_not_taken(lms, course, ensure):
    first, second = course.add_link(maximum=5, resource_id="hw2"), course.add_link()
    assert ensure(second.id) != ensure(first.id) == lms.line_items_url(course, first.column)


@pytest.mark.parametrize("scopes", [[SCORE], [SCORE, LINE_ITEM_READ]])
def test_no_column_and_no_right_to_make_one_is_explained(ensure, scopes):
    with pytest.raises(lti.Refused, match=r"^no_line_item:.*Turn on grading"):
        ensure(scopes=scopes)


@canvas
def test_a_schools_own_origin_is_learnt_from_its_launch(lms, tool, platform, link, outcome_of):
    launch = outcome_of(lms.start_url(link, "ada"))
    bare, score = replace(platform, other_origins=frozenset()), lti.Score("ada", 3, 10)
    with pytest.raises(lti.Refused, match=r"^foreign_address:"):
        tool.client.send_score(bare, launch.grades.line_item_url, score)
    learnt = replace(bare, other_origins=launch.service_origins)
    tool.client.send_score(learnt, launch.grades.line_item_url, score)
    assert link.column.points == {"ada": 3}
