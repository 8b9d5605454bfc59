import json
import logging
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file

import dl4py
from dl4py.config.activations import Activation
from dl4py.config.preprocessing import Preprocessing
from dl4py.models import onnx_export
from tests.models.onnx_checker import session_of
from tests.networks import blobs, classifier, deep_belief_net, fitted

WITHOUT_EQUIVALENT = [
    *("CUBE", "GELU", "HARDSIGMOID", "RATIONALTANH"),
    {"type": "GELU", "precise": True},
    {"type": "RELU", "threshold": 0.5, "negativeSlope": 0.1, "max": 2},
]
ACTIVATIONS = [
    *(name for name in Activation.members if name not in WITHOUT_EQUIVALENT),
    {"type": "RELU", "max": 2},
    {"type": "RELU", "negativeSlope": 0.1},
    {"type": "ELU", "alpha": 0.5},
]


def randomized(layers, **settings):
    net = dl4py.translate({"layers": layers, "activation": "TANH", **settings})
    net.set_flat_params(torch.randn(net.config.parameter_count))
    return net


def single(activation):
    return randomized([{"type": "Dense", "nIn": 6, "nOut": 6, "activation": activation}])


@pytest.fixture
def every_layer():
    """With scaled inputs and targets."""
    net = randomized(
        [
            {"type": "RBM", "nIn": 6, "nOut": 7, "hiddenUnit": "GAUSSIAN"},
            {"type": "Dropout", "dropOut": 0.8},
            {"type": "AutoEncoder", "nOut": 7, "frozen": True},
            {"type": "VariationalAutoencoder", "nOut": 4, "encoderLayerSizes": [5, 6]},
            {"type": "Dense", "nOut": 5, "hasLayerNorm": True, "activation": "IDENTITY"},
            {"type": "Activation", "activation": "SOFTSIGN"},
            {
                "type": "Dense",
                "nOut": 5,
                "hasBias": False,
                "weightNoise": {"type": "DropConnect", "weightRetainProb": 0.5},
            },
            {"type": "Output", "nOut": 2, "activation": "IDENTITY", "lossFunction": "MSE"},
            {"type": "Loss", "activation": "SOFTSIGN", "lossFunction": "MSE"},
        ]
    )
    net.preprocessing = Preprocessing.of(
        {
            "features": {"type": "standardize", "mean": list(range(6)), "std": [2, 3] * 3},
            "labels": {"type": "minmax", "min": [-1, 0], "max": [1, 3], "low": -1},
        }
    )
    return net


@pytest.fixture
def from_table():
    x, y = blobs()
    table = pd.DataFrame(x[:, :4].numpy(), columns=list("abcd"))
    table["land"] = ["north", "south"] * 60
    return fitted(classifier(), table, ["uvw"[i] for i in y], normalize="standardize")[0]


