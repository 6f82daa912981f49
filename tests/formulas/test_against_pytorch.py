"""Every function of the format, forward and backward, and seeded random networks."""

import ast

import numpy as np
import pytest

from grader.formulas.functions import FUNCTIONS
from grader.marking import worked_solution
from grader.plugins.check.report import check_batches
from tests.support.formulas import in_pytorch, problem_of
from tests.support.programs import need_module
from tests.support.working import evaluated

torch = need_module("torch")

SHAPES = {"s": (), "v": (3,), "u": (2,), "c": (2, 1), "M": (2, 3), "N": (3, 2), "S": (3, 3)}
SHAPES |= {"T": (2, 2, 3), "I": (2, 4, 3), "K": (2, 2, 2), "F": (2, 2, 2, 2), "B": (2, 2, 3, 3)}
EXPRESSIONS = """
M + v; M - c; c * v; M / (c * c + 1); s - M; (M * M + 1) ** v; v ** 3; 2 ** v; -v; v % 0.7; v % s
M @ v; u @ M; v @ v; M @ N; T @ v; u @ T; T @ N; N @ T; M.T @ u; S @ S.T @ v; (M @ N).T
v[1]; v[-1] * v; M[:, 1:]; M[::2, None, 0]
v[[0, 0, 2]]; M[[0, 1], [2, 2]]
T[..., 0]; S[argmax(v)]
exp(v); log(v * v); log2(v * v); sqrt(M * M + 1); abs(M); sin(M); cos(M); tanh(M); sigmoid(M)
relu(M); gelu(M); silu(M); softplus(M); leaky_relu(M, 0.2); round(v) * v; (M > v) * M
softmax(v); softmax(M, axis=0); softmax(T, axis=1); softmax(where(eye(3), -inf, S)); log(softmax(M))
log(softmax(v)[1]); log(softmax(M, axis=0)[[0, 1, 1], [0, 1, 2]]); log(softmax(v)) * v
log(sigmoid(v)); log(1 - sigmoid(v)); cross_entropy(v, 1)
maximum(M, v); maximum(0, M); maximum(v, v * 1); minimum(c, M); clip(M, -0.5, 0.5)
where(M > 0, v, c)
sum(M); sum(M, axis=0); sum(T, axis=(0, 2), keepdims=True); sum(T, axis=1); sum(s); sum(M, axis=-1)
mean(M, axis=1); mean(T); var(v); var(M, axis=0, keepdims=True); var(T, axis=(1, 2))
prod(v); prod(M, axis=1); prod(relu(v)); max(M); max(M, axis=1)
min(T, axis=0, keepdims=True)
max(concatenate([v, v])); cumprod(M); sort(v); sort(M, axis=0); outer(u, v); diag(v); diag(S)
reshape(M, (3, -1)); concatenate([u, v]); concatenate([M, c], axis=-1); concatenate([M, S])
conv2d(S, K[0]); conv2d(I, K, stride=2, padding=1); conv2d(I, F); conv2d(B, F, padding=(1, 0))
conv_transpose2d(M, K[0], stride=2); conv_transpose2d(T, F); conv_transpose2d(B, F, stride=2)
max_pool2d(S, 2, stride=1); max_pool2d(I, 2)
max_pool2d(relu(S) * 0 + S[0, 0], 2); avg_pool2d(I, 2, 1)
rmsnorm(M, 0.01); rmsnorm(v); layernorm(M, eps=0.01)
"""
CASES = [each.strip() for each in EXPRESSIONS.strip().replace("\n", ";").split(";")]


def network(random, expressions, leaves):
    """Each leaf is also a step, so that what is made from it can be replayed and batched."""
    lines = []
    for name in leaves:
        numbers = random.normal(size=SHAPES[name]).round(3).tolist()
        lines += [f"{name}0 = {numbers}", f"_{name} = {name}0 * 1"]
    lines += [*expressions, "L = sum(sin(_out + 1))"]
    return "\n".join([*lines, *(f"_d{name} = grad(L, {name}0)" for name in leaves)])


def with_hidden_names(expression):
    tree = ast.parse(expression)
    names = [node for node in ast.walk(tree) if getattr(node, "id", "") in SHAPES]
    leaves = sorted({node.id for node in names})
    for node in names:
        node.id = f"_{node.id}"
    return ast.unparse(tree), leaves


def assert_same_as_pytorch(block):
    problem, theirs = problem_of(block, decimals=10), in_pytorch(torch, block)
    for step in problem.steps:
        if step.name in theirs:
            np.testing.assert_allclose(
                step.key, theirs[step.name], atol=1e-9, strict=True, err_msg=f"{step.name}\n{block}"
            )
    check_batches(problem)
    return problem


def test_no_function_is_left_out():
    assert [name for name in FUNCTIONS if f"{name}(" not in EXPRESSIONS] == []


@pytest.mark.parametrize("case", CASES)
def test_value_gradient_and_working(case):
    expression, leaves = with_hidden_names(case)
    problem = assert_same_as_pytorch(
        network(np.random.default_rng(1), [f"_out = {expression}"], leaves)
    )
    for worked in worked_solution(problem):
        for line, value in zip(worked.lines, worked.step.key.flat, strict=True):
            working = line.replace("≈", "=").partition(" = ")[2].rsplit(" = ", 1)[0]
            assert evaluated(working) == pytest.approx(value, abs=1e-6), line


LAYERS = [
    *("{a} + {b}", "{a} * {b}", "{a} - _v", "{a} / (1 + {b} ** 2)", "tanh({a} @ _S + _v)"),
    *("relu({a}) + {b}", "sigmoid({a}) * _c", "softmax({a}, axis=0)", "layernorm({a}, 0.1)"),
    *("{a} - mean({b}, axis=1, keepdims=True)", "{a} @ {b}.T @ {a} / 9", "maximum({a}, {b} / 2)"),
    *(
        "outer({a}[:, 0], {b}[1])",
        "concatenate([{a}[:, :1], {b}[:, 1:]], axis=1)",
        "{a}[[1, 0]] * _s",
    ),
]


@pytest.mark.parametrize("seed", range(25))
def test_a_random_network(seed):
    random = np.random.default_rng(seed)
    names, lines = ["_M"], []
    for number in range(7):
        layer = random.choice(LAYERS).format(a=names[-1], b=random.choice(names))
        names.append(f"{'_' * random.integers(2)}h{number}")
        lines.append(f"{names[-1]} = {layer}")
    lines.append(f"_out = {names[-1]} + _M + _v + _c + _s + _S[:2]")
    block = network(random, lines, "MvcsS")
    asked = [f"d{n} = grad(L, {name})" for n, name in enumerate(random.permutation(names)[:3])]
    assert_same_as_pytorch("\n".join([block, *asked]))
