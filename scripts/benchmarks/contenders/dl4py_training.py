"""dl4py's training with its defaults, through each of its interfaces."""

import copy
import runpy
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import yaml

import dl4py
from benchmarks.contenders.laps import Laps
from benchmarks.task import Answer, Clock, Task
from dl4py.cli import main

SCRIPT = Path(__file__).parents[2] / "train.py"


def fit(task: Task, clock: Clock, **options: Any) -> Answer:
    net = dl4py.translate(_network(task, clock)).to("cuda" if torch.cuda.is_available() else "cpu")
    x, y = task.load("x"), task.labels()
    with Laps.reporting_to(clock):
        dl4py.fit(net, x, y, epochs=task.laps, batch_size=task.batch, callbacks=[Laps()], **options)
    return _answer(task, net)


fit_in_bf16 = partial(fit, precision="bf16-mixed")


def script(task: Task, clock: Clock) -> Answer:
    def run(arguments: list[str]) -> None:
        with patch("sys.argv", [str(SCRIPT), *arguments]):
            runpy.run_path(str(SCRIPT), run_name="__main__")

    return _command(task, clock, run)


def lightning_cli(task: Task, clock: Clock) -> Answer:
    return _command(task, clock, lambda arguments: main(["fit", *arguments]))


def _command(task: Task, clock: Clock, run: Callable[[list[str]], None]) -> Answer:
    data: dict[str, Any] = {"source": task.known_as, "batch_size": task.batch}
    if not task.known_as:
        data |= {"source": str(task.path("x.npy")), "test_fraction": 0}
        data |= {} if task.labels() is None else {"label_source": str(task.path("y.npy"))}
    laps = {"class_path": f"{Laps.__module__}.{Laps.__name__}"}
    trainer = {"max_epochs": task.laps, "callbacks": [laps]}
    blocks = {"model": {"network": _network(task, clock)}, "data": data, "trainer": trainer}
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Laps.reporting_to(clock):
        Path("run.yaml").write_text(yaml.safe_dump(blocks))
        run(["--config", "run.yaml"])
        return _answer(task, Laps.module.net)


def _network(task: Task, clock: Clock) -> dict[str, Any]:
    network = copy.deepcopy(task.network)
    if network["layers"][-1]["updater"]["learningRate"] != task.updater.rate:
        clock.notes.append("follows a schedule, where the peers have a constant rate")
    if task.is_rbm:
        network["layers"][0]["pretraining"]["epochs"] = task.laps
    return network


def _answer(task: Task, net: dl4py.Network) -> Answer:
    return partial(dl4py.reconstruct if task.is_rbm else dl4py.predict, net)
