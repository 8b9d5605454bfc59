"""Runs that are stopped, killed, or out of disk space."""

import errno
import json
import multiprocessing
import os
import random
import signal
import time
from pathlib import Path

import pytest
import torch

import dl4py
from dl4py.optim.descent import Descent

RUN = """
model:
  network:
    seed: 5
    updater: {type: Adam, learningRate: 0.02}
    dropOut: 0.9
    layers:
      - {type: RBM, nIn: 64, nOut: 30, chain: PERSISTENT}
      - {type: RBM, nOut: 20}
      - {type: Output, nOut: 10}
    pretraining: {epochs: 2, visibleBiasFromData: true}
data: {source: digits, batch_size: 20, validation_fraction: 0.1}
trainer: {max_epochs: 3}
"""


@pytest.fixture(autouse=True)
def run_file(tmp_path):
    (tmp_path / "run.yaml").write_text(RUN)


def assert_same_run(folder, expected):
    weights = (dl4py.load(f"{each}/model.ckpt").flat_params() for each in (folder, expected))
    assert torch.equal(*weights)
    assert Path(folder, "scores.csv").read_text() == Path(expected, "scores.csv").read_text()


def at_update(monkeypatch, number, action):
    """Do something in the middle of one update."""
    finish, calls = Descent.finish_iteration, iter(range(10**6))

    def finish_iteration(self):
        if next(calls) == number:
            action()
        finish(self)

    monkeypatch.setattr(Descent, "finish_iteration", finish_iteration)


@pytest.mark.parametrize(("number", "update"), [(signal.SIGINT, 70), (signal.SIGTERM, 330)])
def test_a_signal_leaves_a_checkpoint_and_says_how_to_resume(
    cli, monkeypatch, caplog, number, update
):
    # A shell's background jobs start with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    cli("train --config run.yaml --out whole")
    at_update(monkeypatch, update, lambda: signal.raise_signal(number))
    with pytest.raises(SystemExit) as stop:
        cli("train --config run.yaml --out cut")
    assert stop.value.code == 128 + number
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    cli(caplog.messages[-1].split("run: dl4py ")[1])
    assert_same_run("cut", "whole")


def test_lightnings_fit_saves_on_a_signal_too(cli, monkeypatch, caplog):
    expected = cli("fit --config run.yaml").split(": ")[1].strip()
    at_update(monkeypatch, 70, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(SystemExit):
        cli("fit --config run.yaml")
    resumed = cli("fit --config run.yaml " + caplog.messages[-1].split("command with ")[1])
    paths = (expected, resumed.split(": ")[1].strip())
    assert torch.equal(*(dl4py.load(path).flat_params() for path in paths))


def test_a_full_disk_damages_no_earlier_checkpoint(cli, refusal, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    cli("train --config run.yaml --out whole")
    with monkeypatch.context() as patch:
        at_update(patch, 200, lambda: patch.setattr(os, "fsync", full))
        assert "No space left" in refusal("train --config run.yaml --out cut")
    assert not list(Path("cut").glob(".*"))
    cli("train --ckpt_path cut/last.ckpt")
    assert_same_run("cut", "whole")


def test_early_stopping_ends_with_the_best_model(cli):
    rate = "--model.network.updater.learningRate 0.3"
    cli(f"train -c run.yaml --out here {rate} --model.early_stopping 2 --trainer.max_epochs 99")
    rows = [line.split(",") for line in Path("here/epochs.csv").read_text().splitlines()]
    losses = [float(row[4]) for row in rows if (row[0], row[3]) == ("fine-tuning", "val_loss")]
    assert losses.index(min(losses)) == len(losses) - 3
    metrics = json.loads(Path("here/metrics.json").read_text())
    assert metrics["validation"]["loss"] == pytest.approx(min(losses), abs=1e-6)

    # Resuming a run that has already stopped trains no further.
    cli("train --ckpt_path here/last.ckpt --out again")
    assert_same_run("again", "here")


def test_a_fast_dev_run_tries_every_phase_and_saves_nothing(cli):
    assert "Every phase ran" in cli("train --config run.yaml --trainer.fast_dev_run true")
    assert [path.name for path in Path().iterdir()] == ["run.yaml"]


def epochs_recorded(folder):
    lines = (folder / "epochs.csv").read_text().splitlines()
    return sum(",train_loss," in line for line in lines)


@pytest.mark.slow
def test_twenty_runs_killed_at_random_resume_to_identical_weights(cli):
    cli("train --config run.yaml --out whole")
    epochs = epochs_recorded(Path("whole"))
    epoch_seconds = json.loads(Path("whole/metrics.json").read_text())["seconds"] / epochs
    moments, places = random.Random(0), []
    for number in range(20):
        folder = Path(f"killed-{number}")
        line = f"train --config run.yaml --out {folder}"
        process = multiprocessing.get_context("fork").Process(target=cli, args=(line,))
        process.start()
        while not (folder / "last.ckpt").exists() or epochs_recorded(folder) < number % (
            epochs - 1
        ):
            time.sleep(0.002)
        time.sleep(moments.uniform(0, epoch_seconds / 2))
        # Every fifth run is caught in the act of saving.
        while number % 5 == 4 and process.is_alive() and not any(folder.glob(".last*")):
            pass
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL and not (folder / "metrics.json").exists()
        pretrained = torch.load(folder / "last.ckpt")["dl4py"]["pretrained"]
        places.append("saving" if any(folder.glob(".last*")) else len(pretrained))
        cli(f"train --ckpt_path {folder}/last.ckpt")
        assert_same_run(folder, "whole")
    assert set(places) == {0, 1, 2, "saving"}, places
