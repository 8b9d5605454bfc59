"""dl4py with its defaults, through each of its interfaces."""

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
from benchmarks.task import NEIGHBORS, Answer, Clock, Task
from dl4py.cli import main
from dl4py.data.settings import Reading
from dl4py.data.sources import Reader

SCRIPT = Path(__file__).parents[2] / "train.py"


def fit(task: Task, clock: Clock, **options: Any) -> Answer:
    net, x, y = dl4py.translate(_network(task)), task.load("x"), task.labels()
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
    trainer = {"max_epochs": task.laps, "accelerator": "cpu", "callbacks": [laps]}
    blocks = {"model": {"network": _network(task)}, "data": data, "trainer": trainer}
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Laps.reporting_to(clock):
        Path("run.yaml").write_text(yaml.safe_dump(blocks))
        run(["--config", "run.yaml"])
        return _answer(task, Laps.module.net)


def _network(task: Task) -> dict[str, Any]:
    network = copy.deepcopy(task.network)
    if task.is_rbm:
        network["layers"][0]["pretraining"]["epochs"] = task.laps
    return network


def _answer(task: Task, net: dl4py.Network) -> Answer:
    return partial(dl4py.reconstruct if task.is_rbm else dl4py.predict, net)


def _seeded(task: Task) -> dl4py.Network:
    return dl4py.translate(task.network).eval()


def call(task: Task, clock: Clock) -> Answer:
    net, x = _seeded(task), torch.from_numpy(task.load("x"))
    with torch.inference_mode():
        clock.time_calls(net, x)
    return torch.inference_mode()(lambda rows: net(torch.from_numpy(rows)))


def output(task: Task, clock: Clock) -> Answer:
    net = _seeded(task)
    clock.time_calls(net.output, torch.from_numpy(task.load("x")))
    return lambda rows: net.output(torch.from_numpy(rows))


def _on_arrays(function: Callable[..., Any], task: Task, clock: Clock) -> Answer:
    answer = partial(function, _seeded(task))
    clock.time_calls(answer, task.load("x"))
    return answer


predict = partial(_on_arrays, dl4py.predict)
encode = partial(_on_arrays, dl4py.encode)


def search(task: Task, clock: Clock) -> Answer:
    find = partial(dl4py.search, _seeded(task), collection=task.load("x"), k=NEIGHBORS)
    clock.time_calls(find, task.load("test"))
    return lambda queries: find(queries).distances


def read_table(task: Task, clock: Clock) -> Answer:
    def read(path: Path) -> Any:
        return Reader(Reading.of({"label": "label"})).read(path).train.x

    clock.time_calls(read, task.path("table.csv"))
    return lambda _: read(task.path("table.csv"))
