"""Whole exercises, in other sizes than their presets', against PyTorch's own modules."""

import numpy as np
import pytest

from tests.support.marking import marked, posed
from tests.support.programs import need_module

torch = need_module("torch")
nn, F = torch.nn, torch.nn.functional

ACTIVATIONS = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "none": nn.Identity}


def draw(**shapes):
    random = np.random.default_rng(6)
    return {key: torch.tensor(random.normal(size=shape).round(2)) for key, shape in shapes.items()}


def assert_solves(exercise, config, expected):
    plain = {key: v.tolist() if torch.is_tensor(v) else v for key, v in config.items()}
    solution = posed(exercise, config=plain).solution()
    for step, tensor in expected.items():
        ours, theirs = np.array(solution[step], dtype=float), tensor.detach().numpy()
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9, err_msg=step, strict=True)


def layer(W, b=None):
    module = nn.Linear(*W.shape, bias=b is not None, dtype=torch.float64)
    module.load_state_dict({"weight": W.T} | ({} if b is None else {"bias": b}))
    return module


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("output_activation", ACTIVATIONS)
@pytest.mark.parametrize("loss", ["half-squared", "squared"])
@pytest.mark.parametrize(
    ("m", "n", "k", "train_biases"), [(1, 1, 1, True), (3, 4, 2, True), (2, 3, 3, False)]
)
def test_backpropagation(activation, output_activation, loss, m, n, k, train_biases):
    c = draw(x=m, W1=(m, n), b1=n, W2=(n, k), b2=k, target=k)
    first, second = layer(c["W1"], c["b1"]), layer(c["W2"], c["b2"])
    net = nn.Sequential(first, ACTIVATIONS[activation](), second, ACTIVATIONS[output_activation]())
    named = {"W1": first.weight, "b1": first.bias, "W2": second.weight, "b2": second.bias}

    def run():
        y = net(c["x"])
        return y, F.mse_loss(y, c["target"], reduction="sum") / (2 if loss == "half-squared" else 1)

    expected = {"z": first(c["x"]), "h": net[:2](c["x"])}
    expected["y"], expected["loss"] = run()
    expected["loss"].backward()
    trained = [weights for name, weights in named.items() if train_biases or name[0] == "W"]
    with torch.no_grad():
        for weights in trained:  # torch.optim takes seconds to import
            weights.sub_(weights.grad, alpha=0.1)
    for name, weights in named.items():
        expected |= {f"grad.{name}": weights.grad.t(), f"new.{name}": weights.t()}
    expected["new.y"], expected["new.loss"] = run()
    c |= {"activation": activation, "output_activation": output_activation, "loss": loss}
    assert_solves(
        "mlp-backprop", c | {"learning_rate": 0.1, "train_biases": train_biases}, expected
    )


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("t", "d", "f"), [(1, 1, 1), (4, 3, 12)])
def test_feed_forward(activation, t, d, f):
    c = draw(X=(t, d), W1=(d, f), b1=f, W2=(f, d), b2=d)
    z = layer(c["W1"], c["b1"])(c["X"])
    h = ACTIVATIONS[activation]()(z)
    expected = {"z": z, "h": h, "y": layer(c["W2"], c["b2"])(h)}
    assert_solves("feed-forward", c | {"activation": activation}, expected)


@pytest.mark.parametrize(("d", "f", "k"), [(1, 1, 1), (3, 8, 3), (4, 2, 5)])
def test_swiglu(d, f, k):
    c = draw(x=d, W_gate=(d, f), W_up=(d, f), W_down=(f, k))
    gate, up = layer(c["W_gate"])(c["x"]), layer(c["W_up"])(c["x"])
    product = F.silu(gate) * up
    expected = {"gate": gate, "up": up, "product": product, "y": layer(c["W_down"])(product)}
    assert_solves("swiglu", c, expected)


