"""Rows of raw data, before any preprocessing."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dl4py.config.preprocessing import Column, Split
from dl4py.data.places import Places
from dl4py.errors import ConfigError

CPU = torch.device("cpu")
VALUES_PER_SLAB = 2**20
# 1 GB in float32.
MOST_VALUES_IN_MEMORY = 2**28


def rows_in_slab(width: int) -> int:
    return max(1, VALUES_PER_SLAB // max(1, width))


def slabs(x: Tensor) -> tuple[Tensor, ...]:
    return x.split(rows_in_slab(x.shape[1:].numel()))


class Store(NamedTuple):
    """Features that are read when they are needed."""

    read: Callable[[NDArray[np.intp]], Tensor]
    width: int


@dataclass(frozen=True)
class Rows:
    source: str
    """What messages call this data."""
    x: Tensor
    y: NDArray[Any] | None = None
    """One class, as text or a number, or one or more targets for each row."""
    feature_names: tuple[str, ...] | None = None
    label_names: tuple[str, ...] | None = None
    class_names: tuple[str, ...] | None = None
    """Where the source itself says what the indices in `y` stand for."""
    image_shape: tuple[int, ...] | None = None
    """Where the rows are pictures that their source has scaled to 0..1."""
    columns: tuple[Column, ...] | None = None
    """A table's. `x` then has a category's index among its column's, and NaN for a gap."""
    store: Store | None = None
    """If there is one, `x` has only each row's place in it."""
    split: Split | None = None
    """What left these rows for training."""
    bgr: bool | None = None
    """Whether pictures were read as blue, green, red."""
    white: float | None = None
    """What their white is to become, where that was stated."""
    sequence: str | None = None
    """The column that told a table's sequences apart."""
    places: Places | None = None
    """Of sequences. `x` then has a row for each real step, one sequence after another."""
    label_places: Places | None = None
    """Likewise, where `y` has a label for each step or pixel."""
    kept: Mapping[str, NDArray[Any]] | None = None
    """Text that goes with each row of `x`, such as its file's name, for a table of predictions."""
    others: "tuple[Rows, ...]" = ()
    """For a graph: its second input with its second output, and so on. Either may be empty."""

    def __post_init__(self) -> None:
        if self.x.ndim < 2 or not len(self.x):
            raise ConfigError(
                f"{self.source} has shape {list(self.x.shape)}; give one or more rows of features"
            )
        y = self.label_places.real if self.label_places else self.y
        if y is not None and (not y.ndim or len(y) != len(self)):
            unit = "sequence" if self.places else "row"
            raise ConfigError(
                f"{self.source} has {len(self)} {unit}s, and labels of shape {list(y.shape)}; "
                f"give one label for each {unit}"
            )

    def __len__(self) -> int:
        return len(self.places or self.x)

    def slot(self, position: int) -> "Rows":
        """Those with a graph's input and output of this position."""
        return self.others[position - 1] if position else self

    def with_labels_of(self, other: "Rows") -> Self:
        names = ("y", "label_names", "class_names", "label_places")
        return replace(self, **{name: getattr(other, name) for name in names})

    def steps(self) -> Self:
        """The features alone, with each step of a sequence as a row."""
        return replace(self, y=None, places=None, label_places=None) if self.places else self

    def take(self, indices: NDArray[np.intp] | slice) -> Self:
        places, of_x = _taken(self.places, indices)
        label_places, of_y = _taken(self.label_places, indices)
        return replace(
            self,
            x=self.x[of_x],
            y=None if self.y is None else self.y[of_y],
            places=places,
            label_places=label_places,
            kept=self.kept and {name: cells[of_x] for name, cells in self.kept.items()},
            others=tuple(other.take(indices) for other in self.others),
        )

    def loaded(self) -> Self:
        if self.store is None:
            return self
        return replace(self, x=self.store.read(self.x[:, 0].numpy()), store=None)

    def settled(self, in_memory: bool | None) -> Self:
        """Loaded if that is asked for or, by default, if the rows are few enough."""
        if in_memory is None and self.store:
            in_memory = len(self) * self.store.width <= MOST_VALUES_IN_MEMORY
        return self.loaded() if in_memory else self

    @property
    def values_in_row(self) -> int:
        """The features of the longest, in all of a graph's inputs."""
        width = self.store.width if self.store else self.x.shape[1:].numel()
        steps = self.places.real.shape[1] if self.places else 1
        return width * steps + sum(other.values_in_row for other in self.others)

    def pieces(self) -> Iterator[Self]:
        """All the rows, as much at a time as may be in memory."""
        if self.store is None:
            yield self
            return
        size = rows_in_slab(self.store.width)
        for start in range(0, len(self), size):
            yield self.take(slice(start, start + size)).loaded()


