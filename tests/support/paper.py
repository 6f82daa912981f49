"""Students who work the library's exercises in plain numpy, with nothing from the engine.

Each takes a configuration and perhaps a mistake, rounds all that it writes down to 3 decimals, and
goes on from what it wrote.
"""

from types import SimpleNamespace

import numpy as np


def work(exercise, config, mistake=None):
    given = {key: np.array(v) if isinstance(v, list) else v for key, v in config.items()}
    return STUDENTS[exercise](SimpleNamespace(**given), mistake)


def r(value):
    return np.round(value, 3)


def _shares(scores, mistake=None, visible=1):
    powers = visible * (scores if mistake == "softmax-without-exp" else r(np.exp(scores)))
    return r(powers / powers.sum(0 if mistake == "softmax-wrong-axis" else -1, keepdims=True))


def softmax_loss(c, mistake):
    p = _shares(c.logits, mistake)
    log = np.log10 if mistake == "log-base-10" else np.log
    grad = p - (np.arange(len(p)) == c.label)
    return {"probabilities": p, "loss": r(-log(p[c.label])), "grad": grad}


def feed_forward(c, mistake):
    z = r(c.X @ c.W1 + (0 if mistake == "dropped-bias" else c.b1))
    h = z if mistake == "skipped-activation" else z.clip(0)
    y = r(h @ c.W2 + c.b2)
    return {"z": z, "h": h, "y": y.clip(0) if mistake == "activation-on-output" else y}


def mlp_backprop(c, mistake):
    def forward(W1, b1, W2, b2):
        z = r(c.x @ W1 + b1)
        h = z.clip(0) if c.activation == "relu" else r(1 / (1 + r(np.exp(-z))))
        y = r(h @ W2 + b2)
        return z, h, y, r(r((y - c.target) ** 2).sum() / 2)

    z, h, y, loss = forward(c.W1, c.b1, c.W2, c.b2)
    rate = -c.learning_rate if mistake == "gradient-ascent" else c.learning_rate
    grad = {"y": y - c.target, "b2": y - c.target, "W2": r(np.outer(h, y - c.target))}
    W2 = r(c.W2 - rate * grad["W2"]) if mistake == "updated-weights-in-backprop" else c.W2
    grad["h"] = r(W2 @ grad["y"])
    slope = z > 0 if c.activation == "relu" else r(h * (1 - h))
    grad["z"] = grad["b1"] = r(
        grad["h"] * (1 if mistake == "skipped-activation-gradient" else slope)
    )
    grad["W1"] = r(np.outer(c.x, grad["z"]))
    new = {name: r(getattr(c, name) - r(rate * grad[name])) for name in ("W1", "b1", "W2", "b2")}
    new["z"], new["h"], new["y"], new["loss"] = forward(**new)
    return (
        {"z": z, "h": h, "y": y, "loss": loss}
        | {f"grad.{name}": value for name, value in grad.items()}
        | {f"new.{name}": value for name, value in new.items()}
    )


