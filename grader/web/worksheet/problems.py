"""A problem as a page shows it. The answer key is included only with `solution=True`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np
from markupsafe import Markup

from grader.engine import Array, attention_shares, proportions
from grader.errors import AuthorError, InputError, Message
from grader.marking import Problem, Rules, steps_on_the_way, steps_with_formulas, worked_solution
from grader.plugins import Plugin
from grader.plugins.statements import Wording, nearest_statement
from grader.sdk.steps import Step
from grader.services.attempts.marks import final_status
from grader.services.base.site import Site
from grader.services.coursework.attempt_log import AttemptDetail, own_versions
from grader.services.exercises import Posed, find_plugin, pose
from grader.web import figures
from grader.web.pages import current_language, translate
from grader.web.pictures import picture_links
from grader.web.worksheet.answers import (
    SIGNS,
    VERDICTS,
    CellView,
    Marks,
    StepView,
    values_view,
    written,
)
from grader.web.worksheet.boxes import flat


@dataclass(frozen=True)
class Figure:
    drawing: Markup
    caption: Message


@dataclass(frozen=True)
class SolvedStep:
    answer: StepView
    formulas: Sequence[Markup]
    lines: Sequence[tuple[str, CellView | None]]  # each with what the student had there
    is_asked: bool
    is_open: bool
    is_first: bool


@dataclass(frozen=True)
class ProblemSheet:
    """What a page shows of a problem. `results` draws values that the student already knows."""

    notation: figures.Notation
    statement: Markup
    hint: Markup
    formulas: Sequence[Markup]
    givens: Sequence[figures.GivenView]
    decimals: int | None
    network: Figure | None
    flow: Figure | None
    results: Sequence[Figure]
    solution: Sequence[SolvedStep]

    @property
    def wording(self) -> Wording:
        return self.notation.wording


def problem_sheet(
    posed: Posed, attempt: Marks | None = None, *, solution: bool = False, with_flow: bool = True
) -> ProblemSheet:
    problem = posed.problem
    wording = posed.plugin.wording(problem, current_language())
    notation = figures.Notation(problem, wording)
    stated = steps_with_formulas(problem) if posed.plugin.shows_formulas else []
    known = {s.name: s.key for s in problem.steps} if solution else _found(problem, attempt)
    network = figures.find_network(problem)
    needs_flow = not network or figures.flow_of(notation, stated).keys() != set(network.steps)
    pictures = picture_links(posed.plugin)
    return ProblemSheet(
        notation,
        figures.typeset(wording.statement, pictures),
        figures.typeset(wording.hint, pictures),
        [formula for step in stated for formula in notation.formulas(step)],
        figures.givens_of(notation),
        problem.decimals if any(step.kind == "numeric" for step in problem.asked) else None,
        _network(network, notation, attempt) if network else None,
        _flow(notation, stated, attempt) if with_flow and needs_flow else None,
        [*_heat_maps(notation, known), *_plots(notation, known)],
        list(_solved(notation, attempt)) if solution else [],
    )


def _found(problem: Problem, attempt: Marks | None) -> dict[str, Array]:
    """The student's own values for each step that was marked right. These never reveal the key."""
    marks = (attempt and attempt.steps) or {}
    return {
        step.name: np.array(mark["read"], dtype=float)
        for step in problem.steps
        if not step.options and (mark := marks.get(step.name)) and mark["status"] == "correct"
    }


def _network(network: figures.Network, notation: figures.Notation, attempt: Marks | None) -> Figure:
    alternative = Message(
        "A network with layers of {sizes} neurons. Its weights are among the given numbers.",
        sizes=", ".join(map(str, network.sizes)),
    )
    caption = (
        Message("Each edge carries its weight, and each neuron has its bias b below it.")
        if network.has_biases
        else Message("Each edge carries its weight.")
    )
    badges = {
        name: [_badge(status) for status in flat(mark["cells"])]
        for name, mark in ((attempt and attempt.steps) or {}).items()
    }
    drawing = figures.draw_network(network, translate(alternative), notation.name, badges)
    return Figure(drawing, caption)


