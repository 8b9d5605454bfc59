"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor

from dl4py.evaluation import Evaluation, RegressionEvaluation
from dl4py.nn import Network


class Examples(NamedTuple):
    """Some of the evaluated rows, on the CPU."""

    x: Tensor
    """As the network saw it."""
    labels: Tensor
    """[N, K] in the user's own units, as are the outputs. An autoencoder's are its raw inputs."""
    outputs: Tensor
    is_reconstruction: bool = False


class Result(NamedTuple):
    """How one output did."""

    evaluation: Evaluation | RegressionEvaluation | None
    examples: Examples | None = None
    name: str = ""
    """Of one among a graph's several."""
    unit: str = "row"
    """What the evaluation counts: rows, steps or pixels."""

    @property
    def is_reconstruction(self) -> bool:
        return bool(self.examples and self.examples.is_reconstruction)


@dataclass(frozen=True)
class RunReport:
    title: str
    net: Network
    run: Mapping[str, Any]
    """The resolved run file, of which the `data` and `trainer` blocks are shown."""
    curve: Sequence[tuple[int, str, float]]
    """(step, phase, score) for each update."""
    epochs: Sequence[tuple[str, int, int, Mapping[str, float]]]
    """(phase, epoch, step, metrics) for each epoch."""
    metrics: Mapping[str, Any]
    """As in `metrics.json`."""
    split: str
    """The rows that `results` are of: "test" or "validation"."""
    results: Sequence[Result] = ()

    @property
    def is_reconstruction(self) -> bool:
        return len(self.results) == 1 and self.results[0].is_reconstruction

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        return self.net.preprocessing.image_shape if self.net.preprocessing else None
