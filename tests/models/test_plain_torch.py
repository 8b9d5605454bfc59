"""`to_torch` on convolutions, sequences and graphs, against what real DL4J computed."""

import pickle

import pytest
import torch
from torch import nn

import dl4py
from dl4py.config.preprocessing import Preprocessing
from tests.conformance.checker import (
    batch_of,
    each_of,
    id_of,
    network_of,
    output_distance,
    recorded,
)
from tests.conformance.excuses import limit
from tests.reference import recordings

CASES = recordings.cases_beyond_dense()
USUAL = ["convolutions/lenet", "recurrent/both_add", "graphs/two_by_two"]


def lacking(config):
    """Whether a layer may be one that torch.nn has no module for."""

    def lacks(layer):
        settings = dict(layer)
        is_windowed = layer.type.startswith("Subsampling")
        return (
            layer.type.startswith(("Graves", "Stack"))
            or (layer.type == "LSTM" and layer.activation.type != "TANH")
            or (is_windowed and layer.pooling_type != "MAX")
            or (layer.type.startswith("Deconv") and settings["convolution_mode"] == "Same")
        )

    return any(map(lacks, config.layers))


def assert_agrees_or_is_refused(case):
    net, batch = network_of(case), batch_of(case.steps[0])
    try:
        pickled = pickle.dumps(dl4py.to_torch(net))
    except dl4py.ConfigError as error:
        assert lacking(net.config), error
        pytest.skip(str(error))
    assert b"dl4py" not in pickled
    plain, inputs = pickle.loads(pickled), each_of(batch.x)
    assert output_distance(plain(*inputs), net.output(*inputs)) < 1e-12
    if batch.feature_mask is None:
        assert output_distance(plain(*inputs), case.output) < limit(case, "output", 1e-9)


@pytest.mark.parametrize("name", USUAL)
def test_usual_networks_agree(name):
    assert_agrees_or_is_refused(recorded(f"1.0.0/{name}"))


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=id_of)
def test_every_case_agrees_or_is_refused(case):
    assert_agrees_or_is_refused(case)


def test_lenet_is_a_sequence_of_the_usual_modules():
    plain = dl4py.to_torch(network_of(recorded("1.0.0/convolutions/lenet")))
    expected = [nn.Conv2d, nn.Tanh, nn.MaxPool2d, nn.Flatten, nn.Linear, nn.Softmax]
    assert list(map(type, plain)) == expected


def test_peepholes_are_refused_by_name():
    with pytest.raises(dl4py.ConfigError, match=r"layers\[0\] .* peepholes.*save as \.onnx"):
        dl4py.to_torch(network_of(recorded("1.0.0/recurrent/graves")))


@pytest.mark.parametrize(
    ("name", "features"),
    [
        ("convolutions/lenet", {"type": "image"}),
        ("convolutions/channels_last", {"type": "image", "low": -1}),
        ("convolutions/lenet", {"type": "standardize", "mean": [1, 2], "std": [3, 4]}),
        ("recurrent/nwc_simple", {"type": "minmax", "min": [0, 1, 2], "max": [4, 3, 9]}),
    ],
)
def test_scaling_is_that_of_predict(name, features):
    case = recorded(f"1.0.0/{name}")
    net, x = network_of(case), batch_of(case.steps[0]).x
    layout = {"channelsLast": net.config.input_shapes[0].channels_last}
    net.preprocessing = Preprocessing.of({"features": features | layout})
    assert not torch.allclose(dl4py.predict(net, x), net.output(x))
    torch.testing.assert_close(dl4py.to_torch(net)(x), dl4py.predict(net, x))
