"""dl4py's prediction, codes and table reader."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

import dl4py
from benchmarks.task import NEIGHBORS, Answer, Clock, Task
from dl4py.data.settings import Reading
from dl4py.data.sources import Reader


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
