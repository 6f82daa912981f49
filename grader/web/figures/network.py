"""A small network as neurons, with its weights on the edges. Only given numbers are drawn."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from markupsafe import Markup

from grader.engine import Array, affine, figure, identity, relu, sigmoid, tanh
from grader.marking import Problem
from grader.marking.worked import config_names
from grader.sdk.calls import Read
from grader.sdk.steps import Step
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
    """The chain of affine and activation steps with which the work begins, if it is small."""
    given = config_names(problem)
    first, layers = problem.steps[0], list[Layer]()
    for step in problem.steps:
        if layers and step.call.reads != {layers[-1].steps[-1]}:
            break
        if step.call.operation is affine:
            if not _is_drawable(step, given):
                return None
            layers.append(Layer((step.name,), *step.call.args[1:]))
        elif layers and step.call.operation in _ACTIVATIONS and _reads_plainly(step):
            steps, name = (*layers[-1].steps, step.name), _ACTIVATIONS[step.call.operation]
            layers[-1] = replace(layers[-1], steps=steps, activation=name)
        else:
            break
    if not 0 < len(layers) <= MOST_LAYERS:
        return None
    x = first.call.args[0]
    if id(x) in given and x.ndim == 1:
        return Network(given[id(x)], x, tuple(layers))
    return Network("x", None, tuple(layers))


def _reads_plainly(step: Step) -> bool:
    return isinstance(step.call.args[0], Read)


def _is_drawable(step: Step, given: Mapping[int, str]) -> bool:
    """Weights that the solver worked out are part of the key."""
    if len(step.call.args) != 3 or (step.call.reads and not _reads_plainly(step)):
        return False
    _, weights, biases = step.call.args
    if id(weights) not in given or id(biases) not in given or biases.shape != weights.shape[1:]:
        return False
    return bool(max(weights.shape) <= MOST_UNITS and weights.size <= MOST_EDGES)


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
