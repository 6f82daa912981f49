"""Exercises from a few lines of formulas, and a student who works them in plain numpy."""

import ast
import re
from textwrap import dedent

import numpy as np

from grader.marking import Rules
from grader.plugins import formula_plugin


def text_of(block, statement="Work it out."):
    """The block's first line is line 6."""
    return f"# A problem\n\n{statement}\n\n```network\n{dedent(block).strip()}\n```\n"


def plugin_of(block, statement="Work it out."):
    return formula_plugin("mine", text_of(block, statement), 1)


def problem_of(block, config=None, **rules):
    plugin = plugin_of(block)
    return plugin.pose(plugin.configure("default", config), Rules(**rules))


def solution_of(block):
    return problem_of(block).solution()


def in_pytorch(torch, block):
    """Each name's value, with the block run as Python on PyTorch's tensors."""
    F = torch.nn.functional

    def t(x):
        if isinstance(x, list):
            return torch.stack([t(each) for each in x])
        return x.double() if torch.is_tensor(x) else torch.tensor(float(x), dtype=torch.float64)

    def reducing(function):
        def reduce(x, axis=None, keepdims=False):
            axes = range(x.ndim) if axis is None else np.ravel(axis).tolist()
            return function(x, tuple(axes), keepdim=keepdims) if x.ndim else function(x[None], 0)

        return reduce

    def prod(x, axis=None, keepdims=False):
        return x.prod() if axis is None else x.prod(axis, keepdim=keepdims)

    def conv2d(x, w, stride=1, padding=0):
        if w.ndim == 4:
            return F.conv2d(x, w, None, stride, padding)
        return conv2d(
            x.reshape(-1, *x.shape[-2:]), w.reshape(1, -1, *w.shape[-2:]), stride, padding
        )[0]

    def conv_transpose2d(x, w, stride=1):
        if w.ndim == 4:
            return F.conv_transpose2d(x, w, None, stride)
        return F.conv_transpose2d(x[None], w[None, None], None, stride)[0]

    def pooling(pool):
        return lambda x, size, stride=None: pool(x[None], size, stride)[0]

    def grad(loss, by):
        return torch.autograd.grad(loss.sum(), by, retain_graph=True, materialize_grads=True)[0]

    names = {
        **{
            n: getattr(torch, n)
            for n in ["exp", "log", "log2", "sqrt", "abs", "sin", "cos", "tanh", "sigmoid", "relu"]
        },
        **{n: getattr(F, n) for n in ("gelu", "silu", "softplus", "leaky_relu")},
        **{n: getattr(torch, n) for n in ("outer", "diag", "reshape", "round")},
        "sum": reducing(torch.sum),
        "mean": reducing(torch.mean),
        "prod": prod,
        "max": reducing(torch.amax),
        "min": reducing(torch.amin),
        "inf": np.inf,
        "conv2d": conv2d,
        "conv_transpose2d": conv_transpose2d,
        "grad": grad,
        "t": t,
        "max_pool2d": pooling(F.max_pool2d),
        "avg_pool2d": pooling(F.avg_pool2d),
        "var": reducing(lambda x, axes, keepdim=False: x.var(axes, correction=0, keepdim=keepdim)),
        "argmax": lambda x, axis=None: x.argmax(axis),
        "softmax": lambda x, axis=-1: x.softmax(axis),
        "maximum": lambda a, b: torch.maximum(t(a), t(b)),
        "minimum": lambda a, b: torch.minimum(t(a), t(b)),
        "clip": lambda x, low, high: torch.minimum(torch.maximum(x, t(low)), t(high)),
        "where": lambda c, a, b: torch.where(c != 0, t(a), t(b)),
        "cumprod": lambda x: x.flatten().cumprod(0),
        "sort": lambda x, axis=-1: x.sort(axis).values,
        "eye": lambda n: torch.eye(n, dtype=torch.float64),
        "concatenate": lambda parts, axis=0: torch.cat(parts, axis),
        "rmsnorm": lambda x, eps=0.0: F.rms_norm(x, x.shape[-1:], eps=eps),
        "layernorm": lambda x, eps=0.0: F.layer_norm(x, x.shape[-1:], eps=eps),
        "cross_entropy": lambda z, label: F.cross_entropy(z, torch.tensor(label)),
    }
    values = {}
    for line in ast.parse(dedent(block).strip()).body:
        source = ast.unparse(line.value)
        if re.fullmatch(r"[-\d.e\[\], ]+", source):
            value = t(ast.literal_eval(source)).requires_grad_()
        else:
            value = t(eval(source, values | names)) * 1
        values[line.targets[0].id] = value
    return {name: value.detach().numpy() for name, value in values.items()}
