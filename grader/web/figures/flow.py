"""Draws the steps in order, each joined to those that it reads. It shows names, never values.

A long run is cut into narrow panels, which stand side by side or, on a phone, one under another.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from grader.marking import steps_on_the_way
from grader.sdk.steps import Step
from grader.web.figures.markup import element, picture, shortened, text
from grader.web.figures.notation import Notation
from grader.web.figures.typesetting import plain

MOST_ROWS = 14
_FEWEST_ROWS = 3
_WIDTH, _ROW, _SPINE, _WORDS = 310, 38, 46, 66


@dataclass(frozen=True)
class Badge:
    """A coloured symbol or count on a step's dot, with the same meaning in words.

    The tone is `correct`, `follow_through`, `wrong` or `missing`.
    """

    text: str
    tone: str
    spoken: str


def draw_flow(
    notation: Notation, badges: Mapping[str, Badge] | None = None, known: Collection[Step] = ()
) -> Markup:
    """Draw the flow of steps. An asked step has a full dot, and any other has a hollow one."""
    sources = flow_of(notation, known)
    steps = [step for step in notation.problem.steps if step.name in sources]
    panels = (_Panel(notation, sources, part, badges or {}) for part in _cut(steps))
    return element("div", *(panel.drawn() for panel in panels), class_="flow")


def flow_of(notation: Notation, known: Collection[Step] = ()) -> dict[str, list[str]]:
    """The steps to draw, each with those that it reads.

    A hidden step means nothing to a student unless it has a label, or is `known` by its formula.
    Any other is left out, and the lines pass through it.
    """
    drawn: dict[str, list[str]] = {}
    hidden: dict[str, set[str]] = {}
    for step in steps_on_the_way(notation.problem):
        reads = step.call.reads | (step.accepts.reads if step.accepts else set())
        sources = {source for name in reads for source in hidden.get(name, [name])}
        if step.askable or step in known or notation.label(step.name):
            drawn[step.name] = sorted(sources & drawn.keys())
        else:
            hidden[step.name] = sources
    return drawn


def _cut(steps: Sequence[Step]) -> list[list[Step]]:
    """Cut the steps into panels where their prefix changes, as from `layer1.` to `layer2.`."""
    panels: list[list[Step]] = []
    for _, grouped in groupby(steps, lambda step: step.name.rpartition(".")[0]):
        part = list(grouped)
        last = panels[-1] if panels else []
        is_stub = min(len(last), len(part)) < _FEWEST_ROWS
        if last and is_stub and len(last) + len(part) <= MOST_ROWS:
            last += part
        else:
            panels += [part[at : at + MOST_ROWS] for at in range(0, len(part), MOST_ROWS)]
    return panels


@dataclass(frozen=True)
class _Panel:
    notation: Notation
    sources: Mapping[str, list[str]]
    steps: list[Step]
    badges: Mapping[str, Badge]

    def drawn(self) -> Markup:
        own = [step.name for step in self.steps]
        read = {name for step in self.steps for name in self.sources[step.name]} - set(own)
        earlier = [name for name in self.sources if name in read]
        heights = {name: 14 + row * 22 for row, name in enumerate(earlier)}
        top = 22 * len(earlier) + 22
        heights |= {name: top + row * _ROW for row, name in enumerate(own)}
        return picture(
            "steps",
            _WIDTH,
            top + len(own) * _ROW - 16,
            "; ".join(map(self._spoken, self.steps)),
            *self._links(heights),
            *(self._earlier_step(name, heights[name]) for name in earlier),
            *(self._step(step, heights[step.name]) for step in self.steps),
        )

    def _links(self, heights: Mapping[str, int]) -> Iterator[Markup]:
        rows = list(heights)
        for step in self.steps:
            for source in self.sources[step.name]:
                skipped = rows.index(step.name) - rows.index(source) - 1
                bend = _SPINE - min(56, 20 + 6 * skipped) * (skipped > 0)
                start, end = heights[source], heights[step.name]
                path = f"M{_SPINE} {start}C{bend} {start} {bend} {end} {_SPINE} {end}"
                yield element("path", d=path, class_="link")

    def _step(self, step: Step, y: int) -> Markup:
        label, badge = self._label(step), self.badges.get(step.name)
        kind = "asked" if step in self.notation.problem.asked else "unasked"
        return element(
            "g",
            element("title", self._spoken(step)),
            element("circle", cx=_SPINE, cy=y, r=11 if badge else 6),
            text(badge.text, _SPINE, y, "badge-text") if badge else "",
            self._name(step.name, y - 7 * bool(label)),
            text(shortened(label, 12, _WIDTH - _WORDS), _WORDS, y + 8, "start label"),
            class_=f"node {kind} {badge.tone if badge else ''}",
        )

    def _earlier_step(self, name: str, y: int) -> Markup:
        dot = element("circle", cx=_SPINE, cy=y, r=3)
        return element("g", dot, self._name(name, y), class_="node earlier")

    def _name(self, name: str, y: int) -> Markup:
        words = shortened(self.notation.name(name), 14, _WIDTH - _WORDS)
        return text(words, _WORDS, y, "start name")

    def _label(self, step: Step) -> str:
        return plain(self.notation.label(step.name))

    def _spoken(self, step: Step) -> str:
        sources = ", ".join(map(self.notation.name, self.sources[step.name]))
        name, badge = self.notation.name(step.name), self.badges.get(step.name)
        name = f"{sources} → {name}" if sources else name
        return ": ".join(filter(None, (name, self._label(step), badge.spoken if badge else "")))
