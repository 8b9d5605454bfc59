"""Convolutions and their kin: first weights, and DL4J's faults beside the mathematics."""

import numpy as np
import pytest
import torch

import dl4py
from tests.conformance.checker import (
    as_array,
    batch_of,
    config_of,
    distance,
    id_of,
    mean_gradient,
    network_of,
    recorded,
    train,
)
from tests.conformance.test_draws import is_drawn_from
from tests.conformance.test_faults import slope_of_loss
from tests.formats.builder_source import read
from tests.reference import recordings

CRASHES = [
    each for each in recordings.records("faults", table="convolutions") if "crash" in each.id
]

# M2.1 takes a 1D kernel of 7 in strides of 3, from 40 to 70 channels, for 7×7 in strides of 3×3.
SQUARED_KERNEL = {
    "1.0.0/Convolution1DLayer/RELU_UNIFORM": (1 / 7) ** 0.5,
    "1.0.0/Convolution1DLayer/XAVIER_UNIFORM": ((40 + 70 / 3) / (40 * 7 + 70 * 7 / 9)) ** 0.5,
}


def first_weights(record):
    return dl4py.translate(config_of(record)).flat_params().double()


def case_named(name, release="1.0.0"):
    return recorded(f"{release}/convolutions/{name}")


@pytest.mark.parametrize("record", recordings.records("filters"), ids=id_of)
def test_first_filters(record):
    weights = first_weights(record)[-record.sample["count"] :]
    assert is_drawn_from(record.sample, weights * SQUARED_KERNEL.get(record.id, 1))


def test_identity_filters():
    record = recorded("1.0.0/identity", "whole_filters")
    assert distance(first_weights(record), record.weights) == 0


def test_orthogonal_filters():
    record = recorded("1.0.0/orthogonal", "whole_filters")
    for weights in (record.weights, as_array(first_weights(record))):
        assert distance(np.linalg.svd(weights.reshape(-1, 5), compute_uv=False), [1.5] * 5) < 1e-6


def assert_gradient_is_slope(net, batch):
    slope = slope_of_loss(net.train(), batch)
    learned = np.concatenate([np.full(w.numel(), w.requires_grad) for w in net.arrays()])
    assert np.abs(np.array(slope)[learned]).max() > 0.01
    assert distance(mean_gradient(net, batch), slope * learned) < 1e-8


@pytest.mark.parametrize("release", recordings.RELEASES)
def test_local_response_gradient(release):
    case = case_named("local_response/even", release)
    net, batch = network_of(case), batch_of(case.steps[0])
    assert distance(case.gradient / 6, case.score_slope) > 1e-3
    assert distance(mean_gradient(net, batch), case.score_slope) < 1e-8


@pytest.mark.parametrize("name", ["2d", "1d", "3d", "transposed"])
def test_only_the_plain_convolution_takes_dropout_into_its_gradient(name):
    case = recorded(f"1.0.0/dropout_{name}", "faults")
    assert (distance(case.gradient / 6, case.score_slope) < 1e-8) == (name == "2d")
    assert_gradient_is_slope(network_of(case), batch_of(case.steps[0]))


def test_weight_noise_in_one_dimension():
    case = recorded("1.0.0/weight_noise_1d", "faults")
    assert distance(case.training_activations[1], case.activations[1]) == 0
    net, x = network_of(case), batch_of(case.steps[0]).x
    noisy = net.train().layers[0](x)
    net.layers[0].weight.detach().add_(0.1)
    assert distance(noisy, net.eval().layers[0](x)) < 1e-14


def test_channels_last_score():
    case = case_named("loss/channels_last")
    batch = batch_of(case.steps[0])

    def cross_entropy(axis):
        return -(batch.y * torch.tensor(case.activations[1]).log_softmax(axis)).sum() / 6

    assert distance(case.score, cross_entropy(axis=1)) < 1e-12
    assert distance(network_of(case).loss(*batch), cross_entropy(axis=-1)) < 1e-12


