"""Convolutions, sequences and graphs come back whole from each of the formats that dl4py reads."""

from itertools import pairwise

import pytest

import dl4py
from dl4py.cli import convert
from tests.conformance.checker import (
    distance,
    id_of,
    network_of,
    output_distance,
    output_of,
    pads_maxima_with_zeros,
    recorded,
    train,
)
from tests.reference import recordings

CASES = recordings.cases_beyond_dense()
SAVED = ["convolutions/batch_norm/images", "recurrent/both_concat", "graphs/two_by_two_normalized"]


def assert_comes_back(case, folder):
    net, (first, second) = network_of(case), case.steps[:2]
    list(train(net, [first]))
    loaded = {}
    for suffix in ["ckpt", "safetensors"] + ["zip"] * (not pads_maxima_with_zeros(case)):
        dl4py.save(net, folder / f"model.{suffix}")
        loaded[suffix] = again = dl4py.load(folder / f"model.{suffix}")
        assert output_distance(output_of(again, first), output_of(net, first)) < 1e-14, suffix
    if "noise" not in second:
        [(_, expected)], [(_, resumed)] = (
            train(n.train(), [second]) for n in (net, loaded["ckpt"])
        )
        assert distance(resumed, expected) == 0


@pytest.mark.parametrize("name", SAVED)
def test_usual_networks_come_back(name, tmp_path):
    assert_comes_back(recorded(f"1.0.0/{name}"), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=id_of)
def test_every_case_comes_back(case, tmp_path):
    assert_comes_back(case, tmp_path)


@pytest.mark.parametrize("name", SAVED)
def test_convert_keeps_a_model_of_dl4js_whole(name, tmp_path):
    case = recorded(f"1.0.0/{name}")
    steps = ["theirs.zip", "model.ckpt", "model.safetensors", "ours.zip", "net.yaml", "net.json"]
    paths = [tmp_path / step for step in steps]
    paths[0].write_bytes(case.model)
    for source, target in pairwise(paths):
        convert.run("convert", [str(source), str(target)])
    theirs, ours = dl4py.load(paths[0]), dl4py.load(tmp_path / "ours.zip")
    assert distance(ours.flat_params(), case.steps[case.saved_after - 1].params) == 0
    assert ours.preprocessing == theirs.preprocessing
    assert dl4py.read_config(paths[-1]).layers == theirs.config.layers


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pooling/max_padded", "leaves padding out of MAX pooling, which changes the outputs"),
        ("same_far_apart", "throws on a Same Convolution layer"),
    ],
)
def test_a_zip_says_where_1_0_cannot_follow_0_9(name, message, tmp_path, caplog):
    dl4py.save(network_of(recorded(f"0.9.1/convolutions/{name}")), tmp_path / "model.zip")
    assert message in caplog.text
