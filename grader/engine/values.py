"""What a solver holds: stand-ins for arrays, which record the operations and the numpy on them.

A `Value` rests on a step, so in a replay it may be the student's, and Python may not look at it.
A `Known` rests on the givens alone. It is a real array or number, which Python may use in any
way, and it also remembers how it was found.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from grader.engine.graph import Call, Given, Node, value_of
from grader.engine.operation import Operand, Operation, Recorded, first_recorded
from grader.errors import AuthorError

_Function = TypeVar("_Function", bound=Callable[..., Any])

_STAND_INS: dict[Callable[..., Any], Callable[..., Operand]] = {}
_METHODS = {"sum", "mean", "var", "prod", "max", "min", "argmax", "clip", "round", "ravel"}


def stands_for(*functions: Callable[..., Any]) -> Callable[[_Function], _Function]:
    """Have these numpy functions, on a recorded value, call an engine function in their place."""

    def register(stand_in: _Function) -> _Function:
        _STAND_INS.update(dict.fromkeys(functions, stand_in))
        return stand_in

    return register


class Value(Recorded, NDArrayOperatorsMixin):
    """The value of a step, or of arithmetic on steps. In a replay it may be the student's."""

    def __init__(self, node: Node) -> None:
        self.node = node

    @property
    def array(self) -> Any:
        """Its value in the key."""
        return np.asarray(self.node.value)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.node.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(self.array.size)

    @property
    def T(self) -> "Value":
        return _numpy(np.transpose, [self], {})

    @property
    def mT(self) -> "Value":
        return self.transpose(*range(self.ndim - 2), self.ndim - 1, self.ndim - 2)

    def transpose(self, *axes: Any) -> "Value":
        return _numpy(np.transpose, [self, axes[0] if len(axes) == 1 else axes or None], {})

    def reshape(self, *shape: Any, **settings: Any) -> "Value":
        return _numpy(np.reshape, [self, shape[0] if len(shape) == 1 else shape], settings)

    def flatten(self, *args: Any, **settings: Any) -> "Value":
        return _numpy(np.ravel, [self, *args], settings)

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator["Value"]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: Any) -> "Value":
        return _numpy(operator.getitem, [self, index], {})

    def __getattr__(self, name: str) -> Callable[..., "Value"]:
        if name not in _METHODS:
            raise AttributeError(f"a step's value has no .{name}; use np.{name} or an operation")
        return lambda *args, **settings: _numpy(getattr(np, name), [self, *args], settings)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **settings: Any) -> "Value":
        if "out" in settings:
            raise AuthorError("A value was changed in place.", "Write `x = x + y`, not `x += y`.")
        return _numpy(ufunc if method == "__call__" else getattr(ufunc, method), args, settings)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, settings: Any
    ) -> "Value":
        return _numpy(function, args, settings)

    def _record(
        self, operation: Operation, args: Sequence[Any], settings: Mapping[str, Any]
    ) -> "Value":
        return record(operation, args, settings)

    def _refuse_to_be_read(self, *args: Any, **settings: Any) -> NoReturn:
        raise AuthorError(
            "A step's value was turned into a plain number or array, which a replay cannot follow.",
            "Move that code into a function, and pass the function and the value to `sheet.step`.",
        )

    __array__ = __bool__ = __float__ = __int__ = __index__ = _refuse_to_be_read


def record(operation: Operation, args: Sequence[Any], settings: Mapping[str, Any]) -> Value:
    """Apply an operation, and remember how."""
    if settings and _holds_value(list(settings.values())):
        raise AuthorError("A step's value was passed by keyword.", "Pass it by position.")
    nodes = tuple(map(node_of, args))
    settings = {name: _plain(setting) for name, setting in settings.items()}
    result = operation.function(*map(value_of, nodes), **settings)
    call = Call(operation, nodes, settings, np.shape(result))
    call.value = _plain(result)
    return Value(call)


