"""An exercise's graph, laid out in layers. It holds names, and no value.

The forward pass runs down the page. The backward pass is a panel beside it, which runs back up, and
what is done with the gradients is a third. A long pass is cut between the parts that its names
mark, such as `layer1.` and `layer2.`.

The layout is Sugiyama's. Each box gets a layer, and an edge that skips layers gets a place of its
own in each, so that it passes between the boxes. Then each layer is moved towards its neighbours.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from statistics import fmean

from markupsafe import Markup

from grader.engine.graph import Call, Given
from grader.marking import steps_on_the_way
from grader.sdk.steps import Step
from grader.web.figures.markup import element, picture, shortened, text, text_width
from grader.web.figures.notation import Notation
from grader.web.figures.typesetting import plain

MOST_LAYERS = 16  # in a panel, if its names allow a cut
_FEWEST_STEPS = 3  # in a panel that is cut off
_LONGEST_REACH = 7  # layers; an input that is used further apart is drawn again
_LAYER, _HEIGHT, _GAP, _EDGE, _WIDEST = 52, 24, 12, 14, 190
_SWEEPS = 6


@dataclass(frozen=True)
class Badge:
    """What to show on a step's box: a symbol or a count, on a tone, and the same in words.

    The tone is `correct`, `follow_through`, `wrong` or `missing`.
    """

    text: str
    tone: str
    spoken: str


@dataclass(frozen=True)
class _Node:
    """All that a drawing shows of a step. Each source is a name and the words that stand for it."""

    name: str
    words: str
    label: str
    sources: tuple[tuple[str, str], ...]
    is_asked: bool
    badge: Badge | None

    @property
    def spoken(self) -> str:
        sources = ", ".join(words for _, words in self.sources)
        name = f"{sources} → {self.words}" if sources else self.words
        return ": ".join(filter(None, (name, self.label, self.badge.spoken if self.badge else "")))


def draw_flow(
    notation: Notation, badges: Mapping[str, Badge] | None = None, known: Collection[Step] = ()
) -> Markup:
    """An asked step has a filled box, another step a hollow one, and an input none."""
    sources = flow_of(notation, known)
    steps = [step for step in notation.problem.steps if step.name in sources]

    def node(step: Step) -> _Node:
        return _Node(
            step.name,
            notation.name(step.name),
            plain(notation.label(step.name)),
            tuple((source, notation.name(source)) for source in sources[step.name]),
            step in notation.problem.asked,
            (badges or {}).get(step.name),
        )

    panels = (_drawn(tuple(map(node, part)), part[0].is_gradient) for part in _cut(steps, sources))
    return element("div", *panels, class_="flow")


def flow_of(notation: Notation, known: Collection[Step] = ()) -> dict[str, list[str]]:
    """The steps to draw, each with the givens and steps that it reads.

    A hidden step means nothing to a student unless it has a label, or is `known` by its formula.
    Any other is left out, and the lines pass through it.
    """
    drawn: dict[str, list[str]] = {}
    hidden: dict[str, list[str]] = {}
    for step in steps_on_the_way(notation.problem):
        calls = (call for call in (step.call, step.accepts) if call)
        reads = (name for call in calls for name in _inputs(call))
        sources = [*dict.fromkeys(source for name in reads for source in hidden.get(name, [name]))]
        sources = [name for name in sources if name in drawn or name in notation.problem.config]
        if step.askable or step in known or notation.label(step.name):
            drawn[step.name] = sources
        else:
            hidden[step.name] = sources
    return drawn


def _inputs(call: Call) -> Iterator[str]:
    """A table of vectors is one given."""
    for leaf in call.leaves:
        yield leaf.name.partition("[")[0] if isinstance(leaf, Given) else leaf.name


def _cut(steps: Sequence[Step], sources: Mapping[str, list[str]]) -> Iterator[list[Step]]:
    after: set[str] = set()
    for step in steps:
        if step.is_gradient or not after.isdisjoint(sources[step.name]):
            after.add(step.name)
    for whole in (
        [step for step in steps if step.name not in after],
        [step for step in steps if step.is_gradient],
        [step for step in steps if step.name in after and not step.is_gradient],
    ):
        if max(_depths(whole, sources).values(), default=0) <= MOST_LAYERS:
            yield from [whole] * bool(whole)
            continue
        panels: list[list[Step]] = []
        for _, grouped in groupby(whole, lambda step: step.name.rpartition(".")[0]):
            part = list(grouped)
            is_stub = panels and min(len(panels[-1]), len(part)) < _FEWEST_STEPS
            panels.append((panels.pop() if is_stub else []) + part)
        yield from panels


def _depths(steps: Sequence[Step | _Node], sources: Mapping[str, list[str]]) -> dict[str, int]:
    """From 1. A step with no step before it moves down, to just above its first user."""
    depths: dict[str, int] = {}
    for step in steps:
        depths[step.name] = 1 + max((depths.get(name, 0) for name in sources[step.name]), default=0)
    for name in [name for name, depth in depths.items() if depth == 1]:
        depths[name] = (
            min((depths[user] for user in depths if name in sources[user]), default=2) - 1
        )
    return depths


@dataclass(eq=False)
class _Box:
    """A step, an input to the panel, or with no name, a place through which an edge passes."""

    layer: int
    name: str = ""
    step: _Node | None = None
    width: float = 0
    x: float = 0
    above: list["_Box"] = field(default_factory=list)
    below: list["_Box"] = field(default_factory=list)


def _arrange(layers: Sequence[list[_Box]]) -> None:
    """Sweep down and up, sorting each layer by where its neighbours lie and moving it there."""
    for layer in layers:
        _place(layer, [0] * len(layer))
    for sweep in range(2 * _SWEEPS):
        for layer in reversed(layers) if sweep % 2 else layers:
            wanted = {}
            for box in layer:
                near = box.below if sweep % 2 else box.above
                near = box.above + box.below if sweep >= _SWEEPS or not near else near
                wanted[box] = fmean([other.x for other in near] or [box.x])
            layer.sort(key=wanted.__getitem__)
            _place(layer, [wanted[box] for box in layer])


def _place(layer: Sequence[_Box], wanted: Sequence[float]) -> None:
    """As near to `wanted` as can be, in this order. Boxes that would overlap move as one."""
    apart = ((left.width + right.width) / 2 + _GAP for left, right in pairwise(layer))
    offsets = list(accumulate(apart, initial=0.0))
    runs: list[list[float]] = []
    for x, offset in zip(wanted, offsets, strict=False):
        runs.append([x - offset])
        while len(runs) > 1 and fmean(runs[-2]) > fmean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    starts = [fmean(run) for run in runs for _ in run]
    for box, start, offset in zip(layer, starts, offsets, strict=False):
        box.x = start + offset


@lru_cache(maxsize=512)
def _drawn(steps: tuple[_Node, ...], runs_back: bool) -> Markup:
    """A panel holds no numbers, so students with the same marks share one drawing."""
    return _Panel(steps, runs_back).drawn()


class _Panel:
    def __init__(self, steps: Sequence[_Node], runs_back: bool) -> None:
        self._steps = steps
        self._runs_back = runs_back
        self._sources = {step.name: [name for name, _ in step.sources] for step in steps}
        self._words = {
            name: shortened(words, 13, _WIDEST)
            for step in steps
            for name, words in (*step.sources, (step.name, step.words))
        }
        self._layers: dict[int, list[_Box]] = defaultdict(list)
        self._passing: dict[tuple[_Box, int], _Box] = {}
        self._connect()

    def _connect(self) -> None:
        depths = _depths(self._steps, self._sources)
        own = {step.name: self._box(depths[step.name], step.name, step) for step in self._steps}
        users = defaultdict(list)
        for name, box in own.items():
            for source in self._sources[name]:
                users[source].append(box)
        for source, boxes in users.items():
            layers = sorted({box.layer for box in boxes})
            # Weights that every time step uses are drawn at each, which unrolls a recurrence.
            is_repeated = len(layers) > 2 or layers[-1] - layers[0] > _LONGEST_REACH
            if source in own:
                starts = dict.fromkeys(layers, own[source])
            elif is_repeated or self._runs_back:
                starts = {layer: self._box(layer - 1, source) for layer in layers}
            else:
                starts = dict.fromkeys(layers, self._box(layers[0] - 1, source))
            for box in boxes:
                self._join(starts[box.layer], box)

    def _box(self, layer: int, name: str = "", step: _Node | None = None) -> _Box:
        room = 18 + 24 * bool(step.badge) if step else 4
        width = 1.12 * text_width(self._words[name], 13) + room if name else 0
        self._layers[layer].append(box := _Box(layer, name, step, width))
        return box

    def _join(self, start: _Box, end: _Box) -> None:
        """Edges from one box share their way for as long as they can."""
        path = [start]
        for layer in range(start.layer + 1, end.layer):
            if (start, layer) not in self._passing:
                self._passing[start, layer] = self._box(layer)
            path.append(self._passing[start, layer])
        for above, below in pairwise([*path, end]):
            if above not in below.above:
                above.below.append(below)
                below.above.append(above)

    def drawn(self) -> Markup:
        layers = [self._layers[layer] for layer in sorted(self._layers)]
        _arrange(layers)
        boxes = [box for layer in layers for box in layer]
        left = min(box.x - box.width / 2 for box in boxes) - _EDGE
        for box in boxes:
            box.x -= left
        drawing = picture(
            "steps backward" if self._runs_back else "steps",
            round(max(box.x + box.width / 2 for box in boxes) + _EDGE),
            (max(self._layers) - min(self._layers)) * _LAYER + 2 * _EDGE,
            "; ".join(step.spoken for step in self._steps),
            *(link for box in boxes for link in self._links(box)),
            *(self._drawn_box(box) for box in boxes if box.name),
        )
        return element("div", drawing, class_="scroll", tabindex=0)

    def _y(self, box: _Box) -> float:
        first, last = min(self._layers), max(self._layers)
        return _EDGE + _LAYER * (last - box.layer if self._runs_back else box.layer - first)

    def _links(self, box: _Box) -> Iterator[Markup]:
        """Those that end at this box. They arrive side by side, each with its arrowhead."""
        way, y = -1 if self._runs_back else 1, self._y(box)
        rim, count = way * _HEIGHT / 2, len(box.above)
        for place, source in enumerate(sorted(box.above, key=lambda source: source.x)):
            x = box.x + (place - (count - 1) / 2) * min(12, box.width / count)
            start, end = self._y(source) + rim, y - rim - 5 * way * bool(box.name)
            middle = (start + end) / 2
            path = f"M{source.x:.1f} {start}C{source.x:.1f} {middle} {x:.1f} {middle} {x:.1f} {end}"
            yield element("path", d=path if box.name else f"{path}V{y + rim}", class_="link")
            if box.name:
                yield element("path", d=f"M{x - 3:.1f} {end}h6l-3 {5 * way}z", class_="arrow")

    def _drawn_box(self, box: _Box) -> Markup:
        y, left, words = self._y(box), box.x - box.width / 2, self._words[box.name]
        if box.step is None:
            return element("g", text(words, box.x, y, "name"), class_="node input")
        badge, kind = box.step.badge, "asked" if box.step.is_asked else "unasked"
        return element(
            "g",
            element("title", box.step.spoken),
            element("rect", x=left, y=y - _HEIGHT / 2, width=box.width, height=_HEIGHT, rx=7),
            element("circle", cx=left + 15, cy=y, r=10) if badge else "",
            text(badge.text, left + 15, y, "badge-text") if badge else "",
            text(words, box.x + 11 * bool(badge), y, "name"),
            class_=f"node {kind} {badge.tone if badge else ''}",
        )
