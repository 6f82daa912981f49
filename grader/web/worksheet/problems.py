"""A problem as a page shows it. The answer key is included only with `solution=True`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from grader.engine import Array, attention_shares, proportions
from grader.errors import AuthorError, InputError, Message
from grader.marking import Problem, Rules, steps_on_the_way, steps_with_formulas, worked_solution
from grader.plugins import Plugin
from grader.plugins.statements import Wording, nearest_statement
from grader.sdk.steps import Step
from grader.services.attempts.store import Attempt
from grader.services.base.site import Site
from grader.services.coursework.attempt_log import AttemptDetail, own_versions
from grader.services.exercises import Posed, find_plugin, pose
from grader.web import figures
from grader.web.pages import current_language, translate
from grader.web.pictures import picture_links
from grader.web.worksheet.answers import SIGNS, VERDICTS, CellView, StepView, step_view, written

# A diagram of fewer steps would say no more than the boxes do.
_FEWEST_STEPS_TO_DRAW = 3
_FEWEST_DECIMALS = 3


@dataclass(frozen=True)
class Figure:
    drawing: Markup
    caption: Message


@dataclass(frozen=True)
class SolvedStep:
    answer: StepView
    formulas: Sequence[Markup]
    lines: Sequence[str]
    is_asked: bool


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
    posed: Posed, attempt: Attempt | None = None, *, solution: bool = False
) -> ProblemSheet:
    problem = posed.problem
    wording = posed.plugin.wording(problem, current_language())
    notation = figures.Notation(problem, wording)
    stated = steps_with_formulas(problem) if posed.plugin.shows_formulas else []
    known = {s.name: s.key for s in problem.steps} if solution else _found(problem, attempt)
    network = figures.find_network(problem)
    drawn = len(network.steps) if network else 0
    needs_flow = len(figures.flow_of(notation, stated)) >= max(_FEWEST_STEPS_TO_DRAW, drawn + 2)
    pictures = picture_links(posed.plugin)
    return ProblemSheet(
        notation,
        figures.typeset(wording.statement, pictures),
        figures.typeset(wording.hint, pictures),
        [formula for step in stated for formula in notation.formulas(step)],
        figures.givens_of(notation),
        problem.decimals if any(step.kind == "numeric" for step in problem.asked) else None,
        _network(network, notation) if network else None,
        _flow(notation, stated, attempt) if needs_flow else None,
        [*_heat_maps(notation, known), *_plots(notation, known)],
        list(_solved(notation)) if solution else [],
    )


def _found(problem: Problem, attempt: Attempt | None) -> dict[str, Array]:
    """The student's own values for each step that was marked right. These never reveal the key."""
    marks = (attempt and attempt.steps) or {}
    return {
        step.name: np.array(mark["read"], dtype=float)
        for step in problem.steps
        if not step.options and (mark := marks.get(step.name)) and mark["status"] == "correct"
    }


def _network(network: figures.Network, notation: figures.Notation) -> Figure:
    alternative = Message(
        "A network with layers of {sizes} neurons. Its weights are among the given numbers.",
        sizes=", ".join(map(str, network.sizes)),
    )
    caption = (
        Message("Each edge carries its weight, and each neuron has its bias b below it.")
        if network.has_biases
        else Message("Each edge carries its weight.")
    )
    return Figure(figures.draw_network(network, translate(alternative), notation.name), caption)


def _flow(notation: figures.Notation, stated: Sequence[Step], attempt: Attempt | None) -> Figure:
    badges = {
        name: figures.Badge(
            SIGNS[mark["status"]], mark["status"], translate(VERDICTS[mark["status"]])
        )
        for name, mark in ((attempt and attempt.steps) or {}).items()
    }
    caption = Message("A line joins each step to those that it uses. A hollow dot is not asked.")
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


def _solved(notation: figures.Notation) -> Iterator[SolvedStep]:
    problem = notation.problem
    on_the_way = set(steps_on_the_way(problem))
    for worked in worked_solution(problem, notation.name):
        if (step := worked.step) not in on_the_way:
            continue
        values = step.key.round(max(problem.decimals, _FEWEST_DECIMALS)).ravel().tolist()
        texts = [
            notation.option(step.options[int(value)]) if step.options else written(value)
            for value in values
        ]
        cells = [CellView("", text) for text in texts]
        answer = step_view(step.name, step.shape, cells, notation, is_choice=bool(step.options))
        # A line with one equals sign has no working, and only repeats the matrix beside it.
        has_working = any(line.count("=") + line.count("≈") > 1 for line in worked.lines)
        lines = worked.lines if has_working and not step.options else ()
        yield SolvedStep(answer, notation.formulas(step), lines, step in problem.asked)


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