def convolution(c, mistake):
    X, K = np.pad(c.X, c.padding), np.rot90(c.K, 2) if mistake == "flipped-kernel" else c.K
    rows, columns = (range(0, n - k + 1, c.stride) for n, k in zip(X.shape, K.shape, strict=True))
    out = np.array([[(X[i:, j:][: len(K), : len(K.T)] * K).sum() for j in columns] for i in rows])
    if not c.pool:
        return {"out": out}
    return {"features": out, "out": out.reshape(len(out) // c.pool, c.pool, -1, c.pool).max((1, 3))}


def swiglu(c, mistake):
    gate, up = (
        r(c.x @ (c.W_gate.T if mistake == "transposed-weights" else c.W_gate)),
        r(c.x @ c.W_up),
    )
    gated, other = (up, gate) if mistake == "swapped-gate" else (gate, up)
    opening = r(1 / (1 + np.exp(-gated)))
    silu = {"skipped-activation": gated, "sigmoid-for-silu": opening}.get(
        mistake, r(gated * opening)
    )
    product = r(silu * other)
    return {"gate": gate, "up": up, "product": product, "y": r(product @ c.W_down)}


def normalization(c, mistake):
    mean = r(c.x.mean())
    centres = c.kind == "layer" and mistake != "mean-not-removed"
    x = c.x - mean if centres or mistake == "layernorm-for-rmsnorm" else c.x
    spread = r(r(x**2).sum() / (len(x) - (mistake == "sample-variance")))
    root = spread if mistake == "missing-root" else r(spread**0.5)
    out = c.x if mistake == "skipped-norm" else r(x / root)
    spreads = {"variance": spread, "mean_square": spread}
    return {"mean": mean, "centred": x, "root": root, "out": out, **spreads}


def _head(Q, K, V, divisor, causal, mistake):
    scores = r(Q @ K.T)
    scaled = r(scores / divisor)
    visible = np.tril(np.ones(scores.shape)) if causal and mistake != "no-mask" else 1
    if mistake == "mask-as-zero":
        shares = _shares(scaled * visible)
    elif mistake == "mask-after-softmax":
        shares = _shares(scaled) * visible
    else:
        shares = _shares(scaled, mistake, visible)
    return {"Q": Q, "K": K, "V": V, "scores": scores, "shares": shares, "out": r(shares @ V)}


def attention(c, mistake):
    source, width = c.X if c.memory is None else c.memory, len(c.Wk.T)
    Q = r(c.X @ (c.Wq.T if mistake == "transposed-weights" else c.Wq))
    scales = (c.scale and mistake != "missing-scale") or mistake == "unasked-scale"
    divisor = width if mistake == "wrong-scale" else r(width**0.5) if scales else 1
    return _head(Q, r(source @ c.Wk), r(source @ c.Wv), divisor, c.causal, mistake)


def multi_head_attention(c, mistake):
    weights = [W.T if mistake == "transposed-weights" else W for W in (c.Wq, c.Wk)] + [c.Wv]
    blocks = zip(*(np.split(r(c.X @ W), c.heads, axis=1) for W in weights), strict=True)
    divisor = r((len(c.Wk.T) / (1 if mistake == "wrong-scale" else c.heads)) ** 0.5)
    heads = [_head(*block, divisor, c.causal, mistake) for block in blocks]
    joined = np.hstack([head["out"] for head in heads])
    out = r(joined @ c.Wo + (0 if mistake == "dropped-bias" else c.bo))
    steps = {f"head{n}.{name}": v for n, head in enumerate(heads, 1) for name, v in head.items()}
    return steps | {"joined": joined, "out": out}


def _waves(position, d, base, mistake):
    angles = r(position / r(np.array([base ** (i / d) for i in range(0, d, 2)])))
    turn = angles * {"degrees-for-radians": np.pi / 180, "turned-backwards": -1}.get(mistake, 1)
    return angles, r(np.sin(turn)), r(np.cos(turn))


def positional_encoding(c, mistake):
    positions = np.arange(c.length)[:, None] + (mistake == "positions-from-one")
    angles, sin, cos = _waves(positions, c.d, c.base, mistake)
    table = np.empty((c.length, c.d))
    table[:, ::2], table[:, 1::2] = (cos, sin) if mistake == "cosine-first" else (sin, cos)
    return {"angles": angles, "table": table}


def rope(c, mistake):
    d, out = len(c.x), c.x.astype(float)
    angles, sin, cos = _waves(c.position, d, c.base, mistake)
    adjacent = (c.pairing == "adjacent") != (mistake == "wrong-pairing")
    for i in range(d // 2):
        a, b = (2 * i, 2 * i + 1) if adjacent else (i, i + d // 2)
        out[a], out[b] = c.x[a] * cos[i] - c.x[b] * sin[i], c.x[a] * sin[i] + c.x[b] * cos[i]
    return {"angles": angles, "out": c.x if mistake == "dropped-position" else r(out)}


def sampling(c, mistake):
    scaled = r(c.logits * c.temperature ** (1 if mistake == "temperature-multiplied" else -1))
    p = _shares(scaled, mistake)
    steps, rank = {"scaled": scaled, "unfiltered": p}, np.argsort(np.argsort(-scaled))
    if c.top_k:
        kept = steps["in_top_k"] = 1 * (rank < c.top_k)
        p = steps["after_top_k"] = r(p * kept / (1 if mistake == "not-renormalised" else p @ kept))
    if c.top_p:
        last = np.searchsorted(np.sort(p)[::-1].cumsum(), c.top_p) - (
            mistake == "top-p-stops-short"
        )
        kept = steps["in_top_p"] = 1 * (rank <= last)
        p = r(p * kept / (p @ kept))
    return steps | {"probabilities": p}


def model_size(c, mistake):
    queries = c.heads * c.head_dim
    keys = queries if mistake == "ungrouped-heads" else c.kv_heads * c.head_dim
    layer = {
        "attention": c.d * queries + c.d * keys + c.d * keys + queries * c.d,
        "ffn": (2 if mistake == "uncounted-gate" else 3) * c.d * c.d_ff,
        "norms": 2 * c.d + 2 * c.head_dim * c.qk_norm,
    }
    untied = c.tied == (mistake == "misread-tying")
    ends = {"embedding": c.vocab * c.d, "output": c.vocab * c.d * untied}
    per_layer, final_norm = sum(layer.values()), c.d * (mistake != "uncounted-final-norm")
    total = sum(ends.values()) + c.layers * per_layer + final_norm
    return layer | ends | {"per_layer": per_layer, "total": total}


def decode(c, tokens, mistake=None):
    def norm(X):
        return r(X / np.sqrt((X**2).mean(-1, keepdims=True)))

    X, steps = np.array([c.embeddings[token] for token in tokens]), {}
    X = X if mistake == "dropped-position" else X + c.positions[: len(X)]
    for layer in range(1, c.layers + 1):
        N = norm(X)
        mix = _head(r(N @ c.Wq), r(N @ c.Wk), N, 1, True, mistake)["out"]
        X = mix + {"dropped-residual": 0, "residual-after-norm": N}.get(mistake, X)
        X = steps[f"layer{layer}.out"] = X + r(norm(X) @ c.W_ffn).clip(0)
    scores = r(norm(X[-1]) @ c.W_out)
    best = c.candidates[scores.argmax()]
    choices = {"probabilities": _shares(scores), "winner": best, "token": best}
    return steps | {"final": norm(X[-1]), "scores": scores} | choices


def within(part, steps):
    return {f"{part}.{name}": value for name, value in steps.items()}


def context_swap(c, mistake):
    first, second = (decode(c, tokens, mistake) for tokens in (c.tokens, c.other_tokens))
    return within("first", first) | within("second", second)


def next_token(c, mistake):
    first = decode(c, c.tokens, mistake)
    if mistake == "other-token":
        (first["token"],) = set(c.candidates) - {first["token"]}
    second = decode(c, [*c.tokens, first["token"]], mistake)
    return within("round1", first) | within("round2", second)


STUDENTS = {
    student.__name__.replace("_", "-"): student
    for student in (
        *(softmax_loss, mlp_backprop, convolution, feed_forward, swiglu, normalization, attention),
        *(multi_head_attention, positional_encoding, rope, context_swap, next_token, sampling),
        model_size,
    )
}
