"""Each operation gives what PyTorch gives, forward and backward."""

import numpy as np
import pytest

from tests.support.operations import CASES, WITH_GRADIENTS
from tests.support.programs import need_module

torch = need_module("torch")


def assert_same(ours, theirs):
    expected = theirs.detach().double().numpy()
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-9, strict=True)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_forward(case):
    random = np.random.default_rng(1)
    for _ in range(10):
        arrays = case.arrays(random)
        theirs = case.peer(torch, *map(torch.tensor, arrays), *case.settings)
        assert_same(case.operation(*arrays, *case.settings), theirs)


@pytest.mark.parametrize("case", WITH_GRADIENTS, ids=str)
def test_backward(case):
    random = np.random.default_rng(2)
    for _ in range(10):
        arrays = case.arrays(random)
        tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
        result = case.peer(torch, *tensors, *case.settings)
        grad = random.normal(size=tuple(result.shape))
        result.backward(torch.tensor(grad))
        gradients = case.operation.gradients(grad, *arrays, *case.settings)
        for ours, tensor in zip(gradients, tensors, strict=True):
            assert_same(ours, tensor.grad)
