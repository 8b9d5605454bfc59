import json

import pytest

import dl4py
from dl4py.config import to_dict
from dl4py.formats.dl4j_json import write_dl4j_config
from dl4py.formats.dl4j_json.nearest import nearest_in_1_0
from tests.networks import classifier
from tests.reference import recordings


@pytest.mark.parametrize("release", recordings.RELEASES)
def test_what_is_written_reads_back(release):
    for case in recordings.cases(release):
        if not case.differs:
            config = dl4py.read_config(json.loads(case.json))
            again = dl4py.read_config(json.loads(json.dumps(write_dl4j_config(config))))
            expected = dl4py.read_config(to_dict(nearest_in_1_0(config)[0]))
            assert again == expected, case.id


def test_dl4js_yaml_reads_as_its_json(tmp_path):
    cases = [case for case in recordings.cases() if "yaml" in case]
    assert cases
    for case in cases:
        (tmp_path / "conf.yaml").write_text(case.yaml)
        expected = dl4py.read_config(json.loads(case.json))
        assert dl4py.read_config(tmp_path / "conf.yaml") == expected, case.id


@pytest.mark.parametrize("name", ["XAVIER_FAN_IN", "LECUN_NORMAL"])
def test_other_names_of_normal_keep_their_draws(name):
    config = dl4py.read_config(classifier(weightInit=name))
    again = dl4py.translate(write_dl4j_config(config))
    assert again.flat_params().equal(dl4py.translate(config).flat_params())


def preview(**root):
    """A configuration in the shape of 1.0.0-beta to beta3."""
    layer = {
        "@class": "org.deeplearning4j.nn.conf.layers.DenseLayer",
        "iupdater": {"@class": "org.nd4j.linalg.learning.config.Adam", "learningRate": 0.02},
        "nin": 2,
        "nout": 3,
        "l2": 0.3,
    }
    return dl4py.read_config({"backprop": True, "confs": [{"layer": layer}], **root})


@pytest.mark.parametrize("root", [{}, {"legacyBatchScaledL2": True}])
def test_previews_up_to_beta2_step_as_0_9_did(root):
    config = preview(**root)
    (layer,) = config.layers
    assert (config.dl4j, layer.l2, layer.updater.learning_rate) == ("0.9", 0.3, 0.02)


def test_beta3_adds_l2_after_the_updater():
    config = preview(legacyBatchScaledL2=False)
    (layer,) = config.layers
    assert (config.dl4j, layer.l2) == ("1.0", 0)
    assert (layer.weight_decay.coeff, layer.weight_decay.apply_lr) == (0.3, False)


def test_the_layers_come_before_the_epoch_count_or_dl4j_throws():
    keys = list(write_dl4j_config(dl4py.read_config(classifier())))
    assert keys.index("confs") < keys.index("epochCount")


def test_a_wrapper_is_named_after_its_layers_and_caches_nothing_or_dl4j_throws():
    both = {"type": "Bidirectional", "layer": {"type": "LSTM", "nIn": 2, "nOut": 2}}
    (conf,) = write_dl4j_config(dl4py.read_config({"layers": [both]}))["confs"]
    assert list(conf["layer"])[-1] == "layerName"
    assert conf["cacheMode"] == "NONE"
