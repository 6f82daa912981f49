"""The pages draw an exercise as its formulas have it: columns, symbols, headings and slices."""

import html
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from grader.marking import Rules, latex_of, steps_with_formulas, symbols_of
from grader.plugins.catalogue import load_catalogue
from grader.web import figures
from grader.web.app import create_app
from grader.web.figures.typesetting import spelt
from tests.support.browser import PHONE, assert_accessible, assert_fits_phone, sign_in
from tests.support.formulas import plugin_of, problem_of, text_of
from tests.support.programs import need_module
from tests.support.school import Classroom
from tests.support.visitor import Visitor

COURSE_PROBLEMS = Path(__file__).parents[2] / "formulas" / "course_problems.jsonl"
SHEET = "/courses/nn/hw/p"
PROBLEM = {"slug": "p", "exercise": "columns", "points": 10, "variant": "default"}
# z = [4, 7, 1234], and the gradient of L by z is 2z.
COLUMNS = r"""
    x = [2, 1]                                # input $x_0$ <i>
    W = [[1, 2], [3, 1], [600, 34]]
    η = 1/3
    单价 = [[[1, -inf]], [[inf, 0]]]
    z = W @ x                                 # logits $\delta_3$
    _squares = z ** 2
    _doubled = 2 * z
    L = sum(_squares)
    dz = grad(L, z)
    总和 = η * L
    pick = choice(["$\alpha$ <b>", "dog", "cow"], argmax(z))
    mistake(z, _doubled, "You doubled $W_1 x$ <u>.")
    names(z, rows=["cat", "$\beta$ <s>", "cow"])
    show_formulas()
"""


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formulas")
    (folder / "columns.md").write_text(text_of(COLUMNS), encoding="utf-8")
    for case in map(json.loads, COURSE_PROBLEMS.read_text(encoding="utf-8").splitlines()):
        (folder / f"{case['id']}.md").write_text(case["text"], encoding="utf-8")
    loaded = load_catalogue([folder])
    assert not loaded.faults
    return loaded


def notation_of(block):
    plugin = plugin_of(block)
    problem = plugin.pose(plugin.configure())
    return figures.Notation(problem, plugin.wording(problem))


def seen(page):
    """The text that a person sees or hears, without what only the browser reads."""
    spoken = re.findall(r'aria-label="([^"]*)"', page.text)
    return html.unescape(" ".join([re.sub(r"<[^>]*>", "", page.text), *spoken]))


@pytest.mark.slow
def test_every_exercise_is_drawn_with_its_solution(catalogue, ada):
    assert len([*catalogue]) >= 22 + 33
    for plugin in catalogue:
        page = ada.get(f"/practice/{plugin.id}?solution=1")
        assert page.status_code == 200, plugin.id
        assert not re.search(r"[$\\]|(?<!\w)_[a-zA-Z]", seen(page)), plugin.id
        assert '<div class="equation"><math' in page.text, plugin.id
        assert '<div class="equation"><code' not in page.text, plugin.id


@pytest.mark.parametrize(
    ("line", "typeset"),
    [
        ("y = W @ x + x", r"y=W\,x+x"),
        ("y = (x - 1) * x", r"y=(x-1)\odotx"),
        ("y = x @ x", r"y=x\cdotx"),
        ("y = k * W.T", r"y=k\times{W}^{\top}"),
        ("y_hat = (k + 1) / sqrt(k)", r"\hat{y}=\frac{k+1}{\sqrt{k}}"),
        ("y = (1 / k) ** 2", r"y={\left(\frac{1}{k}\right)}^{2}"),
        ("y = exp(-k) ** k", r"y={(e^{-k})}^{k}"),
        ("y = k * 1e-12", r"y=k\times(1\times10^{-12})"),
        ("y = log2(k // 2)", r"y=\log_{2}\left(\left\lfloor\frac{k}{2}\right\rfloor\right)"),
    ],
)
def test_a_formula_is_typeset_as_on_paper(line, typeset):
    problem = problem_of(f"k = 3\nx = [1, 2]\nW = [[1, 2], [3, 4]]\n{line}")
    [latex] = latex_of(problem.steps[-1], symbols_of(problem))
    assert latex.replace(" ", "") == typeset


def test_no_two_names_look_alike():
    notation = notation_of("W1 = 2\nW_1 = 3\n_h = W1 * W_1\nh = _h + 1")
    assert [notation.name(name) for name in ("W1", "W_1", "h", "_h")] == ["W₁", "W_1", "h", "h′"]


