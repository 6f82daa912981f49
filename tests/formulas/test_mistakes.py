"""Mistakes are named and charged once in any notation. The wrong answers are worked in numpy."""

import numpy as np
import pytest

from tests.support.formulas import problem_of
from tests.support.marking import marked, mistakes, statuses

x, b, target = np.array([1, -2]), np.array([0.5, -1]), np.array([1, 0])
W, U = np.array([[0.5, 0.2], [-0.3, 0.1]]), np.array([[1, 2], [-1, 0.5]])
GIVENS = "x = [1, -2]\nb = [0.5, -1]\nt = [1, 0]\nW = [[0.5, 0.2], [-0.3, 0.1]]\n"
GIVENS += "U = [[1, 2], [-1, 0.5]]\n"
z = W @ x + b
h = np.tanh(z)
dy = U @ h - target
dh = U.T @ dy
NETWORK = "z = W @ x + b\nh = tanh(z)\ny = U @ h\nL = sum((y - t) ** 2) / 2\n"
SCORES, MASK = W @ U.T, np.array([[0, -np.inf], [0, 0]])
ATTENTION = "M = [[0, -inf], [0, 0]]\n_S = W @ U.T / sqrt(2) + M\ny = softmax(_S)"


def softmax(scores, axis=-1):
    return np.exp(scores) / np.exp(scores).sum(axis, keepdims=True)


def hand_in(block, **answers):
    problem = problem_of(GIVENS + block, ask=list(answers))
    return marked(problem, {k: np.round(v, problem.decimals).tolist() for k, v in answers.items()})


@pytest.mark.parametrize(
    ("block", "wrong", "mistake"),
    [
        ("y = W @ x + b", W.T @ x + b, "transposed-weights"),
        ("y = b + x @ W", W @ x + b, "transposed-weights"),
        ("y = W @ x + b", W @ x, "dropped-bias"),
        ("y = tanh(W @ x + U @ t + b)", np.tanh(W @ x + U @ target), "dropped-bias"),
        ("y = sigmoid(W @ x + b)", z, "skipped-activation"),
        ("y = U @ maximum(0, W @ x + b)", U @ z, "skipped-activation"),
        ("h = relu(W @ x + b)\ny = U @ h", (U @ z.clip(0)).clip(0), "activation-on-output"),
        ("y = x + U @ tanh(W @ x)", U @ np.tanh(W @ x), "dropped-residual"),
        ("y = -log(softmax(b)[1])", -np.log10(softmax(b)[1]), "log-base-10"),
        ("y = softmax(W, axis=0)", softmax(W), "softmax-wrong-axis"),
        ("y = var(x)", x.var(ddof=1) * 1, None),  # with two entries, the plain sum is the same
        ("y = var(W)", W.var(ddof=1), "sample-variance"),
        ("y = rmsnorm(x)", x / np.linalg.norm(x), "sum-for-mean"),
        ("y = conv2d(W, U)", (W * U[::-1, ::-1]).sum().reshape(1, 1), "flipped-kernel"),
        (ATTENTION, softmax(SCORES / 2**0.5), "no-mask"),
        (ATTENTION, softmax(SCORES + MASK), "missing-scale"),
        (ATTENTION, softmax(SCORES / 2 + MASK), "wrong-scale"),
        (ATTENTION, softmax(np.tril(SCORES) / 2**0.5), "mask-as-zero"),
        (ATTENTION, np.tril(softmax(SCORES / 2**0.5)), "mask-after-softmax"),
        ("_L = sum(x ** 2)\ny = x - 0.1 * grad(_L, x)", 1.2 * x, "gradient-ascent"),
        ('y = W @ x + b\nmistake(y, W @ x, "Mine.")', W @ x, "wrong-y"),
        ('y = choice(["a", "b"], 1)\nmistake(y, 0, "Mine.", id="mine")', "a", "mine"),
    ],
)
def test_a_mistake_is_named(block, wrong, mistake):
    if isinstance(wrong, str):
        result = marked(problem_of(GIVENS + block), {"y": wrong})
    else:
        result = hand_in(block, y=wrong)
    assert (result["first_error"], mistakes(result).get("y")) == ("y", mistake)


