"""Convolutional models that DL4J and its users published, with the answers recorded beside them."""

import gzip

import numpy as np
import pytest
import torch

import dl4py
from dl4py.optim.batch import Batch
from tests.conformance.checker import distance, mean_gradient
from tests.models.test_dl4j_files import file, java_shuffle, regression
from tests.shared import shared


def array(name):
    return torch.tensor(dl4py.read_array(str(file(name))))


def mnist(part, rows):
    def content(name, header_size):
        packed = shared(f"data/MNIST/raw/{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header_size)

    images = content("images-idx3", 16).reshape(-1, 784)
    return torch.tensor(images[rows]) / 255, torch.tensor(content("labels-idx1", 8)[rows]).long()


@pytest.mark.parametrize("release", ["050", "060", "080"])
def test_regression_network(release):
    net = dl4py.load(regression(release, "CNN_1"))
    slots = net.progress.fine_tuning.slots.values()
    state = torch.cat([slot.flatten() for own in slots for slot in own.values()])
    assert net.flat_params().tolist() == state.tolist() == list(range(1, 10_185))

    convolution, pooling, output = net.config.layers
    assert (convolution.n_in, convolution.n_out, convolution.kernel_size) == (3, 3, (2, 2))
    assert (convolution.activation.type, convolution.weight_init.type) == ("TANH", "RELU")
    assert (convolution.updater.rms_decay, convolution.updater.learning_rate) == (0.96, 0.15)
    assert (pooling.pooling_type, pooling.kernel_size, pooling.stride) == ("MAX", (2, 2), (1, 1))
    assert (output.n_in, output.n_out, output.activation.type) == (2028, 5, "SIGMOID")
    assert output.loss_function.type == "NEGATIVELOGLIKELIHOOD"


@pytest.mark.parametrize("release", ["050", "060"])
def test_regression_network_runs_even_without_its_preprocessor(release):
    assert dl4py.load(regression(release, "CNN_1")).output(np.ones((2, 3, 28, 28))).shape == (2, 5)


def test_regression_network_whose_sizes_disagree():
    net = dl4py.load(regression("080", "CNN_1"))
    with pytest.raises(dl4py.ConfigError, match=r"26, 26.*28, 28"):
        net.output(np.ones((2, 3, 28, 28)))


def test_upsampling():
    folder = "regression_testing/100a/upsampling"
    net = dl4py.load(file(f"{folder}/net.bin"))
    x, y, output, gradient = (array(f"{folder}/{n}.bin") for n in ("in", "labels", "out", "gradient"))
    assert distance(net.output(x), output) < 1e-6
    assert distance(3 * mean_gradient(net, Batch(x, y)), gradient.ravel()) < 1e-6


@pytest.mark.parametrize("written_again", [False, True])
def test_synthetic_network(written_again, tmp_path):
    name = "regression_testing/100b4/SyntheticCNN_{}100b4.bin"
    net = dl4py.load(file(name.format("")))
    if written_again:
        dl4py.save(net, tmp_path / "again.zip")
        net = dl4py.load(tmp_path / "again.zip")
    assert distance(net.output(array(name.format("Input_"))), array(name.format("Output_"))) < 1e-6


def test_lenet_follows_its_training_curve():
    folder = "dl4j-integration-tests/LenetMnist"
    net = dl4py.load(file(f"{folder}/Model_RANDOM_INIT_UNTRAINED.zip"))
    assert dl4py.read_config(file(f"{folder}/config.mlc.json")) == net.config
    x, y = mnist("train", java_shuffle(60_000, 12345)[: 60 * 16])
    for number, rows in enumerate((x[:1], x[8:16])):
        assert distance(net.output(rows), array(f"{folder}/predictions/output_{number}_0.bin")) < 1e-6
    history = dl4py.fit(net, x, y, batch_size=16, shuffle=False, enable_progress_bar=False)
    curve = np.loadtxt(file(f"{folder}/trainingCurve.csv"), delimiter=",")
    assert np.abs(curve - history.scores).max() < 1e-5


def test_users_lenet():
    net = dl4py.load(file("users/0.7_lenet_anagnostes.zip"))
    x, y = mnist("t10k", slice(2000))
    assert len(net.flat_params()) == 431_080
    assert (net.output(x).argmax(1) == y).sum() == 1937
