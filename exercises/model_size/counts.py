"""How many parameters each part of a decoder has."""

from grader.engine import Array, operation


@operation("vocab × d", cell="{vocab}×{d}")
def table(vocab: int, d: int) -> int:
    return vocab * d


@operation("2 × d × head_dim × (heads + kv_heads)", cell="2×{d}×{head_dim}×({heads} + {kv_heads})")
def projections(d: int, head_dim: int, heads: int, kv_heads: int) -> int:
    """Wq and Wo span every head; Wk and Wv only the key-value heads."""
    return 2 * d * head_dim * (heads + kv_heads)


@operation("{matrices} × d × d_ff", cell="{matrices}×{d}×{d_ff}")
def feed_forward(matrices: int, d: int, d_ff: int) -> int:
    return matrices * d * d_ff


@operation("2 × d + {head_norms} × head_dim", cell="2×{d} + {head_norms}×{head_dim}")
def gains(d: int, head_norms: int, head_dim: int) -> int:
    return 2 * d + head_norms * head_dim


@operation("{attention} + {ffn} + {norms}", cell="{attention} + {ffn} + {norms}")
def layer(attention: Array, ffn: Array, norms: Array) -> Array:
    return attention + ffn + norms


@operation(
    "{embedding} + layers × {per_layer} + d + {output}",
    cell="{embedding} + {layers}×{per_layer} + {d} + {output}",
)
def model(embedding: Array, layers: int, per_layer: Array, d: int, output: Array) -> Array:
    """`d` is the final norm's gain."""
    return embedding + layers * per_layer + d + output
