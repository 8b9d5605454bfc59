"""dl4py refuses the networks that DL4J refuses, and accepts their neighbours."""

import json

import pytest

from dl4py import ConfigError
from tests.conformance.checker import id_of, recorded
from tests.formats.builder_source import read
from tests.reference import recordings


@pytest.mark.parametrize("record", recordings.records("rejected"), ids=id_of)
def test_the_verdict_is_dl4js(record):
    if record.error is None:
        assert read(record.source, dl4j=record.release).layers
        return
    assert "does not compile" not in record.error
    with pytest.raises(ConfigError):
        read(record.source, dl4j=record.release)


def test_a_wrong_input_size_is_replaced_as_in_dl4j_but_not_in_silence(caplog):
    case = recorded("1.0.0/sizes_disagree", "faults")
    assert ".nIn(6)" in case.source
    assert json.loads(case.json)["confs"][1]["layer"]["nin"] == 5
    assert read(case.source).layers[1].n_in == 5
    assert "the input makes nIn 5, not 6" in caplog.text


def test_dl4j_accepts_a_chance_above_one():
    case = recorded("1.0.0/dropout_above_one", "faults")
    assert "error" not in case
    with pytest.raises(ConfigError, match="probability"):
        read(case.source)
