"""The pages of regrades and voids, as a browser without JavaScript uses them."""

from tests.support.databases import on_sqlite
from tests.support.forms import send
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, RIGHT, TEXTBOOK

HW = "/teach/nn/assignments/hw"

pytestmark = on_sqlite

REGRADES = f"{HW}/regrades"


def tolerate(classroom, atol):
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"atol": atol}]})


def test_an_old_preview_cannot_lower_a_grade(prof, classroom):
    classroom.assign(TEXTBOOK | {"atol": 0.05})
    classroom.ada.submit({**RIGHT, "y": 3.04})
    preview = prof.post(REGRADES, follow_redirects=True)
    assert "No grade moves." in preview.text
    tolerate(classroom, 0.001)
    assert "Preview again." in send(prof, REGRADES, preview, {"apply": ""}).text
    assert classroom.grade() == 12


def test_a_second_apply_shows_the_first_one_s_result(prof, classroom):
    classroom.assign()
    classroom.ada.submit({**RIGHT, "y": 3.04})
    tolerate(classroom, 0.05)
    place = prof.post(REGRADES).location
    tabs = [prof.get(place), prof.get(place)]
    [result] = {send(prof, REGRADES, tab, {"apply": ""}).location for tab in tabs}
    assert "+4" in prof.get(result).text
    assert "This preview has been applied" in prof.get(place).text
    assert len(classroom.prof.get(f"{COURSE}/jobs")["items"]) == 2


def test_a_second_void_shows_the_first_one_s_result(prof, classroom):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    assert "What to reteach" in prof.get(HW).text
    [result] = {prof.post(REGRADES, {"step": "p/h"}).location for _ in range(2)}
    assert "+2" in prof.get(result).text
    assert "Nothing to reteach" in prof.get(HW).text
