"""Transfer learning from a run file."""

import re
from pathlib import Path

import pytest
import torch

import dl4py

RUN = """
model:
  network: trained.zip
  transfer:
    freeze: 0
    nOut: {-1: 3}
    fineTune: {updater: {type: Adam, learningRate: 0.1}}
data: {source: iris, test_fraction: 0.3, batch_size: 16}
trainer: {max_epochs: 2}
"""


@pytest.fixture
def trained(cli):
    layers = [{"type": "Dense", "nIn": 4, "nOut": 8}, {"type": "Output", "nOut": 5}]
    net = dl4py.translate({"seed": 1, "layers": layers})
    # Weights that the seed would not give again.
    net.set_flat_params(net.flat_params().flip(0))
    dl4py.save(net, "trained.zip")
    Path("run.yaml").write_text(RUN)
    return net


def assert_is_transferred(net, trained):
    assert torch.equal(net.layers[0].weight, trained.layers[0].weight)
    assert net.config.output_shape == (3,)


def test_a_run_keeps_the_frozen_layer_and_resumes_and_tests_as_any_other(cli, trained):
    cli("train --config run.yaml --out short --trainer.max_epochs 1")
    cli("train --config run.yaml --ckpt_path short/last.ckpt --out resumed")
    printed = cli("train --config run.yaml --out whole")
    resumed, whole = dl4py.load("resumed/model.ckpt"), dl4py.load("whole/model.ckpt")
    assert_is_transferred(whole, trained)
    assert torch.equal(resumed.flat_params(), whole.flat_params())
    assert re.search("Score: .+", printed)[0] in cli("test --ckpt_path whole/model.ckpt")


def test_nothing_swaps_the_trained_weights_for_random_ones(cli, trained):
    cli("convert run.yaml changed.ckpt")
    assert_is_transferred(dl4py.load("changed.ckpt"), trained)
    assert_is_transferred(dl4py.NetworkModule("run.yaml").net, trained)
    with pytest.raises(dl4py.ConfigError, match="is a saved model"):
        dl4py.translate("run.yaml")


def test_mistakes_name_the_run_file(cli, refusal, trained):
    message = refusal("train --config run.yaml --set model.transfer.freeze=7")
    assert "run.yaml: model.transfer.freeze: 7 is no index" in message
    cli("convert trained.zip bare.yaml")
    assert "needs trained weights" in refusal("train --config run.yaml --model.network bare.yaml")