def _badge(status: str) -> figures.Badge:
    return figures.Badge(SIGNS[status], status, translate(VERDICTS[status]))


def _flow(notation: figures.Notation, stated: Sequence[Step], attempt: Marks | None) -> Figure:
    marks = (attempt and attempt.steps) or {}
    badges = {name: _badge(final_status(mark)) for name, mark in marks.items()}
    caption = Message("Arrows lead to each step from what it uses. A hollow box is not asked.")
    return Figure(figures.draw_flow(notation, badges, stated), caption)


def _heat_maps(notation: figures.Notation, known: Mapping[str, Array]) -> Iterator[Figure]:
    for step in notation.problem.steps:
        is_softmax = step.call.operation in (attention_shares, proportions)
        if is_softmax and len(step.shape) == 2 and step.name in known:
            name, layout = notation.name(step.name), notation.layout(step.name, step.shape)
            caption = Message("{step}: where each row's attention goes.", step=name)
            yield Figure(figures.draw_heat_map(known[step.name], name, layout), caption)


def _plots(notation: figures.Notation, known: Mapping[str, Array]) -> Iterator[Figure]:
    for plot in notation.problem.work.plots:
        lines = {
            figures.plain(notation.label(name)) or notation.name(name): known[name]
            for name in plot.lines
            if name in known and known[name].size == len(plot.x)
        }
        if lines:
            caption = Message("The points worked out here, joined by straight lines.")
            yield Figure(figures.draw_plot(plot.x, lines), caption)


def _solved(notation: figures.Notation, attempt: Marks | None) -> Iterator[SolvedStep]:
    """Beside an attempt, only the first step that is not right is unfolded."""
    problem, marks = notation.problem, (attempt and attempt.steps) or {}
    blank = (name for name, mark in marks.items() if mark["status"] == "missing")
    first = (attempt and attempt.first_error) or next(blank, None)
    on_the_way = set(steps_on_the_way(problem))
    for worked in worked_solution(problem, notation.name):
        if (step := worked.step) not in on_the_way:
            continue
        own = _own_cells(notation, step, marks.get(step.name))
        # A line with one sign has no working in it, and only repeats the matrix beside it.
        has_working = any(line.count("=") + line.count("≈") > 1 for line in worked.lines)
        lines = worked.lines if own or (has_working and not step.options) else ()
        status = marks[step.name]["status"] if own else None
        yield SolvedStep(
            replace(values_view(step, step.key, notation), status=status),
            notation.formulas(step),
            list(zip_longest(lines, own)),
            is_asked=step in problem.asked,
            is_open=first in (None, step.name),
            is_first=first == step.name,
        )


def _own_cells(
    notation: figures.Notation, step: Step, mark: Mapping[str, Any] | None
) -> list[CellView]:
    read, statuses = (flat(mark["read"]), flat(mark["cells"])) if mark else ([], [])
    texts = [figures.plain(notation.option(c)) if isinstance(c, str) else written(c) for c in read]
    cells = [CellView("", text, status) for text, status in zip(texts, statuses, strict=True)]
    return cells if len(cells) == step.key.size else []


def sheet_of_attempt(site: Site, detail: AttemptDetail) -> ProblemSheet | None:
    """The problem on the attempt's own numbers. None if its plugin is gone, or no longer fits."""
    attempt = detail.attempt
    own = own_versions(site, [attempt]).get(attempt.id)
    if plugin := find_plugin(site, attempt.exercise, own):
        config = plugin.refit(detail.config) if own and attempt.assignment else detail.config
        rules = Rules(ask=tuple(attempt.steps) if attempt.steps else None)
        with suppress(InputError, AuthorError):
            return problem_sheet(pose(site, plugin, config, rules), attempt)
    return None


def preset_names(plugin: Plugin) -> dict[str, str]:
    """A name to show for each preset: the one in the statement's options, or else a number."""
    named = nearest_statement(plugin.statements, current_language()).options
    return {
        preset: named.get(preset) or translate(Message("Example {number}", number=number))
        for number, preset in enumerate(plugin.presets, start=1)
    }
