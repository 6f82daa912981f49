"""The bundled formula exercises: their keys against PyTorch, their words and their variants."""

import re
from itertools import product

import numpy as np
import pytest

from grader.plugins import load_catalogue
from grader.plugins.review import review
from grader.plugins.statements import LANGUAGES, read_statements
from grader.plugins.symptoms import hidden_mistakes
from tests.support.marking import plugin, posed
from tests.support.programs import need_module

FORMULAS = [each.id for each in load_catalogue() if each.text]
each_exercise = pytest.mark.parametrize("exercise", FORMULAS)


@pytest.fixture(scope="module")
def torch():
    return need_module("torch")


def loaded(module, **parameters):
    module.double().load_state_dict(parameters, strict=False)
    return module


def backward(loss, **values):
    """The gradient by each value, under the name that the exercises give it."""
    for value in values.values():
        value.retain_grad()
    loss.backward()
    return {"L": loss} | {f"d{name}": value.grad for name, value in values.items()}


def logistic_regression(torch, X, y, w, b, eta):
    z = torch.nn.functional.linear(X, w[None], b[None])[:, 0]
    steps = backward(torch.nn.BCEWithLogitsLoss()(z, y), z=z, w=w, b=b)
    torch.optim.SGD([w, b], lr=eta.item()).step()
    return steps | {"z": z, "p": z.sigmoid(), "w_new": w, "b_new": b}


def computation_graph(torch, x, y, z, w):
    u, v = x + y, torch.maximum(z, w)
    p = u * v
    return {"u": u, "v": v, "p": p} | backward(p * x, p=p, u=u, v=v, x=x, y=y, z=z, w=w)


def classifier_backprop(torch, x, y, W1, b1, W2, b2):
    F = torch.nn.functional
    z1 = F.linear(x, W1, b1)
    h = F.relu(z1)
    z2 = F.linear(h, W2, b2)
    loss = F.cross_entropy(z2, y.argmax())
    steps = backward(loss, z2=z2, W2=W2, b2=b2, h=h, z1=z1, W1=W1, b1=b1)
    return steps | {"z1": z1, "h": h, "z2": z2, "p": z2.softmax(0)}


def momentum(torch, a, w0, v0, beta, eta):
    optimiser, steps = torch.optim.SGD([w0], lr=eta.item(), momentum=beta.item()), {}
    velocity = optimiser.state[w0]["momentum_buffer"] = v0.detach()
    for t in (1, 2):
        optimiser.zero_grad()
        (a @ w0**2 / 2).backward()
        optimiser.step()
        steps |= {f"g{t}": w0.grad, f"v{t}": velocity.clone(), f"w{t}": w0.clone()}
    return steps


def adam(torch, w, g, m_old, v_old, t, beta1, beta2, eta, eps):
    optimiser = torch.optim.Adam([w], eta.item(), (beta1.item(), beta2.item()), eps.item())
    m, v, w.grad = m_old.detach(), v_old.detach(), g.detach()
    optimiser.state[w] = {"step": t.detach() - 1, "exp_avg": m, "exp_avg_sq": v}
    optimiser.step()
    corrected = {"m_hat": m / (1 - beta1**t), "v_hat": v / (1 - beta2**t)}
    return {"m": m, "v": v, "w_new": w} | corrected


def batch_norm(torch, X, gamma, beta, eps):
    norm = loaded(torch.nn.BatchNorm1d(len(gamma), eps.item()), weight=gamma, bias=beta)
    plain = torch.nn.BatchNorm1d(len(gamma), eps.item(), affine=False).double()
    var, mu = torch.var_mean(X, 0, correction=0)
    return {"mu": mu, "var": var, "sigma": (var + eps).sqrt(), "X_hat": plain(X), "Y": norm(X)}


def conv_channels(torch, X, K1, K2, b1, b2):
    conv2d = torch.nn.functional.conv2d
    S1, S2 = conv2d(X, K1[:, None], groups=2)
    Y1, Y2 = conv2d(X, torch.stack([K1, K2]), torch.stack([b1, b2]))
    return {"S1": S1, "S2": S2, "Y1": Y1, "Y2": Y2}


def cnn_shapes(torch, **sizes):
    nn, c = torch.nn, {name: int(size.item()) for name, size in sizes.items()}
    first = nn.Conv2d(c["c0"], c["c1"], c["k1"], stride=c["s"])
    second = nn.Conv2d(c["c1"], c["c2"], c["k2"], padding=c["p"])
    image, steps = torch.zeros(c["c0"], c["n"], c["n"]), {}
    for number, layer in enumerate((first, second, nn.MaxPool2d(2)), 1):
        image = layer(image)
        steps[f"n{number}"] = image.shape[-1]
    last = nn.Linear(image.numel(), c["classes"])
    parts = {"P1": first, "P2": second, "P4": last, "total": nn.Sequential(first, second, last)}
    counts = {name: sum(p.numel() for p in part.parameters()) for name, part in parts.items()}
    return steps | counts | {"features": image.numel()}


