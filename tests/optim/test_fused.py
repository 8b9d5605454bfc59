import pytest
import torch

import dl4py
from dl4py.optim import fused
from dl4py.optim.batch import Batch
from dl4py.optim.phases import FineTuning
from tests.networks import blobs, classifier


@pytest.mark.parametrize("updater", fused._KERNELS)
@pytest.mark.parametrize(
    "settings",
    [
        {"l2": 0.1, "l1": 0.01},
        {"l2": 0.1, "weightDecay": 0.3},
        {"l2": 0.1, "dl4j": "0.9", "regularization": True},
        {"l2": 0.1, "optimizationAlgo": "LINE_GRADIENT_DESCENT"},
    ],
)
def test_a_kernel_takes_the_steps_of_its_rule(monkeypatch, updater, settings):
    def trained():
        network = classifier(updater=updater, learningRate=0.05, dataType="double")
        network |= {"epsilon": 1e-3} if updater.startswith("Ada") else {}
        net, (x, y) = dl4py.translate(network | settings), blobs()
        FineTuning(net).train(map(Batch, x.double().split(10), y.split(10)))
        return net.flat_params()

    calls, kernel = [], fused._KERNELS[updater]
    monkeypatch.setitem(fused._KERNELS, updater, lambda *given: calls.append(kernel(*given)))
    by_kernel = trained()
    monkeypatch.setattr(fused, "_KERNELS", {})
    torch.testing.assert_close(by_kernel, trained(), atol=1e-12, rtol=0)
    assert calls


@pytest.mark.parametrize("rate", [0.0, 1e-320])
def test_decay_goes_on_where_adams_rate_has_died_away(rate):
    updater = {"type": "Adam", "learningRate": rate, "epsilon": 1e-8 if rate else 0.0}
    network = classifier(updater=updater, weightDecay={"coeff": 0.1, "applyLR": False})
    net = dl4py.translate(network)
    expected = 0.9 * net.layers[0].weight.detach()
    FineTuning(net).train([Batch(*blobs())])
    torch.testing.assert_close(net.layers[0].weight.detach(), expected)
