"""What each kind of line means, and what is refused, with its line and its fix."""

import ast
import json
import time
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import AuthorError, InputError
from grader.formulas import FormulaError
from grader.marking import formula_of, latex_of, symbols_of, worked_solution
from grader.plugins import STARTER, formula_plugin, review
from tests.support.formulas import plugin_of, problem_of, solution_of, text_of
from tests.support.marking import marked, statuses


def test_literals_are_givens_and_anything_else_is_a_step():
    problem = problem_of("""
        a = -1/4
        M = [[0, -inf], [1/3, +2]]
        n = 96 * 11
        half = 1 / 2.0
        _hidden = softmax(M)
        row = 2 * [a, _hidden[0, 0]]
    """)
    assert problem.config == {"a": -0.25, "M": [[0, "-inf"], [1 / 3, 2]]}
    assert problem.solution() == {"n": 1056, "half": 0.5, "row": [-0.5, 2]}
    json.dumps(problem.describe(), allow_nan=False)


def test_names_are_kept_as_they_were_typed_and_may_repeat_a_functions():
    problem = problem_of(
        "单价 = [1, 3]\nϕ = 2\ncheck = 1\nvar = var(单价) * φ\nη = var(单价) + var"
    )
    assert (list(problem.config), problem.solution()) == (
        ["单价", "ϕ", "check"],
        {"var": 2, "η": 3},
    )


def test_a_comment_is_a_label_and_latex_in_strings_survives():
    plugin = plugin_of(r"""
        W = [[1, 2],   # the weights
             [3, 4]]
        y = sum(W)     # $\delta_3$, not # a comment
        mistake(y, 4, "Use $\tau$ and $\xi$ # too")
    """)
    wording = plugin.wording(plugin.pose(plugin.configure()))
    assert (wording.label("W"), wording.label("y")) == (
        "the weights",
        r"$\delta_3$, not # a comment",
    )
    assert wording.feedback("wrong-y") == r"Use $\tau$ and $\xi$ # too"


def test_only_a_givens_value_is_put_into_the_statement():
    statement = "{{ x }} {{w}} {{ y }} {{ 7*7 }} {% if x %} {{ x.__class__ }} {# a #}"
    plugin = plugin_of("x = [1/3, -2]\nw = 0.5\ny = w * x", statement)
    shown = plugin.wording(plugin.pose(plugin.configure())).statement
    assert shown == "[1/3, −2] 0.5 {{ y }} {{ 7*7 }} {% if x %} {{ x.__class__ }} {# a #}"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("```", "~~~~"),
        lambda text: text.replace(" = ", "\u00a0=\u3000").replace("network", "Network "),
        lambda text: text.replace("\nx", "\n\nx").replace(")  ", ")\t").rstrip(),
    ],
)
def test_a_file_as_it_is_really_saved_means_the_same(saved):
    clean, other = (formula_plugin("a", text, 1) for text in (STARTER, saved(STARTER)))
    problems = [plugin.pose(plugin.configure()) for plugin in (clean, other)]
    assert problems[0].solution() == problems[1].solution()
    assert clean.describe(problems[0]) == other.describe(problems[1])


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(0.1 + 0.2 - 0.3 > 0) + 2 * (0.1 + 0.2 == 0.3)", 2),
        ("(1 > 0) + (2 > 0) - (3 > 0) * 5", -3),
        ("round([0.5, 1.5, 2.5, 0.7 * 5, 1.15 * 10])", [0, 2, 2, 4, 12]),
        ("[0.3 // 0.1, 0.3 % 0.1, -7 // 2, -7 % 2]", [3, 0, -4, 1]),
        ("argmax([0.3, 0.1 + 0.2])", 0),
        ("argmax([[[1, 5], [5, 0]], [[0, 0], [0, 2]]], axis=(1, 2))", [1, 3]),
        ("softmax([0, -inf, 0])", [0.5, 0, 0.5]),
        ("concatenate([[1], [2, 3]])", [1, 2, 3]),
    ],
)
def test_an_expression_has_its_value_on_paper(expression, value):
    assert solution_of(f"y = {expression}") == {"y": value}


