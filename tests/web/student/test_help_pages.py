"""Help as a student meets it: in the worksheet's form, and in Chromium."""

import re
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.browser import PHONE, assert_accessible, assert_fits_phone, sign_in
from tests.support.programs import need_module
from tests.support.school import NO_RELU

PRACTICE, SHEET = "/practice/mlp-forward", "/courses/nn/hw/p"
SLIP = {"z[0]": "1", "z[1]": "-1", "h[0]": "1", "h[1]": "0", "y[0]": "7"}


def test_a_step_is_checked_alone_and_only_once_its_mark_is_settled(ada, classroom):
    ones = dict.fromkeys(["z[0]", "z[1]", "h[0]", "h[1]"], "1")

    def marks(page):
        return re.findall(r'<div class="step (\w*) ', page.text)

    assert marks(ada.post(PRACTICE, ones | {"help": "check:0:h"})) == ["wrong", "", ""]
    later = ada.post(PRACTICE, ones | {"y[0]": "4", "help": "check:0:h"})
    assert marks(later) == ["wrong", "follow_through", ""]
    assert marks(ada.post(PRACTICE, ones, follow_redirects=True)) == ["wrong", "", "missing"]


def test_help_on_an_assignment_is_off_and_a_stale_button_submits_nothing(ada, classroom, prof):
    classroom.assign()
    assert 'name="help"' not in ada.post(SHEET, SLIP, follow_redirects=True).text
    refused = ada.post(SHEET, SLIP | {"y[0]": "3", "help": "check:0:y"})
    assert refused.status_code == 403
    assert 'name="y[0]" value="3"' in refused.text
    [attempt] = classroom.prof.get("/attempts")["items"]
    classroom.prof.patch("/courses/nn/assignments/hw", {"help": "always"})
    kinds = re.findall(r'name="help" value="(\w+)', ada.get(SHEET).text)
    assert set(kinds) == {"rule", "working"}
    assert "Check my lines" in ada.post(SHEET, SLIP | {"help": "working:0:y"}).text
    assert "Checked working" in prof.get(f"/teach/nn/attempts/{attempt['id']}").text


def test_the_solution_opens_at_the_first_wrong_step_beside_the_students_value(ada):
    page = ada.get(ada.post(PRACTICE, SLIP).location.replace("#result", "&solution=1")).text
    solution = page[page.index('id="solution"') :]
    assert re.findall(r"<details ?(open)?>", solution)[:3] == ["", "", "open"]
    assert re.search(r"y₁ = 1×2 \+ 0×1 \+ 1 = 3 <span[^>]*>✗ You wrote 7<", solution)
    assert 'id="unaided"' in ada.get("/progress").text


def test_the_attempt_keeps_its_marks_while_its_working_is_checked(ada):
    asked = SLIP | {"help": "working:0:y"}
    opened = ada.post(ada.post(PRACTICE, SLIP).location, asked).text
    [check] = re.findall(r'class="card cell-lines" method="post" action="([^"]*)"', opened)
    checked = ada.post(unescape(check), asked | {"line:1": "2", "checked": "yes"}).text
    [back] = re.findall(r'value="back" formaction="([^"]*)"', checked)
    assert '<div class="step wrong ' in ada.post(unescape(back), SLIP | {"help": "back"}).text


def test_the_insight_page_has_a_practice_link_that_students_can_follow(ada, classroom, prof):
    classroom.assign()
    classroom.bob.submit(NO_RELU)
    [link] = re.findall(r'href="(/mistakes/[^"]*)"', prof.get("/teach/nn/assignments/hw").text)
    assert link == "/mistakes/skipped-activation/practice?course=nn"
    assert re.fullmatch(r"/practice/[\w-]+\?variant=\d+", ada.get(link).location)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def fill_in(page, answers):
    for step, cells in answers.items():
        for place, cell in enumerate(cells):
            page.fill(f'[name="{step}[{place}]"]', f"{cell:.3f}")


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 800}, PHONE], ids=["desk", "phone"])
@pytest.mark.slow
def test_a_slip_inside_the_transformers_unasked_mix_is_found(open_page, live, viewport):
    expect = need_module("playwright.sync_api").expect
    page = open_page(viewport=viewport)
    sign_in(page, live.site, "ada")
    page.goto("/practice/tiny-transformer")
    # The second token takes 0.237 of the first one's 1.414, which is 0.335. Ada has 0.533.
    fill_in(page, {"layer1.shares": [1, 0, 0.237, 0.763]})
    page.fill('[name="layer1.out[2]"]', "0.533")
    press(page, "Check this step: layer1.out")
    press(page, "Show your working: layer1.out, row 2, column 1")
    mix = page.locator("details", has=page.locator("summary", has_text="layer1.mix"))
    line = mix.locator("li", has_text="0.237×").first
    line.locator("input").fill("0.533")
    assert not re.search(r"0\.33|1\.414", page.locator("form.cell-lines").inner_text())
    press(page, "Check my lines")
    expect(page.locator("li.wrong")).to_have_count(1)
    expect(line).to_have_class("wrong")
    expect(page.locator("#result")).to_be_in_viewport()
    assert not re.search(r"0\.33|1\.414", page.content())
    assert_fits_phone(page)
    assert_accessible(page)
    press(page, "Back to the worksheet")
    expect(page.locator('[name="layer1.out[2]"]')).to_have_value("0.533")
    press(page, "Check this step: layer1.out")
    press(page, "Show your working: layer1.out, row 2, column 1")
    expect(line.locator("input")).to_have_value("0.533")


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 800}, PHONE], ids=["desk", "phone"])
@pytest.mark.slow
def test_a_named_mistake_is_cleared_through_practice(open_page, live, catalogue, viewport):
    expect = need_module("playwright.sync_api").expect
    page = open_page(viewport=viewport)
    sign_in(page, live.site, "ada")
    page.goto(PRACTICE)
    page.focus('[name="z[1]"]')
    lit = page.locator(".source").evaluate_all("cells => cells.map(cell => cell.dataset.cell)")
    assert set(lit) == {"x[0]", "x[1]", "W1[1]", "W1[3]", "b1[1]"}
    fill_in(page, {"z": [1, -1], "h": [1, -1], "y": [2]})
    press(page, "Check my answers")
    for state in ("1 of 2 done", "Cleared"):
        page.get_by_role("link", name="Practise this mistake").first.click()
        page.wait_for_url("**/practice/*variant=*")
        address = urlsplit(page.url)
        plugin = catalogue.find(address.path.rpartition("/")[2])
        problem = plugin.pose(plugin.configure(parse_qs(address.query)["variant"][0]))
        fill_in(page, {step.name: step.key.flat for step in problem.asked})
        press(page, "Check my answers")
        page.get_by_role("link", name="Your progress").click()
        expect(page.locator("#mistakes li")).to_contain_text(state)
    assert_fits_phone(page)
    assert_accessible(page)
