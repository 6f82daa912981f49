"""The operations that exercises share, and the graph in which a solver's work is recorded."""

from grader.engine.activations import (
    ACTIVATIONS,
    gelu,
    leaky_relu,
    relu,
    sigmoid,
    silu,
    softplus,
    tanh,
)
from grader.engine.arithmetic import add, identity, multiply
from grader.engine.attention import attention_shares, pair_scores
from grader.engine.images import convolve, max_pool
from grader.engine.learning import cross_entropy, descend, log_loss, squared_error
from grader.engine.linear import add_positions, add_residual, affine, linear, matmul
from grader.engine.norms import layernorm, rmsnorm
from grader.engine.notation import figure, term
from grader.engine.operation import Array, Cell, Operation, operation
from grader.engine.positions import angle_divisors, position_angles, rotate_pairs, sinusoids
from grader.engine.reductions import total
from grader.engine.softmax import exponentials, highest, proportions, softmax

__all__ = [
    "ACTIVATIONS",
    "Array",
    "Cell",
    "Operation",
    "add",
    "add_positions",
    "add_residual",
    "affine",
    "angle_divisors",
    "attention_shares",
    "convolve",
    "cross_entropy",
    "descend",
    "exponentials",
    "figure",
    "gelu",
    "highest",
    "identity",
    "layernorm",
    "leaky_relu",
    "linear",
    "log_loss",
    "matmul",
    "max_pool",
    "multiply",
    "operation",
    "pair_scores",
    "position_angles",
    "proportions",
    "relu",
    "rmsnorm",
    "rotate_pairs",
    "sigmoid",
    "silu",
    "sinusoids",
    "softmax",
    "softplus",
    "squared_error",
    "tanh",
    "term",
    "total",
]
