"""Writes a job's files, and judges the answers that contenders give."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dl4py
from benchmarks import data, derivation
from benchmarks.jobs import Job
from benchmarks.process import ContenderError
from benchmarks.task import NEIGHBORS, Array, Task

ACTIVATIONS = {
    "IDENTITY": lambda z: z,
    "RELU": lambda z: np.maximum(z, 0),
    "SIGMOID": lambda z: 1 / (1 + np.exp(-z)),
    "SOFTMAX": lambda z: np.exp(z) / np.exp(z).sum(1, keepdims=True),
}


class Trial(NamedTuple):
    job: Job
    task: Task
    expected: Array

    def error_of_answer(self) -> float:
        """Takes the answer away, so that it cannot pass for the next contender's."""
        path = self.task.path("answer.f32")
        answer = np.fromfile(path, np.float32).reshape(len(self.expected), -1)
        path.unlink()
        return self._error_of(answer)

    def _error_of(self, answer: Array) -> float:
        expected = self.expected
        if self.task.kind != "train":
            return float(np.abs(answer - expected).max())
        if self.task.loss == "MCXENT":
            return float(np.mean(answer.argmax(1) != expected))
        return float(np.square(answer - expected).sum(1).mean())

    def check(self, error: float) -> None:
        limit, fault = self.job.limit, "gave wrong answers"
        if self.task.kind == "train":
            # An untrained network's outputs are all alike: near 0, or after a sigmoid near 0.5.
            blind = np.full((len(self.expected), 1), 0 if self.task.loss == "MSE" else 0.5)
            limit, fault = limit * self._error_of(blind), "did not learn"
        if not error <= limit:
            raise ContenderError(f"{fault}: its error is {error:.4g}, above {limit:.4g}")


def prepare(job: Job, laps: int, folder: Path) -> Trial:
    network = derivation.network_of(job)
    layers = derivation.layers_of(network)
    shape = job.shape or (layers[0].n_in,)
    is_all_of_mnist = job.source is data.mnist and job.rows == data.MNIST_ROWS
    task = Task(
        *("train" if job.kind == "command" else job.kind, str(folder), laps, job.calls, job.batch),
        *(shape, network, layers, derivation.loss_of(network), derivation.updater_of(network)),
        known_as="mnist" if is_all_of_mnist else None,
    )
    rows = job.source(job.rows, shape, layers[-1].n_out)
    np.save(task.path("x.npy"), rows.x)
    np.save(task.path("test.npy"), rows.test_x)
    if task.kind == "table":
        return Trial(job, task, _write_table(task, rows))
    if task.kind != "train":
        return _with_weights(job, task, rows)
    if task.is_rbm or task.loss == "XENT":
        return Trial(job, task, rows.test_x)
    np.save(task.path("y.npy"), rows.y)
    return Trial(job, task, rows.test_y)


def _write_table(task: Task, rows: data.Data) -> Array:
    import pandas as pd

    table = pd.DataFrame(rows.x).add_prefix("column_")
    table["label"] = np.char.add("class ", rows.y.astype(str))
    table.to_csv(task.path("table.csv"), index=False, float_format="%.5f")
    return rows.x


def _with_weights(job: Job, task: Task, rows: data.Data) -> Trial:
    """The peers get dl4py's seeded weights. All have to give what NumPy makes of them."""
    net = dl4py.translate(task.network)
    if task.kind != "predict":
        widths = [layer.n_out for layer in task.layers]
        task = replace(task, layers=task.layers[: widths.index(min(widths)) + 1])
    pairs = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in net.layers]
    pairs = pairs[: len(task.layers)]
    np.save(task.path("weights.npy"), np.concatenate([p.ravel() for pair in pairs for p in pair]))

    def outputs(x: Array) -> Array:
        for layer, (weight, bias) in zip(task.layers, pairs, strict=True):
            x = ACTIVATIONS[layer.activation](x.astype(float) @ weight.T + bias)
        return x

    expected = outputs(rows.test_x)
    if task.kind == "search":
        codes = outputs(rows.x)
        squares = np.square(expected).sum(1)[:, None] - 2 * expected @ codes.T
        expected = np.sqrt(np.sort(squares + np.square(codes).sum(1))[:, :NEIGHBORS])
    return Trial(job, task, expected)
