"""The operators and functions that a formula may use, and the size of what each would make.

Sizes are checked before an operation runs, so that `eye(100000)` is refused and not allocated.
"""

import ast
import inspect
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from grader import engine
from grader.engine import activations, images, reductions, shapes
from grader.engine import arithmetic as cells
from grader.engine.linear import outer
from grader.engine.operation import Operand
from grader.engine.shapes import shape
from grader.errors import Message
from grader.sdk.config import Unfit

MOST_PRODUCTS = 20_000  # cells in one value, or products in one operation
MOST_AXES = 8


def allow(*lengths: int) -> None:
    if prod(lengths) > MOST_PRODUCTS or len(lengths) > MOST_AXES:
        cause = Message(
            "This would make more than {most} cells or products at once.", most=MOST_PRODUCTS
        )
        raise Unfit(cause)


def written_shapes(*operands: Operand) -> str:
    return ", ".join(str(list(shape(operand))) for operand in operands)


def _broadcasting(function: Callable[..., Operand]) -> Callable[..., Operand]:
    def checked(*operands: Operand) -> Operand:
        try:
            allow(*np.broadcast_shapes(*map(shape, operands)))
        except ValueError:
            cause = Message(
                "The shapes {shapes} do not match cell by cell. A matrix product is written @.",
                shapes=written_shapes(*operands),
            )
            raise Unfit(cause) from None
        return function(*operands)

    return checked


def _matmul(a: Operand, b: Operand) -> Operand:
    left, right = shape(a), shape(b)
    if not left or not right or left[-1] != right[-2 if len(right) > 1 else 0]:
        cause = Message(
            "The shapes {shapes} do not fit a matrix product: the left needs as many columns as "
            "the right has rows. Is a .T missing, or is * meant?",
            shapes=written_shapes(a, b),
        )
        raise Unfit(cause)
    allow(*np.broadcast_shapes(left[:-2], right[:-2]), *left[-2:], *right[1:][-1:])
    return engine.matmul(a, b)


def _comparing(comparison: Callable[..., Operand]) -> Callable[..., Operand]:
    return _broadcasting(lambda a, b: cells.indicator(comparison(a, b)))


OPERATORS: dict[type[ast.AST], Callable[..., Operand]] = {
    ast.Add: _broadcasting(cells.add),
    ast.Sub: _broadcasting(cells.subtract),
    ast.Mult: _broadcasting(cells.multiply),
    ast.Div: _broadcasting(cells.divide),
    ast.FloorDiv: _broadcasting(cells.floor_divide),
    ast.Mod: _broadcasting(cells.remainder),
    ast.Pow: _broadcasting(cells.raised),
    ast.MatMult: _matmul,
    ast.Lt: _comparing(cells.less),
    ast.LtE: _comparing(cells.less_equal),
    ast.Gt: _comparing(cells.greater),
    ast.GtE: _comparing(cells.greater_equal),
    ast.Eq: _comparing(cells.equal),
    ast.NotEq: _comparing(cells.not_equal),
}


def _entry_by_entry(operation: Callable[..., Operand]) -> Callable[..., Operand]:
    return lambda x: operation(x)


def _of_two(operation: Callable[..., Operand]) -> Callable[..., Operand]:
    return lambda a, b: _broadcasting(operation)(a, b)


def _reducing(reduction: Callable[..., Operand]) -> Callable[..., Operand]:
    def reduce(x: Operand, axis: Any = None, keepdims: bool = False) -> Operand:
        return reduction(x, axis, keepdims=keepdims)

    return reduce


