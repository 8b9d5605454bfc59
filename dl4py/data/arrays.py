"""Arrays in .npy, .npz and IDX files. A large one stays on disk."""

import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dl4py.config.spec import fold
from dl4py.data.idx import is_idx, read_idx
from dl4py.data.ports import Inlet, Outlet
from dl4py.data.rows import Masks, Rows, Splits, from_reader
from dl4py.data.settings import Reading
from dl4py.errors import ConfigError

_FEATURES = ("x", "features", "data", "images", "inputs", "feature", "arr0")
_LABELS = ("y", "labels", "target", "targets", "label", "arr1")
_SPLITS = (("", "train"), ("validation", "valid", "val"), ("test",))


def holds_arrays(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".npz") or is_idx(path)


def read_array_file(path: Path) -> NDArray[Any]:
    if is_idx(path):
        return read_idx(path)
    arrays = list(_load(path).values())
    if len(arrays) != 1:
        raise ConfigError(f"{path} holds {len(arrays)} arrays; give a file with one")
    return arrays[0]


def is_archive(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".npz"


def array_splits(
    path: Path,
    reading: Reading,
    ports: tuple[Inlet, Outlet],
    unmasked: Callable[[Rows, Masks], Rows],
) -> Splits:
    if not is_idx(path):
        found = _named_splits(str(path), _load(path), *ports)
        return Splits._make(
            None if x is None else unmasked(array_rows(str(path), x, y, reading), masks)
            for x, y, masks in found
        )
    x = read_idx(path)
    beside = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    y = read_idx(beside) if beside != path and beside.is_file() else None
    return Splits(array_rows(str(path), x, y, reading, 255 if x.dtype == np.uint8 else 1))


def _load(path: Path) -> dict[str, NDArray[Any]]:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"x": loaded}
        with loaded:
            return dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise ConfigError(
            f"{path} is cut short, or holds Python objects, which are never loaded; "
            "save arrays of numbers or of str with numpy.save"
        ) from None


def _named_splits(
    source: str, arrays: dict[str, NDArray[Any]], inlet: Inlet, outlet: Outlet
) -> list[tuple[Any, Any, Masks]]:
    """Each split's features, labels and masks. A graph's go by the names of its ends."""
    by_name = {fold(name): array for name, array in arrays.items()}
    features = (fold(inlet.name), *(() if inlet.is_one_of_several else _FEATURES))
    labels = (fold(outlet.name), *(() if outlet.is_one_of_several else _LABELS))
    if len(arrays) == 1:
        by_name = {features[-1]: next(iter(arrays.values()))}

    def find(kinds: Sequence[str], parts: Sequence[str], suffix: str = "") -> Any:
        names = (
            name
            for kind in filter(None, kinds)
            for part in parts
            for name in (kind + suffix + part, part + kind + suffix, kind + part + suffix)
        )
        return next((by_name[name] for name in names if name in by_name), None)

    def split(parts: Sequence[str]) -> tuple[Any, Any, Masks]:
        y = find(labels, parts)
        of_labels = find(labels, parts, "mask") if outlet.layer else None
        return find(features, parts), y, Masks(of_labels, find(features, parts, "mask"))

    found = [split(parts) for parts in _SPLITS]
    if found[0][0] is None:
        remedy = "name them x and y, or x_train, y_train, x_test and y_test"
        if inlet.is_one_of_several:
            remedy = f"add {inlet.name}, or {inlet.name}_train and {inlet.name}_test"
        raise ConfigError(f"{source} holds the arrays {', '.join(arrays)}; {remedy}")
    if "mask" in by_name and "mask" not in (*features, *labels) and inlet.is_sequence:
        raise ConfigError(f"{source} holds a mask; name it x_mask or y_mask, to say whose it is")
    return found


def array_rows(source: str, x: NDArray[Any], y: Any, reading: Reading, largest: int = 1) -> Rows:
    """`reading` may pick labels and ignored columns out of a matrix, by position."""
    if x.dtype.kind not in "biuf" or x.ndim < 2 or not x.size:
        raise ConfigError(
            f"{source} holds {x.dtype} of shape {list(x.shape)}; give rows of numbers, or a table"
        )
    if reading.categorical:
        raise ConfigError(f"{source} is an array, which has no categories; save it as a table")
    labels, ignored = (_positions(source, x, given) for given in (reading.label, reading.ignore))
    if labels:
        if y is not None:
            raise ConfigError(f"{source} has labels of its own; remove data.label")
        y = x[:, labels]
    kept = np.delete(np.arange(x.shape[1]), labels + ignored)
    kept = np.array(_positions(source, x, reading.columns)) if reading.columns else kept

    def read(picks: NDArray[np.intp]) -> NDArray[Any]:
        part = x[picks].take(kept, axis=1) if reading.picks_columns else x[picks]
        return part if largest == 1 else np.divide(part, largest, dtype=np.float32)

    rows = from_reader(source, len(x), read, y).settled(reading.in_memory)
    # Pictures that have been scaled are rows, as those of the known data sets are.
    return replace(rows, image_shape=(1, *x.shape[1:])) if largest > 1 and x.ndim == 3 else rows


def _positions(source: str, x: NDArray[Any], columns: tuple[str | int, ...]) -> list[int]:
    width = x.shape[1]
    for column in columns:
        is_position = str(column).removeprefix("-").isdecimal()
        if not (x.ndim == 2 and is_position and -width <= int(column) < width):
            raise ConfigError(
                f"{source} has shape {list(x.shape)} and no column {column!r}; "
                "give a position in a matrix, or a file of labels in data.label_source"
            )
    return [int(column) % width for column in columns]
