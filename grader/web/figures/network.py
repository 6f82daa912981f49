"""A small network as neurons, with its weights on the edges. Only given numbers are drawn."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
from markupsafe import Markup

from grader.engine import (
    Array,
    Operation,
    add,
    affine,
    identity,
    linear,
    matmul,
    softmax,
)
from grader.engine.activations import NONLINEAR
from grader.engine.graph import Call, Given, Read, shape_of
from grader.engine.notation import exact_figure
from grader.engine.shapes import transposed
from grader.marking import Problem
from grader.marking.result import WORST_FIRST
from grader.web.figures.flow import Badge
from grader.web.figures.markup import element, picture, text, text_width

MOST_UNITS, MOST_EDGES = 4, 12
_ACTIVATIONS = {
    **{each: str(each.formula).partition("(")[0] for each in (*NONLINEAR, softmax)},
    identity: "",
}
_SUBSCRIPTS = "₁₂₃₄"
_ACROSS, _WIDE, _DOWN, _RADIUS, _SIDE, _TOP = 150, 210, 92, 20, 42, 58


@dataclass(frozen=True, eq=False)
class Layer:
    steps: tuple[str, ...]  # the sum, then its activation if it has one
    weights: Array
    biases: Array | None
    activation: str = ""


@dataclass(frozen=True, eq=False)
class Network:
    """A chain of dense layers. `inputs` is None unless the problem gives one input vector."""

    input_name: str
    inputs: Array | None
    layers: tuple[Layer, ...]

    @property
    def sizes(self) -> list[int]:
        return [len(self.layers[0].weights), *(layer.weights.shape[1] for layer in self.layers)]

    @property
    def has_biases(self) -> bool:
        return any(layer.biases is not None for layer in self.layers)

    @property
    def steps(self) -> list[str]:
        return [name for layer in self.layers for name in layer.steps]


def find_network(problem: Problem) -> Network | None:
    """The chain of dense layers with which the work begins, if it is small."""
    layers: list[Layer] = []
    first: Any = None
    for step in problem.steps:
        if layers and step.call.reads != {layers[-1].steps[-1]}:
            break
        activation = _ACTIVATIONS.get(step.call.operation)
        inner = step.call if activation is None else step.call.args[0]
        if layers and activation is not None and isinstance(inner, Read):
            if layers[-1].activation:
                break
            steps = (*layers[-1].steps, step.name)
            layers[-1] = replace(layers[-1], steps=steps, activation=activation)
        elif dense := _dense(inner):
            source, weights, biases = dense
            if not _is_small(weights) or (layers and not isinstance(source, Read)):
                return None
            first = first if layers else source
            layers.append(Layer((step.name,), weights, biases, activation or ""))
        else:
            break
    # Products alone, such as those that give queries and keys, are not a network.
    has_neurons = any(layer.activation or layer.biases is not None for layer in layers)
    if not has_neurons:
        return None
    if isinstance(first, Given) and np.size(first.value) == len(layers[0].weights):
        return Network(first.name, np.ravel(first.value), tuple(layers))
    return Network("x", None, tuple(layers))


def _dense(node: Any) -> tuple[Any, Array, Array | None] | None:
    """The input, weights and any biases of `x @ W + b` or `W @ x + b`. A row of weights per input.

    Weights that the solver worked out are part of the key, so only givens count.
    """
    biases = None
    if _is_call(node, add):
        node, biases = node.args if _is_call(node.args[0], matmul, linear) else node.args[::-1]
    elif _is_call(node, affine):
        biases = node.args[2]
    if not _is_call(node, matmul, linear, affine) or not isinstance(biases, Given | None):
        return None
    left, right = node.args[:2]
    is_column = node.operation is matmul and _has_weights_first(left, right, biases)
    source, given = (right, _given(left)) if is_column else (left, _given(right))
    if given is None or len(given.shape) not in (1, 2):
        return None
    is_turned = is_column != _is_call(left if is_column else right, transposed)
    weights = given.value.T if is_turned else given.value
    weights = weights.reshape(len(weights), -1)
    if biases is None:
        return source, weights, None
    # A flat bias runs along the last axis, which for inputs in columns is not that of the units.
    is_flat = len(biases.shape) == 1 or biases.shape[:1] == (1,)
    fits = np.size(biases.value) == weights.shape[1] and (
        len(node.shape) < 2 or is_flat != is_column
    )
    if not fits and np.size(biases.value) > 1:
        return None
    return source, weights, np.broadcast_to(np.ravel(biases.value), weights.shape[1:])


def _has_weights_first(left: Any, right: Any, biases: Given | None) -> bool:
    """Whether the first operand is the weights. Their names decide, or else their shapes."""
    first, second = _given(left), _given(right)
    if first is None or second is None:
        return second is None
    ranks = [(name[0] in "wWθΘ") - (name[0] in "xX") for name in (first.name, second.name)]
    if ranks[0] != ranks[1]:
        return ranks[0] > ranks[1]
    is_column = shape_of(right)[1:] in ((), (1,)) and len(first.shape) == 2
    return is_column or (biases is not None and biases.shape[1:] == (1,))


def _given(node: Any) -> Given | None:
    """The given behind `W` or `W.T`, if the node is one of those."""
    inner = node.args[0] if _is_call(node, transposed) else node
    return inner if isinstance(inner, Given) else None


def _is_call(node: Any, *operations: Operation) -> bool:
    return isinstance(node, Call) and node.operation in operations


def _is_small(weights: Array) -> bool:
    return bool(max(weights.shape) <= MOST_UNITS and weights.size <= MOST_EDGES)


def draw_network(
    network: Network,
    alternative: str,
    name_of: Callable[[str], str] = str,
    badges: Mapping[str, Sequence[Badge]] | None = None,
) -> Markup:
    """`badges` has the mark of each cell, by step."""
    tallest = max(network.sizes)
    # The weights of a fuller layer stand nearer its neurons, and need room to clear their biases.
    gaps = [_ACROSS if min(layer.weights.shape) < 3 else _WIDE for layer in network.layers]
    across = list(accumulate(gaps, initial=_SIDE))
    columns = [
        [(x, _TOP + (unit + (tallest - size) / 2) * _DOWN) for unit in range(size)]
        for x, size in zip(across, network.sizes, strict=True)
    ]
    parts: list[Markup] = []
    for layer, sources, targets in zip(network.layers, columns, columns[1:], strict=False):
        parts += _edges(layer, sources, targets)
    for layer, places in zip(network.layers, columns[1:], strict=True):
        parts += _units(layer, name_of(layer.steps[-1]), places)
        parts += _marks([(badges or {}).get(name, ()) for name in layer.steps], places)
    for unit, (x, y) in enumerate(columns[0]):
        name = _unit_name(name_of(network.input_name), unit, len(columns[0]))
        parts.append(_neuron(name or str(unit + 1), x, y, "input"))
        if network.inputs is not None:
            parts.append(
                text(f"= {exact_figure(network.inputs[unit])}", x, y + _RADIUS + 14, "strong")
            )
    width = across[-1] + _SIDE
    kind = "network deep" if len(network.layers) > 3 else "network"
    return picture(kind, width, _TOP + (tallest - 1) * _DOWN + 48, alternative, *parts)


Points = list[tuple[int, float]]


def _edges(layer: Layer, sources: Points, targets: Points) -> Iterator[Markup]:
    # At this share of the way, the labels of all edges stand evenly apart.
    share = 1 / (min(len(sources), len(targets)) + 1)
    share = share if len(targets) <= len(sources) else 1 - share
    labels = []
    for (x1, y1), weights in zip(sources, layer.weights, strict=True):
        for (x2, y2), weight in zip(targets, weights, strict=True):
            sign = "negative" if weight < 0 else "positive"
            yield element("line", x1=x1, y1=y1, x2=x2, y2=y2, class_=f"edge {sign}")
            labels.append(
                _weight(exact_figure(weight), x1 + share * (x2 - x1), y1 + share * (y2 - y1), sign)
            )
    yield from labels


def _weight(number: str, x: float, y: float, sign: str) -> Markup:
    width = text_width(number, 14) + 12
    pill = element("rect", x=x - width / 2, y=y - 10, width=width, height=20, rx=10)
    return element("g", pill, text(number, x, y), class_=f"weight {sign}")


def _units(layer: Layer, name: str, places: Points) -> Iterator[Markup]:
    x, top = places[0]
    if layer.activation:
        yield text(layer.activation, x, top - _RADIUS - 16, "faint")
    for unit, (x, y) in enumerate(places):
        yield _neuron(_unit_name(name, unit, len(places)) or "Σ", x, y, "unit")
        if layer.biases is not None:
            yield text(f"b = {exact_figure(layer.biases[unit])}", x, y + _RADIUS + 14, "faint")


def _marks(steps: Sequence[Sequence[Badge]], places: Points) -> Iterator[Markup]:
    """A neuron stands for a sum and its activation, and shows the worse mark of the two."""
    marked = [cells for cells in steps if len(cells) == len(places)]
    for (x, y), *badges in zip(places, *marked, strict=True) if marked else ():
        worst = min(badges, key=lambda badge: WORST_FIRST.index(badge.tone))
        x, y = x + _RADIUS - 4, y - _RADIUS + 4
        sign = (element("circle", cx=x, cy=y, r=9), text(worst.text, x, y, "badge-text"))
        yield element("g", element("title", worst.spoken), *sign, class_=f"node {worst.tone}")


def _unit_name(name: str, unit: int, size: int) -> str | None:
    """The label for a neuron, or None if the name is too long to fit."""
    if len(name) > 2:
        return None
    return name + ("," * name[-1].isdigit() + _SUBSCRIPTS[unit]) * (size > 1)


def _neuron(name: str, x: float, y: float, role: str) -> Markup:
    circle = element("circle", cx=x, cy=y, r=_RADIUS)
    return element("g", circle, text(name, x, y - 1), class_=f"neuron {role}")