def _taken(places: Places | None, indices: Any) -> tuple[Places | None, Any]:
    if places is None:
        return None, indices
    taken, positions = places.take(indices)
    return taken, positions.numpy()


class Masks(NamedTuple):
    """As they came with padded arrays."""

    labels: Any = None
    features: Any = None


NO_MASKS = Masks()


class Splits(NamedTuple):
    train: Rows
    validation: Rows | None = None
    test: Rows | None = None


def from_arrays(source: str, x: Any, y: Any = None) -> Rows:
    """Rows from tensors, arrays, nested lists or pandas tables of numbers."""
    return with_labels(Rows(source, _as_tensor(source, x), None, _names_of(x)), y)


def from_reader(
    source: str, count: int, read: Callable[[NDArray[np.intp]], Any], y: Any = None
) -> Rows:
    """Rows that stay where they are until `read` is asked for some."""

    def checked(picks: NDArray[np.intp]) -> Tensor:
        return finite(_as_tensor(source, read(picks)), source, "feature", picks)

    places = Rows(source, torch.arange(count)[:, None])
    width = checked(np.arange(1)).numel()
    return with_labels(replace(places, store=Store(checked, width)), y)


def with_labels(rows: Rows, y: Any, places: Places | None = None) -> Rows:
    if y is None:
        return rows
    try:
        labels = np.asarray(y.detach().cpu() if isinstance(y, Tensor) else y)
    except ValueError:
        raise ConfigError(
            f"The labels of {rows.source} differ in length; give each row as many or, to learn "
            "one for each step, end the network with RnnOutput"
        ) from None
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if labels.dtype == object:
        labels = _from_objects(rows.source, labels)
    if labels.dtype.kind in "SUT":
        labels = np.array(labels.tolist(), str) if labels.dtype.kind != "U" else labels
    elif labels.dtype.kind == "f" and labels.ndim and labels.size:
        finite(_as_tensor(rows.source, labels).reshape(len(labels), -1), rows.source, "label")
    return replace(rows, y=labels, label_names=_names_of(y), label_places=places)


def _from_objects(source: str, labels: NDArray[Any]) -> NDArray[Any]:
    import pandas as pd

    for row, *_ in np.argwhere(pd.isna(labels))[:1]:
        raise ConfigError(f"{source}: row {row} (counting from 0) has no label; remove the row")
    return labels.astype(float if all(isinstance(v, Real) for v in labels.flat) else str)


def _names_of(table: Any) -> tuple[str, ...] | None:
    """Those of a pandas table's columns, or that of a series."""
    names = tuple(table.columns) if hasattr(table, "columns") else (getattr(table, "name", None),)
    return names if names and all(isinstance(name, str) for name in names) else None


def _as_tensor(source: str, x: Any) -> Tensor:
    if isinstance(x, Tensor):
        return x.detach()
    try:
        array = np.asarray(x)
        array = array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{source} should be rows of numbers, of one length: {error}") from None
    return torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "W"]))


def finite(x: Tensor, source: str, what: str, places: NDArray[np.intp] | None = None) -> Tensor:
    """`x`, if all its values are finite. `places` are its rows' numbers in the source."""
    # A finite sum clears the whole array in one quick pass.
    if x.is_floating_point() and not math.isfinite(x.sum()):
        first = 0
        for slab in slabs(x):
            for row, column in (~slab.flatten(1).isfinite()).nonzero()[:1].tolist():
                place = first + row if places is None else places[first + row]
                raise ConfigError(
                    f"{source}: {what} {column} of row {place} (counting from 0) "
                    "is not a finite number; fill it in, or remove the row"
                )
            first += len(slab)
    return x
