from pathlib import Path

import pytest

from dl4py.config import resolve
from dl4py.config.shorten import to_short_dict
from dl4py.formats.reading import read_config
from dl4py.formats.yaml_text import dump_yaml, parse_yaml
from tests.formats.builder_source import read
from tests.reference import recordings
from tests.sampling import one_in

CONFIGS = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))


def assert_reads_back(config, caplog):
    caplog.clear()
    assert resolve(parse_yaml(dump_yaml(to_short_dict(config)), "short")) == config
    assert not caplog.messages


@pytest.mark.parametrize("case", one_in(7, recordings.cases()))
def test_a_recorded_config_reads_back(case, caplog):
    assert_reads_back(read(case.source, dl4j=case.release), caplog)


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_a_shipped_config_reads_back(path, caplog):
    assert_reads_back(read_config(path), caplog)


@pytest.mark.parametrize(
    "short",
    [
        {"layers": [{"type": "Output", "nIn": 4, "nOut": 3}]},
        {
            "seed": 1,
            "activation": "RELU",
            "updater": {"type": "Adam", "learningRate": 0.01},
            "l2": 0.001,
            "layers": [
                {"type": "Dense", "nIn": 4, "nOut": 8, "dropOut": 0.5},
                {"type": "Dense", "nOut": 8},
                {"type": "Output", "nOut": 3},
            ],
        },
        {
            "dl4j": "0.9",
            "regularization": True,
            "learningRate": 0.01,
            "updater": "Nesterovs",
            "l2": 0.001,
            "pretraining": {"epochs": 3},
            "layers": [
                {"type": "RBM", "nIn": 4, "nOut": 8, "visibleUnit": "GAUSSIAN"},
                {"type": "RBM", "nOut": 8},
                {"type": "Output", "nOut": 3, "lossFunction": "XENT"},
            ],
        },
        {
            "activation": "TANH",
            "weightInit": "NGUYEN_WIDROW",
            "layers": [{"type": "Dense", "nIn": 4, "nOut": 8}, {"type": "Dense", "nOut": 8}],
        },
    ],
)
def test_a_block_that_is_already_short_comes_back_as_it_is(short):
    assert to_short_dict(resolve(short)) == short


def test_a_setting_is_not_hoisted_over_a_layer_that_would_inherit_it(caplog):
    dense = {"type": "Dense", "nIn": 4, "nOut": 4, "dropOut": 0.5}
    config = resolve({"layers": [dense, {"type": "Activation"}, dense], "dl4j": "0.9"})
    assert "dropOut" not in to_short_dict(config)
    assert_reads_back(config, caplog)