def rnn_forward(torch, x1, x2, h0, W_x, W_h, b, W_y):
    weights = {"weight_ih_l0": W_x, "weight_hh_l0": W_h, "bias_ih_l0": b, "bias_hh_l0": 0 * b}
    (h1, h2), _ = loaded(torch.nn.RNN(2, 2), **weights)(torch.stack([x1, x2]), h0[None])
    return {"a1": h1.atanh(), "h1": h1, "a2": h2.atanh(), "h2": h2, "y": W_y @ h2}


def rnn_backprop(torch, x, h0, u, w, y):
    # A second input of 0, with weight 1, has the gradient of the sum that it is added to.
    weights = {"weight_ih_l0": torch.stack([u, u / u])[None], "weight_hh_l0": w[None, None]}
    rnn, probe = loaded(torch.nn.RNN(2, 1, bias=False), **weights), 0 * x
    states = rnn(torch.stack([x, probe], 1), h0[None, None])[0][:, 0]
    found = backward(torch.nn.MSELoss()(states[-1], y) / 2, a=probe)
    steps = {"L": found["L"], "du": rnn.weight_ih_l0.grad[0, 0], "dw": rnn.weight_hh_l0.grad[0, 0]}
    for t, h in enumerate(states):
        steps |= {f"a{t + 1}": h.atanh(), f"h{t + 1}": h, f"da{t + 1}": found["da"][t]}
    return steps


def lstm_cell(torch, x, h0, c0, **given):
    W, b = (torch.cat([given[f"{kind}_{gate}"] for gate in "ifgo"]) for kind in "Wb")
    weights = {"weight_hh": W[:, :2], "weight_ih": W[:, 2:], "bias_ih": b, "bias_hh": 0 * b}
    h1, c1 = loaded(torch.nn.LSTMCell(1, 2), **weights)(x, (h0, c0))
    i, f, g, o = (W @ torch.cat([h0, x]) + b).chunk(4)
    return {"f": f.sigmoid(), "i": i.sigmoid(), "o": o.sigmoid(), "g": g.tanh(), "c1": c1, "h1": h1}


def beam_search(torch, first, after):
    so_far, beam = first.topk(2)
    scores = so_far[:, None] + after[beam]
    kept, places = scores.flatten().topk(2)
    best = list(product(beam, range(3)))[places[0]]
    tokens = {"beam": ["ABC"[token] for token in beam], "best": ["ABC"[token] for token in best]}
    return {"scores": scores, "kept": kept} | tokens


def perplexity(torch, p):
    logits, first = torch.stack([p, 1 - p], 1).log(), torch.zeros(len(p), dtype=torch.long)
    losses, H = (torch.nn.CrossEntropyLoss(reduction=r)(logits, first) for r in ("none", "mean"))
    return {"losses": losses, "H": H, "perplexity": p.prod() ** (-1 / len(p))}


def lora(torch, x, W, A, B, r, alpha, d_in, d_out):
    linear = torch.nn.functional.linear

    def adapted(x):
        return linear(x, W) + linear(linear(x, A), B) * alpha / len(A)

    rank, inputs, outputs = (int(size.item()) for size in (r, d_in, d_out))
    return {
        "u": linear(x, A),
        "delta": adapted(x) - linear(x, W),
        "h": adapted(x),
        "W_merged": torch.autograd.functional.jacobian(adapted, x),
        "trainable": torch.empty(rank, inputs).numel() + torch.empty(outputs, rank).numel(),
    }


@each_exercise
@pytest.mark.parametrize("variant", ["default", 0, 1])
def test_every_step_agrees_with_pytorch(torch, exercise, variant):
    problem = posed(exercise, variant)
    givens = {
        name: torch.tensor(value, dtype=torch.float64, requires_grad=True)
        for name, value in problem.config.items()
    }
    expected = globals()[exercise.replace("-", "_")](torch, **givens)
    assert set(expected) == set(problem.solution())
    for name, ours in problem.solution().items():
        if torch.is_tensor(theirs := expected[name]):
            np.testing.assert_allclose(ours, theirs.detach(), rtol=1e-9, atol=1e-9, err_msg=name)
        else:
            assert ours == theirs, name


@each_exercise
def test_every_line_and_mistake_has_its_words_in_every_language(exercise):
    own, *_ = files = [plugin(exercise).statements[language] for language in LANGUAGES]
    lines = plugin(exercise).exercise.document.lines
    assert list(own.labels) == [line.name for line in lines if line.name]
    for written in read_statements(plugin(exercise).folder).values():
        assert (set(written.labels), set(written.mistakes)) == (set(own.labels), set(own.mistakes))
    assert all(file.hint.strip() for file in files)
    shown = [re.findall(r"\$\$.*?\$\$|\{\{.*?\}\}", file.body) for file in files]
    assert sorted(shown[0]) == sorted(shown[1]) == sorted(shown[2])


@each_exercise
def test_nothing_is_amiss_and_the_numbers_show_every_mistake(exercise):
    assert review(plugin(exercise)).warnings == []
    for variant in ("default", 0, 1):
        assert hidden_mistakes(posed(exercise, variant)) == [], variant


@each_exercise
@pytest.mark.slow
def test_nine_in_ten_of_300_students_have_a_key_of_their_own(exercise):
    assert len({str(posed(exercise, seed).solution()) for seed in range(300)}) >= 270
