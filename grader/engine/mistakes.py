"""The known mistakes that a recorded step allows, found in every node of it.

Some belong to an operation, as its twins: ReLU can be skipped. Others belong to a pattern, in any
notation: a given that is added to a product is a bias, and can be dropped. A mistake is written
as the same call with one node replaced.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np

from grader.engine.activations import NONLINEAR
from grader.engine.arithmetic import (
    add,
    as_call,
    constant,
    divide,
    exp,
    identity,
    multiply,
    negative,
    sqrt,
    subtract,
    sum_of_paths,
    where,
)
from grader.engine.graph import Call, Given, Node, Read, shape_of, value_of
from grader.engine.images import conv2d
from grader.engine.linear import affine, linear, matmul
from grader.engine.norms import layernorm, rmsnorm
from grader.engine.operation import Operand, Operation
from grader.engine.reductions import averaged, variance
from grader.engine.shapes import broadcast, index, shape, transpose, transposed
from grader.engine.softmax import softmax
from grader.engine.values import Value, operand

Found = Iterator[tuple[str, Operand]]

# Where the graph cannot tell a weight from an input, or a bias from any other number, the names
# that every book uses can.
_INPUT = re.compile(r"(x|input|inputs|data|tokens)(_?\d*|_\w+)", re.IGNORECASE)
_WEIGHT = re.compile(r"_?(new[._])?(W|theta|θ|Θ|Ω|Omega)")
_BIAS = re.compile(r"_?(new[._])?(b(_\w+|[a-z]?\d*)|(bias|beta|β)\w*|(w|phi|φ|theta|θ)_?0)")
_RATE = re.compile(r"lr|eta|η|alpha|α|rate|learning_rate|step_size")
_LARGEST_BLOCK = 80  # nodes between the two ends of a residual connection
_HIDES = -1e4  # a score this low stands for −∞


def known_mistakes(step: Read, users: Sequence[Read]) -> Iterator[tuple[str, Call]]:
    """Each mistake in each place, then in all its places. `users` are the steps that use it."""
    root = step.call
    places: dict[str, list[tuple[Call, Node]]] = {}
    for call in root.calls:
        found = [*_twins(call), *_by_pattern(call, is_backward=bool(step.gradient))]
        if call is root:
            found += _of_whole_step(step, users)
        for mistake, wrong in found:
            if mistake in ("no-mask", "mask-as-zero") and not _may_be_scores(step, call, users):
                continue
            value = wrong if isinstance(wrong, Value) else constant(wrong)
            places.setdefault(mistake, []).append((call, broadcast(value, call.shape).node))
    for mistake, swaps in places.items():
        for call, wrong in swaps:
            yield mistake, as_call(root.replacing({call: wrong}))
        if len(everywhere := dict(swaps)) > 1:
            yield mistake, as_call(_made_everywhere(root, everywhere))


def _made_everywhere(root: Call, swaps: dict[Call, Node]) -> Node:
    """A wrong node may rest on others, which are then wrong too."""
    new: dict[Node, Node] = {}
    for call in root.calls:
        wrong = swaps.get(call, call)
        new[call] = wrong.replacing(new) if isinstance(wrong, Call) else wrong
    return new[root]


def _twins(call: Call) -> Found:
    for mistake, twin in call.operation.twins:
        yield mistake, operand(Call(twin, call.args, call.settings, call.shape))


def _by_pattern(call: Call, *, is_backward: bool) -> Found:
    patterns = _BACKWARD if is_backward else _FORWARD
    for pattern in patterns.get(call.operation, ()):
        yield from pattern(call, *call.args)


def _seen_through(arg: Any) -> Any:
    """What a value is, whether or not it was written as a step of its own."""
    while isinstance(arg, Read) or _is(arg, identity):
        arg = arg.call if isinstance(arg, Read) else arg.args[0]
    return arg


def _is(arg: Any, *operations: Operation) -> bool:
    return isinstance(arg, Call) and arg.operation in operations


def _leaf(arg: Any) -> Given | Read | None:
    """The given or step that it is, or is a part or the transpose of."""
    while _is(arg, index, transposed):
        arg = arg.args[0]
    return arg if isinstance(arg, Given | Read) else None


def _is_named(arg: Any, pattern: re.Pattern[str]) -> bool:
    leaf = _leaf(arg)
    return leaf is not None and bool(pattern.fullmatch(leaf.name))


def _transposes(call: Call, A: Any, B: Any) -> Found:
    for place, arg in enumerate((A, B)):
        rows_and_columns, leaf = shape_of(arg), _leaf(arg)
        if len(rows_and_columns) != 2 or not 1 < rows_and_columns[0] == rows_and_columns[1]:
            continue
        is_weight = isinstance(leaf, Given) and not _INPUT.fullmatch(leaf.name)
        is_weight |= leaf is not None and bool(_WEIGHT.match(leaf.name))
        if is_weight or _is(arg, transposed):
            args = [operand(A), operand(B)]
            args[place] = transpose(args[place])
            yield "transposed-weights" if is_weight else "missing-transpose", matmul(*args)


def _terms(arg: Any) -> list[Any]:
    """Of a sum, at any depth."""
    return [term for part in arg.args for term in _terms(part)] if _is(arg, add) else [arg]


def _dropped_terms(call: Call, a: Any, b: Any) -> Found:
    for term, rest in ((a, b), (b, a)):
        if not isinstance(term, Node) or not isinstance(rest, Node):
            continue
        others = [_seen_through(other) for other in _terms(rest)]
        of_matrices = any(_is(other, matmul, linear, conv2d) for other in others)
        if _is_mask(term):
            yield "no-mask", operand(rest)
            yield "mask-as-zero", where(value_of(term) <= _HIDES, 0.0, operand(rest))
        elif _is_residual(term, rest):
            yield "dropped-residual", operand(rest)
        elif _is_named(term, _BIAS):
            if of_matrices or any(_is(other, multiply) for other in others):
                yield "dropped-bias", operand(rest)
        elif of_matrices and isinstance(_leaf(term), Given) and np.squeeze(term.value).ndim < 2:
            yield "dropped-bias", operand(rest)


def _is_residual(term: Node, rest: Node) -> bool:
    """The input of a block, added to its result."""
    if term.shape != rest.shape or not term.shape or _is_named(term, _BIAS):
        return False
    waiting: list[tuple[Any, bool]] = [(rest, False)]
    for node, is_past_weights in islice(waiting, _LARGEST_BLOCK):
        if node is term and is_past_weights:
            return True
        if isinstance(node, Read):
            waiting.append((node.call, is_past_weights))
        elif isinstance(node, Call):
            is_past_weights |= node.operation in (matmul, linear, affine, conv2d)
            waiting += [(arg, is_past_weights) for arg in node.args if isinstance(arg, Node)]
    return False


def _is_mask(arg: Any) -> bool:
    cells = np.asarray(value_of(arg))
    return bool((cells <= _HIDES).any() and ((cells <= _HIDES) | (cells == 0)).all())


def _may_be_scores(step: Read, masked: Call, users: Sequence[Read]) -> bool:
    """A −∞ also takes a cell out of the running for a maximum, and that is no attention mask."""
    after = {call.operation for each in (step, *users) for call in each.call.calls}
    return len(masked.shape) > 1 or not after.isdisjoint((softmax, exp))


def _unmasked(call: Call, holds: Any, a: Any, b: Any) -> Found:
    for place, (hidden, scores) in enumerate(((a, b), (b, a))):
        if isinstance(scores, Node) and np.all(np.asarray(value_of(hidden)) <= _HIDES):
            yield "no-mask", operand(scores)
            either = (0.0, operand(scores)) if place == 0 else (operand(scores), 0.0)
            yield "mask-as-zero", where(operand(holds), *either)


def _around_softmax(call: Call, scores: Any) -> Found:
    source = _seen_through(scores)
    for mistake, wrong in _by_pattern(source, is_backward=False) if _is(source, add, where) else ():
        if mistake == "no-mask" and shape(wrong) == call.shape:
            shares = softmax(wrong, **call.settings)
            yield "mask-after-softmax", where(value_of(scores) <= _HIDES, 0.0, shares)
    if _is(source, matmul) and any(_is(arg, transposed) for arg in source.args):
        width = shape_of(source.args[0])[-1]
        yield "unasked-scale", softmax(operand(scores) / float(width**0.5), **call.settings)


def _scales(call: Call, above: Any, below: Any) -> Found:
    root = _seen_through(below)
    if _is(root, sqrt) and not root.shape and _is(_seen_through(above), matmul):
        yield "missing-scale", operand(above)
        yield "wrong-scale", operand(above) / operand(root.args[0])


def _missing_root(call: Call, x: Any) -> Found:
    if any(_is(_seen_through(term), variance, averaged) for term in _terms(x)):
        yield "missing-root", operand(x)


def _summed_squares(call: Call, x: Any, eps: Any = None) -> Found:
    width = float(call.shape[-1])
    smaller = operand(call.settings.get("eps", eps)) / width
    yield "sum-for-mean", call.operation(constant(operand(x)), smaller) / width**0.5


def _factors(arg: Any) -> list[Any]:
    if _is(arg, multiply):
        return [factor for part in arg.args for factor in _factors(part)]
    return _factors(arg.args[0]) if _is(arg, divide) else [arg]


def _ascent(call: Call, weights: Any, change: Any) -> Found:
    factors = _factors(change)
    if len(factors) > 1 and any(
        getattr(factor, "gradient", None) or _is_named(factor, _RATE) for factor in factors
    ):
        yield "gradient-ascent", operand(weights) + operand(change)


def _forgotten_paths(call: Call, *paths: Any) -> Found:
    for forgotten in range(len(paths)):
        others = [operand(path) for place, path in enumerate(paths) if place != forgotten]
        yield "forgotten-path", reduce(add, others)
    for path in paths if len(paths) > 2 else ():
        yield "forgotten-path", operand(path)


def _of_whole_step(step: Read, users: Sequence[Read]) -> Found:
    if step.gradient:
        # A wrong sign in a step that is shown is named as such. This one may not be shown.
        starts = not any(isinstance(leaf, Read) and leaf.gradient for leaf in step.call.leaves)
        if starts and any(user.gradient for user in users):
            yield "sign-slip", negative(operand(step.call))
        return
    after = [call for user in users for call in user.call.calls if not user.gradient]
    if any(call.operation in (*NONLINEAR, softmax, rmsnorm, layernorm, matmul) for call in after):
        return
    for product in _terms(step.call):
        for source in map(_seen_through, product.args if _is(product, matmul) else ()):
            if _is(source, *NONLINEAR) and len(source.args) == 1:
                yield "activation-on-output", source.operation(operand(step.call))


_Patterns = dict[Operation, tuple[Callable[..., Found], ...]]
_FORWARD: _Patterns = {
    matmul: (_transposes,),
    add: (_dropped_terms,),
    subtract: (_ascent,),
    divide: (_scales,),
    sqrt: (_missing_root,),
    rmsnorm: (_summed_squares,),
    layernorm: (_summed_squares,),
    where: (_unmasked,),
    softmax: (_around_softmax,),
}
_BACKWARD: _Patterns = {matmul: (_transposes,), sum_of_paths: (_forgotten_paths,)}
