"""A job as every contender receives it. Nothing here imports dl4py, so that no peer does."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# What a contender returns once it has been timed: its outputs for the test rows.
Answer = Callable[[Array], Any]

NEIGHBORS = 10


class UnsupportedError(Exception):
    """The contender has no way to do this job."""


@dataclass(frozen=True)
class Layer:
    type: str
    """Dense, Convolution, MaxPooling, LSTM (its last step) or RBM."""
    n_in: int = 0
    n_out: int = 0
    activation: str = "IDENTITY"
    kernel: int = 1
    stride: int = 1
    keep: float = 1.0
    """The share of the layer's inputs that dropout keeps."""


@dataclass(frozen=True)
class Updater:
    type: str = "Sgd"
    rate: float = 0.0
    momentum: float = 0.0
    """Also RmsProp's decay."""
    epsilon: float = 0.0
    l2: float = 0.0
    weight_decay: float = 0.0
    searches_line: bool = False


@dataclass(frozen=True)
class Task:
    kind: str
    """train, predict, encode, search or table."""
    folder: str
    """Holds x, y, test and weights as .npy files, and table.csv."""
    laps: int
    """Epochs, or for the other kinds runs of `calls` calls. The first warms up."""
    calls: int = 1
    batch: int = 0
    shape: tuple[int, ...] = ()
    """Of one example."""
    network: dict[str, Any] = field(default_factory=dict)
    """dl4py's own description, from which `layers`, `loss` and `updater` are derived."""
    layers: tuple[Layer, ...] = ()
    loss: str = ""
    """MCXENT, XENT or MSE. An RBM has none."""
    updater: Updater = Updater()
    known_as: str | None = None
    """The name by which dl4py's commands find the same rows."""

    @property
    def is_rbm(self) -> bool:
        return self.layers[0].type == "RBM"

    def path(self, name: str) -> Path:
        return Path(self.folder, name)

    def load(self, name: str) -> Array:
        return np.load(self.path(f"{name}.npy"))

    def labels(self) -> Array | None:
        """None where the rows are their own targets."""
        return self.load("y") if self.path("y.npy").exists() else None

    def require_dense(self) -> None:
        if self.updater.searches_line:
            raise UnsupportedError("not written here with a line search")
        if any(layer.type not in ("Dense", "RBM") or layer.keep < 1 for layer in self.layers):
            raise UnsupportedError("written here for plain dense layers only")

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        layers = tuple(Layer(**layer) for layer in fields["layers"])
        return cls(**fields | {"layers": layers, "updater": Updater(**fields["updater"])})


class Clock:
    """A worker's side of the conversation: it reports each lap, then waits for its next turn."""

    def __init__(self, task: Task, end_lap: Callable[[], None]) -> None:
        self.lap = end_lap
        """Call this before the first lap, between laps, and after the last."""
        self.notes: list[str] = []
        """How the contender departs from the job."""
        self._task = task

    def laps(self) -> Iterator[int]:
        for number in range(self._task.laps):
            self.lap()
            yield number
        self.lap()

    def time_calls(self, function: Callable[[Any], Any], argument: Any) -> None:
        for _ in self.laps():
            for _ in range(self._task.calls):
                function(argument)
