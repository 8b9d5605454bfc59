"""Each recorded case's Java source reads to the same config as the JSON that DL4J wrote for it."""

import pytest

from dl4py.config import to_dict
from tests.conformance.checker import id_of, read_json
from tests.formats.builder_source import read
from tests.reference import recordings

# DL4J's JSON loses a schedule, loses an epsilon, and holds the decay twice.
FAULTS = {"unsaved_ramp", "unsaved_eps", "doubled_decay"}
CASES = [case for case in recordings.cases() if not FAULTS.intersection(case.differs)]


@pytest.mark.parametrize("case", CASES, ids=id_of)
def test_source_reads_as_the_json_that_dl4j_wrote(case):
    from_source, from_json = read(case.source, dl4j=case.release), read_json(case.json)
    if from_json.set_input_types is None:
        # DL4J stores no input type, and the layers may not show an image's size.
        from_json = from_json.but(set_input_types=from_source.set_input_types)
    assert to_dict(from_source) == to_dict(from_json)
    assert from_source == from_json


@pytest.mark.parametrize("stride", [10, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("release", recordings.RELEASES)
def test_the_release_that_compiled_a_source_is_inferred_or_offered(release, stride, caplog):
    for case in list(recordings.cases(release))[::stride]:
        caplog.clear()
        inferred, compiled = read(case.source), read(case.source, dl4j=release)
        if inferred.but(dl4j=compiled.dl4j) != compiled:
            assert f"--dl4j {compiled.dl4j}" in caplog.text, case.id
