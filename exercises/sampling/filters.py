"""Temperature, and the filters that drop unlikely tokens. A filter gives 1 for a token it keeps."""

import numpy as np

from grader.engine import Array, Cell, figure, operation, proportions

FLOAT_NOISE = 1e-12  # 0.7 + 0.1 reaches 0.8


@operation("{logits} / temperature", cell="{logits} / {temperature}", batched=True)
def cool(logits: Array, temperature: float) -> Array:
    return logits / temperature


@cool.mistake("temperature-multiplied")
def _multiplied(logits: Array, temperature: float) -> Array:
    return logits * temperature


def _ahead(scores: Array) -> Array:
    """Row i has a 1 for each token that ranks before token i. In a tie the earlier one does."""
    mine, other = scores[..., :, None], scores[..., None, :]
    earlier = np.tri(scores.shape[-1], k=-1, dtype=bool)
    return np.where(np.where(earlier, other >= mine, other > mine), 1.0, 0.0)


def _share_ahead(shares: Array) -> Array:
    together: Array = (_ahead(shares) * shares[..., None, :]).sum(axis=-1)
    return together


@operation("top_k({scores}, {k})", batched=True)
def top_k(scores: Array, k: int) -> Array:
    return np.where(_ahead(scores).sum(axis=-1) < k, 1.0, 0.0)


@top_k.working
def _write_top_k(cell: Cell, scores: Array, k: int) -> str:
    return f"[#{figure(_ahead(scores)[cell].sum() + 1)} ≤ {k}]"


@operation("top_p({shares}, {p})", batched=True)
def top_p(shares: Array, p: float) -> Array:
    return np.where(_share_ahead(shares) < p - FLOAT_NOISE, 1.0, 0.0)


@top_p.working
def _write_top_p(cell: Cell, shares: Array, p: float) -> str:
    return f"[{figure(_share_ahead(shares)[cell].round(12))} < {figure(p)}]"


@top_p.pitfall
def _top_p_pitfall(shares: Array, p: float) -> str | None:
    if (np.abs(_share_ahead(shares) - p) < 0.01).any():
        return "rounding could decide which tokens stay"
    return None if 1 < top_p(shares, p).sum() < np.count_nonzero(shares) else "top-p is trivial"


@top_p.mistake("top-p-stops-short")
def _stops_short(shares: Array, p: float) -> Array:
    return np.where(_share_ahead(shares) + shares <= p, 1.0, 0.0)


@operation("{shares} × {kept} / sum({shares} × {kept})", batched=True)
def renormalise(shares: Array, kept: Array) -> Array:
    renormalised: Array = proportions(shares * kept)
    return renormalised


@renormalise.working
def _write_renormalised(cell: Cell, shares: Array, kept: Array) -> str:
    together = " + ".join(map(figure, shares[kept != 0]))
    return f"{figure(shares[cell])} / ({together})" if kept[cell] else "0"


@renormalise.mistake("not-renormalised")
def _left_as_they_were(shares: Array, kept: Array) -> Array:
    return shares * kept