def test_noise_does_not_give_relu_a_slope():
    block = "x = [0.1, 0.2, -0.3]\nz = sum(x)\nL = relu(z)\nd = grad(L, z)"
    assert solution_of(block)["d"] == 0


def test_a_gradient_is_a_constant_to_a_later_one():
    block = "w = 3\nL = w ** 2\ng = grad(L, w)\nw1 = w - 0.25 * g\nL1 = w1 ** 2\ng1 = grad(L1, w)"
    assert solution_of(block)["g1"] == 3


def test_a_choice_is_answered_in_words_and_later_lines_read_its_position():
    problem = problem_of('s = [1, 4]\npet = choice(["cat", "dog"], argmax(s))\nv = 10 * s[pet]')
    assert problem.solution() == {"pet": "dog", "v": 40}
    result = marked(problem, {"pet": "cat", "v": 10})
    assert statuses(result) == {"pet": "wrong", "v": "follow_through"}


def test_a_configuration_replaces_givens_by_name():
    block = "x = [1, 2]\nw = [3, 4]\ny = w @ x"
    assert problem_of(block, {"x": [1, 1, 1], "w": [1, 2, 3]}).solution() == {"y": 6}
    for config, cause in [
        ({"x": [1]}, "Line 8: The shapes"),
        ({"y": 1}, "no such key"),
        ({"x": [1, "a"]}, "Expected a number"),
        ({"x": [[1], [1, 2]]}, "Expected a number"),
    ]:
        with pytest.raises(InputError, match=cause):
            problem_of(block, config)


def test_variants_stay_on_their_grid_and_meet_what_is_required():
    plugin = plugin_of("""
        x = vary([1, 2], -1, 1, step=0.1)
        require(x[0] > x[1])
        h = relu(x + 0.5)
        y = 1 / (x[0] - 0.3)
    """)
    drawn = [plugin.configure(seed)["x"] for seed in range(25)]
    assert plugin.configure()["x"] == [1, 2]
    assert len(set(map(tuple, drawn))) > 15
    for first, second in drawn:
        assert -1 <= second < first <= 1
        assert (first, second) == (round(first, 1), round(second, 1))
        assert first != 0.3
        assert -0.5 not in (first, second)


def test_when_no_draw_works_the_author_is_told_why():
    plugin = plugin_of("x = vary(9, 0, 5)\ny = 2 * x\nrequire(y > 10)")
    found = review(plugin)
    assert not found.can_vary
    assert "line 8 fails" in str(found.warnings[0])
    assert "default numbers" in str(found.warnings[0])
    with pytest.raises(AuthorError, match=r"line 8 fails.*`default`"):
        plugin.configure(1)


@pytest.mark.parametrize(
    ("block", "warning"),
    [
        ("x = [[1], [2]]\nW = [[1, 2], [3, 4]]\nb = [1, 2]\nz = W @ x + b", "Line 9: A column and"),
        ("z = [[1], [2]]\np = softmax(z)", "Line 7: This softmax runs along an axis of length 1"),
        ("x = vary([1, 2], 1, 90)\nh = relu([0, 1] * x)", "ReLU's kink in h"),
        ("x = vary(1, 1, 2)\ny = 2 * x", "2 different keys"),
        ("x = [1, 2]\nd = x[:, None] - x", None),
    ],
)
def test_a_trap_is_pointed_out(block, warning):
    warnings = [str(each) for each in review(plugin_of(block)).warnings]
    assert [warning in each for each in warnings] == [True] * bool(warning)


def test_the_starter_has_nothing_to_warn_of():
    assert review(formula_plugin("a", STARTER, 1)).warnings == []


def test_columns_headings_and_symbols_follow_the_formulas():
    problem = problem_of("""
        x = [1, 2]
        W_hh = [[1, 0], [2, 1]]
        other = [3, 4, 5]
        y_hat = tanh(W_hh @ x)
        delta3 = sum(y_hat) / sqrt(2)
        dx = grad(delta3, x)
        names(W_hh, rows=["a", "b"])
    """)
    assert problem.work.columns >= {"x", "y_hat", "dx"}
    assert "other" not in problem.work.columns
    assert problem.work.headings["W_hh"].rows == ("a", "b")
    symbols = symbols_of(problem)
    assert (symbols.of("y_hat"), symbols.of("delta3")) == (r"\hat{y}", r"\delta_{3}")
    assert symbols.of("dx") == r"\frac{\partial \delta_{3}}{\partial x}"
    assert "W_{hh}" in latex_of(problem.asked[0], symbols)[0]


