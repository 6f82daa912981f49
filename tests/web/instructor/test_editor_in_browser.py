"""The editor in real Chromium: from a blank page to a regrade, and nothing typed is lost."""

import numpy as np
import pytest

from grader.web.app import create_app
from tests.support.authoring import NEURON, OWN, THREE_LAYERS, picture, save
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.programs import need_module
from tests.support.school import COURSE, Classroom

pytestmark = pytest.mark.slow

EDITOR = "/teach/nn/exercises/neuron"
TEXT = "#editor-text"
NET = {"name": "my net.png", "mimeType": "image/png", "buffer": picture(size=(300, 120))}


@pytest.fixture
def expect():
    return need_module("playwright.sync_api").expect


@pytest.fixture
def room(live):
    return Classroom(live.site, create_app(live.site))


@pytest.fixture
def prof(page, live, room):
    sign_in(page, live.site, "prof", "instructor")
    return page


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def check(page):
    assert_accessible(page)
    assert_fits_phone(page)


def on_paper(config, *, skips_slope=False):
    """What the statement asks for, worked out without the product."""
    x, t, W1, b1, W2, b2, W3, b3, eta = map(np.array, config.values())
    a1 = np.tanh(z1 := W1 @ x + b1)
    a2 = np.tanh(z2 := W2 @ a1 + b2)
    y = W3 @ a2 + b3
    delta2 = W3.T @ (y - t) * (1 - a2**2)
    delta1 = W2.T @ delta2 * (1 if skips_slope else 1 - a1**2)
    dW1 = delta1 @ x.T
    forward = {"z1": z1, "a1": a1, "z2": z2, "a2": a2, "y": y, "L": (y - t) ** 2 / 2}
    return forward | {"delta2": delta2, "delta1": delta1, "dW1": dW1, "W1_new": W1 - eta * dW1}


def hand_in(page, answers):
    for step, values in answers.items():
        boxes = page.locator(f"#step-{step} input.box").all()
        for box, value in zip(boxes, values.ravel(), strict=True):
            box.fill(f"{value:.6f}")
    with page.expect_navigation():
        page.click("form.answers button[type=submit]")


def has_loaded(image):
    return image.evaluate("async image => (await image.decode(), image.naturalWidth)") == 300


@pytest.mark.usefixtures("real_server")
def test_a_network_is_written_assigned_corrected_and_regraded(prof, open_page, live, room, expect):
    prof.goto("/teach/nn")
    press(prof, "Exercises", "link")
    check(prof)
    press(prof, "New exercise", "link")
    # The students' numbers are random, and each planted error must show in every cell.
    telling = "require(abs(dW1) > 0.02)\nrequire(abs(delta1) * a1 ** 2 > 0.01)\neta ="
    prof.fill(TEXT, THREE_LAYERS.replace("W1 - eta", "W1 + eta").replace("eta =", telling, 1))
    prof.set_input_files("[name=files]", NET)
    expect(prof.locator(".sheet .statement img")).to_be_visible()
    expect(prof.locator(".findings")).to_contain_text("10 steps are asked.")
    prof.keyboard.type("Three layers")
    expect(prof.locator(".sheet .statement img")).to_have_attribute("alt", "Three layers")
    prof.get_by_label("Mistakes").check()
    expect(prof.locator("[data-panel=mistakes]")).to_contain_text("skipped-activation-gradient")
    check(prof)
    prof.fill("#editor-slug", "layers")
    press(prof, "Save")
    press(prof, "Assign it", "link")
    prof.fill("#title", "HW")
    press(prof, "Save the assignment")

    problem = f"{COURSE}/assignments/hw/problems/layers"
    givens = {}
    for name in ("ada", "bob"):
        student = open_page()
        sign_in(student, live.site, name)
        student.goto("/courses/nn/hw/layers")
        assert has_loaded(student.get_by_alt_text("Three layers"))
        givens[name] = student.inner_text(".givens")
        config = getattr(room, name).get(problem)["config"]
        hand_in(student, on_paper(config, skips_slope=name == "bob"))
    assert givens["ada"] != givens["bob"]
    [bobs, adas] = room.prof.get("/attempts")["items"]
    assert (adas["first_error"], bobs["first_error"]) == ("W1_new", "delta1")
    assert bobs["steps"]["delta1"]["mistake"] == "skipped-activation-gradient"
    expect(student.locator("#step-delta1 .feedback")).to_contain_text("slope")
    assert (room.grade("ada"), room.grade("bob")) == (9, 8)

    prof.goto("/teach/nn/exercises/layers")
    expect(prof.locator("#editor-restored")).to_be_hidden()
    prof.fill(TEXT, prof.input_value(TEXT).replace("W1 + eta", "W1 - eta"))
    with prof.expect_navigation():
        prof.keyboard.press("ControlOrMeta+s")
    expect(prof.locator("main")).to_contain_text("2 attempts still have their marks")
    check(prof)
    press(prof, "Regrade", "link")
    press(prof, "Preview who moves")
    assert (room.grade("ada"), room.grade("bob")) == (9, 8)
    press(prof, "Apply the regrade")
    assert (room.grade("ada"), room.grade("bob")) == (10, 9)
    student.reload()
    assert student.inner_text(".givens") == givens["bob"]


