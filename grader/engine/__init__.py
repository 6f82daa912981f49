"""The operations that exercises share, as pure numpy functions."""

from grader.engine.activations import ACTIVATIONS, identity, relu, sigmoid, tanh
from grader.engine.attention import attention_shares, pair_scores
from grader.engine.linear import add, add_positions, add_residual, affine, linear, matmul, total
from grader.engine.norms import rmsnorm
from grader.engine.notation import figure, term
from grader.engine.operation import Array, Cell, Operation, operation
from grader.engine.softmax import highest, softmax

__all__ = [
    "ACTIVATIONS",
    "Array",
    "Cell",
    "Operation",
    "add",
    "add_positions",
    "add_residual",
    "affine",
    "attention_shares",
    "figure",
    "highest",
    "identity",
    "linear",
    "matmul",
    "operation",
    "pair_scores",
    "relu",
    "rmsnorm",
    "sigmoid",
    "softmax",
    "tanh",
    "term",
    "total",
]