@pytest.mark.parametrize(
    ("expression", "formula"),
    [
        ("(a - b) * a * (1 - b ** 2)", "(a − b) × a × (1 − b²)"),
        ("a - (b - a) / (a * b)", "a − (b − a) / (a × b)"),
        ("-(a + b) ** 3 + exp(-a)", "(−(a + b)^3) + e^(−a)"),
        ("W.T @ (a * b) * a", "(Wᵀ (a × b)) × a"),
        ("sum(W, axis=0) + W[:, -1]", "sum(W, axis=0) + W[:, −1]"),
        ("reshape(concatenate([a, b]), (2, 2))", "reshape(concatenate([a, b], 0), (2, 2))"),
    ],
)
def test_a_formula_names_its_inputs_and_keeps_its_brackets(expression, formula):
    problem = problem_of(f"a = [1, 2]\nb = [3, 5]\nW = [[1, 2], [3, 4]]\ny = {expression}")
    assert formula_of(problem.asked[0]) == f"y = {formula}"


REFUSED = [
    ("x₁ = 1", "Write x1"),
    ("y = x ^ 2", "Type ** in place of ^"),
    ("lambda = 0.1", "Write lam"),
    ("y = lambda * x", "Write lam"),
    ("x = [3, 4]", "set already, on line 6"),
    ("y = sum(0 * log([0, 1]))", "0 * log(0)"),
    ("y = 1 / (x - 1)", "undefined"),
    ("y = 2 × x", "Type * in place of ×"),
    ("y = [1，2]", "Type , in place of ，"),
    ("y = 2x", "* or @"),
    ("y = (x + 1", "brackets"),
    ("  y = x", "indented"),
    ("y = np.exp(x)", "Write exp(…) by itself"),
    ("y = x.shape", "Only .T"),
    ("y = ln(x)", "Did you mean log"),
    ("y = X + 1", "Did you mean x"),
    ("y = x(1 - x)", "no function"),
    ("y = later\nlater = 1", "no value until line 8"),
    ("x += 1", "new name"),
    ("for i in x: y = i", "no loops"),
    ("import os", "no loops"),
    ("y = __import__('os')", "not defined"),
    ("y = [i for i in x]", "not part of the format"),
    ("y = 'x'", "Expected a number"),
    ("y = 0,5", "decimals with a point"),
    ("y = 0 < x < 2", "one comparison"),
    ("y = x[x > 1]", "cannot pick cells"),
    ("y = x[2]", "count from 0"),
    ("y = x[0.5]", "whole number"),
    ("y = x[5:]", "no cells"),
    ("y = x + [1, 2, 3]", "[2], [3]"),
    ("y = [[1, 2, 3]] @ x", "matrix product"),
    ("y = [[1, 2], [3]]", "differ in length"),
    ("y = sum(x, axis=3)", "does not fit"),
    ("y = softmax(3)", "does not fit"),
    ("y = cross_entropy(x, [0, 1])", "does not fit"),
    ("y = sum(x, dim=0)", "sum(x, axis=None, keepdims=False)"),
    ("y = [[x]] * 2", "call it _y"),
    ("y = x - inf", "must be finite"),
    ("y = grad(x, x)", "one number"),
    ("k = 1; L = sum(x); y = grad(L, k)", "L does not depend on k"),
    ("y = 2 * vary(1, 0, 2)", "line by itself"),
    ("y = vary(1, 5, 2)", "low must not pass high"),
    ("y = choice(['a', 'b'], 2)", "from 0 to 1"),
    ("y = x * 2; mistake(y, [1, 2, 3], 'No.')", "different shapes"),
    ("y = x * 2; names(y, rows=['a'])", "one heading for each"),
    ("y = x * 2; decimals(40)", "from 0 to 12"),
    ("print(x)", "no name"),
]
TOO_LARGE = [
    "y = eye(100000)",
    "y = 9 ** 9 ** 9",
    "y = 1" + "0" * 5000,
    "_a = reshape(eye(40), -1); y = outer(_a, _a)",
    "_a = reshape(eye(40), -1); y = sum(_a[:, None] * _a)",
    "_a = reshape(eye(40), -1); y = sum(eye(2)[_a[:, None], _a])",
    "y = sum(diag(reshape(eye(100), -1)))",
    "y = sum(eye(100) @ eye(100))",
    "y = sum(cumprod(eye(100)))",
    "y = conv2d(eye(3), eye(2), padding=15000)",
    "y = conv_transpose2d(eye(3), eye(2), stride=15000)",
    "y = eye(50)",
    "y = " + "(" * 500 + "x" + ")" * 500,
    "y = " + "-" * 9000 + "x",
    "y = " + "+".join("x" * 9000),
    "y = [" + ",".join(["x[0] + 1"] * 3000) + "]",
    "; ".join(f"y{n} = x" for n in range(500)),
    "y = x # " + "a" * 50_000,
]


