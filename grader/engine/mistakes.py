"""The known mistakes that a recorded step allows, found in every node of it.

Some belong to an operation: ReLU can be skipped, so it has a wrong version, or *twin*, that does
nothing. Others belong to a pattern, in any notation: a given that is added to a product is a bias,
and can be dropped. A mistake is written as the same call with one node replaced.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np

from grader.engine.activations import NONLINEAR, sigmoid, tanh
from grader.engine.arithmetic import (
    add,
    as_call,
    constant,
    divide,
    exp,
    greater,
    indicator,
    is_number,
    multiply,
    negative,
    sqrt,
    square,
    subtract,
    sum_of_paths,
    where,
)
from grader.engine.graph import Call, Given, Node, Read, shape_of, value_of
from grader.engine.idioms import behind_name, is_call, meaning
from grader.engine.images import conv2d
from grader.engine.linear import affine, linear, matmul
from grader.engine.norms import layernorm, rmsnorm
from grader.engine.operation import Operand, Operation
from grader.engine.reductions import averaged, summed, variance
from grader.engine.shapes import broadcast, index, shape, transpose, transposed
from grader.engine.softmax import softmax
from grader.engine.values import Value, operand

Found = Iterator[tuple[str, Operand]]

# Where the graph cannot tell a weight from an input, or a bias from any other number, the names
# that every book uses can.
_INPUT = re.compile(r"(x|input|inputs|data|tokens)(_?\d*|_\w+)", re.IGNORECASE)
_WEIGHT = re.compile(r"_?(new[._])?(W|theta|θ|Θ|Ω|Omega)")
_PARAMETER = re.compile(r"_?([wW]|theta|θ|Θ)(\d*|_\w+)")
_BIAS = re.compile(r"_?(new[._])?(b(_\w+|[a-z]?\d*)|(bias|beta|β)\w*)")
_INTERCEPT = re.compile(r"(w|phi|φ|theta|θ)_?0")
_COUNT = re.compile(r"[nmNMB]|batch(_size)?")
_RATE = re.compile(r"lr|eta|η|alpha|α|rate|learning_rate|step_size")
_LARGEST_BLOCK = 80  # nodes between the two ends of a residual connection
MOST_PLACES = 16  # in one step, at which a mistake is tried alone; each costs a run of the step
_HIDES = -1e4  # a score this low stands for −∞


def known_mistakes(step: Read, users: Sequence[Read]) -> Iterator[tuple[str, Call]]:
    """Each mistake in each place, then in all its places. `users` are the steps that use it."""
    root = step.call
    places: dict[str, list[tuple[Call, Node]]] = {}
    for call in root.calls:
        meant = call if step.gradient else meaning(call)
        found = [*_twins(meant), *_by_pattern(meant, is_backward=bool(step.gradient))]
        if call is root:
            found += _of_whole_step(step, users)
        for mistake, wrong in found:
            if mistake == "flipped-kernel" and step.gradient:
                continue  # many books do flip the kernel on the way back
            if mistake in ("no-mask", "mask-as-zero") and not _may_be_scores(step, call, users):
                continue
            value = wrong if isinstance(wrong, Value) else constant(wrong)
            places.setdefault(mistake, []).append((call, broadcast(value, call.shape).node))
    for mistake, swaps in places.items():
        for call, wrong in swaps[:MOST_PLACES]:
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
    """What a value is, however it was named and spelt."""
    source = behind_name(arg)
    return meaning(source) if isinstance(source, Call) else source


def _leaf(arg: Any) -> Given | Read | None:
    """The given or step that it is, or is a part or the transpose of."""
    while is_call(arg, index, transposed):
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
        if is_weight or is_call(arg, transposed):
            args = [operand(A), operand(B)]
            args[place] = transpose(args[place])
            yield "transposed-weights" if is_weight else "missing-transpose", matmul(*args)


def _terms(arg: Any) -> list[Any]:
    """The terms of a sum, including those of sums inside it."""
    return [term for part in arg.args for term in _terms(part)] if is_call(arg, add) else [arg]


def _dropped_terms(call: Call, a: Any, b: Any) -> Found:
    for term, rest in ((a, b), (b, a)):
        if not isinstance(term, Node) or not isinstance(rest, Node):
            continue
        others = [_seen_through(other) for other in _terms(rest)]
        of_matrices = any(is_call(other, matmul, linear, conv2d) for other in others)
        if _is_mask(term):
            yield "no-mask", operand(rest)
            yield "mask-as-zero", where(value_of(term) <= _HIDES, 0.0, operand(rest))
        elif _is_residual(term, rest):
            yield "dropped-residual", operand(rest)
        elif _is_named(term, _BIAS):
            if of_matrices or any(is_call(other, multiply) for other in others):
                yield "dropped-bias", operand(rest)
        elif _is_intercept(term, others) or (of_matrices and _is_given_vector(term)):
            yield "dropped-bias", operand(rest)


def _is_given_vector(term: Node) -> bool:
    return isinstance(_leaf(term), Given) and np.squeeze(term.value).ndim < 2


def _is_intercept(term: Node, others: Sequence[Any]) -> bool:
    """`w0` in `w0 + w1 * x`, but not in `w0 + mu * v`, where it is the weight at time 0."""
    named = isinstance(term, Given | Read) and _INTERCEPT.fullmatch(term.name)
    if not named:
        return False
    weight = re.compile(rf"{named[1]}(_?[1-9])?")
    products = (other for other in others if is_call(other, multiply, matmul))
    return any(_is_named(factor, weight) for product in products for factor in product.args)


def _is_residual(term: Node, rest: Node) -> bool:
    """The input of a block, added to its result."""
    is_update = _is_named(term, _BIAS) or _is_named(term, _PARAMETER)
    if term.shape != rest.shape or not term.shape or is_update:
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
    """Whether this −∞ may be an attention mask, and does not just hide a cell from a maximum."""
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
    for mistake, wrong in (
        _by_pattern(source, is_backward=False) if is_call(source, add, where) else ()
    ):
        if mistake == "no-mask" and shape(wrong) == call.shape:
            shares = softmax(wrong, **call.settings)
            yield "mask-after-softmax", where(value_of(scores) <= _HIDES, 0.0, shares)
    if is_call(source, matmul) and any(is_call(arg, transposed) for arg in source.args):
        width = shape_of(source.args[0])[-1]
        yield "unasked-scale", softmax(operand(scores) / float(width**0.5), **call.settings)


def _scales(call: Call, above: Any, below: Any) -> Found:
    root = _seen_through(below)
    if is_call(root, sqrt) and not root.shape and is_call(_seen_through(above), matmul):
        yield "missing-scale", operand(above)
        yield "wrong-scale", operand(above) / operand(root.args[0])


def _scales_by_reciprocal(call: Call, a: Any, b: Any) -> Found:
    for factor, scores in ((_seen_through(a), b), (_seen_through(b), a)):
        if is_call(factor, divide) and is_number(factor.args[0], 1):
            yield from _scales(call, scores, factor.args[1])


def _undivided_sum(call: Call, above: Any, below: Any) -> Found:
    """A mean, spelt out. A plain 2 is more likely the half of a squared error."""
    total = above.args[0] if is_call(above, negative) else above
    if is_call(total, summed) and not shape_of(below):
        count = np.prod([shape_of(total.args[0])[axis] for axis in total.settings["axis"]])
        is_count = _is_named(below, _COUNT) if isinstance(below, Node) else count > 2
        if is_count and value_of(below) == count:
            yield "sum-for-mean", operand(above)


def _missing_root(call: Call, x: Any) -> Found:
    if any(is_call(_seen_through(term), variance, averaged) for term in _terms(x)):
        yield "missing-root", operand(x)


def _summed_squares(call: Call, x: Any, eps: Any = None) -> Found:
    width = float(call.shape[-1])
    smaller = operand(call.settings.get("eps", eps)) / width
    yield "sum-for-mean", call.operation(constant(operand(x)), smaller) / width**0.5


def _factors(arg: Any) -> list[Any]:
    if is_call(arg, multiply):
        return [factor for part in arg.args for factor in _factors(part)]
    return _factors(arg.args[0]) if is_call(arg, divide) else [arg]


def _product_terms(arg: Any) -> list[Any]:
    if is_call(arg, multiply):
        return [factor for part in arg.args for factor in _product_terms(part)]
    return [arg]


def _skipped_slope(call: Call, a: Any, b: Any) -> Found:
    """In a backward pass that the author wrote out: `g * h * (1 - h)`."""
    factors = _product_terms(call)
    for factor in factors:
        slope = _slope_with(factor)
        rest = [each for each in factors if not any(each is part for part in slope)]
        is_whole_slope = slope and len(rest) == len(factors) - len(slope)
        if is_whole_slope and any(isinstance(each, Node) for each in rest):
            yield "skipped-activation-gradient", reduce(multiply, map(operand, rest))


def _slope_with(factor: Any) -> list[Any]:
    """The factors of an activation's slope, if this factor is the one that identifies it."""
    if is_call(factor, indicator) and is_call(fires := factor.args[0], greater):
        return [factor] if isinstance(fires.args[0], Read) and is_number(fires.args[1], 0) else []
    if not (is_call(factor, subtract) and is_number(factor.args[0], 1)):
        return []
    out = factor.args[1]
    if is_call(out, square) and is_call(_seen_through(out.args[0]), tanh):
        return [factor]
    return [factor, out] if is_call(_seen_through(out), sigmoid) else []


