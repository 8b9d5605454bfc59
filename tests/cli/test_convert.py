import json
from pathlib import Path

import pytest
import yaml

import dl4py
from tests.models.zips import entries_of, standardizer
from tests.networks import classifier

SOURCE = """
MultiLayerConfiguration conf = new NeuralNetConfiguration.Builder().seed(1).updater(new Adam(0.02))
    .list()
    .layer(new DenseLayer.Builder().nIn(inputs).nOut(8).build())
    .layer(new OutputLayer.Builder().nOut(3).build())
    .build();
"""


@pytest.fixture
def net(cli):
    net = dl4py.translate(classifier())
    net.set_flat_params(net.flat_params() + 1)
    dl4py.save(net, "model.ckpt")
    return net


def test_weights_survive_every_format(cli, net):
    for names in ("model.ckpt a.zip", "a.zip b.safetensors", "b.safetensors c.ckpt"):
        cli(f"convert {names}")
        assert cli(f"summary {names.split()[1]}") == cli("summary model.ckpt")
    assert dl4py.load("c.ckpt").flat_params().equal(net.flat_params())


@pytest.mark.parametrize("target", ["net.yaml", "net.json"])
def test_a_network_alone(target, cli, net, caplog):
    cli(f"convert model.ckpt {target}")
    assert dl4py.read_config(target) == net.config
    assert "holds the network only" in caplog.text


def test_source_with_values(cli, net, caplog):
    Path("Model.java").write_text(SOURCE)
    cli("convert Model.java new.zip --value inputs=6")
    assert dl4py.read_config("new.zip") == net.config
    assert "untrained weights" in caplog.text


def test_a_loose_pair_with_its_normalizer(cli, refusal, net):
    cli("convert model.ckpt model.zip")
    entries = entries_of("model.zip")
    Path("conf.json").write_bytes(entries["configuration.json"])
    Path("coefficients.bin").write_bytes(entries["coefficients.bin"])
    Path("scaler.bin").write_bytes(standardizer([3] * 6, [2] * 6))
    cli("convert conf.json pair.ckpt --normalizer scaler.bin")
    assert dl4py.load("pair.ckpt").flat_params().equal(net.flat_params())
    assert dl4py.load("pair.ckpt").preprocessing.features.mean == (3,) * 6
    assert "--normalizer needs weights" in refusal(
        "convert conf.json a.yaml --normalizer scaler.bin"
    )


def test_a_run_file_is_never_replaced_by_its_network(cli, refusal, caplog):
    run = json.dumps({"model": {"network": classifier()}, "data": {"source": "iris"}})
    Path("run.yaml").write_text(run)
    cli("convert run.yaml net.yaml")
    assert dl4py.read_config("net.yaml") == dl4py.read_config(classifier())
    assert "only its network is converted" in caplog.text
    assert "would lose all but its network" in refusal("convert run.yaml ./run.yaml --force")
    assert Path("run.yaml").read_text() == run


def test_a_network_file_is_shortened_in_place_by_force(cli, refusal):
    Path("net.yaml").write_text(yaml.safe_dump(classifier(biasInit=0)))
    assert "pass --force" in refusal("convert net.yaml net.yaml")
    cli("convert net.yaml net.yaml --force")
    assert "biasInit" not in Path("net.yaml").read_text()
    assert dl4py.read_config("net.yaml") == dl4py.read_config(classifier())


def test_an_unknown_suffix_lists_all(refusal, net):
    assert "no .pt files; end the name in .yaml, .yml, .json, .ckpt, .zip, .onnx or" in refusal(
        "convert model.ckpt model.pt"
    )


@pytest.mark.parametrize("transfer", [None, {"freeze": 0}])
def test_a_run_files_weights_are_converted(cli, net, transfer):
    model = {"network": classifier(), "weights": "../model.ckpt", "transfer": transfer}
    Path("plans").mkdir()
    Path("plans/run.yaml").write_text(yaml.safe_dump({"model": model}))
    cli("convert plans/run.yaml out.ckpt")
    converted = dl4py.load("out.ckpt")
    assert converted.flat_params().equal(net.flat_params())
    assert converted.config.layers[0].frozen == bool(transfer)
