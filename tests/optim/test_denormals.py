import pytest
import torch

import dl4py
from dl4py.optim import descent
from dl4py.optim.batch import Batch
from dl4py.optim.phases import FineTuning
from tests.networks import blobs, classifier


def denormals_after_an_input_dies(settings):
    net, (x, y) = dl4py.translate(classifier(**settings)), blobs(10)
    phase = FineTuning(net)
    phase.train([Batch(x, y)] + 1000 * [Batch(x.index_fill(1, torch.tensor(0), 0), y)])
    arrays = [net.layers[0].weight, *phase.state.slots["layers.0.weight"].values()]
    smallest = torch.finfo(torch.float32).tiny
    return sum(int(((array != 0) & (array.abs() < smallest)).sum()) for array in arrays)


@pytest.mark.parametrize(
    "settings",
    [{"updater": "Sgd", "learningRate": 0.1, "l2": 1}, {"updater": "Nesterovs"}, {}],
    ids=["weights", "velocity", "mean"],
)
def test_nothing_decays_into_denormals(settings, monkeypatch):
    assert not denormals_after_an_input_dies(settings)
    monkeypatch.setattr(descent, "SWEEP_EVERY", 10_000)
    assert denormals_after_an_input_dies(settings)
