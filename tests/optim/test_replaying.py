"""A replayed pass must be the pass itself, to the bit."""

import pytest
import torch

import dl4py
from dl4py.config.activations import Activation
from dl4py.config.losses import Loss
from dl4py.config.updaters import Updater
from dl4py.optim import replaying
from dl4py.optim.batch import Batch
from dl4py.optim.layerwise import Pretraining
from dl4py.optim.phases import FineTuning
from tests.networks import blobs, classifier


def with_loss(name, **options):
    last = {
        "type": "Output",
        "nOut": 3,
        "activation": "SIGMOID",
        "lossFunction": {"type": name} | options,
    }
    layers = [classifier()["layers"][0], last]
    return classifier(layers=layers, validateOutputLayerConfig=False)


def rbm(**settings):
    first, *rest = classifier("RBM")["layers"]
    return classifier(layers=[first | settings, *rest])


NETWORKS = {
    **{name: classifier(activation=name) for name in Activation.members},
    **{name: with_loss(name) for name in Loss.members},
    **{name: classifier(updater=name, l1=1e-3, l2=1e-2) for name in Updater.members},
    "clipped": classifier(updater="Sgd", gradientNormalization="ClipL2PerLayer", weightDecay=0.1),
    "weights": with_loss("MCXENT", weights=[1, 2, 3]),
    "0.9": classifier(dl4j="0.9", learningRate=0.02),
    "dropout": classifier(
        dropOut=0.7, weightNoise={"type": "DropConnect", "weightRetainProb": 0.9}
    ),
    "line search": classifier(
        optimizationAlgo="LBFGS", dropOut={"type": "GaussianNoise", "stddev": 1}
    ),
    "autoencoder": classifier("AutoEncoder"),
    "variational": classifier("VariationalAutoencoder"),
    "contrastive divergence": classifier("RBM"),
    "persistent chains": rbm(chain="PERSISTENT", k=2),
    "rectified units": rbm(hiddenUnit="RECTIFIED", sparsity=0.1),
    "softmax units": rbm(hiddenUnit="SOFTMAX"),
}


def train(net):
    x, y = blobs()
    # MAPE divides by the labels.
    y = torch.eye(3)[y] + 0.5 if "PERCENTAGE" in net.config.output_layer.loss_function.type else y
    phase = Pretraining(net, 0) if net.config.pretrain else FineTuning(net)
    scores = phase.train(map(Batch, x.split(25), y.split(25)))
    return phase, scores


def is_replayed(phase):
    objective = phase.objective
    return any(any(each.recordings.values()) for each in (*objective.replayers, objective._step))


@pytest.mark.parametrize("name", NETWORKS)
def test_replaying_changes_nothing(name, monkeypatch):
    eager, replayed = (dl4py.translate(NETWORKS[name]) for _ in range(2))
    phase, scores = train(replayed)
    assert is_replayed(phase)
    monkeypatch.setattr(replaying, "MOST_RECORDINGS", 0)
    phase, expected = train(eager)
    assert not is_replayed(phase)
    assert scores == expected
    assert torch.equal(replayed.flat_params(), eager.flat_params())


def test_a_hook_added_later_still_runs_on_every_batch():
    net, calls = dl4py.translate(classifier()), []
    phase, _ = train(net)
    net.layers[0].register_forward_hook(lambda *_: calls.append(1))
    phase.train([Batch(*blobs(25))] * 3)
    assert len(calls) == 3


def test_parameters_that_move_to_other_memory_are_followed():
    moved, unmoved = (dl4py.translate(classifier()) for _ in range(2))
    phases = [train(net)[0] for net in (moved, unmoved)]
    moved.double().float()
    for phase in phases:
        phase.train([Batch(*blobs(25))] * 3)
    assert torch.equal(moved.flat_params(), unmoved.flat_params())


def test_scheduled_dropout_is_never_frozen_into_a_recording():
    keep = {"type": "Map", "values": {0: 0.5, 2: 0.9}}
    phase, _ = train(dl4py.translate(classifier(dropOut={"type": "Dropout", "p": keep})))
    assert not is_replayed(phase)


def test_a_pass_that_is_too_large_is_not_kept(monkeypatch):
    monkeypatch.setattr(replaying, "LARGEST_RECORDING", 1000)
    assert not is_replayed(train(dl4py.translate(classifier()))[0])


@pytest.mark.parametrize("name", ["RELU", "contrastive divergence"])
def test_mixed_precision_sees_each_update(name):
    """Autocast's cache would go on serving the first weights."""
    at_once, one_by_one = (dl4py.translate(NETWORKS[name]) for _ in range(2))
    batches = list(map(Batch, *(part.split(25) for part in blobs())))
    for net, blocks in ((at_once, [batches]), (one_by_one, [[batch] for batch in batches])):
        phase = Pretraining(net, 0) if net.config.pretrain else FineTuning(net)
        for block in blocks:
            with torch.autocast("cpu"):
                phase.train(block)
    assert torch.equal(at_once.flat_params(), one_by_one.flat_params())