def _ascent(call: Call, weights: Any, change: Any) -> Found:
    factors = _factors(change)
    is_plain_rate = isinstance(factors[0], float) and 0 < factors[0] < 1
    is_update = any(getattr(f, "gradient", None) or _is_named(f, _RATE) for f in factors) or (
        is_plain_rate and _is_named(weights, _PARAMETER) and all(f is not weights for f in factors)
    )
    if len(factors) > 1 and is_update:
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
    after = [meaning(call) for user in users for call in user.call.calls if not user.gradient]
    if any(call.operation in (*NONLINEAR, softmax, rmsnorm, layernorm, matmul) for call in after):
        return
    for product in _terms(step.call):
        for source in map(_seen_through, product.args if is_call(product, matmul) else ()):
            if is_call(source, *NONLINEAR) and len(source.args) == 1:
                yield "activation-on-output", source.operation(operand(step.call))


_Patterns = dict[Operation, tuple[Callable[..., Found], ...]]
_FORWARD: _Patterns = {
    matmul: (_transposes,),
    add: (_dropped_terms,),
    subtract: (_ascent,),
    multiply: (_scales_by_reciprocal, _skipped_slope),
    divide: (_scales, _undivided_sum),
    sqrt: (_missing_root,),
    rmsnorm: (_summed_squares,),
    layernorm: (_summed_squares,),
    where: (_unmasked,),
    softmax: (_around_softmax,),
}
_BACKWARD: _Patterns = {matmul: (_transposes,), sum_of_paths: (_forgotten_paths,)}