@pytest.mark.parametrize(
    ("dz", "mistake"),
    [
        (dh, "skipped-activation-gradient"),
        (U @ dy * (1 - h**2), "transposed-weights"),
        (-dh * (1 - h**2), "sign-slip"),
    ],
)
def test_a_mistake_in_an_unasked_gradient_is_named_and_costs_once(dz, mistake):
    result = hand_in(NETWORK + "dW = grad(L, W)\ndb = grad(L, b)", dW=np.outer(dz, x), db=dz)
    assert mistakes(result) == {"dW": mistake}
    assert statuses(result) == {"dW": "wrong", "db": "follow_through"}


@pytest.mark.parametrize(("use", "is_mask"), [("softmax", True), ("argmax", False), ("max", False)])
def test_minus_infinity_is_a_mask_only_on_the_way_to_a_softmax(use, is_mask):
    problem = problem_of(f"s = [1, 3, 2]\n_rest = where(s == 3, -inf, s)\ny = {use}(_rest)")
    assert any("mask" in twin.mistake for twin in problem.twins) == is_mask


def test_a_forgotten_path_is_named():
    block = "q = 3 * b[0]\nf = q * q + 5 * q\ndq = grad(f, q)"
    assert [mistakes(hand_in(block, dq=dq)) for dq in (3, 5)] == [{"dq": "forgotten-path"}] * 2


@pytest.mark.parametrize(
    ("lines", "sign"),
    [
        ("dz = grad(L, z)\ndW = grad(L, W)", 1),
        ("dW = grad(L, W)\ndz = grad(L, z)", 1),
        ("dz = -grad(L, z)\ndW = grad(L, W)", -1),
    ],
)
def test_a_slip_in_one_gradient_costs_only_that_one(lines, sign):
    dz = (dh * (1 - h**2) + [0.3, 0]).round(3)
    result = hand_in(NETWORK + lines, dz=sign * dz, dW=np.outer(dz, x))
    assert statuses(result) == {"dz": "wrong", "dW": "follow_through"}


def test_a_gradient_follows_the_students_forward_pass():
    own = h.round(3) + np.array([0.1, 0])
    y = (U @ own).round(3)
    dz = U.T @ (y - target) * (1 - own**2)
    result = hand_in(NETWORK + "dz = grad(L, z)", h=own, y=y, dz=dz)
    assert statuses(result) == {"h": "wrong", "y": "follow_through", "dz": "follow_through"}


def test_a_share_that_rounds_to_zero_does_not_break_its_gradient():
    block = "s = [9, 0]\np = softmax(s)\n_L = -log(p[1])\nds = grad(_L, s)"
    problem = problem_of(block, decimals=3)
    assert marked(problem, {"p": [1, 0], "ds": [1, -1]})["score"] == 1
    assert marked(problem, {"p": [1, 0], "ds": [0.5, -0.5]})["score"] == 0.5


def sigmoid(scores):
    return 1 / (1 + np.exp(-scores))


@pytest.mark.parametrize(
    ("block", "wrong", "mistake"),
    [
        ("y = 1 / (1 + exp(-(W @ x + b)))", z, "skipped-activation"),
        ("z = W @ x + b\ny = where(z > 0, z, 0)", z, "skipped-activation"),
        ("z = W @ x + b\ny = z * (z > 0)", z, "skipped-activation"),
        ("y = exp(x / 2) / sum(exp(x / 2))", x / x.sum(), "softmax-without-exp"),
        ("d = 2\ny = softmax(W @ U.T / d ** 0.5)", softmax(SCORES), "missing-scale"),
        ("y = softmax(1 / sqrt(2) * (W @ U.T))", softmax(SCORES / 2), "wrong-scale"),
        ("y = mean(x ** 2) ** 0.5", 2.5, "missing-root"),
        ("y = sum(U) / 4", 2.5, "sum-for-mean"),
        ("n = 2\ny = -sum(x ** 2) / n", -5, "sum-for-mean"),
        ("y = sum(x ** 2) / 2", 5, None),
        ("y = avg_pool2d(U, 2)", [[2.5]], "sum-for-mean"),
        ("h = tanh(b)\ny = U @ x * (1 - h ** 2)", U @ x, "skipped-activation-gradient"),
        ("h = sigmoid(b)\ny = U @ x * h * (1 - h)", U @ x, "skipped-activation-gradient"),
        ("z = W @ x + b\ny = U @ x * (z > 0)", U @ x, "skipped-activation-gradient"),
        ("gate = sigmoid(b)\ny = (1 - gate) * x", x, None),
        ("y = W - 0.5 * outer(b, x)", W + 0.5 * np.outer(b, x), "gradient-ascent"),
        ("w = [3, 1]\ny = w + 0.5 * (4 - w @ x) * x", 1.5 * x, None),
        ("w0 = 3\nw1 = 2\ny = w0 + w1 * x", 2 * x, "dropped-bias"),
        ("w0 = [3, 1]\nmu = 0.9\ny = w0 + mu * x", 0.9 * x, None),
    ],
)
def test_a_mistake_goes_by_what_a_formula_means(block, wrong, mistake):
    result = hand_in(block, y=wrong)
    assert (result["first_error"], mistakes(result).get("y")) == ("y", mistake)


