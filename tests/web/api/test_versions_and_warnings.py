"""`ETag` and `If-Match`, and warnings of settings that are probably slips."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, PROBLEM, TEXTBOOK

OWN_NUMBERS = {"slug": "p", "exercise": "mlp-forward", "points": 35}
STANDING = f"{ASSIGNMENT}/standings/ada"
EXTENSION = f"{ASSIGNMENT}/extensions/ada"
OVERRIDE = f"{ASSIGNMENT}/overrides/ada"
DUE, CLOSES = "2090-01-10T00:00Z", "2090-01-20T00:00Z"


def tag_of(client, path):
    return {"If-Match": client.send("GET", path).headers["ETag"]}


@pytest.mark.parametrize("path", [COURSE, ASSIGNMENT])
def test_a_change_from_an_old_reading_is_refused(classroom, path):
    classroom.assign()
    prof = classroom.prof
    old = tag_of(prof, path)
    newer = prof.send("PATCH", path, {"title": "Newer"}, headers=old)
    prof.send("PATCH", path, {"title": "Stale"}, headers=old, expect=412)
    assert prof.get(path)["title"] == "Newer"
    assert tag_of(prof, path) == {"If-Match": newer.headers["ETag"]}
    for tag in (f"W/{newer.headers['ETag']}", "*"):
        prof.send("PATCH", path, {"title": "Newer"}, headers={"If-Match": tag}, expect=200)


@on_sqlite
def test_a_refusal_names_what_others_have_changed(classroom):
    classroom.assign(due=DUE, closes=CLOSES)
    prof = classroom.prof
    old, hers = tag_of(prof, ASSIGNMENT), tag_of(prof, STANDING)
    prof.patch(ASSIGNMENT, {"due": "2090-01-11T00:00Z", "problems": [TEXTBOOK | {"points": 1}]})
    refused = prof.send("PATCH", ASSIGNMENT, {"title": "Mine"}, headers=old, expect=412)
    assert sorted(refused["errors"]) == ["due", "problems"]
    classroom.ta.put(EXTENSION, {"due": CLOSES})
    refused = prof.send("PUT", EXTENSION, {"extra_attempts": 1}, headers=hers, expect=412)
    assert list(refused["errors"]) == ["due"]
    unknown = prof.send("PATCH", ASSIGNMENT, {}, headers={"If-Match": '"x"'}, expect=412)
    assert "errors" not in unknown


@on_sqlite
def test_an_assignments_tag_covers_its_problems_and_is_for_staff_alone(classroom):
    both = [TEXTBOOK, TEXTBOOK | {"slug": "q"}]
    classroom.assign(problems=both)
    old = tag_of(classroom.prof, ASSIGNMENT)
    classroom.prof.patch(ASSIGNMENT, {"problems": both[::-1]})
    classroom.prof.send("DELETE", ASSIGNMENT, headers=old, expect=412)
    assert "ETag" not in classroom.ada.send("GET", ASSIGNMENT).headers


@pytest.mark.parametrize(
    ("read", "path", "name"),
    [(ASSIGNMENT, ASSIGNMENT, "max_attempts"), (STANDING, EXTENSION, "extra_attempts")],
)
def test_of_changes_at_the_same_moment_only_one_goes_through(classroom, read, path, name):
    classroom.assign()
    tag, start = tag_of(classroom.prof, read), threading.Barrier(4)

    def change(number):
        start.wait()
        return classroom.prof.send("PATCH", path, {name: number}, headers=tag).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(change, range(1, 5))) == [200, 412, 412, 412]


@on_sqlite
def test_every_decision_can_be_held_to_the_standing_that_was_read(classroom):
    classroom.assign(due=DUE)
    old = tag_of(classroom.prof, STANDING)
    granted = classroom.ta.put(EXTENSION, {"due": CLOSES})
    for path, body in [
        (EXTENSION, {"extra_attempts": 1}),
        (OVERRIDE, {"points": 1, "reason": "Why"}),
        (f"{ASSIGNMENT}/excusals/ada", {}),
    ]:
        classroom.prof.send("PUT", path, body, headers=old, expect=412)
        classroom.prof.send("DELETE", path, headers=old, expect=412)
    assert classroom.prof.get(STANDING) == granted


def test_attempts_are_added_without_restating_the_date(classroom):
    classroom.assign(due=DUE, max_attempts=2)
    classroom.ta.put(EXTENSION, {"due": CLOSES})
    standing = classroom.prof.patch(EXTENSION, {"extra_attempts": 3})
    assert (standing["due"][:10], standing["max_attempts"]) == ("2090-01-20", 5)
    standing = classroom.prof.patch(EXTENSION, {"due": None})
    assert (standing["due"][:10], standing["max_attempts"]) == ("2090-01-10", 5)


@on_sqlite
def test_a_late_penalty_without_a_late_window_is_warned_of(classroom):
    classroom.assign(OWN_NUMBERS, late_penalty=0.2)
    for due, closes, count in [(None, CLOSES, 1), (DUE, None, 1), (DUE, DUE, 1), (DUE, CLOSES, 0)]:
        warnings = classroom.prof.patch(ASSIGNMENT, {"due": due, "closes": closes})["warnings"]
        assert ["late penalty has no effect" in each for each in warnings] == [True] * count


@on_sqlite
def test_an_override_above_the_maximum_is_warned_of(classroom):
    classroom.assign(OWN_NUMBERS)
    assert classroom.prof.put(OVERRIDE, {"points": 35, "reason": "Why"})["warnings"] == []
    assert classroom.prof.put(OVERRIDE, {"points": 305, "reason": "Why"})["warnings"] == [
        "An override of 305 points is above the maximum of 35."
    ]
    assert classroom.grade() == 305


@on_sqlite
@pytest.mark.parametrize(
    ("policy", "extension", "warning"),
    [
        ({"due": DUE}, {"due": "2090-01-09T00:00Z"}, "due time has no effect"),
        ({}, {"due": DUE}, "due time has no effect"),
        ({"due": DUE, "closes": CLOSES}, {"closes": "2090-01-15T00:00Z"}, "closing time has no"),
        ({"due": DUE, "closes": CLOSES}, {"due": "2090-01-15T00:00Z", "closes": CLOSES}, None),
        ({"closes": DUE}, {"due": CLOSES}, None),
        ({}, {"extra_attempts": 1}, "there is no limit"),
        ({"due": "2001-01-01T00:00Z", "max_attempts": 1}, {"extra_attempts": 1}, "has closed"),
        ({"due": "2001-01-01T00:00Z", "max_attempts": 1}, {"extra_attempts": 1, "due": DUE}, None),
        ({"due": "2001-01-01T00:00Z"}, {"due": "2001-01-02T00:00Z"}, None),
    ],
)
def test_an_extension_that_has_no_effect_is_warned_of(classroom, policy, extension, warning):
    classroom.assign(**policy)
    warnings = classroom.ta.put(EXTENSION, extension)["warnings"]
    assert [warning in each for each in warnings] == ([True] if warning else [])


@on_sqlite
def test_own_numbers_that_leave_nothing_to_draw_are_warned_of(classroom):
    some = {"W1": [[1, 2], [3, 4]], "b1": [0, 1], "W2": [[2], [1]], "b2": [1]}
    problem = OWN_NUMBERS | {"variant": "per-student"}
    assert classroom.assign(problem | {"config": some}, slug="a")["warnings"] == []
    [warning] = classroom.assign(problem | {"config": some | {"x": [1, 1]}})["warnings"]
    assert "everyone gets the same" in warning


def test_a_problem_takes_the_instructors_title_and_introduction(classroom):
    classroom.assign()
    plain = classroom.ada.get(PROBLEM)
    assert plain["introduction"] is None
    words = {"title": "A spam filter", "introduction": "Let $x$ be {{ x }}.\n\nThen go on."}
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | words]})
    assert classroom.ada.get(PROBLEM) == plain | words
    assert classroom.prof.get(ASSIGNMENT)["problems"][0].items() >= words.items()
    # The list is there before the assignment opens, so it holds no introduction.
    assert classroom.ada.get(ASSIGNMENT)["problems"] == [
        {"slug": "p", "exercise": "mlp-forward", "points": 12, "title": "A spam filter"}
    ]
    for name, text in [
        ("introduction", r"$\def\a{xx}\a$"),
        ("title", "x" * 201),
        ("introduction", "x" * 10_001),
        ("title", "\0"),
    ]:
        refusal = classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {name: text}]}, 422)
        assert list(refusal["errors"]) == [f"problems.0.{name}"]
