"""Every engine operation, with arguments to try it on and the same thing said in PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass

from grader import engine as e


@dataclass(frozen=True)
class Case:
    operation: e.Operation
    shapes: list  # of the array arguments, which come first
    peer: Callable  # (torch, *tensors, *settings)
    settings: tuple = ()
    positive: bool = False

    def arrays(self, random):
        arrays = [random.normal(size=shape) for shape in self.shapes]
        return [abs(array) + 0.1 for array in arrays] if self.positive else arrays

    def __str__(self):
        return f"{self.operation.name}{self.shapes}{self.settings or ''}".replace(" ", "")


def engine_operations():
    """The public ones. The primitives under them are tried through formulas."""
    return {v for name in e.__all__ if isinstance(v := getattr(e, name), e.Operation)}


def _shares(t, scores, width, scale, causal):
    """With the identity for keys and values, attention gives its shares."""
    eye = t.eye(scores.shape[1], dtype=t.float64)
    return t.nn.functional.scaled_dot_product_attention(
        scores, eye, eye, is_causal=causal, scale=width**-0.5 if scale else 1.0
    )


def _rotate(t, x, waves, adjacent):
    """As a product of complex numbers."""
    a, b = (x[..., ::2], x[..., 1::2]) if adjacent else x.chunk(2, -1)
    turned = t.complex(a, b) * t.complex(waves[..., 1::2], waves[..., ::2])
    return t.view_as_real(turned).flatten(-2) if adjacent else t.cat([turned.real, turned.imag], -1)


def _convolve(t, X, K, stride, padding):
    return t.nn.functional.conv2d(X[None], K[None, None], stride=stride, padding=padding)[0]


def _cross_entropy(t, logits, label):
    return t.nn.functional.cross_entropy(logits, t.full(logits.shape[:-1], label), reduction="none")


def _log_loss(t, shares, label):
    return t.nn.functional.nll_loss(
        shares.log(), t.full(shares.shape[:-1], label), reduction="none"
    )


def _squared_error(t, y, target, factor):
    return factor * t.nn.functional.mse_loss(y, target, reduction="none")


def _on_rows(*rows):
    """The cases that take a vector, or a matrix with a vector in each row."""
    x, W = (*rows, 4), (4, 5)
    return [
        Case(e.identity, [x], lambda t, x: x.clone()),
        Case(e.relu, [x], lambda t, x: x.relu()),
        Case(e.sigmoid, [x], lambda t, x: x.sigmoid()),
        Case(e.tanh, [x], lambda t, x: x.tanh()),
        Case(e.silu, [x], lambda t, x: t.nn.functional.silu(x)),
        Case(e.gelu, [x], lambda t, x: t.nn.functional.gelu(x)),
        Case(e.softplus, [x], lambda t, x: t.nn.functional.softplus(x)),
        Case(e.leaky_relu, [x], lambda t, x, slope: t.nn.functional.leaky_relu(x, slope), (0.1,)),
        Case(e.matmul, [(5, 4), x[::-1]], lambda t, W, x: t.matmul(W, x)),
        Case(e.matmul, [x, W], lambda t, x, W: t.matmul(x, W)),
        Case(e.linear, [x, W], lambda t, x, W: t.nn.functional.linear(x, W.T)),
        Case(e.affine, [x, W, (5,)], lambda t, x, W, b: t.nn.functional.linear(x, W.T, b)),
        Case(e.add, [x, x], lambda t, a, b: t.add(a, b)),
        Case(e.add_residual, [x, x], lambda t, a, b: t.add(a, b)),
        Case(e.add_positions, [x, x], lambda t, a, b: t.add(a, b)),
        Case(e.multiply, [x, x], lambda t, a, b: t.mul(a, b)),
        Case(e.total, [x], lambda t, x: x.sum(-1)),
        Case(e.rmsnorm, [x], lambda t, x, eps: t.nn.functional.rms_norm(x, [4], eps=eps), (0.01,)),
        Case(e.layernorm, [x], lambda t, x, eps: t.layer_norm(x, [4], eps=eps), (0.01,)),
        Case(e.softmax, [x], lambda t, x: x.softmax(-1)),
        Case(e.highest, [x], lambda t, x: x.argmax(-1)),
        Case(e.exponentials, [x], lambda t, x: x.exp(), positive=True),
        Case(e.proportions, [x], lambda t, x: t.nn.functional.normalize(x, 1, -1), positive=True),
        Case(e.cross_entropy, [x], _cross_entropy, (2,)),
        Case(e.log_loss, [x], _log_loss, (2,), positive=True),
        Case(e.squared_error, [x, x], _squared_error, (0.5,)),
        Case(e.descend, [x, x], lambda t, w, slope, rate: t.add(w, slope, alpha=-rate), (0.1,)),
        Case(e.position_angles, [(*rows, 1), (4,)], lambda t, p, by: t.div(p, by), positive=True),
        Case(e.sinusoids, [x], lambda t, x: t.stack([x.sin(), x.cos()], -1).flatten(-2)),
        Case(e.rotate_pairs, [x, x], _rotate, (True,)),
        Case(e.rotate_pairs, [x, x], _rotate, (False,)),
    ]


def _divisors(t, d, base):
    return t.logspace(0, 1 - 2 / d, d // 2, base, dtype=t.float64)


CASES = [
    *_on_rows(),
    *_on_rows(3),
    Case(e.angle_divisors, [], _divisors, (8, 500.0)),
    Case(e.pair_scores, [(3, 4), (5, 4)], lambda t, Q, K, width: t.inner(Q, K), (4,)),
    Case(e.exponentials, [(3, 4)], lambda t, x, causal: x.exp().tril(), (True,), positive=True),
    *(
        Case(e.attention_shares, [(3, 4)], _shares, (5, scale, causal))
        for scale in (False, True)
        for causal in (False, True)
    ),
    *(Case(e.convolve, [(6, 7), (2, 3)], _convolve, moves) for moves in [(1, 0), (2, 1), (3, 2)]),
    *(
        Case(e.max_pool, [(6, 7)], lambda t, X, n: t.max_pool2d(X[None], n)[0], (n,))
        for n in (2, 3)
    ),
]
WITH_GRADIENTS = [case for case in CASES if case.operation not in (e.highest, e.angle_divisors)]