def node_of(arg: Any) -> Any:
    """A recorded value's node. Anything else is a constant, and stays as it is."""
    if isinstance(arg, Value):
        return arg.node
    if isinstance(arg, Known):
        return arg._node()
    if type(arg) not in (list, tuple) or first_recorded(arg) is None:
        return arg
    if not _holds_value(arg):
        return _plain(arg)
    items = [_as_value(item) for item in arg]
    if len({np.shape(_plain(item)) for item in items}) > 1:
        raise AuthorError(
            "A list holds step values of different shapes.",
            "Pass them as separate arguments to a function of your own.",
        )
    return _numpy(np.stack, [items], {}).node


def operand(arg: Any) -> Operand:
    """An argument of a call, as gradient rules and expansions take it."""
    return Value(arg) if isinstance(arg, Node) else arg


def expand(call: Call) -> Node | None:
    """Run the operation's own code on recorded values, to see the operations inside it."""
    function = call.operation.in_simpler_terms or call.operation.function
    if getattr(function, "__module__", "numpy").startswith("numpy"):
        return None  # it would only record itself again
    try:
        with np.errstate(all="ignore"):
            node = node_of(function(*map(operand, call.args), **call.settings))
    except Exception:  # any code may be there, and much of it needs plain arrays
        return None
    return node if isinstance(node, Node) and node.shape == call.shape else None


def _numpy(function: Callable[..., Any], args: Sequence[Any], settings: Mapping[str, Any]) -> Value:
    result = _by_stand_in(function, args, settings)
    if result is None:
        result = record(Operation(function, batched=_is_elementwise(function)), args, settings)
    return result


def _by_stand_in(
    function: Callable[..., Any], args: Sequence[Any], settings: Mapping[str, Any]
) -> Value | None:
    stand_in = _STAND_INS.get(function)
    if stand_in is None:
        return None
    if isinstance(function, np.ufunc):
        args = [np.array(a) if type(a) is list and not first_recorded(a) else a for a in args]
    try:
        result: Value = stand_in(*map(_as_value, args), **settings)
    except TypeError:  # numpy's function has options that ours lacks
        return None
    return result


def _is_elementwise(function: Callable[..., Any]) -> bool:
    return isinstance(function, np.ufunc) and function.signature is None


def _holds_value(arg: Any) -> bool:
    return isinstance(arg, Value) or (type(arg) in (list, tuple) and any(map(_holds_value, arg)))


def _as_value(arg: Any) -> Any:
    if type(arg) in (list, tuple):
        return type(arg)(map(_as_value, arg))
    return Value(arg._node()) if isinstance(arg, Known) else arg


def _plain(arg: Any) -> Any:
    if type(arg) in (list, tuple):
        return type(arg)(map(_plain, arg))
    if isinstance(arg, Value):
        return arg.node.value
    return arg._plain() if isinstance(arg, Known) else arg


def _untraced(*sources: Any, result: Any) -> Any:
    return result


# Numbers that come from the givens by code that was not recorded. No gradient can pass it.
UNTRACED = Operation(_untraced, "{result}")


class Known(Recorded):
    """A given, or a result of givens. numpy computes it as usual, and it also keeps its node."""

    __slots__ = ()
    # None where other code has made one by its type alone, as `statistics` and `pickle` do.
    _source: Node | None = None

    def _plain(self) -> Any:
        raise NotImplementedError

    def _node(self) -> Node:
        return self._source or _through_untraced([], self._plain())

    def _record(
        self, operation: Operation, args: Sequence[Any], settings: Mapping[str, Any]
    ) -> Operand:
        value = record(operation, args, settings)
        return value if _holds_value(args) else _known(np.array(value.node.value)[()], value.node)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **settings: Any) -> Any:
        return _follow(ufunc if method == "__call__" else getattr(ufunc, method), args, settings)