def test_masked_average():
    case = case_named("global/masked_average")
    batch = batch_of(case.steps[0])
    cells = np.broadcast_to(as_array(batch.feature_mask), case.activations[1].shape)
    means = case.activations[1].mean((2, 3), where=cells != 0)
    # The mask has one cell for each row, and the images have three.
    assert distance(case.activations[2], 3 * means) < 1e-14
    ours = network_of(case).feed_forward(batch.x, mask=batch.feature_mask)[2]
    assert distance(ours, means) < 1e-14


@pytest.mark.parametrize("kind", ["depthwise", "separable"])
def test_misplaced_bias_updater(kind):
    case = case_named(f"{kind}/bias_updater")
    net = network_of(case)
    count = sum(array.numel() for array in net.layers[0].parameters())
    rates = np.r_[1, 1, np.full(count - 2, 0.1)]

    def rates_of(after):
        return ((case.params - after) / (case.gradient / 6))[:count]

    # The two biases come first, and DL4J gives their updater to the last two weights.
    assert distance(rates_of(case.steps[0].params), rates[::-1]) < 1e-9
    assert distance(rates_of(next(train(net, case.steps))[1]), rates) < 1e-9


@pytest.mark.parametrize("kind", ["depthwise", "separable"])
def test_misplaced_penalty(kind):
    case = case_named(f"{kind}/penalty")
    net = network_of(case)
    count = sum(array.numel() for array in net.layers[0].parameters())
    l2 = np.r_[0, 0, np.full(count - 2, 0.5)]

    def l2_of(after):
        return (((case.params - after) / 0.1 - case.gradient / 6) / case.params)[:count]

    assert distance(l2_of(case.steps[0].params), l2[::-1]) < 1e-9
    assert distance(l2_of(next(train(net, case.steps))[1]), l2) < 1e-9


def test_softmax_gradient_with_channels_last():
    case = recorded("1.0.0/softmax_channels_last", "faults")
    net, batch = network_of(case), batch_of(case.steps[0])
    assert distance(case.gradient / 6, case.score_slope) > 1e-3
    assert distance(mean_gradient(net, batch), case.score_slope) < 1e-8


@pytest.mark.parametrize("rank", ["1d", "2d", "3d"])
def test_dl4j_takes_softmax_along_the_last_axis(rank):
    case = recorded(f"1.0.0/softmax/{rank}", "faults")
    layer, x = network_of(case).layers[0], batch_of(case.steps[0]).x
    assert distance(layer.pre_output(x).softmax(-1), case.activations[1]) < 1e-14
    assert distance(layer.pre_output(x).softmax(1), layer(x)) < 1e-14


def test_the_older_release_mixes_up_pooled_sequences_of_one_step():
    case = recorded("0.9.1/one_step", "faults")
    step = case.activations[1][..., 0]
    assert distance(case.activations[2], step.T.reshape(step.shape)) == 0
    assert distance(network_of(case).feed_forward(batch_of(case.steps[0]).x)[2], step) < 1e-14


def test_normalized_statistics():
    case, means = case_named("batch_norm/RenormalizeL2PerLayer"), slice(28, 32)
    expected = 0.1 * case.activations[1].mean(0)
    assert distance(case.steps[0].params[means], expected) > 0.01
    assert distance(next(train(network_of(case), case.steps))[1][means], expected) < 1e-12


def test_dl4j_drops_the_constraints_on_gamma_and_beta():
    case = recorded("1.0.0/batch_norm/constrained", "faults")

    def within_limits(params):
        gamma, beta = params[20:24], params[24:28]
        return np.linalg.norm(gamma) <= 0.2, beta.min() >= 0

    assert within_limits(case.steps[-1].params) == (False, False)
    *_, (_, params) = train(network_of(case, config=config_of(case, from_source=True)), case.steps)
    assert within_limits(params) == (True, True)


@pytest.mark.parametrize("case", CRASHES, ids=id_of)
def test_what_dl4j_fails_on_has_a_true_gradient(case):
    assert "error" in case
    net = dl4py.translate(read(case.source, dl4j=case.release))
    assert_gradient_is_slope(net, batch_of(case.steps[0]))
