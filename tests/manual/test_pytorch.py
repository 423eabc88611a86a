"""The manual's wrapper, on PyTorch where that is installed, and else on a stand-in."""

import contextlib
import importlib.util
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import evocf
from tests.manual.runner import BLOCK, ROOT

DATA = pd.DataFrame({"income": np.arange(40) % 10, "debt": np.arange(40) // 10 + 0.5})
WEIGHTS = np.array([[0, 1], [1, 0]], "float32")  # "good" wins where income is above debt


class Tensor:
    """It refuses what PyTorch refuses."""

    tracking = True

    def __init__(self, values, needs_gradient=False):
        self.values, self.needs_gradient = values, needs_gradient

    def softmax(self, dim):
        return Tensor(softmax(self.values, axis=dim), self.needs_gradient)

    def numpy(self):
        if self.needs_gradient:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        return self.values


@contextlib.contextmanager
def no_grad():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tensor, "tracking", False)
        yield


class Network:
    training, state_dict = True, dict

    def eval(self):
        self.training = False
        return self

    def forward(self, inputs):
        if not isinstance(inputs, Tensor) or inputs.values.dtype != "float32":
            raise TypeError("The input must be a Tensor of floats.")
        dropped = self.training & (np.random.default_rng().random(inputs.values.shape) < 0.5)
        return Tensor(np.where(dropped, 0, inputs.values) @ WEIGHTS.T, Tensor.tracking)

    __call__ = forward


@pytest.fixture
def network(monkeypatch):
    if importlib.util.find_spec("torch") is None:
        torch = SimpleNamespace(Tensor=Tensor, tensor=Tensor, no_grad=no_grad)
        monkeypatch.setitem(sys.modules, "torch", torch)
        return Network()
    import torch

    layer = torch.nn.Linear(2, 2, bias=False)
    layer.weight.data = torch.tensor(WEIGHTS)
    return torch.nn.Sequential(torch.nn.Dropout(), layer)


def test_the_manuals_wrapper_gives_the_nearest_answer(network):
    page = (ROOT / "docs/models-and-data.md").read_text(encoding="utf-8")
    (code,) = [code for kind, code in BLOCK.findall(page) if kind == "py"]
    exec(code, names := {"evocf": evocf, "network": network, "data": DATA})
    result = names["result"]
    assert result.counterfactuals.iloc[0].to_dict() == {"income": 1, "debt": 0.5}
    assert result.prediction == pytest.approx(1 / (1 + np.exp(0.5)))
    assert not result.notes


def test_a_bare_network_is_told_to_be_wrapped(network):
    with pytest.raises(TypeError, match="takes tensors"):
        evocf.Explainer(network, DATA).explain(DATA.iloc[[0]], evocf.Target.between(1, 2))
