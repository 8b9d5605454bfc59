"""Models that DL4J's users published. No outputs were recorded with them."""

import pytest
import torch

import dl4py
from dl4py.formats.model_zip import read_saved_model
from tests.models.published.files import file, mnist

SIZES = {
    "0.x_mlp_gender.net": 27_542,
    "0.x_graveslstm_news.net": 242_003,
    "0.7_lenet_anagnostes.zip": 431_080,
    "beta3_mlp_normalizer_churn.zip": 152,
    "beta7_resnet_graph_2out.bin": 5_138,
}


def load(name):
    return dl4py.load(file(f"users/{name}"))


@pytest.mark.parametrize("name", SIZES)
def test_it_loads_and_written_again_keeps_its_numbers(name, tmp_path):
    net = load(name)
    assert len(net.flat_params()) == SIZES[name]
    dl4py.save(net, tmp_path / "again.zip")
    before, after = map(read_saved_model, (file(f"users/{name}"), tmp_path / "again.zip"))
    assert (before.parameters == after.parameters).all()
    assert (before.preprocessing, before.iteration) == (after.preprocessing, after.iteration)


def test_a_java_updater_gets_a_notice(caplog):
    load("0.x_mlp_gender.net")
    assert "updater.bin is a Java object" in caplog.text


def test_a_normalizer_comes_with_its_model(caplog):
    net = load("beta3_mlp_normalizer_churn.zip")
    assert len(net.preprocessing.features.mean) == 11
    assert (net.progress.fine_tuning.iteration, net.progress.fine_tuning.epoch) == (100_000, 100)
    assert "scales its inputs" in caplog.text


def test_lenet_reads_digits():
    x, y = mnist("t10k", slice(2000))
    assert (load("0.7_lenet_anagnostes.zip").output(x).argmax(1) == y).sum() == 1937


def test_the_residual_graph_gives_a_policy_and_a_value():
    policy, value = load("beta7_resnet_graph_2out.bin").output(torch.ones(2, 3, 3, 3))
    assert (policy.shape, value.shape) == ((2, 9), (2, 1))
    assert policy.sum(1).tolist() == pytest.approx([1, 1])