@pytest.mark.parametrize(("kind", "module"), [("rms", nn.RMSNorm), ("layer", nn.LayerNorm)])
@pytest.mark.parametrize("d", [1, 2, 16])
@pytest.mark.parametrize("size", [0, 1, 100_000])
def test_normalization(kind, module, d, size):
    x = draw(x=d)["x"] * size
    out = module(d, eps=1e-5, elementwise_affine=False)(x)
    assert_solves("normalization", {"x": x, "kind": kind, "eps": 1e-5}, {"out": out})


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize(
    ("X", "memory"), [((1, 1), None), ((6, 3), None), ((3, 4), (5, 2)), ((4, 2), (2, 6))]
)
def test_attention(scale, causal, size, X, memory):
    m = (memory or X)[1]
    c = draw(X=X, Wq=(X[1], 2), Wk=(m, 2), Wv=(m, 3), **({"memory": memory} if memory else {}))
    c["X"] *= size
    source = c.get("memory", c["X"])
    Q, K, V = c["X"] @ c["Wq"], source @ c["Wk"], source @ c["Wv"]

    def attend(values):
        return F.scaled_dot_product_attention(
            Q, K, values, is_causal=causal, scale=None if scale else 1
        )

    shares = attend(torch.eye(len(K), dtype=torch.float64))
    expected = {"Q": Q, "K": K, "V": V, "scores": Q @ K.T, "shares": shares, "out": attend(V)}
    assert_solves("attention", c | {"scale": scale, "causal": causal}, expected)


def test_raschkas_self_attention():
    """Sebastian Raschka, Build a Large Language Model (From Scratch), section 3.4."""
    X = [[0.43, 0.15, 0.89], [0.55, 0.87, 0.66], [0.57, 0.85, 0.64]]
    X += [[0.22, 0.58, 0.33], [0.77, 0.25, 0.10], [0.05, 0.80, 0.55]]
    seeded = torch.Generator().manual_seed(123)
    weights = {name: torch.rand(3, 2, generator=seeded).tolist() for name in ("Wq", "Wk", "Wv")}
    printed = [[0.2996, 0.8053], [0.3061, 0.8210], [0.3058, 0.8203]]
    printed += [[0.2948, 0.7939], [0.2927, 0.7891], [0.2990, 0.8040]]
    problem = posed("attention", "encoder", {"X": X, **weights}, ask=["out"], decimals=4)
    assert marked(problem, {"out": printed})["score"] == 1


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("t", "d", "heads"), [(1, 2, 1), (6, 2, 2), (3, 6, 3), (4, 8, 2)])
def test_multi_head_attention(causal, t, d, heads):
    c = draw(X=(t, d), Wq=(d, d), Wk=(d, d), Wv=(d, d), Wo=(d, d), bo=d)
    module = nn.MultiheadAttention(d, heads, dtype=torch.float64)
    inward = {"in_proj_weight": torch.hstack([c["Wq"], c["Wk"], c["Wv"]]).T}
    outward = {"out_proj.weight": c["Wo"].T, "out_proj.bias": c["bo"]}
    module.load_state_dict(inward | outward | {"in_proj_bias": torch.zeros(3 * d)})
    mask = torch.ones(t, t).triu(1).bool() if causal else None
    out, shares = module(c["X"], c["X"], c["X"], attn_mask=mask, average_attn_weights=False)
    expected = {"out": out} | {f"head{head + 1}.shares": shares[head] for head in range(heads)}
    assert_solves("multi-head-attention", c | {"heads": heads, "causal": causal}, expected)


@pytest.mark.parametrize(
    ("X", "K", "stride", "padding", "pool"),
    [
        ((1, 1), (1, 1), 1, 0, None),
        ((3, 3), (2, 2), 1, 1, None),
        ((2, 2), (3, 3), 1, 1, 1),
        ((8, 8), (3, 5), 2, 2, 2),
        ((7, 9), (1, 2), 3, 0, None),
        ((16, 16), (3, 3), 1, 1, 3),
    ],
)
def test_convolution(X, K, stride, padding, pool):
    c = draw(X=X, K=K)
    features = F.conv2d(c["X"][None], c["K"][None, None], stride=stride, padding=padding)
    out = F.max_pool2d(features, pool) if pool else features
    moves = {"stride": stride, "padding": padding, "pool": pool}
    assert_solves("convolution", c | moves, {"out": out[0]})


@pytest.mark.parametrize(("n", "label"), [(1, 0), (4, 0), (16, 15)])
@pytest.mark.parametrize("size", [0, 1, 10, 100_000])
def test_softmax_loss(n, label, size):
    logits = (draw(logits=n)["logits"] * size).requires_grad_()
    loss = F.cross_entropy(logits, torch.tensor(label))
    loss.backward()
    expected = {"probabilities": logits.softmax(0), "loss": loss, "grad": logits.grad}
    assert_solves("softmax-loss", {"logits": logits, "label": label}, expected)