def test_a_gradient_keeps_a_letter_of_its_own():
    notation = notation_of("w = 2\nz = w * 3\nL = z ** 2\ndelta1 = grad(L, z)\ndw = grad(L, w)")
    assert (notation.name("delta1"), notation.name("dw")) == ("δ₁", "∂L/∂w")
    assert "<mfrac>" in notation.symbol("delta1").html
    [latex] = latex_of(notation.problem.steps[-1], symbols_of(notation.problem))
    assert spelt(latex) == "∂L/∂w=δ₁×3"


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (r"the error $\delta_3$", "the error δ₃"),
        (r"$\hat{y}$ and $W^{(2)}$", "ŷ and W⁽²⁾"),
        (r"$\frac{a+b}{\sqrt{d}}$", "(a+b)/√d"),
        ("costs $5 or $6", "costs $5 or $6"),
        (r"\$x\$ and *y*", "$x$ and *y*"),
    ],
)
def test_latex_has_a_plain_form(words, text):
    assert figures.plain(words) == text
    assert ("<math" in figures.inline(words)) == ("$" not in text)


def test_a_hidden_loss_is_stated_but_not_a_step_that_only_a_mistake_reads():
    block = 'x = 3\n_L = x * x\n_half = x / 2\ndx = grad(_L, x)\nmistake(dx, _half, "Halved.")'
    assert [step.name for step in steps_with_formulas(problem_of(block))] == ["_L"]


def test_the_diagram_has_only_steps_that_a_student_can_place(app):
    notation = notation_of(
        """
        x = 1
        _a = x + 1
        _b = _a * 2   # twice $a_1$
        h = tanh(_b * x)
        _L = h ** 2
        dx = grad(_L, x)
        """
    )
    with app.test_request_context():
        drawn = ElementTree.fromstring(figures.draw_flow(notation))
    assert [title.text for title in drawn.iter("title")] == [
        "x → b: twice a₁",
        "b, x → h",
        "h → ∂L/∂h: gradient with respect to h",
        "h, ∂L/∂h → δ(h): gradient before the activation of h",
        "δ(h), x → ∂L/∂b: gradient with respect to b",
        "∂L/∂b → ∂L/∂a: gradient with respect to a",
        "δ(h), b, ∂L/∂a → ∂L/∂x",
    ]


@pytest.mark.parametrize(
    ("lines", "biases"),
    [
        ("W = [[1, 2], [3, 4], [5, 6]]\nh = relu(W @ x)", None),
        ("W = [[1, 2], [3, 4], [5, 6]]\nb = [7, 8, 9]\nh = b + W @ x", [7, 8, 9]),
        ("W = [[1, 2], [3, 4], [5, 6]]\nb = [7, 8, 9]\nh = x @ W.T + b", [7, 8, 9]),
        ("W = [[1, 3, 5], [2, 4, 6]]\nz = x @ W\nh = softmax(z)", None),
        ("W = [[1, 3, 5], [2, 4, 6]]\nb = 7\nh = W.T @ x + b", [7, 7, 7]),
        ("X = [[1, 2], [3, 4]]\nW = [[1, 2], [3, 4], [5, 6]]\nh = tanh(W @ X)", None),
    ],
)
def test_a_dense_layer_is_drawn_in_any_notation(lines, biases):
    network = figures.find_network(problem_of(f"x = [2, 1]\n{lines}"))
    [layer] = network.layers
    assert layer.weights.tolist() == [[1, 3, 5], [2, 4, 6]]
    assert (layer.biases if biases is None else layer.biases.tolist()) == biases
    assert ("b = " in figures.draw_network(network, "")) == bool(biases)


def test_a_product_alone_is_no_network(catalogue):
    for exercise in ("attention", "affine-collapse", "swiglu", "yeh-attention"):
        plugin = catalogue.find(exercise)
        assert figures.find_network(plugin.pose(plugin.configure())) is None, exercise


def test_a_worksheet_shows_forward_formulas_and_no_key(classroom, ada):
    classroom.assign(PROBLEM)
    page = ada.get(SHEET)
    formulas = re.findall(r'<div class="equation">(.*?)</div>', page.text)
    assert ["".join(re.sub("<.*?>", "", each).split()) for each in formulas] == [
        "z=Wx",
        "squares=z2",
        "L=sum(squares)",
        "总和=η×L",
        "pick:argmax(z)",
    ]
    text = seen(page)
    assert all(given in text for given in ("1/3", "单价[1]", "−∞"))
    assert not re.search("1234|2468|doubled", text)


