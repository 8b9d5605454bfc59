"""DL4J's faults in a layer or loss: each shows in a recording, and dl4py gives the mathematics."""

import numpy as np
import pytest
import torch

from tests.conformance.checker import (
    as_array,
    batch_of,
    distance,
    mean_gradient,
    network_of,
    recorded,
)
from tests.conformance.test_draws import is_drawn_from, outputs
from tests.reference.recordings import RELEASES

both_releases = pytest.mark.parametrize("release", RELEASES)


def single(value):
    return float(np.float32(value))


def first_pass(case):
    """The network, its first batch, and the first layer's values before the activation."""
    net, batch = network_of(case).eval(), batch_of(case.steps[0])
    return net, batch, as_array(net.layers[0].pre_output(batch.x))


def slope_of_loss(net, batch):
    """Central differences, with the same random draws each time."""
    start = as_array(net.flat_params())

    def loss_at(params):
        net.set_flat_params(params)
        torch.manual_seed(0)
        return net.loss(*batch).item()

    slope = [(loss_at(start + h) - loss_at(start - h)) / 2e-6 for h in 1e-6 * np.eye(start.size)]
    loss_at(start)
    torch.manual_seed(0)
    return slope


def rational_tanh(z, constant):
    q = np.abs(z) * 2 / 3
    return constant(1.7159) * np.sign(z) * (1 - 1 / (1 + q + q**2 + constant(1.41645) * q**4))


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        (
            "0.9.1/activation/hardsigmoid",
            lambda z, constant: np.clip(constant(0.2) * z + 0.5, 0, 1),
        ),
        (
            "1.0.0/activation/hardsigmoid",
            lambda z, constant: np.clip(constant(0.2) * z + 0.5, 0, 1),
        ),
        ("0.9.1/activation/rationaltanh", rational_tanh),
        ("1.0.0/activation/rationaltanh", rational_tanh),
        ("1.0.0/activation/gelu", lambda z, constant: z / (1 + np.exp(-constant(1.702) * z))),
    ],
)
def test_float_constants(name, formula):
    case = recorded(name)
    net, batch, z = first_pass(case)
    assert distance(formula(z, single), case.activations[1]) < 1e-14
    assert distance(net.layers[0](batch.x), formula(z, float)) < 1e-14


def test_float_constants_in_the_leaky_slope():
    case = recorded("1.0.0/activation/leakyrelu_alpha")
    net, batch, z = first_pass(case)
    slopes = torch.tensor(np.where(z < 0, single(0.3) / 0.3, 1.0))

    def with_rounded_slope(module, inputs, output):
        output.register_hook(lambda gradient: gradient * slopes)

    net.layers[0].register_forward_hook(with_rounded_slope)
    assert distance(6 * mean_gradient(net, batch), case.gradient) < 1e-14


def test_gelu_slope():
    case = recorded("1.0.0/activation/gelu_precise")
    net, batch, _ = first_pass(case)
    slope = slope_of_loss(net, batch)
    assert distance(case.gradient / 6, slope) > 1e-6
    assert distance(mean_gradient(net, batch), slope) < 1e-8


@pytest.mark.parametrize(
    "name",
    [
        *["0.9.1/dropout", "0.9.1/rbm_gaussian", "0.9.1/rbm_softmax", "1.0.0/elu_alpha"],
        *[f"{release}/{name}" for release in RELEASES for name in ("rrelu", "xent_softmax")],
    ],
)
def test_a_gradient_that_is_not_the_slope_of_the_score(name):
    case = recorded(name, "faults")
    assert distance(case.gradient / 6, case.score_slope) > 0.01
    net, batch = network_of(case).train(), batch_of(case.steps[0])
    slope = slope_of_loss(net, batch)
    assert distance(mean_gradient(net, batch), slope) < 1e-8


def test_dropout_is_sound_in_the_newer_release():
    case = recorded("1.0.0/dropout", "faults")
    assert distance(case.gradient / 6, case.score_slope) < 1e-8


@both_releases
def test_fractional_mask(release):
    case = recorded(f"{release}/loss/mse_fractional_mask")
    net, batch, _ = first_pass(case)
    z, (y, mask) = as_array(net.pre_output(batch.x)), map(as_array, batch[1:3])
    assert distance(case.score, (mask * (np.tanh(mask * z) - y) ** 2).mean()) < 1e-12
    assert distance(net.loss(*batch), (mask * (np.tanh(z) - y) ** 2).mean()) < 1e-12


@both_releases
def test_loss_layer_score(release):
    case = recorded(f"{release}/layer/loss_layer_tanh")
    net, batch, z = first_pass(case)
    a, y = np.tanh(z), as_array(batch.y)
    delta = 2 * (a - y) / 3 * (1 - a**2)
    penalty = 0.05 * (case.params[:12] ** 2).sum() + 0.025 * (case.params[12:] ** 2).sum()
    loss = case.score - penalty / (6 if release == "0.9.1" else 1)
    assert distance(loss, ((np.tanh(delta) - y) ** 2).mean()) < 1e-12
    assert distance(net.loss(*batch), ((a - y) ** 2).mean()) < 1e-12


@both_releases
def test_overwritten_input(release):
    case = recorded(f"{release}/layer/activation_layer")
    net, batch, z = first_pass(case)
    assert distance(case.activations[1], np.tanh(z)) < 1e-12
    assert distance(net.feed_forward(batch.x)[1], z) == 0


def test_bias_noise():
    case = recorded("1.0.0/layer/weight_noise_biases")
    net, batch, _ = first_pass(case)
    z = case.steps[0].features @ case.params[:20].reshape(5, 4).T + case.params[20:25]
    assert distance(case.activations[1], 1 / (1 + np.exp(-z - 0.75))) < 1e-12
    assert distance(net.layers[0](batch.x), 1 / (1 + np.exp(-z))) < 1e-12


@pytest.mark.parametrize("name", ["drop_connect_biases", "weight_noise_biases"])
def test_random_bias_noise(name):
    record = recorded(f"1.0.0/{name}", "noise")
    assert np.ptp(record.inference.points) > 0.4
    assert (outputs(record, training=False) == -0.5).all()


@both_releases
def test_rrelu_at_inference(release):
    record, mean_slope = recorded(f"{release}/rrelu", "noise"), (1 / 8 + 1 / 3) / 2
    assert is_drawn_from(record.inference, np.full(1000, mean_slope))
    assert distance(outputs(record, training=False).unique(), [-0.5 * mean_slope]) < 1e-12


@both_releases
@pytest.mark.parametrize("name", ["autoencoder", "vae"])
def test_ignored_dropout(release, name):
    record = recorded(f"{release}/{name}", "noise")
    assert is_drawn_from(record.sample, outputs(record, training=False))
    ours = outputs(record, training=True)
    assert ours.std() > 0.1
    assert distance(ours.mean(), outputs(record, training=False).mean()) < 0.01