def assert_predicts_alike(run, net):
    for rows in (1, 50):
        x = 3 * torch.randn(rows, 6)
        ours, theirs = dl4py.predict(net, x).float(), torch.as_tensor(run(x))
        torch.testing.assert_close(theirs, ours, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
def test_plain_activations(activation):
    net = single(activation)
    assert_predicts_alike(dl4py.to_torch(net), net)


@pytest.mark.parametrize("activation", WITHOUT_EQUIVALENT, ids=str)
def test_what_torch_lacks_is_refused_with_its_layer(activation):
    with pytest.raises(dl4py.ConfigError, match=r"layers\[0\] \(Dense\).*no equivalent of DL4J's"):
        dl4py.to_torch(single(activation))


def test_plain_modules_are_a_copy_that_needs_no_dl4py(every_layer, caplog):
    plain = dl4py.to_torch(every_layer)
    assert_predicts_alike(plain, every_layer)
    assert b"dl4py" not in pickle.dumps(plain)
    assert "DropConnect is left out" in caplog.text
    assert [m.p for m in plain if isinstance(m, torch.nn.Dropout)] == [pytest.approx(0.2)]

    before = every_layer.flat_params()
    plain(torch.randn(4, 6)).sum().backward()
    torch.optim.SGD(plain.parameters(), 0.1).step()
    assert every_layer.flat_params().equal(before)
    linears = [module for module in plain if isinstance(module, torch.nn.Linear)]
    assert [module.weight.grad is None for module in linears[:3]] == [False, True, False]
    assert all(w.grad is None for w in plain.scale_inputs.parameters())


@pytest.mark.parametrize("export", [lambda net, path: dl4py.to_torch(net), dl4py.save])
def test_column_encodings_are_not_dropped_in_silence(export, from_table, tmp_path, caplog):
    export(from_table, tmp_path / "model.zip")
    assert "the column names, the class names, the encoding of categories" in caplog.text


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_safetensors_read_back(dtype, every_layer, tmp_path):
    path = tmp_path / "model.safetensors"
    dl4py.save(every_layer.to(dtype), path)
    again = dl4py.load(path)
    torch.testing.assert_close(again.flat_params(), every_layer.flat_params(), atol=0, rtol=0)
    assert again.preprocessing == every_layer.preprocessing
    assert dl4py.read_config(path).layers == every_layer.config.layers
    assert again.progress.pretrained == {0, 3}
    assert load_file(path).keys() == every_layer.state_dict().keys()


def test_safetensors_keep_schedules_and_columns(from_table, tmp_path):
    rate = {"type": "Map", "values": {0: 0.1, 5: 0.01}}
    scheduled = dl4py.translate(deep_belief_net(updater={"type": "Sgd", "learningRate": rate}))
    for net in (scheduled, from_table):
        dl4py.save(net, tmp_path / "model.safetensors")
        again = dl4py.load(tmp_path / "model.safetensors")
        assert (again.config, again.preprocessing) == (net.config, net.preprocessing)


def test_foreign_safetensors_are_refused(tmp_path):
    save_file({"w": torch.ones(2)}, tmp_path / "other.safetensors")
    with pytest.raises(dl4py.ConfigError, match="not written by dl4py"):
        dl4py.load(tmp_path / "other.safetensors")


def test_onnx_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setattr(onnx_export, "find_spec", lambda name: None)
    with pytest.raises(dl4py.ConfigError, match="pip install onnx"):
        dl4py.save(single("TANH"), tmp_path / "model.onnx")


def assert_onnx_agrees(net, folder):
    session = session_of(net, folder)
    assert_predicts_alike(lambda x: session.run(["output"], {"input": x.numpy()})[0], net)


def test_onnx_agrees_and_is_quiet(every_layer, tmp_path, capfd, caplog, recwarn):
    with caplog.at_level(logging.INFO):
        assert_onnx_agrees(every_layer, tmp_path)
    assert (*capfd.readouterr(), caplog.text, recwarn.list) == ("", "", "", [])
    assert every_layer.training
    assert b".py" not in (tmp_path / "model.onnx").read_bytes()


@pytest.mark.slow
def test_onnx_metadata(from_table, tmp_path, caplog):
    session = session_of(from_table.double(), tmp_path)
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["class_names"]) == ["u", "v", "w"]
    assert json.loads(metadata["feature_names"]) == [*"abcd", "land[north]", "land[south]"]
    assert session.get_inputs()[0].shape == ["batch", 6]
    assert "apply the encoding of categories" in caplog.text
    assert "computes in float32" in caplog.text
    table = pd.DataFrame([[0.1, 0.2, 0.3, 0.4, "south"]], columns=[*"abcd", "land"])
    (output,) = session.run(None, {"input": np.float32([[0.1, 0.2, 0.3, 0.4, 0, 1]])})
    np.testing.assert_allclose(output, dl4py.predict(from_table, table), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("activation", ACTIVATIONS + WITHOUT_EQUIVALENT, ids=str)
def test_onnx_activations(activation, tmp_path):
    assert_onnx_agrees(single(activation), tmp_path)
