"""What a hook or a callback does to a network counts, whichever shortcut training takes."""

import pytest
import torch
from pytorch_lightning import Callback
from torch import nn
from torch.nn.utils import prune

import dl4py
from tests.networks import blobs, classifier, fitted


class Meddler(Callback):
    """Makes one change at the start of each epoch, and notes the weights before the last."""

    def __init__(self, changes):
        self.changes = changes

    def on_train_epoch_start(self, trainer, module):
        self.weights = module.net.flat_params()
        self.changes[trainer.current_epoch](module.net, trainer.optimizers[0])


def moved_in_last_epoch(*changes):
    meddler = Meddler(changes)
    net, _ = fitted(classifier(updater="Sgd"), epochs=len(changes), callbacks=meddler)
    return net.flat_params() != meddler.weights


def halt(net, optimizer):
    for group in optimizer.param_groups:
        group["lr"] = 0.0


def freeze(net, optimizer):
    net.layers[0].requires_grad_(False)


def thaw(net, optimizer):
    net.layers[0].requires_grad_(True)


@pytest.mark.parametrize("changes", [(halt, freeze), (freeze, halt), (freeze, halt, thaw)])
def test_a_rate_set_by_a_callback_outlasts_freezing(changes):
    assert not moved_in_last_epoch(*changes).any()


def test_a_parameter_that_replaces_another_is_trained():
    def replace(net, optimizer):
        net.layers[0].weight = nn.Parameter(net.layers[0].weight.detach().clone())

    assert moved_in_last_epoch(thaw, replace).all()


def test_freezing_everything_is_refused():
    with pytest.raises(dl4py.ConfigError, match="Every layer has been frozen"):
        moved_in_last_epoch(thaw, lambda net, _: net.requires_grad_(False))


def test_a_pruned_network_is_refused_with_the_remedy():
    net = dl4py.translate(classifier())
    prune.l1_unstructured(net.layers[0], "weight", 0.5)
    with pytest.raises(dl4py.ConfigError, match=r"Dense layer's weight .* prune\.remove"):
        dl4py.fit(net, *blobs())


def test_a_hook_on_an_activation_sees_its_input():
    net, (x, _), seen = dl4py.translate(classifier(activation="RELU")), blobs(), []
    layer = net.layers[0]
    layer.activation.register_forward_hook(lambda _, given, output: seen.append(given[0]))
    net(x)
    assert torch.equal(seen[0], layer.pre_output(x))


def test_a_backward_hook_on_all_modules_reaches_layers_and_activations():
    net, (x, _), seen = dl4py.translate(classifier(activation="RELU")), blobs(), []
    with nn.modules.module.register_module_full_backward_hook(lambda each, *_: seen.append(each)):
        net(x.requires_grad_()).sum().backward()
    assert {net.layers[0], net.layers[0].activation} <= set(seen)


def test_dropout_given_to_a_layer_later_is_applied():
    layer = dl4py.translate(classifier(activation="RELU")).layers[0]
    layer.dropout = nn.Dropout(1.0)
    assert not layer(blobs()[0]).any()
