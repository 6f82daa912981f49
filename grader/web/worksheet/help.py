"""Help as a page shows it: a hint beside its step, and the lines of one cell's working."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from grader.engine import figure
from grader.errors import Message
from grader.marking.guidance import CellWorking, formula_tells_values
from grader.marking.lines import Line, cell_name
from grader.services.coursework.help import Help
from grader.web.figures import Notation, Symbol
from grader.web.figures.markup import element
from grader.web.worksheet.answers import StepView, values_view

_MOST_UNFOLDED = 60  # lines; of more, only the last steps' are open at first
_BREAK = "\x1f"


@dataclass(frozen=True)
class HintView:
    """`rule` has the formulas of the unasked steps on the way, and then the step's own."""

    step: str
    stage: str
    rule: Sequence[Markup]
    numbers: Sequence[str]
    value: StepView | None


@dataclass(frozen=True)
class LineView:
    """`name` is set if the line gives a cell of a step, and `answer` if it is the last."""

    number: int
    name: str
    formula: Markup | None
    text: str
    answer: str | None
    is_wrong: bool
    error: Message | None


@dataclass(frozen=True)
class LinesOfStep:
    symbol: Symbol
    label: str
    formulas: Sequence[Markup]
    is_asked: bool
    is_open: bool
    lines: Sequence[LineView]


def hint_view(given: Help, notation: Notation) -> HintView | None:
    if given.rule is None:
        return None
    return HintView(
        given.step.name,
        given.kind,
        [formula for step in given.rule for formula in notation.formulas(step)],
        given.numbers or (),
        None if given.value is None else values_view(given.step, given.value, notation),
    )


def working_view(
    given: Help, working: CellWorking, notation: Notation, typed: Mapping[str, str]
) -> Iterator[LinesOfStep]:
    last, wrong = len(working.lines), given.wrong_line and given.wrong_line.number
    answer = figure(float(working.answers[working.step.name].flat[working.place]))
    for step, lines in groupby(working.lines, working.step_of):
        views = [
            LineView(
                number := working.numbers[line],
                cell_name(notation.name(step.name), step.shape, line.place) if line.name else "",
                _formula(working, line),
                typed.get(str(number), ""),
                answer if number == last else None,
                number == wrong,
                given.unreadable.get(str(number)),
            )
            for line in lines
        ]
        is_near = last - views[-1].number < _MOST_UNFOLDED
        yield LinesOfStep(
            notation.symbol(step.name),
            notation.label(step.name),
            [] if formula_tells_values(notation.problem, step) else notation.formulas(step),
            step in notation.problem.asked,
            is_near or any(view.text for view in views),
            views,
        )


def _formula(working: CellWorking, line: Line) -> Markup | None:
    """The script puts what the student has typed in place of each earlier line's number."""
    formula = working.formula(line, f"{_BREAK}{{}}{_BREAK}")
    if formula is None:
        return None
    return Markup().join(
        element("span", f"#{piece}", class_="reference", data_line=piece) if place % 2 else piece
        for place, piece in enumerate(formula.split(_BREAK))
    )
