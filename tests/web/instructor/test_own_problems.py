"""The instructor's own title, introduction and numbers, on the assignment form."""

import html
import re

import pytest
from werkzeug.datastructures import MultiDict

from grader.web.instructor.grids import Grid, Layout
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.databases import on_sqlite
from tests.support.forms import Form, send
from tests.support.school import ASSIGNMENT, PROBLEM, RIGHT, TEXTBOOK

NEW, EDIT = "/teach/nn/new-assignment", "/teach/nn/assignments/hw/edit"
SAVE = {"save": "", "title": "HW", "p1.slug": "p"}


def begin(prof, exercise, variant="default"):
    added = send(prof, NEW, prof.get(NEW), {"exercise": exercise})
    return send(prof, NEW, added, {"p1.variant": variant})


def own(cells):
    return {f"p1.config.{name}": text for name, text in cells.items()}


def config_of(classroom):
    return classroom.prof.get(ASSIGNMENT)["problems"][0]["config"]


def numbers_box(page):
    box = re.search(r'name="p1.variant".*?</select>', page.text, re.S)[0]
    return html.unescape(re.search(r"selected>(.*?)</option>", box)[1])


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (0.1 + 0.2, "numbers"),
        ([1e-06, -3], "numbers"),
        ([[1], [2]], "numbers"),
        ([[[1, 2]], [[3, 4]]], "numbers"),
        ([[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]], "numbers"),
        (False, "flag"),
        ("relu", "words"),
        ([" the", "7", "猫"], "words"),
        ({"a": [1, 2], "b": [3, 4]}, "table"),
        (None, "literal"),
        ([], "literal"),
        ([[1, 2], [3]], "literal"),
        ([[[[[1]]]]], "literal"),
        ({"a": {"b": [1, "c"]}}, "literal"),
        ("two\nlines", "literal"),
    ],
)
def test_any_value_comes_back_from_its_boxes(value, kind):
    layout = Layout.of(value)
    grid = Grid("k", "k", MultiDict(layout.values("k")), given=[9, 9])
    assert (layout.kind, grid.is_own) == (kind, True)
    assert repr(grid.read()) == repr(value)


def test_four_axes_are_drawn_slice_by_slice():
    grid = Grid("K", "K", MultiDict(), given=[[[[1, 2]], [[3, 4]]], [[[5, 6]], [[7, 8]]]])
    shown = {
        place: [[box.placeholder for box in row] for row in rows]
        for place, rows in grid.slices.items()
    }
    assert shown == {
        (0, 0): [["1", "2"]],
        (0, 1): [["3", "4"]],
        (1, 0): [["5", "6"]],
        (1, 1): [["7", "8"]],
    }


@on_sqlite
def test_every_exercises_numbers_survive_the_form(prof, classroom, catalogue):
    for plugin in catalogue:
        problem = TEXTBOOK | {"exercise": plugin.id, "config": plugin.configure()}
        stored = classroom.assign(problem)
        assert send(prof, EDIT, prof.get(EDIT), {"save": ""}).status_code == 303, plugin.id
        assert classroom.prof.get(ASSIGNMENT) == stored
        classroom.prof.delete(ASSIGNMENT)


@on_sqlite
@pytest.mark.parametrize(
    ("exercise", "typed", "config"),
    [
        (
            "mlp-forward",
            {"W1[0,1]": "１/４", "activation[]": "tanh"},
            {"W1": [[1, 0.25], [-1, 1]], "activation": "tanh"},
        ),
        ("attention", {"causal[]": "false"}, {"causal": False}),
        ("sampling", {"top_k[]": "2", "logits[size 0]": "3"}, {"top_k": 2, "logits": [1, 3, -1]}),
        (
            "tiny-transformer",
            {"tokens[0]": "hi", "embeddings[0,0]": "hi", "embeddings[0,2]": "−1"},
            {"tokens": ["hi", "各"], "embeddings": {"hi": [2, -1], "分工": [0, 2], "各": [1, 0]}},
        ),
    ],
)
def test_each_kind_of_value_can_be_typed(prof, classroom, exercise, typed, config):
    assert send(prof, NEW, begin(prof, exercise), own(typed) | SAVE).status_code == 303
    assert config_of(classroom) == config


@on_sqlite
def test_sizes_change_and_nothing_typed_is_lost(prof, classroom):
    page = send(prof, NEW, begin(prof, "mlp-forward"), own({"x[size 0]": "3", "W1[size 0]": "3"}))
    page = send(prof, NEW, page, own({"x[2]": "7", "W1[2,0]": "8"}) | SAVE)
    assert (page.status_code, Form(page).invalid) == (422, {"p1.config.W1[2,1]"})
    for size in ("1", "many", "0", "99999999"):
        page = send(prof, NEW, page, own({"x[size 0]": size}) | SAVE)
        assert page.status_code == 422
    send(prof, NEW, page, own({"x[size 0]": "3", "W1[2,1]": "9"}) | SAVE)
    assert config_of(classroom) == {"x": [2, 1, 7], "W1": [[1, -1], [-1, 1], [8, 9]]}

    cleared = send(prof, EDIT, prof.get(EDIT), {"clear": "p1.config.x"})
    assert "Expected shape" in send(prof, EDIT, cleared, SAVE).text
    send(prof, EDIT, send(prof, EDIT, cleared, {"clear": "p1.config.W1"}), SAVE)
    assert config_of(classroom) is None