@pytest.mark.parametrize(("line", "cause"), REFUSED)
def test_a_fault_is_refused_with_its_line_and_fix(line, cause):
    with pytest.raises(FormulaError) as refusal:
        plugin_of(f"x = [1, 2]\n{line}\nlast = 2 * x")
    assert refusal.value.line == 7
    assert cause in str(refusal.value.errors["text"])


@pytest.mark.parametrize("line", TOO_LARGE, ids=lambda line: line[:40])
def test_too_much_is_refused_quickly_and_before_it_is_allocated(line):
    def refuse():
        with pytest.raises(FormulaError) as refusal:
            plugin_of(f"x = [1, 2]\n{line}")
        assert refusal.value.line == 7

    start = time.process_time()
    refuse()
    assert time.process_time() - start < 1
    tracemalloc.start()
    try:
        refuse()
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "title"),
        ("# A\n\ny = 1 + 1", 3, "```network"),
        (text_of("x = 1"), 5, "Nothing is asked"),
        (text_of("y = 1 + 1") + "```network\n```", 8, "second network block"),
    ],
)
def test_a_file_of_the_wrong_form_is_refused(text, line, cause):
    with pytest.raises(FormulaError, match=cause) as refusal:
        formula_plugin("a", text, 1)
    assert refusal.value.line == line


def expressions():
    leaves = st.sampled_from(["a", "v", "M", "2", "0.5", "-3"])

    def bigger(smaller):
        signs = st.sampled_from(["+", "-", "*", "/", "@"])
        forms = ["tanh({})", "abs({})", "sum({})", "sum({}, axis=0)", "({}).T", "({})[-1]"]
        forms += ["-({})", "({}) ** 2", "max({}, axis=-1, keepdims=True)", "({})[None, ::-1]"]
        return st.builds("({}) {} ({})".format, smaller, signs, smaller) | st.builds(
            str.format, st.sampled_from(forms), smaller
        )

    return st.recursive(leaves, bigger, max_leaves=6)


class _AsArrays(ast.NodeTransformer):
    def visit_Constant(self, node):
        is_number = type(node.value) is float or node.value in (2, 3)
        return ast.parse(f"array({node.value!r}, float)", mode="eval").body if is_number else node


@settings(derandomize=True, max_examples=150, deadline=None)
@given(expressions())
def test_a_random_expression_agrees_with_numpy(expression):
    givens = {"a": 1.5, "v": [1, -2], "M": [[0.5, 3], [-1, 2]]}
    block = "".join(f"{name} = {value}\n" for name, value in givens.items())
    block += f"_y = ({expression}) * 1\ny = reshape(_y, -1)"
    source = ast.unparse(_AsArrays().visit(ast.parse(expression)))
    try:
        with np.errstate(all="ignore"):
            expected = eval(source, vars(np) | {k: np.array(v, float) for k, v in givens.items()})
    except (ValueError, IndexError, TypeError):
        expected = np.nan
    if np.isfinite(expected).all():
        np.testing.assert_allclose(solution_of(block)["y"], np.ravel(expected), rtol=1e-12)
    else:
        with pytest.raises(FormulaError):
            plugin_of(block)


