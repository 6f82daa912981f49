"""Operations along an axis: sums, means, extremes and sorting."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from grader.engine.arithmetic import equal, indicator, square, times, where, without_noise
from grader.engine.operation import Array, Operand, Operation, operation
from grader.engine.shapes import broadcast, reshape, shape
from grader.engine.values import stands_for

Axes = tuple[int, ...]
Axis = int | Sequence[int] | None

TIED = 0.02


def lined_up(x: Any, axis: Axes) -> Any:
    """With the cells that a reduction puts together along one last axis."""
    cells = np.asarray(x)
    others = [each for each in range(cells.ndim) if each not in axis]
    return cells.transpose(*others, *axis).reshape(*(cells.shape[each] for each in others), -1)


def find_tie(scores: Array) -> str | None:
    leaders = np.sort(scores, axis=-1)[..., -2:]
    return "two scores tie" if (np.diff(leaders) < TIED).any() else None


def _reduction(name: str, function: Callable[..., Any], **traits: Any) -> Operation:
    def reduce(x: Array, *, axis: Axes, keepdims: bool) -> Any:
        return function(x, axis=axis, keepdims=keepdims)

    reduce.__name__ = name
    cell = "{x}" if "separator" in traits else f"{name}({{x}})"
    return operation(f"{name}({{x}})", cell=cell, along_axis=True, **traits)(reduce)


def _as_numpy_takes_it(reduction: Operation) -> Callable[..., Operand]:
    def reduce(x: Operand, axis: Axis = None, *, keepdims: bool = False) -> Operand:
        rank = len(shape(x))
        axes = (
            tuple(range(rank))
            if axis is None or (not rank and axis in (0, -1))
            else normalize_axis_tuple(axis, rank)
        )
        return reduction(x, axis=tuple(sorted(axes)), keepdims=bool(keepdims))

    return reduce


def _first_highest(x: Array, *, axis: Axes, keepdims: bool) -> Any:
    position = without_noise(lined_up(x, axis)).argmax(axis=-1)
    return np.expand_dims(position, axis) if keepdims else position


summed = _reduction("sum", np.add.reduce, separator=" + ")
product = _reduction("prod", np.multiply.reduce, separator="×")
largest = _reduction("max", np.maximum.reduce)
smallest = _reduction("min", np.minimum.reduce)
first_largest = _reduction("max", np.maximum.reduce)  # in a tie, the first has all the gradient
position_of_largest = _reduction("argmax", _first_highest, whole=True)
averaged = _reduction("mean", np.mean)
variance = _reduction("var", np.var)
averaged.cell_formula = variance.cell_formula = None

sum_of = stands_for(np.sum)(_as_numpy_takes_it(summed))
prod_of = stands_for(np.prod)(_as_numpy_takes_it(product))
max_of = stands_for(np.max, np.amax)(_as_numpy_takes_it(largest))
min_of = stands_for(np.min, np.amin)(_as_numpy_takes_it(smallest))
argmax_of = stands_for(np.argmax)(_as_numpy_takes_it(position_of_largest))
mean_of = stands_for(np.mean)(_as_numpy_takes_it(averaged))
var_of = stands_for(np.var)(_as_numpy_takes_it(variance))

position_of_largest.pitfall(lambda x, *, axis, keepdims: find_tie(lined_up(x, axis)))


def _count(x: Operand, axis: Axes) -> float:
    return float(prod(shape(x)[each] for each in axis))


@averaged.expansion
def _sum_over_count(x: Operand, *, axis: Axes, keepdims: bool) -> Operand:
    return summed(x, axis=axis, keepdims=keepdims) / _count(x, axis)


@averaged.mistake("sum-for-mean")
def _not_divided(x: Operand, *, axis: Axes, keepdims: bool) -> Operand:
    return summed(x, axis=axis, keepdims=keepdims)


@variance.mistake("sum-for-mean")
def _squared_deviations(x: Operand, *, axis: Axes, keepdims: bool) -> Operand:
    centred = x - averaged(x, axis=axis, keepdims=True)
    return summed(square(centred), axis=axis, keepdims=keepdims)


@variance.expansion
def _mean_squared_deviation(x: Operand, *, axis: Axes, keepdims: bool) -> Operand:
    return _squared_deviations(x, axis=axis, keepdims=keepdims) / _count(x, axis)


@variance.mistake("sample-variance")
def _over_one_fewer(x: Operand, *, axis: Axes, keepdims: bool) -> Operand:
    return _squared_deviations(x, axis=axis, keepdims=keepdims) / (_count(x, axis) - 1)


def _lined_with(g: Operand, x: Operand, axis: Axes, keepdims: bool) -> Operand:
    """A reduction's result or its gradient, in a shape that broadcasts against `x`."""
    if keepdims or not shape(g) or axis == tuple(range(len(axis))):
        return g
    kept = [length for place, length in enumerate(shape(x)) if place not in axis]
    ones = [1 if place in axis else length for place, length in enumerate(shape(x))]
    return reshape(broadcast(g, tuple(kept)), ones)