def test_the_marks_are_typeset_and_stay_text_on_every_page(classroom, ada):
    classroom.assign(PROBLEM)
    boxes = {"z[0]": "8", "z[1]": "14", "z[2]": "2468", "pick[0]": r"$\alpha$ <b>", "key": "k"}
    marked = ada.post(SHEET, boxes, follow_redirects=True)
    [attempt] = classroom.prof.get("/attempts")["items"]
    prof = Visitor(classroom.app).sign_in_as(classroom.site, "prof", "instructor")
    staff = prof.get(f"/teach/nn/attempts/{attempt['id']}")
    insight = prof.get("/teach/nn/assignments/hw")
    for page in (marked, ada.get(f"/attempts/{attempt['id']}"), staff, insight):
        assert page.status_code == 200
        assert "You doubled <math" in page.text
        assert not re.search("<[ibus]>", page.text)
        assert "$" not in re.sub(r"(?s)<pre>.*?</pre>|value=\".*?\"", "", page.text)


def test_tokens_head_the_rows_but_never_the_token_to_be_picked(catalogue):
    plugin = catalogue.find("next-token")
    problem = plugin.pose(plugin.configure())
    notation = figures.Notation(problem, plugin.wording(problem))
    assert notation.layout("round2.layer1.shares", (3, 3)).row_headings == ["歡迎", "各", ""]
    assert notation.layout("round1.scores", (2,)).column_headings == ["位", "自"]


@pytest.mark.parametrize(
    ("exercise", "asked", "demands"),
    [
        ("lost-information", "h", "0.5"),
        ("mlp-backprop", "z", "grad.W1"),
        ("mlp-backprop", "grad.W1", "new."),
        ("relu-kink", "y_relu", "$x = 0$"),
        ("next-token", "round1.scores", "round2"),
        ("context-swap", "first.scores", "winner"),
        ("parameter-count", "weights", "`total`"),
        ("softmax-loss", "loss", "`grad`"),
    ],
)
def test_a_statement_leaves_out_what_is_not_asked(catalogue, exercise, asked, demands):
    plugin = catalogue.find(exercise)
    usual, fewer = (plugin.pose(plugin.configure(), r) for r in (Rules(), Rules(ask=(asked,))))
    for language in ("en", "zh-Hans", "zh-Hant"):
        assert demands in plugin.wording(usual, language).statement
        assert demands not in plugin.wording(fewer, language).statement


def test_a_column_with_any_names_is_typed_kept_and_marked_on_a_phone(open_page, live):
    expect = need_module("playwright.sync_api").expect
    Classroom(live.site, create_app(live.site)).assign(PROBLEM)
    page = open_page(viewport=PHONE, permissions=["clipboard-read", "clipboard-write"])
    sign_in(page, live.site, "ada")
    page.goto(SHEET)
    z, dz = (page.locator(f"#step-{name} input.box") for name in ("z", "dz"))
    first, second = (z.nth(place).bounding_box() for place in (0, 1))
    assert first["x"] == second["x"]
    assert first["y"] < second["y"]
    expect(z.nth(1)).to_have_accessible_name("z, entry 2: β <s>")

    z.first.focus()
    for text in ("4", "7", "1234"):
        page.keyboard.type(text)
        page.keyboard.press("ArrowDown")
    page.keyboard.type("1522821")
    page.keyboard.press("Enter")
    page.evaluate("navigator.clipboard.writeText('8\\n14\\n1')")
    page.keyboard.press("Control+V")
    expect(dz.nth(1)).to_have_value("14")
    page.fill('[name="总和[0]"]', "507607")
    page.get_by_role("radio", name="cow").check()
    page.reload()
    expect(page.locator('[name="总和[0]"]')).to_have_value("507607")
    with page.expect_navigation():
        page.click("form.answers button[type=submit]")

    expect(page.locator("#result")).to_contain_text("The first wrong step is ∂L/∂z.")
    expect(page.locator(".step .sign")).to_have_text([*"✓✓✓✓✓✓✗✓✓"])
    assert_fits_phone(page)
    assert_accessible(page)