def _follow(
    function: Callable[..., Any],
    args: Sequence[Any],
    settings: Mapping[str, Any],
    native: Callable[..., Any] | None = None,
) -> Any:
    """Apply `native`, or else the numpy function, and record it as that function."""
    if _holds_value(args):
        return _numpy(function, args, settings)
    plain_settings = {name: _plain(setting) for name, setting in settings.items()}
    result = (native or function)(*_plain(list(args)), **plain_settings)
    if not isinstance(result, np.ndarray | float):
        return result
    try:
        recorded = None if "out" in settings else _by_stand_in(function, args, settings)
    except Exception:  # the record must never stop what numpy allows
        recorded = None
    if isinstance(recorded, Value) and np.shape(result) == recorded.shape:
        return _known(result, recorded.node)
    return _known(result, _through_untraced(list(_sources(args)), result))


def _sources(args: Sequence[Any]) -> Iterator[Node]:
    for arg in args:
        if isinstance(arg, Known) and arg._source:
            yield arg._source
        elif type(arg) in (list, tuple):
            yield from _sources(arg)


def _through_untraced(sources: list[Node], result: Any) -> Call:
    return Call(UNTRACED, tuple(sources), {"result": np.array(result)[()]}, np.shape(result))


def _method(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    def method(self: Known, *args: Any, **settings: Any) -> Any:
        return _follow(function, [self, *args], settings, getattr(np.ndarray, name))

    return method


class _KnownArray(Known, np.ndarray[Any, Any]):
    def __array_finalize__(self, parent: Any) -> None:
        # A copy or a view starts from its parent's record, which `_node` checks before use.
        if isinstance(parent, _KnownArray):
            self._source = parent._source

    def _plain(self) -> Any:
        return self.view(np.ndarray)

    def _node(self) -> Node:
        """The array may have been changed in place since it was recorded."""
        if self._source is None:
            return super()._node()
        cells, recorded = self._plain(), np.asarray(self._source.value)
        if cells.shape == recorded.shape and (
            cells.base is recorded or cells.tobytes() == recorded.tobytes()
        ):
            return self._source
        return _through_untraced([self._source], cells)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, settings: Any
    ) -> Any:
        return _follow(function, args, settings)

    def __getitem__(self, index: Any) -> Any:
        return _follow(operator.getitem, [self, index], {})

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return repr(self._plain())

    def __str__(self) -> str:
        return str(self._plain())

    @property
    def T(self) -> Any:
        return _follow(np.transpose, [self], {})

    def reshape(self, *shape: Any, **settings: Any) -> Any:
        return _follow(np.reshape, [self, shape[0] if len(shape) == 1 else shape], settings)


for _name in _METHODS:
    setattr(_KnownArray, _name, _method(getattr(np, _name), _name))


class _KnownFloat(float, Known):
    def _plain(self) -> Any:
        return float(self)


# numpy needs its own type to come first.
class _KnownEntry(np.float64, Known):  # type: ignore[misc]
    def _plain(self) -> Any:
        return np.float64(float(self))

    def __repr__(self) -> str:
        return repr(self._plain())


def _arithmetic(function: np.ufunc, name: str, is_reflected: bool) -> Callable[..., Any]:
    def method(self: Known, *other: Any) -> Any:
        args = [*other, self] if is_reflected else [self, *other]
        return _follow(function, args, {}, getattr(operator, name))

    return method


_ARITHMETIC: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "pow": np.power,
    "neg": np.negative,
}
for _kind, (_name, _ufunc) in product((_KnownFloat, _KnownEntry), _ARITHMETIC.items()):
    setattr(_kind, f"__{_name}__", _arithmetic(_ufunc, _name, is_reflected=False))
    setattr(_kind, f"__r{_name}__", _arithmetic(_ufunc, _name, is_reflected=True))


def _known(result: Any, source: Node) -> Any:
    known: Known
    if isinstance(result, np.ndarray):
        known = result.view(_KnownArray)
    elif isinstance(result, float):
        known = _KnownEntry(result) if isinstance(result, np.float64) else _KnownFloat(result)
    else:
        return result
    known._source = source
    return known


def given(name: str, value: Any) -> Any:
    """A configuration's value, as one that records its name. Settings stay as they are."""
    if isinstance(value, dict):
        return {word: given(f"{name}[{word}]", vector) for word, vector in value.items()}
    return _known(value, Given(name, value))
