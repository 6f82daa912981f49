"""A midterm in Chromium, from printing to release and a second look."""

import re
import subprocess

import pytest

from grader.web.app import create_app
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.programs import need_program
from tests.support.school import COURSE, Classroom

EXAM = "/teach/nn/assignments/midterm"
REST = f"{COURSE}/assignments/midterm"
CODE = r"\b\w{3}-\w{3}\b"


def printed(page, file):
    """The text of each page of the PDF."""
    page.wait_for_selector("#pile.ready")
    page.pdf(path=file, format="Letter")
    command = [need_program("pdftotext"), "-layout", file, "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\f")[
        :-1
    ]


def keys(page, *texts):
    for text in texts:
        page.keyboard.type(f"{text}\n")


def go(page, text):
    """Type and press Enter, which loads a page."""
    with page.expect_navigation():
        keys(page, text)


def by_hand(config, activation=lambda value: max(value, 0)):
    """Every cell of z, h and y."""
    x, (w1, b1), (w2, b2) = config["x"], *((config[f"W{n}"], config[f"b{n}"]) for n in (1, 2))
    z = [x[0] * w1[0][unit] + x[1] * w1[1][unit] + b1[unit] for unit in (0, 1)]
    h = [activation(value) for value in z]
    return [*z, *h, h[0] * w2[0][0] + h[1] * w2[1][0] + b2[0]]


@pytest.mark.slow
def test_a_midterm_from_printing_to_release_and_a_second_look(live, open_page, tmp_path):
    room = Classroom(live.site, create_app(live.site))
    room.prof.put(f"{COURSE}/roster/ada", {"name": "Ada Lovelace"})
    prof, ta, ada = open_page(), open_page(), open_page()
    for page, who in ((prof, "prof"), (ta, "ta"), (ada, "ada")):
        sign_in(page, live.site, who, "instructor" if who == "prof" else "student")

    prof.goto("/teach/nn/new-assignment")
    prof.fill("#title", "Midterm")
    prof.check("[name=on_paper]")
    prof.select_option("#exercise", "mlp-forward")
    prof.click("text=Save the assignment")
    prof.fill("#spares", "1")
    assert_accessible(prof)
    assert_fits_phone(prof)
    prof.click("text=Prepare the papers")
    pages = printed(prof, tmp_path / "duplex.pdf")
    hers, his, spare = codes = [re.search(CODE, text)[0] for text in pages[::2]]
    assert len(set(codes)) == 3
    assert [re.search(CODE, text)[0] for text in pages[1::2]] == codes
    assert ["Ada Lovelace" in text for text in pages] == [True, True, False, False, False, False]
    assert_accessible(prof)
    prof.uncheck("[name=duplex]")
    assert len(printed(prof, tmp_path / "simplex.pdf")) == 3
    prof.click("text=Key for these papers")
    assert re.findall(CODE, "".join(printed(prof, tmp_path / "key.pdf"))) == codes

    def numbers(code):
        return room.ta.get(f"{REST}/papers/{code}")["problems"][0]["config"]

    # From here on, the TA has only the keyboard. Bob wrote on the spare, and Ada skipped ReLU.
    ta.goto(f"{EXAM}/find")
    go(ta, hers[:-1] + ("2" if hers[-1] != "2" else "3"))
    ta.wait_for_selector("text=No paper of this exam has that code")
    go(ta, spare.lower().replace("-", ""))
    go(ta, "bob")
    assert_accessible(ta)
    go(ta, "")
    keys(ta, *by_hand(numbers(spare)))
    go(ta, "")
    assert "10 / 10" in ta.inner_text("#saved-title")
    go(ta, "lovelace")
    *first, y = by_hand(numbers(hers), activation=lambda value: value)
    keys(ta, f"[{first[0]}, {first[1]}]", *first[2:], 777)
    go(ta, "")
    assert "Still to enter: 0" in ta.inner_text("main")
    assert_accessible(ta)
    go(ta, hers)
    keys(ta, "", "", "", "", y)
    go(ta, "")
    ta.wait_for_selector("#saved >> text=Right, given your earlier value")
    go(ta, hers)
    assert ta.get_by_text("Entered by ta").count() == 2
    assert_accessible(ta)
    assert_fits_phone(ta)

    ada.goto("/courses/nn/midterm")
    ada.wait_for_selector("text=Its marks are not released yet")
    assert ada.goto("/courses/nn/midterm/mlp-forward").status == 403
    prof.goto(f"{EXAM}/papers")
    assert his not in prof.inner_text("table")
    prof.once("dialog", lambda dialog: dialog.accept())
    prof.click("text=Release the marks")
    prof.wait_for_selector("text=The marks are released.")

    ada.goto("/courses/nn/midterm")
    ada.click(".rows a")
    ada.wait_for_selector("#step-h.first-error")
    assert ada.input_value("[name='y[0]']") == str(y)
    ada.emulate_media(media="print")
    assert "Networks · Midterm · Ada Lovelace (ada)" in ada.inner_text("main")
    ada.emulate_media(media="screen")
    ada.click("text=ask for a second look")
    ada.fill("#request-text", "I crossed that out.")
    ada.click("text=Send the request")
    ada.wait_for_selector("text=Awaits an answer")
    assert room.ada.get(REST)["grade"]["points"] < 10

    ta.click("nav >> text=Second looks")
    ta.click("text=Answer it")
    ta.get_by_label("Your answer to this request").fill("So you did.")
    ta.locator(".request").get_by_label("New mark").fill("100")
    ta.click("text=Send the answer")
    ta.wait_for_selector("text=The request is answered.")
    ada.reload()
    ada.wait_for_selector("#step-h >> text=So you did.")
    assert [student.get(REST)["grade"]["points"] for student in (room.ada, room.bob)] == [10, 10]


@pytest.mark.slow
def test_a_choice_is_picked_and_cleared_from_the_keyboard(live, page):
    room = Classroom(live.site, create_app(live.site))
    choice = {"slug": "p", "exercise": "relu-kink", "points": 1, "ask": ["one_line"]}
    room.assign(choice, slug="midterm", on_paper=True)
    room.ta.post(f"{REST}/papers", expect=200)
    sign_in(page, live.site, "ta")
    page.goto(f"{EXAM}/find")
    for key in ("Space", "ArrowDown", "Delete"):
        go(page, "ada")
        page.keyboard.press(key)
        with page.expect_navigation():
            page.keyboard.press("Control+Enter")
    entered = [each["steps"]["one_line"]["read"] for each in room.ta.get("/attempts")["items"]]
    assert entered == [None, "yes", "no"]
