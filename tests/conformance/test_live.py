"""Against DL4J itself, run now."""

import subprocess
import sys

import numpy as np
import pytest

from tests.conformance.checker import disagreements, distance, recorded
from tests.reference import jvm, models, recordings
from tests.reference.random_networks import record_random
from tests.shared import ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not jvm.available(), reason="needs a JDK and Maven"),
]


@pytest.mark.parametrize("table", recordings.TABLES)
def test_random_networks_agree(table, tmp_path):
    refused = record_random(table, 60, 5, tmp_path)
    # Beyond dense layers, DL4J throws on some networks that its builder accepts.
    assert [line for line in refused if table == "dense" or "does not compile" in line] == []
    cases = recordings.cases(folder=tmp_path)
    assert len(cases) == 60
    found = {case.id: gaps for case in cases if (gaps := disagreements(case))}
    # This one's Poisson loss takes the logarithm of a softplus of 1e-11, which DL4J rounds.
    assert max(found.pop("1.0.0/random/recurrent/5_15", {}).values(), default=0) < 1e-6
    assert found == {}


@pytest.mark.parametrize("release", recordings.RELEASES)
def test_a_saved_model_runs_and_trains_on_as_recorded(release, tmp_path):
    case, model, rows = recorded(f"{release}/saved/adam"), tmp_path / "m.zip", tmp_path / "rows.csv"
    model.write_bytes(case.model)
    np.savetxt(rows, case.steps[0].features, delimiter=",")
    command = [sys.executable, "-m", "tests.reference", "run", model, rows, "--normalize"]
    done = subprocess.run(
        [*command, "--release", release], cwd=ROOT, capture_output=True, text=True
    )
    assert "6 rows in" in done.stderr
    assert distance(np.loadtxt(done.stdout.splitlines(), delimiter=","), case.saved_output) < 1e-12
    trained = models.continue_training(model, case.steps[case.saved_after :], release)
    assert distance(trained.steps[-1].params, case.steps[-1].params) < 1e-9
