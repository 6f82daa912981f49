"""Works a file's lines out on a sheet, which records them as it would a Python solver's steps."""

import ast
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

import numpy as np

from grader.engine import identity, softmax
from grader.engine.arithmetic import add, constant, indicator, log, log2, negative, subtract
from grader.engine.graph import Call, Given, Node, Read, shape_of, value_of
from grader.engine.images import avg_pool2d, conv2d, conv_transpose2d, max_pool2d
from grader.engine.operation import Operand
from grader.engine.reductions import cumprod
from grader.engine.shapes import broadcast, index, pick, reshaped, shape, stacked, transpose
from grader.engine.values import Value, node_of
from grader.errors import AuthorError, Message
from grader.formulas.functions import (
    FUNCTIONS,
    OPERATORS,
    OTHER_NAMES,
    SETTINGS,
    SIGNATURES,
    allow,
    usage,
    written_shapes,
)
from grader.formulas.syntax import FormulaError, Line, literal, normal_name
from grader.sdk.config import Unfit
from grader.sdk.exercise import MOST_CELLS
from grader.sdk.sheet import NotFinite, Sheet

MOST_OPERATIONS = 1500  # those of the backward pass included
MOST_WORK = 60_000  # cells made, over all operations
# To find the tolerances, whatever rests on a step is worked out again for each cell of the steps.
MOST_REWORK = 20_000_000
CELLS_TO_AN_OPERATION = 500
MOST_OPTIONS = 50
LONGEST_OPTION = 200

_LARGER_INSIDE = (conv2d, conv_transpose2d, max_pool2d, avg_pool2d, cumprod)

# What may stand only as a whole line. `exercise` reads the first three when it loads the file.
WHOLE_LINES = {
    "vary": "name = vary(default, low, high, step=1)",
    "decimals": "decimals(n)",
    "show_formulas": "show_formulas()",
    "version": "version(n)",
    "topic": 'topic("learning", lesson)',
    "choice": 'name = choice(["cat", "dog"], position)',
    "require": "require(condition)",
    "mistake": 'mistake(step, expression, "feedback")',
    "names": "names(value, rows=[…], columns=[…])",
}


def called(node: ast.expr) -> str | None:
    """The function's name, if the node is a call."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


def arguments(node: ast.expr, form: Callable[..., Any]) -> dict[str, ast.expr]:
    """A call's arguments, by the names of the parameters of `form`."""
    assert isinstance(node, ast.Call)
    name = called(node) or ""
    signature = SIGNATURES.get(name) or inspect.signature(form)
    try:
        keywords = {str(keyword.arg): keyword.value for keyword in node.keywords}
        return signature.bind(*node.args, **keywords).arguments
    except TypeError:
        raise misused(name, signature) from None


def misused(name: str, signature: inspect.Signature | None = None) -> Unfit:
    form = WHOLE_LINES.get(name) or usage(name, signature or SIGNATURES[name])
    return Unfit(Message("Write it as {form}.", form=form))


def text_of(node: ast.expr, within: str) -> str:
    if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
        raise misused(within)
    return node.value.replace('\\"', '"').replace("\\'", "'").replace("\\\\", "\\").strip()


@contextmanager
def at_line(line: Line, field: str = "text") -> Iterator[None]:
    try:
        yield
    except Unfit as unfit:
        raise FormulaError(line.number, unfit.message, field) from None