def test_an_error_is_shown_at_its_line_above_the_last_preview(prof, room, expect):
    save(room.prof)
    prof.goto(EDITOR)
    expect(prof.locator("#step-y")).to_be_visible()
    # The worksheet's styles are on this page too, and must leave its lists alone.
    expect(prof.locator(".lines li").last).to_have_css("display", "flex")
    prof.fill(TEXT, NEURON.replace("W @ x", "W @ u"))
    expect(prof.locator(".mirror .at-fault")).to_have_text("z = W @ u")
    expect(prof.locator("#step-y")).to_be_visible()
    check(prof)
    prof.get_by_role("button", name="Line 8").click()
    prof.keyboard.type("z = 2 * W @ x")
    expect(prof.locator(".mirror .at-fault")).to_have_count(0)
    prof.get_by_label("Key").check()
    expect(prof.locator("#solution")).to_contain_text("22")
    defaults = prof.text_content(".givens")
    for _ in range(2):  # One draw in 361 has the default numbers.
        with prof.expect_response("**/exercise-preview"):
            prof.get_by_role("button", name="A student's numbers").click()
        if prof.text_content(".givens") != defaults:
            break
    expect(prof.locator(".givens")).not_to_have_text(defaults)


def test_a_draft_survives_a_reload_and_a_closed_tab_until_it_is_saved(prof, room, expect):
    prof.goto("/teach/nn/new-exercise")
    prof.fill(TEXT, NEURON + "\nunfinished")
    prof.fill("#editor-slug", "neuron")
    prof.set_input_files("[name=files]", NET)
    expect(prof.locator("#editor-pictures li")).to_have_count(1)
    typed = prof.input_value(TEXT)
    prof.reload()
    assert prof.input_value(TEXT) == typed

    tab = prof.context.new_page()
    tab.goto("/teach/nn/new-exercise")
    expect(tab.locator("#editor-restored")).to_be_visible()
    with tab.expect_navigation():
        tab.get_by_role("button", name="Save").dblclick()
    saved = room.prof.get(OWN)
    assert (saved["version"], saved["text"], [*saved["pictures"]]) == (1, typed, ["my-net.png"])
    expect(tab.locator("#editor-unsaved")).to_be_hidden()
    tab.goto("/teach/nn/new-exercise")
    expect(tab.locator("#editor-restored")).to_be_hidden()

    tab.goto(EDITOR)
    tab.fill(TEXT, "second thoughts")
    tab.reload()
    expect(tab.locator("#editor-unsaved")).to_be_visible()
    tab.get_by_role("button", name="Discard the draft").click()
    tab.reload()
    assert tab.input_value(TEXT) == typed


def test_a_draft_that_a_colleague_s_version_overtook_is_compared_first(prof, room, expect):
    save(room.prof)
    prof.goto(EDITOR)
    mine = NEURON.replace("sum(z)", "max(z)")
    prof.fill(TEXT, mine)
    save(room.prof, NEURON.replace("sum(z)", "prod(z)"), 200)
    prof.reload()
    press(prof, "Save")
    expect(prof.locator(".differences .danger")).to_have_text("-y = prod(z)")
    assert (prof.input_value(TEXT), room.prof.get(OWN)["version"]) == (mine, 2)
    check(prof)
    prof.reload()
    press(prof, "Save")
    assert room.prof.get(OWN)["text"] == mine


def test_pasted_pictures_each_get_a_name_and_saving_keeps_the_caret(prof, room, expect):
    save(room.prof)
    prof.goto(EDITOR)
    paste = """(area, bytes) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png"));
        area.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    prof.locator(TEXT).evaluate(paste, list(b"no picture"))
    expect(prof.locator("#editor-upload-fault")).to_contain_text("not a PNG or JPEG")
    for count, colour in enumerate(("red", "blue"), start=1):
        prof.locator(TEXT).evaluate(paste, list(picture(colour=colour)))
        expect(prof.locator(".sheet .statement img")).to_have_count(count)
    prof.get_by_role("button", name="Remove image.png").click()
    expect(prof.locator(".findings")).to_contain_text("image.png. Upload it.")
    prof.locator(TEXT).evaluate("area => area.setSelectionRange(10, 10)")
    press(prof, "Save")
    assert [*room.prof.get(OWN)["pictures"]] == ["image-2.png"]
    prof.keyboard.type(", again")
    assert prof.input_value(TEXT).startswith("# A neuron, again\n")


def test_the_preview_comes_back_by_itself_after_a_refusal(prof, room, expect):
    save(room.prof)
    refusal = {"status": 429, "headers": {"Retry-After": "1"}, "json": {"detail": "Wait."}}
    prof.route("**/exercise-preview", lambda route: route.fulfill(**refusal), times=1)
    prof.goto(EDITOR)
    expect(prof.locator(".findings")).to_have_text("Wait.")
    expect(prof.locator(".findings")).to_contain_text("2 steps are asked.")
