"""A problem that students have seen keeps its decimals."""

import pytest
from sqlalchemy import update

from grader.storage.tables import worksheets
from tests.support.school import ASSIGNMENT, PROBLEM

# The update of b2 is 0.0001 × 2, from 1 to 1.0002.
SLOW = {
    "slug": "p",
    "exercise": "mlp-backprop",
    "points": 10,
    "config": {"learning_rate": 0.0001},
    "ask": ["new.b2"],
}


@pytest.fixture
def seen_before_the_upgrade(classroom, site):
    classroom.assign(SLOW)
    classroom.ada.get(PROBLEM)
    with site.database.write() as connection:
        connection.execute(update(worksheets).values(decimals=None))


def regrade(classroom):
    classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)


def test_a_new_problem_asks_for_what_it_needs(classroom):
    classroom.assign(SLOW)
    assert classroom.ada.get(PROBLEM)["decimals"] == 4
    classroom.ada.submit({"new.b2": [1]})
    classroom.bob.submit({"new.b2": [1.0002]})
    regrade(classroom)
    assert (classroom.grade("ada"), classroom.grade("bob")) == (0, 10)


@pytest.mark.usefixtures("seen_before_the_upgrade")
def test_an_old_problem_keeps_three_for_the_whole_class_and_through_a_regrade(classroom):
    for person in (classroom.ada, classroom.bob, classroom.prof):
        assert person.get(PROBLEM)["decimals"] == 3
    classroom.ada.submit({"new.b2": [1.000]})
    classroom.member("cy").submit({"new.b2": [1.000]})
    regrade(classroom)
    assert (classroom.grade("ada"), classroom.grade("cy")) == (10, 10)


@pytest.mark.usefixtures("seen_before_the_upgrade")
def test_an_instructor_may_still_change_them(classroom):
    classroom.prof.patch(ASSIGNMENT, {"problems": [SLOW | {"decimals": 5}]})
    assert classroom.ada.get(PROBLEM)["decimals"] == 5


def test_clearing_stated_decimals_gives_those_that_are_needed(classroom):
    classroom.assign(SLOW | {"decimals": 1})
    assert classroom.ada.get(PROBLEM)["decimals"] == 1
    classroom.prof.patch(ASSIGNMENT, {"problems": [SLOW | {"decimals": None}]})
    assert classroom.ada.get(PROBLEM)["decimals"] == 4
