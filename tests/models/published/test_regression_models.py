"""The models that DL4J keeps to test that new releases open old files.

tests/models/test_custom_layers.py has the one with a custom layer.
"""

import json

import numpy as np
import pytest
import torch

import dl4py
from dl4py.formats.dl4j_json.history import read_history
from dl4py.optim.batch import Batch
from tests.conformance.checker import each_of, mean_gradient
from tests.models.published.files import array, error, file

SIZES = {"MLP_1": 41, "MLP_2": 41, "CNN_1": 10_184, "LSTM_1": 477, "CG_LSTM_1": 477}
RELEASES = ["050", "060", "080"]
every_release = pytest.mark.parametrize("release", RELEASES)


def model(release, name):
    return file(f"regression_testing/{release}/{release}_ModelSerializer_Regression_{name}.zip")


@pytest.mark.parametrize(
    ("release", "name"),
    [(old, name) for old in RELEASES for name in SIZES if old != "050" or "LSTM" not in name],
)
def test_parameters_and_updater_state_count_up(release, name):
    net = dl4py.load(model(release, name))
    slots = net.progress.fine_tuning.slots.values()
    state = torch.cat([slot.flatten() for own in slots for slot in own.values()])
    assert net.flat_params().tolist() == list(range(1, SIZES[name] + 1))
    assert state.tolist() == net.flat_params().tolist()
    assert {layer.updater.learning_rate for layer in net.config.layers if layer.pieces()} == {0.15}


def assert_clips(layers):
    for layer in layers:
        assert layer.gradient_normalization == "ClipElementWiseAbsoluteValue"
        assert layer.gradient_normalization_threshold == 1.5


def described(layers):
    return [(layer.type, layer.n_in, layer.n_out, layer.activation.type) for layer in layers]


@every_release
def test_the_first_dense_network(release):
    dense, output = layers = dl4py.read_config(model(release, "MLP_1")).layers
    assert described(layers) == [("Dense", 3, 4, "RELU"), ("Output", 4, 5, "SOFTMAX")]
    assert (output.loss_function.type, dense.weight_init.type) == ("MCXENT", "XAVIER")
    assert (dense.updater.type, dense.updater.momentum) == ("Nesterovs", 0.9)


@every_release
def test_the_second_dense_network(release):
    config = dl4py.read_config(model(release, "MLP_2"))
    assert config.optimization_algo.type == "CONJUGATE_GRADIENT"
    assert described(config.layers) == [("Dense", 3, 4, "LEAKYRELU"), ("Output", 4, 5, "IDENTITY")]
    assert config.layers[1].loss_function.type == "MSE"
    for layer in config.layers:
        assert (layer.weight_init.mean, layer.weight_init.std) == (0.1, 1.2)
        assert (layer.updater.type, layer.updater.rms_decay) == ("RmsProp", 0.96)
        assert (layer.drop_out.p, layer.l1, layer.l2) == (0.6, 0.1, 0.2)
    if release != "050":
        assert_clips(config.layers)


@every_release
def test_the_convolutional_network(release):
    convolution, pooling, output = dl4py.read_config(model(release, "CNN_1")).layers
    expected = [("Convolution", 3, 3, "TANH"), ("Output", 2028, 5, "SIGMOID")]
    assert described([convolution, output]) == expected
    assert (convolution.kernel_size, convolution.weight_init.type) == ((2, 2), "RELU")
    assert (convolution.updater.type, convolution.updater.rms_decay) == ("RmsProp", 0.96)
    assert (pooling.pooling_type, pooling.kernel_size, pooling.stride) == ("MAX", (2, 2), (1, 1))
    assert output.loss_function.type == "NEGATIVELOGLIKELIHOOD"


@pytest.mark.parametrize("release", ["050", "060"])
def test_the_convolutional_network_runs_even_without_its_preprocessor(release):
    assert dl4py.load(model(release, "CNN_1")).output(np.ones((2, 3, 28, 28))).shape == (2, 5)


def test_the_convolutional_network_whose_sizes_disagree_opens_and_says_so(caplog):
    net = dl4py.load(model("080", "CNN_1"))
    assert "flattens 3×28×28 values for a layer that takes 2028" in caplog.text
    with pytest.raises(dl4py.ConfigError, match="takes 2028 values, but 2352 reach it"):
        net.output(np.ones((2, 3, 28, 28)))
    assert net.output(np.ones((2, 3, 26, 26))).shape == (2, 5)


@pytest.mark.parametrize("release", ["060", "080"])
def test_the_recurrent_network_as_a_list_and_as_a_graph(release):
    listed, graph = (dl4py.load(model(release, name)) for name in ("LSTM_1", "CG_LSTM_1"))
    for layers in listed.config.layers, graph.config.layers:
        assert described(layers) == [
            ("GravesLSTM", 3, 4, "TANH"),
            ("GravesBidirectionalLSTM", 4, 4, "SOFTSIGN"),
            ("RnnOutput", 4, 5, "SOFTMAX"),
        ]
        assert layers[2].loss_function.type == "MCXENT"
    assert_clips([*listed.config.layers, *graph.config.layers])
    x = torch.linspace(-1, 1, 42).reshape(2, 3, 7)
    assert graph.config.inputs
    assert torch.equal(graph.output(x), listed.output(x))


def test_upsampling():
    folder = "regression_testing/100a/upsampling"
    net = dl4py.load(file(f"{folder}/net.bin"))
    x, y = array(f"{folder}/in.bin"), array(f"{folder}/labels.bin")
    assert error(net.output(x), array(f"{folder}/out.bin")) < 1e-6
    summed = len(x) * mean_gradient(net, Batch(x, y))
    assert error(summed, array(f"{folder}/gradient.bin").ravel()) < 1e-6


@pytest.mark.parametrize("written_again", [False, True])
@pytest.mark.parametrize("name", ["SyntheticCNN", "SyntheticBidirectionalRNNGraph"])
def test_synthetic_networks(name, written_again, tmp_path):
    start = f"regression_testing/100b4/{name}"
    net = dl4py.load(file(f"{start}_100b4.bin"))
    if written_again:
        dl4py.save(net, tmp_path / "again.zip")
        net = dl4py.load(tmp_path / "again.zip")
    (output,) = each_of(net.output(array(f"{start}_Input_100b4.bin")))
    assert error(output, array(f"{start}_Output_100b4.bin")) < 1e-6


def test_a_frozen_resnet_with_the_tags_of_old_releases():
    path = file("regression_testing/misc/legacy_frozen/configuration.json")
    config = dl4py.read_config(path)
    assert (len(config.layers), sum(layer.frozen for layer in config.layers)) == (176, 158)
    assert (config.output_layer.n_in, config.output_layer.n_out) == (2048, 2)
    assert config.parameter_count == 23_591_810
    assert read_history(json.loads(path.read_text()), config, path.name).iteration == 61_415
