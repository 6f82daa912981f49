"""A student's answers and their marks, step by step and cell by cell, ready for a template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from sys import intern
from typing import Any
from weakref import WeakKeyDictionary

from grader.engine import Array, figure
from grader.errors import Message
from grader.marking import Problem, feedback_for
from grader.marking.lines import sources_of
from grader.plugins.statements import Wording
from grader.sdk.steps import Step
from grader.services.attempts.marks import Steps, final_status
from grader.services.attempts.store import Attempt
from grader.services.exercises import Posed
from grader.web.figures import Layout, Notation, Symbol, symbol
from grader.web.worksheet.boxes import Shape, Typed, as_text, box_name, flat, shape_of, texts_of

SIGNS = {"correct": "✓", "follow_through": "↳", "wrong": "✗", "missing": "○"}
VERDICTS = {
    "correct": Message("Right"),
    "follow_through": Message("Right, given your earlier value"),
    "wrong": Message("Wrong"),
    "missing": Message("Left blank"),
}
_PARTLY = {"wrong": Message("Partly wrong"), "missing": Message("Partly blank")}
_KEY_DECIMALS = 6
_FEWEST_DECIMALS = 3
_MOST_SOURCES = 200


@dataclass(frozen=True)
class StepMarks:
    """Marks that are not a whole attempt's, such as those of one checked step."""

    steps: Steps
    first_error: str | None


Marks = Attempt | StepMarks


@dataclass(frozen=True)
class CellView:
    name: str
    text: str
    status: str | None = None
    sources: Sequence[str] = ()  # the cells that it is worked out from

    @property
    def verdict(self) -> Message | None:
        return VERDICTS.get(self.status or "")

    @property
    def sign(self) -> str:
        return SIGNS.get(self.status or "", "")


@dataclass(frozen=True)
class StepView:
    """One step on a page. Its label, feedback and options may contain `$LaTeX$`."""

    name: str
    symbol: Symbol
    label: str
    layout: Layout
    cells: Sequence[CellView]
    is_choice: bool = False
    options: Sequence[tuple[str, str]] = ()  # each with its words
    is_exact: bool = False
    has_working: bool = False
    formula_digest: str = ""
    status: str | None = None
    is_first_error: bool = False
    is_voided: bool = False
    score: float | None = None
    marker_score: float | None = None  # only if staff have changed `score`
    is_unreadable: bool = False  # in part, when it was collected from a quiz
    mistake: str | None = None
    feedback: Message | str = ""
    error: Message | None = None
    # Only beside a stored answer: how it was read, and for staff what it was held against.
    read: str = ""
    key: Sequence[CellView] = ()
    expected: Sequence[CellView] = ()

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def columns(self) -> int:
        return self.layout.width

    @property
    def verdict(self) -> Message | None:
        if self.status in ("wrong", "missing") and self.is_partly_right:
            return _PARTLY[self.status]
        return VERDICTS.get(self.status or "")

    @property
    def is_partly_right(self) -> bool:
        return any(cell.status in ("correct", "follow_through") for cell in self.cells)

    @property
    def sign(self) -> str:
        return SIGNS.get(self.status or "", "")


def step_view(
    name: str, shape: Shape, cells: Sequence[CellView], notation: Notation | None, **details: Any
) -> StepView:
    """Build a step's view. `notation` is None if the exercise no longer exists."""
    if notation is None:
        return StepView(name, symbol(name), "", Layout(shape), cells, **details)
    layout = notation.layout(name, shape)
    return StepView(name, notation.symbol(name), notation.label(name), layout, cells, **details)


def form_steps(
    problem: Problem,
    wording: Wording,
    typed: Typed,
    attempt: Marks | None = None,
    errors: Mapping[str, Message] | None = None,
) -> list[StepView]:
    """The boxes of a worksheet, holding `typed`, with the marks of `attempt` if there is one."""
    notation = Notation(problem, wording)
    views = (
        step_view(
            step.name,
            step.shape,
            _cells(step.name, typed.get(step.name) or [""] * step.key.size),
            notation,
            is_choice=bool(step.options),
            options=[(option, notation.option(option)) for option in step.options],
            is_exact=step.kind == "exact",
            has_working=step.kind in ("numeric", "exact"),
            formula_digest=problem.formula_digests.get(step.name, ""),
            is_voided=step.name in problem.rules.voided,
            error=(errors or {}).get(step.name),
        )
        for step in problem.asked
    )
    return [_marked(view, attempt, wording) if attempt else view for view in views]


# Finding these unrolls the whole problem, so they are kept for as long as it is.
_SOURCES = WeakKeyDictionary[Problem, list[list[list[str]]]]()


