"""A second look, from the request to the answer, in Chromium."""

import pytest

from grader.web.app import create_app
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.school import NO_RELU, Classroom

WORKSHEET = "/courses/nn/hw/p"


@pytest.mark.slow
def test_a_second_look_in_a_browser(live, open_page):
    room = Classroom(live.site, create_app(live.site))
    room.assign()
    room.ada.submit(NO_RELU)
    student, ta = open_page(), open_page()
    sign_in(student, live.site, "ada")
    student.goto(WORKSHEET)
    student.click("text=ask for a second look")
    student.fill("#request-text", "I kept the sign, as in the lecture.")
    student.click("text=Send the request")
    student.wait_for_selector("text=Awaits an answer")

    sign_in(ta, live.site, "ta")
    ta.goto("/teach/nn")
    ta.click("nav >> text=Second looks")
    ta.wait_for_selector("text=I kept the sign")
    assert_accessible(ta)
    assert_fits_phone(ta)
    ta.click("text=Answer it")
    ta.get_by_label("Your answer to this request").fill("The lecture did skip it.")
    ta.locator(".request").get_by_label("New mark").fill("100")
    assert_accessible(ta)
    assert_fits_phone(ta)
    ta.click("text=Send the answer")
    ta.wait_for_selector("text=The request is answered.")

    student.goto("/")
    student.click(".notice >> text=Homework")
    student.wait_for_selector("#step-h >> text=The lecture did skip it.")
    assert_accessible(student)
    assert_fits_phone(student)
    assert room.grade() == 12