class Solver:
    """One run, on one set of givens."""

    def __init__(self, lines: Sequence[Line], givens: Mapping[str, Any], sheet: Sheet) -> None:
        self._lines = lines
        self._givens = givens
        self._sheet = sheet
        self._values: dict[str, Value] = {}
        self._counted: set[Node] = set()
        self._operations = self._cells = self._work = self._work_on_steps = 0
        self._line = 0
        self.cautions: list[Message] = []

    @property
    def effort(self) -> int:
        """How long the run takes, in operations on small values."""
        return self._operations + self._work // CELLS_TO_AN_OPERATION

    def run(self, mistake_ids: Mapping[int, str]) -> None:
        """`mistake_ids` names the mistake that each `mistake(…)` line declares, by its position."""
        # Lines with no name come last, so that they may stand anywhere and use any name.
        for place, line in sorted(enumerate(self._lines), key=lambda pair: not pair[1].name):
            self._line = line.number
            with at_line(line, "config"):
                try:
                    if line.name:
                        self._values[normal_name(line.name)] = self._assign(line.name, line.value)
                    else:
                        self._declare(line, mistake_ids.get(place, ""))
                except NotFinite:
                    raise Unfit(_UNDEFINED) from None
                self._count_steps()

    def _assign(self, name: str, node: ast.expr) -> Value:
        if name in self._givens:
            return Value(Given(name, self._givens[name]))
        is_hidden = name.startswith("_")
        if called(node) == "choice":
            return self._choice(name, node, is_hidden)
        value = _as_value(self._evaluate(node))
        if value.ndim > 2 and not is_hidden:
            cause = Message(
                "A step that is asked is a number, a vector or a matrix, but this has shape "
                "{shape}. Ask for its slices, or call it _{name}.",
                shape=list(value.shape),
                name=name,
            )
            raise Unfit(cause)
        if not np.isfinite(value.array).all() and isinstance(value.node, Call):
            _explain_undefined(value.node, is_hidden)
        is_whole = isinstance(value.node, Call) and value.node.operation.whole
        if is_hidden:
            is_exact = is_whole or literal(node) is not None
            return (self._sheet._exact_scratch if is_exact else self._sheet.scratch)(name, value)
        return (self._sheet.exact if is_whole else self._sheet.step)(name, value)

    def _choice(self, name: str, node: ast.expr, is_hidden: bool) -> Value:
        given = arguments(node, lambda options, position: None)
        options = self._words(given["options"], "choice")
        if len({option.casefold() for option in options}) < max(len(options), 2):
            raise Unfit(Message("A choice needs two or more options, all different."))
        position = _as_value(self._evaluate(given["position"]))
        if position.ndim > 2 or not np.isin(position.array, range(len(options))).all():
            cause = Message(
                "The position must be a whole number from 0 to {high}.", high=len(options) - 1
            )
            raise Unfit(cause)
        if is_hidden:
            return self._sheet._exact_scratch(name, position)
        return self._sheet.choice(name, options, position)

    def _words(self, node: ast.expr, within: str) -> list[str]:
        if not isinstance(node, ast.List | ast.Tuple):
            raise misused(within)
        words = [
            text_of(item, within) if literal(item) is None else ast.unparse(item)
            for item in node.elts
        ]
        if len(words) > MOST_OPTIONS or not all(0 < len(w) <= LONGEST_OPTION for w in words):
            cause = Message(
                "Give at most {most} words, each of 1 to {longest} characters.",
                most=MOST_OPTIONS,
                longest=LONGEST_OPTION,
            )
            raise Unfit(cause)
        return words

    def _declare(self, line: Line, mistake_id: str) -> None:
        match called(line.value):
            case "require":
                holds = self._evaluate(arguments(line.value, lambda condition: None)["condition"])
                cells = np.nan_to_num(np.asarray(value_of(node_of(holds)), dtype=float))
                self._sheet.avoid(f"the condition on line {line.number} fails", (cells == 0).any())
            case "mistake":
                self._mistake(mistake_id, arguments(line.value, mistake_line))
            case "names":
                given = arguments(line.value, lambda value, rows=(), columns=(): None)
                value = self._evaluate(given.pop("value"))
                headings = {side: self._words(words, "names") for side, words in given.items()}
                try:
                    self._sheet.names(value, **headings)
                except AuthorError:
                    cause = Message(
                        "Name a given or a step, and give one heading for each of its rows or "
                        "columns. Its shape is {shape}.",
                        shape=written_shapes(value),
                    )
                    raise Unfit(cause) from None

    def _mistake(self, mistake_id: str, given: Mapping[str, ast.expr]) -> None:
        step = self._evaluate(given["step"]) if isinstance(given["step"], ast.Name) else None
        if not isinstance(step, Value) or not isinstance(step.node, Read):
            raise Unfit(Message("A mistake begins with the name of the step that it gets wrong."))
        wrong = _as_value(self._evaluate(given["expression"]))
        if wrong.shape not in ((), step.shape):
            cause = Message(
                "The step and its mistake have different shapes: {shapes}.",
                shapes=written_shapes(step, wrong),
            )
            raise Unfit(cause)
        self._sheet.mistake(mistake_id, step, broadcast(wrong, step.shape))

    def _evaluate(self, node: ast.expr) -> Operand:
        """A recorded value; or plain numbers, for a literal."""
        numbers = literal(node)
        if numbers is not None:
            cells = as_array(numbers)
            return cells if cells.ndim else float(cells)
        match node:
            case ast.Name(id=name):
                return self._look_up(name)
            case ast.Subscript(value=whole, slice=at):
                result = self._indexed(_as_value(self._evaluate(whole)), at)
            case ast.Call():
                result = self._call(node)
            case _:
                result = self._operate(node)
        if 0 in shape(result):
            raise Unfit(Message("This gives no cells at all. Check its slices and sizes."))
        self._count(node_of(result))
        return result

    def _operate(self, node: ast.expr) -> Operand:
        match node:
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                operands = _recorded([self._evaluate(left), self._evaluate(right)])
                result = OPERATORS[type(op)](*operands)
                self._watch_broadcasting(result)
                return result
            case ast.UnaryOp(op=sign, operand=inner):
                value = _as_value(self._evaluate(inner))
                return negative(value) if isinstance(sign, ast.USub) else value
            case ast.Attribute(value=inner):
                return transpose(_as_value(self._evaluate(inner)))
            case ast.List(elts=items):
                rows = _recorded([self._evaluate(item) for item in items])
                if len({shape(row) for row in rows}) > 1:
                    raise Unfit(_RAGGED)
                allow(len(rows), *shape(rows[0]))
                return stacked(*rows)
            case ast.Tuple():
                raise Unfit(
                    Message("Write a vector in square brackets, and decimals with a point.")
                )
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                raise Unfit(_UNDEFINED)
        raise Unfit(Message("Expected a number here, and not {text}.", text=ast.unparse(node)[:40]))

    def _look_up(self, name: str) -> Operand:
        if name in self._values:
            return self._values[name]
        later = {normal_name(line.name): line.number for line in self._lines if line.name}
        if name in later:
            cause = Message(
                "{name} has no value until line {line}. Move that line up, or use a new name.",
                name=name,
                line=later[name],
            )
        elif name == "pi":
            return math.pi
        elif name.endswith("T") and name[:-1] in later:
            cause = Message(
                "{name} is not defined. Did you mean {other}?", name=name, other=f"{name[:-1]}.T"
            )
        else:
            cause = _unknown(name, [*later], {"e": "exp(1)"})
        raise Unfit(cause)

    def _call(self, node: ast.Call) -> Operand:
        name = called(node) or ""
        if name == "grad":
            return self._gradient(arguments(node, lambda L, v: None))
        if name in WHOLE_LINES:
            cause = Message("This must be a line by itself: {form}.", form=WHOLE_LINES[name])
            raise Unfit(cause)
        if name not in FUNCTIONS and name in self._values:
            raise Unfit(Message("{name} is no function. Put * or @ after it.", name=name))
        if name not in FUNCTIONS:
            raise Unfit(_unknown(name, [*FUNCTIONS, "grad"], OTHER_NAMES))
        given = arguments(node, FUNCTIONS[name])
        unread = {key: given.pop(key) for key in SETTINGS & set(given)}
        if name == "concatenate":
            if not isinstance(listed := given["parts"], ast.List | ast.Tuple) or not listed.elts:
                raise misused(name)
            operands = _recorded([self._evaluate(part) for part in listed.elts])
            values: dict[str, Any] = {"parts": operands}
        else:
            operands = _recorded([self._evaluate(each) for each in given.values()])
            values = dict(zip(given, operands, strict=True))
        if name in ("max", "min") and len(node.args) > 1:
            self._watch_second_argument(name, operands[0], node.args[1])
        settings = {key: self._setting(each, name) for key, each in unread.items()}
        try:
            result = FUNCTIONS[name](**values, **settings)
        except (ValueError, IndexError, TypeError, OverflowError):
            cause = Message(
                "{form} does not fit the shapes {shapes} and these settings.",
                form=usage(name, SIGNATURES[name]),
                shapes=written_shapes(*operands),
            )
            raise Unfit(cause) from None
        self._watch_softmax(result)
        return result

    def _gradient(self, given: Mapping[str, ast.expr]) -> Operand:
        if not all(isinstance(each, ast.Name) for each in given.values()):
            raise Unfit(Message("grad takes two names: a step, and a given or a step."))
        loss, by = self._evaluate(given["L"]), self._evaluate(given["v"])
        names = {key: ast.unparse(each) for key, each in given.items()}
        if not isinstance(loss, Value) or not isinstance(loss.node, Read) or loss.size != 1:
            cause = Message("{L} must be a step that is one number. Sum it first.", L=names["L"])
            raise Unfit(cause)
        try:
            gradient = self._sheet.grad(loss, by)
        except AuthorError:
            raise Unfit(Message("{L} does not depend on {v}.", **names)) from None
        self._count_steps()
        return gradient

    def _setting(self, node: ast.expr, within: str) -> Any:
        if isinstance(node, ast.Constant) and (node.value is None or type(node.value) is bool):
            return node.value
        if isinstance(node, ast.Tuple | ast.List):
            return tuple(self._setting(item, within) for item in node.elts)
        whole = self._whole(self._evaluate(node))
        return tuple(whole.tolist()) if whole.ndim == 1 else whole.tolist()

    def _whole(self, value: Operand) -> Any:
        cells = np.asarray(value_of(node_of(value)), dtype=float)
        if not (np.abs(cells - cells.round()) < 1e-9).all() or np.abs(cells).max() > 1e9:
            raise Unfit(Message("A position, an axis or a size must be a whole number."))
        return cells.round().astype(int)

    def _indexed(self, whole: Value, at: ast.expr) -> Operand:
        parts = tuple(map(self._index_part, at.elts if isinstance(at, ast.Tuple) else [at]))
        try:
            lists = [shape(part) for part in parts if isinstance(part, Value | np.ndarray)]
            if picked := np.broadcast_shapes(*lists):
                allow(*picked, whole.size // max(whole.shape, default=1))
            result = pick(whole, parts)
        except (IndexError, ValueError, TypeError):
            cause = Message(
                "This index does not fit the shape {shape}. Positions count from 0.",
                shape=written_shapes(whole),
            )
            raise Unfit(cause) from None
        allow(*result.shape)
        return result

    def _index_part(self, node: ast.expr | None) -> Any:
        if node is None or (isinstance(node, ast.Constant) and node.value in (None, Ellipsis)):
            return node and node.value
        if isinstance(node, ast.Slice):
            return slice(*map(self._index_part, (node.lower, node.upper, node.step)))
        value = self._evaluate(node)
        source = node_of(value)
        source = source.call if isinstance(source, Read) else source
        if isinstance(source, Call) and source.operation is indicator and source.shape:
            cause = Message(
                "A comparison cannot pick cells. Multiply by it, or use where(c, a, b)."
            )
            raise Unfit(cause)
        whole = self._whole(value)
        return value if isinstance(value, Value) else whole if whole.ndim else int(whole)

    def _watch_broadcasting(self, result: Operand) -> None:
        """A column plus a flat vector is a square, which is seldom meant unless it is spelt out."""
        call = node_of(result)
        if not isinstance(call, Call) or call.operation not in (add, subtract):
            return
        shapes = sorted((shape_of(arg) for arg in call.args), key=lambda each: each[-1:])
        is_spelt_out = any(
            isinstance(arg, Call) and arg.operation in (index, reshaped) and 1 in arg.shape
            for arg in call.args
        )
        n = call.shape[-1] if call.shape else 1
        if n > 1 and shapes[0] == (n, 1) and shapes[1] in ((n,), (1, n)) and not is_spelt_out:
            self._caution(
                Message(
                    "A column and a row, of shapes {shapes}, broadcast to a square here. If you "
                    "mean a vector, write both flat or both as columns.",
                    shapes=written_shapes(*map(value_of, call.args)),
                )
            )

    def _watch_second_argument(self, name: str, x: Operand, axis: ast.expr) -> None:
        """`max(z, 0)` is ReLU in a book, but to numpy the 0 is an axis."""
        cause = Message(
            "The second argument of {name} is an axis, so write axis= before it. To compare two "
            "values, write {other}(a, b).",
            name=name,
            other=f"{name}imum",
        )
        is_array = isinstance(axis, ast.Name) and shape(self._look_up(axis.id))
        if not shape(x) or is_array:
            raise Unfit(cause)
        if literal(axis) == 0:
            self._caution(cause)

    def _watch_softmax(self, result: Operand) -> None:
        call = node_of(result)
        is_softmax = isinstance(call, Call) and call.operation is softmax
        if is_softmax and call.shape[call.settings.get("axis", -1)] == 1:
            self._caution(
                Message(
                    "This softmax runs along an axis of length 1, so it gives all ones. For a "
                    "column, write softmax(z, axis=0)."
                )
            )

    def _caution(self, cause: Message) -> None:
        self.cautions.append(Message("Line {line}: {cause}", line=self._line, cause=cause))

    def _count_steps(self) -> None:
        for step in self._sheet._written():
            if step not in self._counted:
                self._counted.add(step)
                self._cells += step.value.size
                self._count(step.call)
        if self._cells > MOST_CELLS:
            raise Unfit(Message("The steps have more than {most} cells in all.", most=MOST_CELLS))

    def _count(self, node: Any) -> None:
        waiting = [node]
        for call in waiting:
            if isinstance(call, Call) and call not in self._counted:
                self._counted.add(call)
                self._operations += 1
                self._work += max(math.prod(shape_of(each)) for each in (call, *call.args))
                self._work_on_steps += 0 if call.is_fixed else _largest_line(call)
                waiting += call.args
        if self._operations > MOST_OPERATIONS or self._work > MOST_WORK:
            cause = Message(
                "This is too much to work out: the limits are {operations} operations, and "
                "{cells} cells on the way.",
                operations=MOST_OPERATIONS,
                cells=MOST_WORK,
            )
            raise Unfit(cause)
        if self._cells * self._work_on_steps > MOST_REWORK:
            cause = Message("This would take too long to mark. Use smaller vectors and matrices.")
            raise Unfit(cause)


def _largest_line(call: Call) -> int:
    """In cells. A convolution makes far more products on the way than its result has cells."""
    inside = call.expansion if call.operation in _LARGER_INSIDE else None
    lines = inside.calls if isinstance(inside, Call) else [call]
    return max(math.prod(line.shape) for line in lines)


def mistake_line(step: Any, expression: Any, feedback: Any = None, id: Any = None) -> None:
    """The parameters of a `mistake(…)` line."""


_UNDEFINED = Message("With these numbers, this is too large or undefined.")
_RAGGED = Message("The rows of this list differ in length. To join vectors, use concatenate.")


def as_array(numbers: Any) -> Any:
    try:
        cells = np.array(numbers, dtype=float)
    except ValueError:
        raise Unfit(_RAGGED) from None
    if cells.size == 0:
        raise Unfit(Message("This gives no cells at all. Check its slices and sizes."))
    allow(*cells.shape)
    return cells


def _as_value(operand: Operand) -> Value:
    return operand if isinstance(operand, Value) else constant(np.asarray(operand)[()])


def _recorded(operands: list[Operand]) -> list[Operand]:
    """Arithmetic on plain numbers is work too, so one of them must be a recorded value."""
    if not operands or any(isinstance(each, Value) for each in operands):
        return operands
    place = next((at for at, each in enumerate(operands) if np.any(each != 0)), 0)
    return [_as_value(each) if at == place else each for at, each in enumerate(operands)]


def _unknown(name: str, known: list[str], other_names: Mapping[str, str]) -> Message:
    alike = [each for each in known if each.casefold().strip("_") == name.casefold().strip("_")]
    close = other_names.get(name) or next(iter(alike or get_close_matches(name, known, 1)), None)
    if close:
        return Message("{name} is not defined. Did you mean {other}?", name=name[:60], other=close)
    return Message("{name} is not defined.", name=name[:60])


def _explain_undefined(call: Call, is_hidden: bool) -> None:
    """Raises for the causes that have a fix of their own."""
    if any(inner.operation in (log, log2) and np.isinf(inner.value).any() for inner in call.calls):
        cause = Message(
            "This takes the logarithm of 0, and even 0 * log(0) is undefined. Leave those cells "
            "out: p * log(where(p > 0, p, 1))."
        )
        raise Unfit(cause)
    if call.holds_infinity and not is_hidden and call.operation is not identity:
        cause = Message("A step that is asked must be finite. Start its name with _ to hide it.")
        raise Unfit(cause)
