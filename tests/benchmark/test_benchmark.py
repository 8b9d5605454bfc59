"""The benchmark's judgement. Nothing here depends on how long anything takes."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")


@pytest.fixture(autouse=True)
def scripts_on_path(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)


def test_a_target_counts_the_fastest_peer():
    from benchmarks import targets
    from benchmarks.results import Result

    seconds = {"dl4py": 1.0, "torch": 3.0, "keras": 1.5}
    results = {key: Result(key, seconds=[value]) for key, value in seconds.items()}
    (verdict,) = targets.speed(targets.Target("both", ("torch", "keras"), 2), results)
    assert (verdict.figure, verdict.is_met) == ("1.50×", False)


def test_a_contender_that_did_not_learn_fails(tmp_path):
    from benchmarks.jobs import GROUPS
    from benchmarks.preparation import prepare
    from benchmarks.process import ContenderError

    trial = prepare(GROUPS["untuned"][1][0], 1, tmp_path)
    guesses = np.random.default_rng(0).random((len(trial.expected), 7), np.float32)
    guesses.tofile(trial.task.path("answer.f32"))
    with pytest.raises(ContenderError, match="did not learn"):
        trial.check(trial.error_of_answer())


@pytest.mark.slow
def test_the_command_times_each_contender(tmp_path):
    contenders, figures = ["dl4py", "script", "lightning", "torch"], tmp_path / "figures.json"
    options = ["--jobs", "tanh_adam", "--rounds", "2", "--json", figures, "--contenders"]
    subprocess.run([sys.executable, SCRIPTS / "benchmark.py", *options, *contenders], check=True)
    (job,) = json.loads(figures.read_text())["jobs"]
    rounds = {key: len(result["seconds"]) for key, result in job["results"].items()}
    assert rounds == dict.fromkeys(contenders, 2)