def with_sources(steps: Sequence[StepView], posed: Posed, *, of_gradients: bool) -> list[StepView]:
    """What a gradient is worked out from is a hint, so it is told only where help is allowed."""
    problem = posed.problem
    if problem not in _SOURCES:
        _SOURCES[problem] = posed.plugin.time_limit.run(lambda: _source_boxes(problem))

    def told(view: StepView, step: Step, sources: list[list[str]]) -> StepView:
        if step.is_gradient and not of_gradients:
            return view
        pairs = zip(view.cells, sources, strict=True)
        return replace(view, cells=[replace(cell, sources=boxes) for cell, boxes in pairs])

    return list(map(told, steps, problem.asked, _SOURCES[problem]))


def _source_boxes(problem: Problem) -> list[list[list[str]]]:
    """For each cell of each asked step. Students share the names, which saves memory."""
    return [
        [
            [intern(box_name(*source)) for source in sources[:_MOST_SOURCES]]
            for sources in sources_of(problem, step)
        ]
        for step in problem.asked
    ]


def values_view(step: Step, values: Array, notation: Notation) -> StepView:
    """Values that are shown to the student, to the decimals that are asked."""
    decimals = max(notation.problem.decimals, _FEWEST_DECIMALS)
    texts = [
        notation.option(step.options[int(value)]) if step.options else written(value)
        for value in values.round(decimals).ravel().tolist()
    ]
    cells = [CellView("", text) for text in texts]
    return step_view(step.name, step.shape, cells, notation, is_choice=bool(step.options))


def attempt_steps(
    attempt: Attempt, notation: Notation | None = None, evidence: Steps | None = None
) -> list[StepView]:
    """The steps of a stored attempt, even if its plugin is gone. Pass `evidence` only for staff."""
    views, wording = [], notation.wording if notation else None
    for name in attempt.steps or attempt.answers:
        view = _marked(_as_stored(attempt, name, notation), attempt, wording)
        views.append(_beside_key(view, evidence[name], notation) if evidence else view)
    return views


def written(values: Any) -> str:
    """Write a value as text, such as `[1, −0.5]`. A blank cell leaves a gap."""
    if isinstance(values, list):
        return f"[{', '.join(map(written, values))}]"
    if isinstance(values, int | float):
        return figure(float(f"{values:.12g}"))
    return "_" if values is None else str(values)


def rounded_key(values: Any) -> Any:
    if isinstance(values, list):
        return [rounded_key(each) for each in values]
    return round(values, _KEY_DECIMALS) if isinstance(values, float) else values


def _cells(step: str, texts: Sequence[str]) -> list[CellView]:
    return [CellView(box_name(step, place), text) for place, text in enumerate(texts)]


def _as_stored(attempt: Attempt, name: str, notation: Notation | None) -> StepView:
    answer = attempt.answers.get(name)
    read = attempt.steps[name]["read"] if attempt.steps else answer
    shape, plain = shape_of(read), [as_text(cell) for cell in flat(read)]
    texts = texts_of(answer, shape) or plain
    if attempt.steps and "unreadable" in attempt.steps[name]:
        texts = texts_of(answer, shape) or [str(answer), *plain[1:]]
    is_choice = bool(attempt.steps) and any(isinstance(cell, str) for cell in flat(read))
    if is_choice and notation:
        texts = plain = [notation.option(option) for option in plain]
    shown = "" if texts == plain else written(read)
    return step_view(name, shape, _cells(name, texts), notation, is_choice=is_choice, read=shown)


def _marked(view: StepView, attempt: Marks, wording: Wording | None) -> StepView:
    mark = (attempt.steps or {}).get(view.name)
    if mark is None or len(statuses := flat(mark["cells"])) != len(view.cells):
        return view
    explain = wording.feedback if wording else feedback_for
    is_voided = view.is_voided or "voided" in mark
    status = final_status(mark)
    # Staff who have accepted a step have also overruled the mistake that was named in it.
    mistake = mark["mistake"] if status == mark["status"] else None
    return replace(
        view,
        cells=[replace(c, status=each) for c, each in zip(view.cells, statuses, strict=True)],
        status=status,
        score=mark["score"],
        marker_score=mark.get("marker_score"),
        is_first_error=view.name == attempt.first_error and not is_voided,
        is_voided=is_voided,
        mistake=mistake,
        feedback=(mistake and explain(mistake)) or "",
        is_unreadable="unreadable" in mark,
    )


def _beside_key(view: StepView, evidence: Mapping[str, Any], notation: Notation | None) -> StepView:
    def text(cell: object) -> str:
        if isinstance(cell, str) and notation:
            return notation.option(cell)
        return written(rounded_key(cell))

    key, expected = (
        _cells(view.name, [text(cell) for cell in flat(evidence[part])])
        for part in ("key", "expected")
    )
    is_choice = any(isinstance(cell, str) for cell in flat(evidence["key"]))
    return replace(view, is_choice=is_choice, key=key, expected=() if expected == key else expected)
