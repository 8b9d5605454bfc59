import copy
import pickle

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.neural_network import BernoulliRBM

import dl4py
from dl4py.data.known import KNOWN
from dl4py.optim.layerwise import Pretraining
from tests.pretraining.machines import (
    binary_digits,
    digits,
    log_joint,
    random_rbm,
    squared_error,
    states,
)
from tests.shared import shared

ADAM = {"type": "Adam", "learningRate": 0.01}


def test_conditionals_and_free_energy_match_enumeration():
    layer, v, h = random_rbm().layer, states(4), states(3)
    joint = log_joint(layer)
    torch.testing.assert_close(layer.hidden_mean(v), joint.softmax(1) @ h)
    torch.testing.assert_close(layer.visible_mean(h), joint.softmax(0).T @ v)
    torch.testing.assert_close((-layer.free_energy(v)).log_softmax(0), joint.logsumexp(1))


def test_conditionals_and_free_energy_match_scikit_learn():
    v, net = binary_digits().double(), dl4py.RBM(64, 8).double()
    theirs = BernoulliRBM(8, n_iter=2, random_state=0).fit(v.numpy())
    pieces = [theirs.components_.ravel(), theirs.intercept_hidden_, theirs.intercept_visible_]
    net.set_flat_params(np.concatenate(pieces))
    np.testing.assert_allclose(net(v).detach(), theirs.transform(v.numpy()))
    energy = net.free_energy(v).detach()
    np.testing.assert_allclose(energy, theirs._free_energy(v.numpy()), atol=1e-6)


@pytest.mark.parametrize("unit", ["BINARY", "GAUSSIAN", "SOFTMAX", "IDENTITY"])
def test_hidden_samples_average_to_their_mean(unit):
    layer, v = random_rbm(hidden_unit=unit).layer, states(4)[5].expand(40_000, -1)
    with torch.no_grad():
        np.testing.assert_allclose(layer.sample_hidden(v).mean(0), layer(v)[0], atol=0.02)


@pytest.mark.parametrize("unit", ["BINARY", "GAUSSIAN", "LINEAR", "SOFTMAX", "IDENTITY"])
def test_visible_samples_average_to_their_mean(unit):
    layer, h = random_rbm(visible_unit=unit).layer, states(3)[5].expand(40_000, -1)
    with torch.no_grad():
        average = layer.sample_visible(h).mean(0)
        np.testing.assert_allclose(average, layer.visible_mean(h)[0], atol=0.02)


def test_rectified_samples_average_to_the_mean_of_a_rectified_gaussian():
    """Near 0 that is above max(0, z), which Nair and Hinton take for the unit's output."""
    layer, v = random_rbm(4, 8, hidden_unit="RECTIFIED").layer, states(4)[5].expand(40_000, -1)
    with torch.no_grad():
        z = layer.hidden_input(v[0]).numpy()
        spread = (1 + np.exp(-z)) ** -0.5
        expected = z * stats.norm.cdf(z / spread) + spread * stats.norm.pdf(z / spread)
        np.testing.assert_allclose(layer.sample_hidden(v).mean(0), expected, atol=0.02)


def gradient_error(calls=1, **settings):
    """How far the estimate from 50,000 chains is from the exact gradient of -log p."""
    net, chosen = random_rbm(scale=1.5, **settings), [1, 6, 6, 11, 12]
    layer = net.layer.requires_grad_()
    surprise = -log_joint(layer).logsumexp(1)[chosen].mean()
    exact = torch.autograd.grad(surprise, [layer.weight, layer.bias, layer.visible_bias])
    solver, data = Pretraining(net, 0).solver, states(4)[chosen].repeat(10_000, 1)
    carried = {} if layer.config.chain == "PERSISTENT" else None
    for _ in range(calls):
        estimate = solver.gradients(data, carried)
    return max(float((a - b).abs().max()) for a, b in zip(estimate, exact, strict=True))


def test_a_long_chain_gives_the_exact_gradient():
    assert gradient_error(k=1, sample_visible=True) > 0.03
    assert gradient_error(k=30) < 0.01


def test_a_persistent_chain_reaches_the_exact_gradient():
    assert gradient_error(calls=30, chain="PERSISTENT") < 0.01


@pytest.mark.parametrize("settings", [{"k": 1}, {"k": 5}, {"chain": "PERSISTENT"}], ids=str)
def test_exact_likelihood_rises_past_that_of_independent_pixels(settings):
    train, test = binary_digits().split(1500)
    means = train.mean(0).clamp(1e-3, 1 - 1e-3)
    reached = [float(torch.distributions.Bernoulli(means).log_prob(test).sum(1).mean())]
    for epochs in (5, 20):
        net = dl4py.RBM(64, 10, epochs=epochs, seed=0, updater=ADAM, **settings)
        dl4py.pretrain(net, train)
        reached.append(dl4py.log_likelihood(net, test, method="exact").mean)
    assert reached[0] < reached[1] < reached[2]
    assert reached[2] > reached[0] + 2