def _by_weight(weight: Callable[..., Operand]) -> Callable[..., Operand]:
    def rule(g: Operand, out: Operand, x: Operand, *, axis: Axes, keepdims: bool) -> Operand:
        return times(_lined_with(g, x, axis, keepdims), weight(x, axis=axis))

    return rule


def _share_of(extreme: Operation) -> Callable[..., Operand]:
    def share(x: Operand, *, axis: Axes) -> Operand:
        reaches = indicator(equal(x, extreme(x, axis=axis, keepdims=True)))
        return reaches / summed(reaches, axis=axis, keepdims=True)

    return share


def _put_in_place(cells: Array, x: Array, axis: Axes) -> Array:
    """The reverse of `lined_up`."""
    order = [*(each for each in range(x.ndim) if each not in axis), *axis]
    return cells.reshape([x.shape[each] for each in order]).transpose(np.argsort(order))


@operation("one_hot(argmax({x}))", along_axis=True, whole=True)
def is_first_largest(x: Array, *, axis: Axes) -> Array:
    cells = lined_up(x, axis)
    chosen = without_noise(cells).argmax(axis=-1)[..., None] == np.arange(cells.shape[-1])
    return _put_in_place(chosen.astype(float), x, axis)


@operation("product_of_others({x})", along_axis=True)
def _product_of_others(x: Array, *, axis: Axes) -> Array:
    """Not the whole product over the cell, since that cell may be 0."""
    cells = lined_up(x, axis)
    others = np.where(np.eye(cells.shape[-1], dtype=bool), 1.0, cells[..., None, :])
    return _put_in_place(others.prod(axis=-1), x, axis)


summed.gradient_rules(_by_weight(lambda x, axis: 1.0))
product.gradient_rules(_by_weight(_product_of_others))
largest.gradient_rules(_by_weight(_share_of(largest)))
smallest.gradient_rules(_by_weight(_share_of(smallest)))
first_largest.gradient_rules(_by_weight(is_first_largest))
variance.gradient_rules(
    _by_weight(lambda x, axis: 2 * (x - averaged(x, axis=axis, keepdims=True)) / _count(x, axis))
)


@stands_for(np.cumprod)
@operation("cumprod({x})")
def cumprod(x: Array) -> Array:
    return np.asarray(np.cumprod(x))


@cumprod.expansion
def _product_so_far(x: Operand) -> Operand:
    cells = reshape(x, prod(shape(x)))
    return prod_of(where(np.tri(len(cells), dtype=bool), cells, 1.0), 1)


@operation("argsort({x})", along_axis=True, whole=True)
def _order(x: Array, *, axis: int) -> Any:
    return np.argsort(x, axis=axis, kind="stable")


@operation("take_along_axis({x}, {order})", moves=1)
def _in_order(x: Array, order: Any, *, axis: int) -> Array:
    return np.take_along_axis(x, np.asarray(order).astype(int), axis)


@operation("sort({x})", along_axis=True)
def _sorted(x: Array, *, axis: int) -> Array:
    return np.sort(x, axis=axis)


_sorted.expansion(lambda x, *, axis: _in_order(x, _order(x, axis=axis), axis=axis))


@stands_for(np.sort)
def sort(x: Operand, axis: int = -1) -> Operand:
    return _sorted(x, axis=axis)


@operation("sum of {x}", batched=True, composite=True)
def total(x: Array) -> Array:  # [..., n] -> [...]
    summed_rows: Array = sum_of(x, -1)
    return summed_rows
