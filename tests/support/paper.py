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


def _sigmoid(z):
    return r(1 / (1 + r(np.exp(-z))))


def _tanh(z, mistake):
    if mistake == "sigmoid-for-tanh":
        return _sigmoid(z)
    return z if mistake == "skipped-activation" else r(np.tanh(z))


def _descend(w, rate, direction, mistake):
    return w + r(rate * direction) * (1 if mistake == "gradient-ascent" else -1)


def logistic_regression(c, mistake):
    z = r(c.X @ c.w + (0 if mistake == "dropped-bias" else c.b))
    p, n = _sigmoid(z), 1 if mistake == "sum-for-mean" else len(z)
    logs = r((np.log10 if mistake == "log-base-10" else np.log)(np.where(c.y, p, 1 - p)))
    L = r(-(logs * (c.y if mistake == "one-sided-loss" else 1)).sum() / n)
    dz = r((p - c.y) * (r(p * (1 - p)) if mistake == "slope-used-twice" else 1) / n)
    dw, db = r(dz @ c.X), r(dz.sum())
    new = {"w_new": _descend(c.w, c.eta, dw, mistake), "b_new": _descend(c.b, c.eta, db, mistake)}
    return {"z": z, "p": p, "L": L, "dz": dz, "dw": dw, "db": db} | new


def computation_graph(c, mistake):
    u, v = c.x + c.y, max(c.z, c.w)
    p, dp = u * v, c.x
    wrong = {"own-factor": (dp * u, dp * v), "local-gradient-only": (v, u)}
    du, dv = wrong.get(mistake, (dp * v, dp * u))
    dz, dw = (dv * (each == v or mistake == "max-passes-both") for each in (c.z, c.w))
    backward = {"dp": dp, "du": du, "dv": dv, "dy": du, "dz": dz, "dw": dw}
    backward["dx"] = du + (0 if mistake == "forgotten-path" else p)
    return {"u": u, "v": v, "p": p, "L": p * c.x} | backward


def classifier_backprop(c, mistake):
    z1 = r(c.W1 @ c.x + (0 if mistake == "dropped-bias" else c.b1))
    h = z1 if mistake == "skipped-activation" else z1.clip(0)
    z2 = r(c.W2 @ h + c.b2)
    p = _shares(z2)
    L = r(-(np.log10 if mistake == "log-base-10" else np.log)(p @ c.y))
    dz2 = {"target-not-subtracted": p, "sign-slip": c.y - p}.get(mistake, p - c.y)
    dW2 = r(np.outer(dz2, z1 if mistake == "input-before-activation" else h))
    dh = r((c.W2 if mistake == "transposed-weights" else c.W2.T) @ dz2)
    dz1 = r(dh * {"skipped-activation-gradient": 1, "value-for-slope": h}.get(mistake, z1 > 0))
    first = {"dz1": dz1, "dW1": r(np.outer(dz1, c.x)), "db1": dz1}
    second = {"dz2": dz2, "dW2": dW2, "db2": dz2, "dh": dh}
    return {"z1": z1, "h": h, "z2": z2, "p": p, "L": L} | first | second


def momentum(c, mistake):
    w, v, steps = c.w0, c.v0, {}
    for t in (1, 2):
        g = r(c.a * (c.w0 if mistake == "stale-gradient" else w))
        kept = v if mistake == "undecayed-velocity" else r(c.beta * v)
        v = kept + (r((1 - c.beta) * g) if mistake == "damped-gradient" else g)
        w = _descend(w, c.eta, g if mistake == "no-momentum" else v, mistake)
        steps |= {f"g{t}": g, f"v{t}": v, f"w{t}": w}
    return steps


def adam(c, mistake):
    def moment(old, new, beta):
        kept = 1 - beta if mistake == "swapped-decay" else beta
        value = r(kept * old) + r((1 - kept) * new)
        t = {"no-bias-correction": np.inf, "first-step-correction": 1}.get(mistake, c.t)
        return value, r(value / r(1 - beta**t))

    m, m_hat = moment(c.m_old, c.g, c.beta1)
    v, v_hat = moment(c.v_old, c.g if mistake == "unsquared-gradient" else c.g**2, c.beta2)
    root = v_hat if mistake == "missing-root" else r(np.abs(v_hat) ** 0.5)
    w_new = _descend(c.w, c.eta, r(m_hat / root), mistake)
    return {"m": m, "v": v, "m_hat": m_hat, "v_hat": v_hat, "w_new": w_new}