SOFTMAXES = [
    "p = exp(b) / sum(exp(b))",
    "e = exp(b)\np = e / sum(e)",
    "_e = exp(b - max(b))\n_s = sum(_e)\np = _e / _s",
]


@pytest.mark.parametrize("lines", SOFTMAXES)
def test_a_gradient_follows_a_slip_in_a_softmax_that_is_spelt_out(lines):
    own = softmax(b).round(3) + np.array([0.1, 0])
    result = hand_in(f"{lines}\n_L = -log(p[0])\ndb = grad(_L, b)", p=own, db=own - target)
    assert statuses(result) == {"p": "wrong", "db": "follow_through"}


@pytest.mark.parametrize("order", [1, -1])
def test_the_powers_of_a_softmax_have_a_gradient_of_their_own(order):
    gradients = "\n".join(["db = grad(L, b)", "de = grad(L, e)"][::order])
    key = problem_of(f"{GIVENS}{SOFTMAXES[1]}\nL = -log(p[0])\n{gradients}").solution()
    assert key["db"] == pytest.approx(softmax(b) - target)
    assert key["de"] == pytest.approx((softmax(b) - target) / np.exp(b))


def test_a_gradient_follows_a_slip_in_a_sigmoid_that_is_spelt_out():
    own = sigmoid(b).round(3) + np.array([0.2, 0])
    block = "a = 1 / (1 + exp(-b))\n_L = a @ x\ndb = grad(_L, b)"
    result = hand_in(block, a=own, db=x * own * (1 - own))
    assert statuses(result) == {"a": "wrong", "db": "follow_through"}
    assert mistakes(hand_in(block, db=x)) == {"db": "skipped-activation-gradient"}


def test_a_mistake_that_fits_a_hundred_places_in_a_line_is_tried_at_few_of_them():
    line = " + ".join(["(" + " + ".join(["tanh(b)"] * 10) + ")"] * 10)
    assert len(problem_of(f"{GIVENS}y = {line}").twins) < 20
    assert mistakes(hand_in(f"y = {line}", y=100 * b)) == {"y": "skipped-activation"}


def test_a_softmax_that_is_asked_line_by_line_is_followed_line_by_line():
    block = f"{SOFTMAXES[1]}\nL = p @ x\ndp = grad(L, p)\nde = grad(L, e)\ndb = grad(L, b)"
    dp, e = x + np.array([1, 0]), np.exp(b)
    de = (dp - dp @ softmax(b)) / e.sum() + np.array([0, 0.5])
    result = hand_in(block, dp=dp, de=de, db=de * e)
    assert statuses(result) == {"dp": "wrong", "de": "wrong", "db": "follow_through"}
    assert result["steps"]["de"]["cells"] == ["follow_through", "wrong"]


def test_powers_that_go_by_two_names_keep_all_their_paths():
    block = "e = exp(b)\nf = e\np = f / sum(f)\nL = sum(e) - log(p[0])\nde = grad(L, e)"
    expected = 1 + (softmax(b) - target) / np.exp(b)
    assert problem_of(GIVENS + block).solution()["de"] == pytest.approx(expected)