@on_sqlite
def test_blank_boxes_keep_the_values_that_they_showed(prof, classroom):
    typed = own({"x[0]": "5"}) | {"p1.variant": "second-input"}
    send(prof, NEW, begin(prof, "mlp-forward"), typed | SAVE)
    assert config_of(classroom) == {"x": [5, 1]}


@on_sqlite
def test_an_optional_value_can_be_left_out(prof, classroom, catalogue):
    sampling = catalogue.find("sampling")
    preset = next(each for each in sampling.presets if sampling.configure(each)["top_k"])
    page = begin(prof, "sampling", preset)
    assert 'name="p1.config.top_k[none]"' in page.text
    send(prof, NEW, page, own({"top_k[none]": "on"}) | SAVE)
    assert config_of(classroom) == {"top_k": None}


@on_sqlite
def test_a_word_cannot_have_two_rows(prof):
    page = send(prof, NEW, begin(prof, "tiny-transformer"), own({"embeddings[1,0]": "各"}) | SAVE)
    assert "Each row needs a word of its own." in page.text


@on_sqlite
def test_the_numbers_box_says_what_students_get(prof):
    page = begin(prof, "mlp-forward", "per-student")
    for typed, said in [
        (own({"activation[]": "tanh"}), "Different for each student"),
        (own({"W1[0,0]": "1", "W2[0,0]": "1"}), "Different for each student: only x, b1, b2"),
        (own({"x[0]": "1", "b1[0]": "1", "b2[0]": "1"}), "The same for all: your own numbers"),
        ({"p1.seed": "7"}, "The same for all: variant 7"),
    ]:
        page = send(prof, NEW, page, typed)
        assert numbers_box(page) == said


@on_sqlite
def test_students_read_the_title_and_introduction_as_text(app, site, prof, classroom):
    classroom.assign()
    attempt = classroom.ada.submit(RIGHT)["id"]
    introduction = (
        "A **spam** filter with $x^2$.\r\n\r\n{{ 7 * 191 }} {% raw %} <script>alert(1)</script> "
        r"[link](javascript:alert(1)) $\text{<img src=x>}$ $\href{javascript:alert(1)}{x}$"
    )
    typed = {"p1.title": "<i>Spam</i>", "p1.introduction": introduction, "save": ""}
    assert send(prof, EDIT, prof.get(EDIT), typed).status_code == 303
    assert classroom.ada.get(PROBLEM)["introduction"] == introduction.replace("\r", "")

    ada = type(prof)(app).sign_in_as(site, "ada")
    for path in ("/courses/nn/hw", "/attempts", f"/attempts/{attempt}", "/courses/nn/hw/p"):
        page = ada.get(path).text
        assert "&lt;i&gt;Spam&lt;/i&gt;" in page, path
        assert "<i>" not in page
    assert "A <strong>spam</strong> filter with" in page
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in page
    assert "{{ 7 * 191 }} {% raw %} &lt;script&gt;" in page
    assert not any(bad in page for bad in ("<script>alert", "<img src=x", '="javascript:'))


@pytest.mark.slow
def test_in_a_browser(page, live):
    sign_in(page, live.site, "prof", "instructor")
    page.goto("/teach/new")
    page.fill("#title", "NN")
    page.get_by_role("button", name="Create the course").click()
    page.goto(NEW)
    page.fill("#title", "HW")
    page.select_option("#exercise", "softmax-loss")
    page.get_by_role("button", name="Add and adjust").click()
    page.get_by_text("Your own numbers", exact=True).click()
    said = page.get_by_label("Numbers", exact=True).locator("option:checked")

    page.get_by_label("label", exact=True).fill("0")
    assert said.text_content() == "Different for each student: only logits"
    page.get_by_label("Size of logits along axis 1").fill("5")
    assert said.text_content() == "The same for all: your own numbers"
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for place in range(1, 6):
        page.get_by_label(f"logits {place}", exact=True).fill(str(place))
    assert_accessible(page)
    assert_fits_phone(page)
    page.get_by_role("button", name="Save the assignment").dblclick()
    page.get_by_text("The assignment is saved.").wait_for()
    page.goto("/courses/nn/hw/softmax-loss")
    assert page.locator(".givens td").all_text_contents() == ["1", "2", "3", "4", "5"]
    assert page.goto("/courses/nn/hw-2").status == 404
