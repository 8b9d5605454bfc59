"""Jobs that time whole processes, from start to exit."""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import yaml

from benchmarks import machine
from benchmarks.contenders import CONTENDERS
from benchmarks.jobs import Job
from benchmarks.launching import worker_command
from benchmarks.preparation import Trial
from benchmarks.process import Process
from benchmarks.results import Result, Results
from benchmarks.rounds import in_turn
from benchmarks.task import UnsupportedError

_LIGHTNING_IMPORT = """
import torch
from benchmarks.machine import proc_field
def peak(): return int(proc_field("self/status", "VmHWM").split()[0]) / 1024
before = peak()
import pytorch_lightning
print(peak() - before)
"""


def lightning_import_megabytes() -> float:
    """What it adds to the peak of a process that has imported torch."""
    return float(Process([sys.executable, "-c", _LIGHTNING_IMPORT]).finish())


def _timed(command: list[str], folder: str, given: str = "") -> float:
    start = time.perf_counter()
    process = Process(command, folder)
    try:
        process.finish(given)
        return time.perf_counter() - start
    finally:
        process.close()


def start_up(job: Job, rounds: int) -> Results:
    config, dl4py = str(job.network), ["-m", "dl4py"]
    commands = {
        "help": ("`dl4py --help`", [*dl4py, "--help"]),
        "summary": ("`dl4py summary`", [*dl4py, "summary", config]),
        "convert": ("`dl4py convert`", [*dl4py, "convert", config, "network.json"]),
        "translate": (
            "`import dl4py` and `translate`",
            ["-c", f"import dl4py; dl4py.translate({config!r})"],
        ),
        "import torch": ("`import torch`", ["-c", "import torch"]),
    }
    results = {key: Result(label) for key, (label, _) in commands.items()}
    for number in range(rounds):
        for key, result in in_turn(results, number):
            with result.recording_trouble(), tempfile.TemporaryDirectory() as folder:
                result.seconds.append(_timed([sys.executable, *commands[key][1]], folder))
    return results


def whole_command(trial: Trial, rounds: int) -> Results:
    """The script on a run file as it is, against peers that load the rows, train and predict."""
    results = {key: Result(CONTENDERS[key].entries["train"].label) for key in trial.job.contenders}
    for number in range(rounds):
        for key, result in in_turn(results, number):
            with result.recording_trouble(), tempfile.TemporaryDirectory() as folder:
                run = _script if key == "script" else _peer
                seconds, result.error = run(key, trial, folder)
                result.seconds.append(seconds)
                trial.check(result.error)
    return results


def _script(key: str, trial: Trial, folder: str) -> tuple[float, float]:
    options = ["--config", str(trial.job.network), "--out", "run"]
    seconds = _timed([sys.executable, str(machine.SCRIPTS / "train.py"), *options], folder)
    metrics = json.loads(Path(folder, "run", "metrics.json").read_text())
    return seconds, 1 - metrics["test"]["accuracy"]


def _peer(key: str, trial: Trial, folder: str) -> tuple[float, float]:
    if key == "products" or not trial.task.known_as:
        raise UnsupportedError("has nothing to set against the whole run")
    assert isinstance(trial.job.network, Path)
    epochs = yaml.safe_load(trial.job.network.read_text())["trainer"]["max_epochs"]
    # The task, then all of its turns at once.
    turns = replace(trial.task, laps=epochs).to_json() + "\n" * (epochs + 2)
    seconds = _timed(worker_command(key, "train", warm_up=0), folder, turns)
    if not trial.task.path("answer.f32").exists():
        raise UnsupportedError("cannot do this job")
    return seconds, trial.error_of_answer()