@pytest.mark.parametrize(
    "layer",
    [
        {"type": "RBM", "dropOut": 0.5, "sparsity": 0.1},
        {"type": "RBM", "chain": "PERSISTENT", "visibleUnit": "GAUSSIAN"},
        {"type": "AutoEncoder", "dropOut": 0.5},
        {"type": "VariationalAutoencoder", "dropOut": 0.5},
    ],
    ids=str,
)
def test_inputs_are_left_as_they_were(layer):
    net, x = dl4py.translate({"layers": [{"nIn": 64, "nOut": 5, **layer}]}), digits()
    dl4py.pretrain(net, x, shuffle=False)
    dl4py.reconstruction_error(net, x)
    assert torch.equal(x, digits())


def stack(**settings):
    layers = [{"type": "RBM", "nIn": 64, "nOut": 20}, {"type": "RBM", "nOut": 8}]
    return {"seed": 0, "layers": layers, **settings}


@pytest.mark.parametrize("index", [0, 1])
def test_pretraining_a_layer_changes_no_other(index):
    config = stack(l2=0.01, pretraining={"epochs": 0, "visibleBiasFromData": True})
    config["layers"][index]["pretraining"] = {"epochs": 1}
    config["layers"].append({"type": "Output", "nOut": 3})
    net = dl4py.translate(config)
    before = copy.deepcopy(net.state_dict())
    dl4py.pretrain(net, digits())
    changed = {name for name, now in net.state_dict().items() if not torch.equal(now, before[name])}
    assert changed == {f"layers.{index}.{name}" for name in ("weight", "bias", "visible_bias")}


@pytest.mark.parametrize("target", [0.05, 0.2, 0.8])
@pytest.mark.parametrize(("name", "rate"), [("Sgd", 0.05), ("Adam", 0.01)])
def test_sparsity_moves_the_mean_activity_to_its_target(target, name, rate):
    updater = {"type": name, "learningRate": rate}
    net = dl4py.RBM(64, 20, epochs=15, seed=0, updater=updater, sparsity=target)
    dl4py.pretrain(net, digits())
    assert float(dl4py.encode(net, digits()).mean()) == pytest.approx(target, abs=0.03)


@pytest.mark.parametrize("unit", ["BINARY", "GAUSSIAN"])
def test_the_visible_bias_starts_at_the_mean_of_the_data(unit):
    net = dl4py.RBM(64, 5, epochs=1, visible_unit=unit, updater={"type": "Sgd", "learningRate": 0})
    dl4py.pretrain(net, digits())
    alone = net.layer.visible_mean(torch.zeros(1, 5)).detach()[0]
    np.testing.assert_allclose(alone, digits().mean(0), atol=1.1e-3)


def test_the_unrolled_decoder_is_the_transposed_encoder():
    net = dl4py.translate(stack(unroll=True))
    untrained = net.layers[3].weight.clone()
    dl4py.pretrain(net, digits())
    assert not torch.equal(net.layers[3].weight, untrained)
    for encoder, decoder in ((net.layers[0], net.layers[3]), (net.layers[1], net.layers[2])):
        assert torch.equal(decoder.weight, encoder.weight.T)
        assert torch.equal(decoder.bias, encoder.visible_bias)


def test_binary_units_refuse_real_values():
    with pytest.raises(dl4py.ConfigError, match=r"normalize: minmax.*visibleUnit to GAUSSIAN"):
        dl4py.pretrain(dl4py.RBM(64, 5), 16 * digits())


@pytest.mark.parametrize("hidden_unit", ["BINARY", "RECTIFIED"])
def test_gaussian_visible_units_learn_standardized_iris(hidden_unit):
    x = KNOWN["iris"]().train.x.float()
    x = (x - x.mean(0)) / x.std(0, correction=0)
    net = dl4py.RBM(4, 16, epochs=100, seed=0, visible_unit="GAUSSIAN", hidden_unit=hidden_unit)
    dl4py.pretrain(net, x, batch_size=25)
    # The mean alone leaves an error of 4, and the first principal component 1.08.
    assert squared_error(x, net.reconstruct(x)) < 1.5


@pytest.mark.slow
def test_rectified_units_learn_mnist(monkeypatch):
    monkeypatch.setenv("DL4PY_DATA", str(shared("data")))
    mnist = KNOWN["mnist"]()
    net = dl4py.RBM(784, 256, epochs=2, seed=0, hidden_unit="RECTIFIED")
    dl4py.pretrain(net, mnist.train.x)
    # The mean image leaves 52.9, and 30 principal components 13.87.
    error = squared_error(mnist.test.x, net.reconstruct(mnist.test.x))
    assert error < 6


def test_a_lone_rbm_is_an_ordinary_module(tmp_path):
    net, x = dl4py.RBM(64, 5, epochs=1, seed=0), digits()
    dl4py.pretrain(net, x)
    dl4py.save(net, tmp_path / "rbm.ckpt")
    for twin in (copy.deepcopy(net), pickle.loads(pickle.dumps(net))):
        assert torch.equal(twin.reconstruct(x), net.reconstruct(x))
    assert torch.equal(dl4py.load(tmp_path / "rbm.ckpt")(x), net(x))
    torch.nn.Sequential(net, torch.nn.Linear(5, 1))(x).sum().backward()
    assert net.layer.weight.grad.any()
    with pytest.raises(dl4py.ConfigError, match="did you mean visibleUnit"):
        dl4py.RBM(4, 3, visible_units="GAUSSIAN")