def _prod(x: Operand, axis: Any = None, keepdims: bool = False) -> Operand:
    result = reductions.prod_of(x, axis, keepdims=keepdims)
    allow(prod(shape(x)), prod(shape(x)) // result.size)  # its gradient takes this many
    return result


def _softmax(x: Operand, axis: int = -1) -> Operand:
    axes = range(len(shape(x)))
    return engine.softmax(x) if axes[axis] == axes[-1] else engine.softmax(x, axis=axes[axis])


def _where(c: Operand, a: Operand, b: Operand) -> Operand:
    return _broadcasting(cells.where)(*(cells.parts(c, cells.indicator) or [c]), a, b)


def _cumprod(x: Operand) -> Operand:
    allow(prod(shape(x)) ** 2)
    return reductions.cumprod(x)


def _outer(a: Operand, b: Operand) -> Operand:
    allow(*shape(a), *shape(b))
    return outer(a, b)


def _diag(x: Operand) -> Operand:
    allow(*(shape(x) * 2)[:2])
    return shapes.diag(x)


def _eye(n: int) -> Operand:
    allow(n, n)
    return shapes.eye(cells.constant(float(n)))


def _pair(setting: Any, least: int) -> tuple[int, int]:
    rows, columns = setting if isinstance(setting, tuple) else (setting, setting)
    if min(rows, columns) < least or max(rows, columns) > MOST_PRODUCTS:
        raise ValueError
    return rows, columns


def _places(image: tuple[int, ...], size: Any, stride: Any, padding: Any = (0, 0)) -> list[int]:
    """How many windows fit down and across."""
    padded = [side + 2 * extra for side, extra in zip(image[-2:], padding, strict=True)]
    allow(*image[:-2], *padded)
    places = [(p - k) // s + 1 for p, k, s in zip(padded, size, stride, strict=True)]
    if min(places) < 1:
        raise Unfit(Message("The window is larger than the image."))
    return places


def _conv2d(x: Operand, w: Operand, stride: Any = 1, padding: Any = 0) -> Operand:
    image, kernel, moves = shape(x), shape(w), (_pair(stride, 1), _pair(padding, 0))
    ranks = (len(image), len(kernel))
    if ranks != (2, 2) and (ranks not in ((3, 3), (3, 4), (4, 4)) or image[-3] != kernel[-3]):
        raise ValueError
    allow(*image[:-3], *kernel, *_places(image, kernel[-2:], *moves))
    return images.conv2d(x, w, stride=moves[0], padding=moves[1])


def _conv_transpose2d(x: Operand, w: Operand, stride: Any = 1) -> Operand:
    image, kernel, moves = shape(x), shape(w), _pair(stride, 1)
    ranks = (len(image), len(kernel))
    if ranks != (2, 2) and (ranks not in ((3, 4), (4, 4)) or image[-3] != kernel[0]):
        raise ValueError
    sides = [(n - 1) * s + k for n, s, k in zip(image[-2:], moves, kernel[-2:], strict=True)]
    allow(*image, *kernel[-3:])
    allow(*image[:-3], *kernel[-3:-2], *sides)
    return images.conv_transpose2d(x, w, stride=moves)


def _pooling(pool: Callable[..., Operand]) -> Callable[..., Operand]:
    def pooled(x: Operand, size: Any, stride: Any = None) -> Operand:
        window, moves = _pair(size, 1), _pair(size if stride is None else stride, 1)
        allow(*shape(x)[:-2], *window, *_places(shape(x), window, moves))
        return pool(x, size=window, stride=moves)

    return pooled


def _concatenate(parts: list[Operand], axis: int = 0) -> Operand:
    allow(sum(prod(shape(part)) for part in parts))
    return shapes.concatenate(parts, axis)


def _norm(norm: Callable[..., Operand]) -> Callable[..., Operand]:
    def normed(x: Operand, eps: Operand = 0.0) -> Operand:
        if shape(eps) or not shape(x):
            raise ValueError
        return norm(x, eps)

    return normed


def _cross_entropy(logits: Operand, label: int) -> Operand:
    return engine.cross_entropy(logits, range(shape(logits)[-1])[label])


FUNCTIONS: dict[str, Callable[..., Operand]] = {
    **{
        name: _entry_by_entry(operation)
        for name, operation in {
            "exp": cells.exp,
            "log": cells.log,
            "log2": cells.log2,
            "sqrt": cells.sqrt,
            "abs": cells.absolute,
            "sin": cells.sin,
            "cos": cells.cos,
            "round": cells.rounded,
            "tanh": engine.tanh,
            "sigmoid": engine.sigmoid,
            "relu": engine.relu,
            "gelu": engine.gelu,
            "silu": engine.silu,
            "softplus": engine.softplus,
        }.items()
    },
    "leaky_relu": lambda x, slope=0.01: _broadcasting(engine.leaky_relu)(x, slope),
    "softmax": _softmax,
    "maximum": _of_two(activations.maximum),
    "minimum": _of_two(cells.minimum),
    "clip": lambda x, low, high: _broadcasting(cells.clip)(x, low, high),
    "where": _where,
    "sum": _reducing(reductions.sum_of),
    "mean": _reducing(reductions.mean_of),
    "var": _reducing(reductions.var_of),
    "prod": _prod,
    "max": _reducing(reductions.max_of),
    "min": _reducing(reductions.min_of),
    "argmax": _reducing(reductions.argmax_of),
    "cumprod": _cumprod,
    "sort": reductions.sort,
    "outer": _outer,
    "diag": _diag,
    "eye": _eye,
    "reshape": lambda x, shape: shapes.reshape(x, shape),
    "concatenate": _concatenate,
    "conv2d": _conv2d,
    "conv_transpose2d": _conv_transpose2d,
    "max_pool2d": _pooling(images.max_pool2d),
    "avg_pool2d": _pooling(images.avg_pool2d),
    "rmsnorm": _norm(engine.rmsnorm),
    "layernorm": _norm(engine.layernorm),
    "cross_entropy": _cross_entropy,
}
SIGNATURES = {name: inspect.signature(function) for name, function in FUNCTIONS.items()}

# These parameters take whole numbers that fix a shape, and not values to work with.
SETTINGS = frozenset({"axis", "keepdims", "n", "shape", "size", "stride", "padding", "label"})

# What other libraries and books call the same thing.
OTHER_NAMES = {
    "ln": "log",
    "σ": "sigmoid",
    "sigma": "sigmoid",
    "dot": "a @ b",
    "matmul": "a @ b",
    "transpose": "x.T",
    "pow": "a ** b",
    "power": "a ** b",
    "square": "x ** 2",
    "std": "sqrt(var(x))",
    "array": "[1, 2]",
    "swish": "silu",
    "floor": "x // 1",
    "log10": "log(x) / log(10)",
    "sign": "(x > 0) - (x < 0)",
    "flatten": "reshape(x, -1)",
    "norm": "sqrt(sum(x ** 2))",
}


def usage(name: str, signature: inspect.Signature) -> str:
    """`sum(x, axis=None, keepdims=False)`."""
    parameters = (
        each.name if each.default is each.empty else f"{each.name}={each.default}"
        for each in signature.parameters.values()
    )
    return f"{name}({', '.join(parameters)})"