def batch_norm(c, mistake):
    n = len(c.X)
    mu = r(c.X.sum(0) / (1 if mistake == "sum-for-mean" else n))
    centred = c.X if mistake == "mean-not-removed" else c.X - mu
    var = r(r(centred**2).sum(0) / (n - (mistake == "sample-variance")))
    sigma = var if mistake == "missing-root" else r(var**0.5)
    X_hat = r(centred / sigma)
    if mistake == "layernorm-for-batchnorm":
        X_hat = r(np.array([(row - row.mean()) / (row.std() or 1) for row in c.X]))
    shift = {"dropped-bias": 0, "shift-before-scale": c.gamma * c.beta}.get(mistake, c.beta)
    return {"mu": mu, "var": var, "sigma": sigma, "X_hat": X_hat, "Y": r(c.gamma * X_hat + shift)}


def conv_channels(c, mistake):
    def filtered(kernels, bias):
        layers = (
            SimpleNamespace(X=X, K=K, stride=1, padding=0, pool=None)
            for X, K in zip(c.X, kernels, strict=True)
        )
        first, second = (convolution(layer, mistake)["out"] for layer in layers)
        wrong = {"averaged-channels": (first + second) / 2, "one-channel-only": first}
        biases = {"dropped-bias": 0, "bias-for-each-channel": 2}.get(mistake, 1)
        return first, second, wrong.get(mistake, first + second) + biases * bias

    S1, S2, Y1 = filtered(c.K1, c.b1)
    return {"S1": S1, "S2": S2, "Y1": Y1, "Y2": filtered(c.K2, c.b2)[-1]}


def cnn_shapes(c, mistake):
    def windows(side, size, stride):
        overhang = stride - 1 if mistake == "rounded-up" else 0
        return len(range(0, side + overhang - size + 1, stride))

    def read(channels):
        return 1 if mistake == "uncounted-channels" else channels

    n1 = windows(c.n, c.k1, c.s) - (mistake == "uncounted-first-window")
    n2 = windows(n1 + c.p * (1 if mistake == "one-sided-padding" else 2), c.k2, 1)
    n3 = windows(n2, 2, 2)
    features, bias = n3 * n3 * read(c.c2), mistake != "uncounted-biases"
    counts = {
        "P1": c.k1 * c.k1 * read(c.c0) * c.c1 + bias * c.c1,
        "P2": c.k2 * c.k2 * read(c.c1) * c.c2 + bias * c.c2,
        "P4": features * c.classes + bias * c.classes,
    }
    sizes = {"n1": n1, "n2": n2, "n3": n3, "features": features}
    return sizes | counts | {"total": sum(counts.values())}


def rnn_forward(c, mistake):
    h, steps = c.h0, {}
    W_h = c.W_h.T if mistake == "transposed-weights" else c.W_h
    for t, x in enumerate((c.x1, c.x2), 1):
        state = {"dropped-state": 0 * h, "stale-state": c.h0}.get(mistake, h)
        a = r(c.W_x @ x) + r(W_h * state).sum(1) + (0 if mistake == "dropped-bias" else c.b)
        h = _tanh(a, mistake)
        steps |= {f"a{t}": a, f"h{t}": h}
    y = r(c.W_y @ h)
    return steps | {"y": r(np.tanh(y)) if mistake == "activation-on-output" else y}


