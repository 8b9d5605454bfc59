"""A table to a float32 matrix and class indices, with pandas."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.task import Answer, Array, Clock, Task


def read_table(task: Task, clock: Clock) -> Answer:
    clock.time_calls(_read, task.path("table.csv"))
    return lambda _: _read(task.path("table.csv"))[0]


def _read(path: Path) -> tuple[Array, Array]:
    table = pd.read_csv(path)
    labels, _ = pd.factorize(table.pop("label"))
    return table.to_numpy(np.float32), labels