@pytest.mark.parametrize("temperature", [0.001, 0.7, 5])
@pytest.mark.parametrize("top_k", [None, 1, 4, 50])
@pytest.mark.parametrize("top_p", [None, 0.1, 0.9, 1])
def test_sampling(temperature, top_k, top_p):
    logits = draw(logits=9)["logits"]
    ranked, order = (logits / temperature).sort(descending=True)
    ranked[top_k or 9 :] = -torch.inf
    if top_p:
        ranked[torch.searchsorted(ranked.softmax(0).cumsum(0), top_p) + 1 :] = -torch.inf
    config = {"logits": logits, "temperature": temperature, "top_k": top_k, "top_p": top_p}
    assert_solves("sampling", config, {"probabilities": ranked.softmax(0)[order.argsort()]})


@pytest.mark.parametrize(("length", "d", "base"), [(1, 2, 10), (4, 4, 100), (32, 32, 10_000)])
def test_positional_encoding(length, d, base):
    columns = torch.arange(d, dtype=torch.float64)
    angles = torch.arange(length)[:, None] * base ** (-(columns - columns % 2) / d)
    table = torch.where(columns % 2 == 0, angles.sin(), angles.cos())
    assert_solves("positional-encoding", {"length": length, "d": d, "base": base}, {"table": table})


@pytest.mark.parametrize("pairing", ["adjacent", "half"])
@pytest.mark.parametrize(
    ("d", "position", "base"), [(2, 0, 10), (6, 5, 10_000), (16, 8191, 500_000)]
)
def test_rope(pairing, d, position, base):
    x = draw(x=d)["x"]
    angles = position * base ** -(torch.arange(0, d, 2, dtype=torch.float64) / d)
    rotation = torch.eye(d, dtype=torch.float64)
    for i, angle in enumerate(angles):
        a, b = (2 * i, 2 * i + 1) if pairing == "adjacent" else (i, i + d // 2)
        rotation[a, a] = rotation[b, b] = angle.cos()
        rotation[a, b], rotation[b, a] = -angle.sin(), angle.sin()
    config = {"x": x, "position": position, "base": base, "pairing": pairing}
    assert_solves("rope", config, {"angles": angles, "out": rotation @ x})


def decode(config, tokens):
    """The first layer's output, and the candidates' scores."""
    c = {
        key: torch.tensor(config[key]).double()
        for key in ("positions", "Wq", "Wk", "W_ffn", "W_out")
    }
    norm = nn.RMSNorm(2, eps=config["eps"], elementwise_affine=False)
    X = (
        torch.tensor([config["embeddings"][token] for token in tokens])
        + c["positions"][: len(tokens)]
    )
    outs = []
    for _ in range(config["layers"]):
        N = norm(X)
        X = X + F.scaled_dot_product_attention(N @ c["Wq"], N @ c["Wk"], N, is_causal=True, scale=1)
        X = X + F.relu(norm(X) @ c["W_ffn"])
        outs.append(X)
    return outs[0], norm(X[-1]) @ c["W_out"]


@pytest.mark.parametrize("variant", ["default", 0, 1])
def test_context_swap(variant):
    problem = posed("context-swap", variant)
    config = problem.config
    for name, tokens in (("first", config["tokens"]), ("second", config["other_tokens"])):
        out, scores = decode(config, tokens)
        assert_solves("context-swap", config, {f"{name}.layer1.out": out, f"{name}.scores": scores})
        assert problem.solution()[f"{name}.winner"] == config["candidates"][scores.argmax()]


@pytest.mark.parametrize("variant", ["default", "other-context", 0, 1])
def test_next_token(variant):
    problem = posed("next-token", variant)
    config, tokens = problem.config, problem.config["tokens"]
    for name in ("round1", "round2"):
        probabilities = decode(config, tokens)[1].softmax(0)
        tokens = [*tokens, config["candidates"][probabilities.argmax()]]
        assert_solves("next-token", config, {f"{name}.probabilities": probabilities})
        assert problem.solution()[f"{name}.token"] == tokens[-1]
