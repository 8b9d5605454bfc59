"""torch's Dataset objects, and torchvision's by name."""

import inspect
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import Dataset, TensorDataset

from dl4py.data.images import Shape, pixels
from dl4py.data.known import data_folders
from dl4py.data.rows import CPU, Rows, Splits, from_arrays, from_reader
from dl4py.data.settings import Reading
from dl4py.errors import ConfigError, nearest, notice
from dl4py.optim.seeding import borrowed_generator

TORCHVISION = "torchvision/"


def dataset_splits(source: str, dataset: Any, reading: Reading) -> Splits:
    return Splits(_rows(source, dataset, reading.image_shape).settled(bool(reading.in_memory)))


def _rows(source: str, dataset: Any, shape: Shape | None) -> Rows:
    """Items are read again in each epoch, since a transform may be random. Labels are read once."""
    if type(dataset) is TensorDataset and len(dataset.tensors) <= 2:
        return from_arrays(source, *dataset.tensors)

    def item(index: int) -> tuple[Any, ...]:
        parts = dataset[index]
        parts = tuple(parts) if isinstance(parts, tuple | list) else (parts,)
        if len(parts) > 2 or isinstance(parts[0], dict):
            raise ConfigError(f"{source}: each item of a Dataset should be x or (x, y)")
        return parts

    def read(picks: NDArray[np.intp]) -> NDArray[Any]:
        items = [_as_array(item(pick)[0], shape) for pick in picks.tolist()]
        if len({each.shape for each in items}) > 1:
            raise ConfigError(f"{source}: its items differ in shape; set data.image_shape")
        return np.stack(items)

    y, count = None, len(dataset)
    with borrowed_generator(CPU):
        if count and len(item(0)) == 2:
            y = [_as_array(item(index)[1], None) for index in range(count)]
        rows = from_reader(source, count, read, y)
        if hasattr(first := item(0)[0], "getbands"):
            rows = replace(rows, image_shape=pixels(first, shape).shape)
    classes = getattr(dataset, "classes", None)
    is_indexed = rows.y is not None and rows.y.ndim == 1 and rows.y.dtype.kind in "iu"
    if classes and is_indexed and not getattr(dataset, "target_transform", None):
        return replace(rows, class_names=tuple(map(str, classes)))
    return rows


def unzipped(dataset: Any, is_x_tuple: bool = False, is_y_tuple: bool = False) -> tuple[Any, Any]:
    """All the items' x and y in lists, or for a graph, in a tuple or dict of lists."""
    with borrowed_generator(CPU):
        items = [dataset[index] for index in range(len(dataset))]
    if not (items and isinstance(items[0], tuple) and len(items[0]) == 2):
        return _by_part(items, is_x_tuple), None
    x, y = map(list, zip(*items, strict=True))
    return _by_part(x, is_x_tuple), _by_part(y, is_y_tuple)


def _by_part(items: list[Any], are_several: bool) -> Any:
    if items and isinstance(items[0], dict):
        return {name: _by_part([item[name] for item in items], False) for name in items[0]}
    if are_several:
        return tuple(_by_part(list(part), False) for part in zip(*items, strict=True))
    arrays = [_as_array(item, None) for item in items]
    return np.stack(arrays) if len({each.shape for each in arrays}) == 1 else arrays


def _as_array(value: Any, shape: Shape | None) -> NDArray[Any]:
    if hasattr(value, "getbands"):
        return pixels(value, shape)
    return np.asarray(value.detach().cpu() if isinstance(value, torch.Tensor) else value)


def torchvision_splits(source: str, reading: Reading) -> Splits:
    import torchvision.datasets

    name = source.removeprefix(TORCHVISION)
    kind = getattr(torchvision.datasets, name, None)
    if not (isinstance(kind, type) and issubclass(kind, Dataset)):
        match = nearest(name, torchvision.datasets.__all__)
        remedy = f"did you mean {TORCHVISION}{match}?" if match else "check its spelling"
        raise ConfigError(f"torchvision has no data set {name}; {remedy}")
    parameters = inspect.signature(kind).parameters
    parts: list[dict[str, Any]] = [{}]
    if "train" in parameters:
        parts = [{"train": True}, {"train": False}]
    elif "split" in parameters:
        parts = [{"split": "train"}, {"split": "test"}]
    train, *test = (
        _rows(source, _opened(kind, part), reading.image_shape).settled(reading.in_memory)
        for part in parts
    )
    return Splits(train, None, *test)


def _opened(kind: Any, part: dict[str, Any]) -> Any:
    name, folders = kind.__name__, data_folders()
    try:
        for folder in folders:
            with suppress(RuntimeError, OSError):
                return kind(folder, **part)
        notice(f"Downloading {name} to {folders[-1]}.")
        return kind(folders[-1], download=True, **part)
    except (TypeError, ValueError):
        raise ConfigError(
            f"{name} needs options of its own; make it in Python, and give it to dl4py.DataModule"
        ) from None
    except (RuntimeError, OSError):
        raise ConfigError(
            f"{name} could not be downloaded; set DL4PY_DATA to a folder that torchvision has it in"
        ) from None