def rnn_backprop(c, mistake):
    states, steps = [c.h0], {"du": 0, "dw": 0}
    for t, x in enumerate(c.x, 1):
        steps[f"a{t}"] = r(c.u * x) + r(c.w * states[-1])
        states.append(_tanh(steps[f"a{t}"], mistake))
        steps[f"h{t}"] = states[-1]
    dh = states[-1] - c.y
    steps["L"] = r(r(dh**2) / 2)
    counted = {"last-step-only": [3], "forgotten-path": [2, 3]}.get(mistake, [1, 2, 3])
    for t in (3, 2, 1):
        slope = 1 if mistake == "skipped-activation-gradient" else 1 - r(states[t] ** 2)
        da = steps[f"da{t}"] = r(dh * slope)
        dh = da if mistake == "skipped-recurrent-weight" else r(da * c.w)
        if t in counted:
            steps["du"] += r(da * c.x[t - 1])
            steps["dw"] += r(da * states[t if mistake == "state-off-by-one" else t - 1])
    return steps


def lstm_cell(c, mistake):
    v = np.hstack([c.x, c.h0] if mistake == "input-first" else [c.h0, c.x])
    f, i, o, g = (
        r(getattr(c, f"W_{gate}") @ v + getattr(c, f"b_{gate}") * (mistake != "dropped-bias"))
        for gate in "fiog"
    )
    f, i, o, g = _sigmoid(f), _sigmoid(i), _sigmoid(o), _tanh(g, mistake)
    kept, added = {"swapped-gates": (i, f), "inverted-forget-gate": (1 - f, i)}.get(mistake, (f, i))
    c1 = r(kept * c.c0) + r(added * g)
    h1 = r(o * _tanh(c.c0 if mistake == "stale-memory" else c1, mistake))
    return {"f": f, "i": i, "o": o, "g": g, "c1": c1, "h1": h1}


def beam_search(c, mistake):
    def score(one, two):
        a, b = c.first[one], c.after[one, two]
        return r({"multiplied-logs": a * b, "last-token-only": b}.get(mistake, a + b))

    def ranked(pairs):
        return sorted(pairs, key=lambda pair: -score(*pair))

    beam = sorted(range(3), key=lambda token: -c.first[token])[:2]
    rows = [[(one, two) for two in range(3)] for one in beam]
    leaders = [ranked(row)[0] for row in rows]
    kept = ranked(leaders if mistake == "one-from-each-beam" else rows[0] + rows[1])[:2]
    return {
        "beam": ["ABC"[token] for token in beam],
        "scores": [[score(*pair) for pair in row] for row in rows],
        "kept": [score(*pair) for pair in kept],
        "best": ["ABC"[token] for token in (leaders if mistake == "greedy" else kept)[0]],
    }


def perplexity(c, mistake):
    losses = r(-{"log-base-10": np.log10, "log-base-2": np.log2}.get(mistake, np.log)(c.p))
    wrong = {"sum-for-mean": losses.sum(), "averaged-probabilities": -np.log(r(c.p.mean()))}
    H = r(wrong.get(mistake, losses.mean()))
    base = {"mixed-bases": 2, "not-inverted": 1 / np.e}.get(mistake, np.e)
    return {"losses": losses, "H": H, "perplexity": r(base**H)}


def lora(c, mistake):
    scale = {"unscaled-update": 1, "alpha-for-scale": c.alpha}.get(mistake, c.alpha / c.r)
    W = 0 * c.W if mistake == "dropped-frozen-weights" else c.W
    u = c.A @ c.x
    delta = scale * c.B @ u
    h = (W.T if mistake == "transposed-weights" else W) @ c.x + delta
    count = c.d_in * c.d_out if mistake == "counted-the-product" else c.r * c.d_in + c.d_out * c.r
    return {"u": u, "delta": delta, "h": h, "W_merged": W + scale * c.B @ c.A, "trainable": count}


STUDENTS = {
    student.__name__.replace("_", "-"): student
    for student in (
        *(softmax_loss, mlp_backprop, convolution, feed_forward, swiglu, normalization, attention),
        *(multi_head_attention, positional_encoding, rope, context_swap, next_token, sampling),
        *(model_size, logistic_regression, computation_graph, classifier_backprop, momentum, adam),
        *(batch_norm, conv_channels, cnn_shapes, rnn_forward, rnn_backprop, lstm_cell),
        *(beam_search, perplexity, lora),
    )
}
