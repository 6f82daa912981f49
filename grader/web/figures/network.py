"""A small network as neurons, with its weights on the edges. Only given numbers are drawn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from markupsafe import Markup

from grader.engine import Array, add, affine, figure, identity, matmul, relu, sigmoid, tanh
from grader.engine.graph import Call, Given, Read, shape_of
from grader.marking import Problem
from grader.web.figures.markup import element, picture, text, text_width

MOST_LAYERS, MOST_UNITS, MOST_EDGES = 3, 4, 12
_ACTIVATIONS = {relu: "ReLU", sigmoid: "sigmoid", tanh: "tanh", identity: ""}
_SUBSCRIPTS = "₁₂₃₄"
_ACROSS, _DOWN, _RADIUS, _SIDE, _TOP = 150, 92, 20, 42, 58


@dataclass(frozen=True, eq=False)
class Layer:
    steps: tuple[str, ...]  # the sum, then its activation if it has one
    weights: Array
    biases: Array
    activation: str = ""


@dataclass(frozen=True, eq=False)
class Network:
    """`inputs` is None unless the problem gives one input vector."""

    input_name: str
    inputs: Array | None
    layers: tuple[Layer, ...]

    @property
    def sizes(self) -> list[int]:
        return [len(self.layers[0].weights), *(len(layer.biases) for layer in self.layers)]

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
            steps = (*layers[-1].steps, step.name)
            layers[-1] = replace(layers[-1], steps=steps, activation=activation)
        elif dense := _dense(inner):
            source, weights, biases = dense
            if not _is_drawable(weights, biases) or (layers and not isinstance(source, Read)):
                return None
            first = first if layers else source
            layers.append(Layer((step.name,), weights, biases, activation or ""))
        else:
            break
    if not 0 < len(layers) <= MOST_LAYERS:
        return None
    if isinstance(first, Given) and np.squeeze(first.value).shape == layers[0].weights.shape[:1]:
        return Network(first.name, np.ravel(first.value), tuple(layers))
    return Network("x", None, tuple(layers))


def _dense(node: Any) -> tuple[Any, Array, Array] | None:
    """The input, weights and biases of `x @ W + b` or `W @ x + b`.

    Weights that the solver worked out are part of the key, so only givens count.
    """
    call = node.expansion if isinstance(node, Call) and node.operation is affine else node
    if not isinstance(call, Call) or call.operation is not add:
        return None
    product, biases = call.args
    if not isinstance(product, Call) or product.operation is not matmul:
        return None
    left, right = product.args
    is_column = isinstance(right, Read) or shape_of(right)[1:] in ((), (1,))
    is_column &= isinstance(left, Given) and len(left.shape) == 2 and node.operation is not affine
    source, weights = (right, left) if is_column else (left, right)
    if not (isinstance(weights, Given) and isinstance(biases, Given) and len(weights.shape) == 2):
        return None
    return source, weights.value.T if is_column else weights.value, np.ravel(biases.value)


def _is_drawable(weights: Array, biases: Array) -> bool:
    is_small = max(weights.shape) <= MOST_UNITS and weights.size <= MOST_EDGES
    return bool(is_small and biases.shape == weights.shape[1:])


def draw_network(network: Network, alternative: str) -> Markup:
    tallest = max(network.sizes)
    columns = [
        [
            (_SIDE + place * _ACROSS, _TOP + (unit + (tallest - size) / 2) * _DOWN)
            for unit in range(size)
        ]
        for place, size in enumerate(network.sizes)
    ]
    parts: list[Markup] = []
    for layer, sources, targets in zip(network.layers, columns, columns[1:], strict=False):
        parts += _edges(layer, sources, targets)
    for layer, places in zip(network.layers, columns[1:], strict=True):
        parts += _units(layer, places)
    for unit, (x, y) in enumerate(columns[0]):
        name = _unit_name(network.input_name, unit, len(columns[0]))
        parts.append(_neuron(name, x, y, "input"))
        if network.inputs is not None:
            parts.append(text(f"= {figure(network.inputs[unit])}", x, y + _RADIUS + 14, "strong"))
    width = 2 * _SIDE + len(network.layers) * _ACROSS
    return picture("network", width, _TOP + (tallest - 1) * _DOWN + 48, alternative, *parts)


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
                _weight(figure(weight), x1 + share * (x2 - x1), y1 + share * (y2 - y1), sign)
            )
    yield from labels


def _weight(number: str, x: float, y: float, sign: str) -> Markup:
    width = text_width(number, 14) + 12
    pill = element("rect", x=x - width / 2, y=y - 10, width=width, height=20, rx=10)
    return element("g", pill, text(number, x, y), class_=f"weight {sign}")


def _units(layer: Layer, places: Points) -> Iterator[Markup]:
    x, top = places[0]
    if layer.activation:
        yield text(layer.activation, x, top - _RADIUS - 16, "faint")
    for unit, (x, y) in enumerate(places):
        yield _neuron(_unit_name(layer.steps[-1], unit, len(places)), x, y, "unit")
        yield text(f"b = {figure(layer.biases[unit])}", x, y + _RADIUS + 14, "faint")


def _unit_name(step: str, unit: int, size: int) -> str:
    """A long name would not fit in its neuron."""
    return "Σ" if len(step) > 2 else step + _SUBSCRIPTS[unit] * (size > 1)


def _neuron(name: str, x: float, y: float, role: str) -> Markup:
    circle = element("circle", cx=x, cy=y, r=_RADIUS)
    return element("g", circle, text(name, x, y - 1), class_=f"neuron {role}")