PIECES = [*"()[],:.+-*/@=<#\"'\n ", "x", "y", "1", "0", "inf", "None", "**", "axis=", ".T", "₁"]
PIECES += ["grad(", "sum(", "vary(", "softmax(", "conv2d(", "choice(", "mistake(", "\nz = "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=30))
def test_any_text_gives_an_exercise_or_an_error_with_its_line(typed):
    text = text_of(f"x = [1, 2]\ny = sum(x)\nw = {typed}")
    try:
        plugin = formula_plugin("a", text, 1)
    except FormulaError as error:
        line = error.line
    else:
        line = len(worked_solution(plugin.pose(plugin.configure())))
    assert 1 <= line <= len(text.splitlines()) + 1


@pytest.mark.parametrize(
    "block",
    [
        f"x = {[1] * 900}\nh = x / 7\ny = sum(outer(h, {[2] * 20}), axis=1)",
        f"x = {[[1] * 28] * 28}\nh = x / 7\ny = conv2d(h, x[:5, :5]) + conv2d(h, x[-5:, :5])",
    ],
    ids=["outer", "conv2d"],
)
def test_a_text_is_refused_if_its_tolerances_would_fill_the_memory(block):
    with pytest.raises(FormulaError, match="too long to mark"):
        plugin_of(block)


def test_the_gradient_by_one_entry_is_written_with_a_one_hot_vector():
    problem = problem_of("w = [3, 4]\n_L = w[1] ** 2\ng = grad(_L, w)")
    assert formula_of(problem.asked[0]) == "g = 2 × w[1] × one_hot(1)"


@pytest.mark.parametrize(
    "expression", ["max(x[0] - 3, 0)", "max(0, x)", "min(x[0], x[1] - 3)", "max(x, x)"]
)
def test_max_of_two_values_is_not_taken_for_max_along_an_axis(expression):
    with pytest.raises(FormulaError, match=r"imum\(a, b\)"):
        plugin_of(f"x = [1, 2]\ny = {expression}")


@pytest.mark.parametrize(("axis", "cautions"), [("0", 1), ("axis=0", 0), ("-1", 0)])
def test_an_author_is_warned_of_a_max_that_looks_like_relu(axis, cautions):
    assert len(plugin_of(f"x = [1, 2]\ny = max(x, {axis})").cautions) == cautions


@pytest.mark.parametrize("heading", ["## Hints", "### Hint", "## Hint:", "## 提示"])
def test_a_hint_stays_out_of_the_statement_however_it_is_headed(heading):
    text = f"# Sums ##\nAdd.\n```network\ny\u200b = 1 + 2\n```\n{heading}\nCount on.\n"
    plugin = formula_plugin("sums", text, 1)
    wording = plugin.wording(plugin.pose(plugin.configure()))
    assert (wording.title, wording.statement, wording.hint) == ("Sums", "Add.", "Count on.")


@pytest.mark.parametrize(
    ("layer", "by", "formula"),
    [
        ("conv2d(X, K, padding=1)", "K", "conv2d(X, dY, stride=1, padding=1)"),
        ("conv2d(X, K)", "X", "conv_transpose2d(dY, K, stride=1)"),
        ("conv_transpose2d(X, K)", "K", "conv2d(dY, X, stride=1, padding=0)"),
        ("max_pool2d(X, 2)", "X", "max_unpool2d(dY, X, 2, stride=2)"),
        ("avg_pool2d(X, 2)", "X", "avg_unpool2d(dY, 2, stride=2)"),
    ],
)
def test_the_gradient_of_a_sliding_window_is_written_as_a_book_has_it(layer, by, formula):
    givens = "X = [[1, 2, 0], [3, 5, 1], [0, 2, 4]]\nK = [[1, -1], [0, 2]]"
    backward = f"_L = sum(Y ** 2)\ndY = grad(_L, Y)\ng = grad(_L, {by})"
    problem = problem_of(f"{givens}\nY = {layer}\n{backward}")
    assert formula_of(problem.asked[-1]) == f"g = {formula}"
