"""What the labels are to a network: classes, targets, or nothing that it needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dl4py.config.preprocessing import Preprocessing
from dl4py.config.shapes import SEQUENCE
from dl4py.data.matching import Matcher, some
from dl4py.data.ports import Outlet
from dl4py.data.rows import Rows
from dl4py.data.tables.spelling import is_number
from dl4py.errors import ConfigError, notice


def ignores_labels(outlet: Outlet, rows: Rows, saved: Preprocessing | None = None) -> bool:
    """Whether the network is an autoencoder, or has no output layer, for all that `rows` says."""
    if rows.y is None or outlet.layer is None:
        return True
    if outlet.mirrors is None or outlet.is_softmax or rows.y.ndim > 1 or rows.label_places:
        return False
    if outlet.rank > SEQUENCE:
        return True
    if outlet.width == 1 or (saved and saved.class_names):
        return False
    if saved and saved.labels and saved.labels == saved.features:
        return True
    if len(np.unique(rows.y)) != outlet.width:
        return True
    notice(
        f"The network has as many outputs as {rows.source} has classes, so it learns to classify; "
        "for an autoencoder, move the label to data.ignore."
    )
    return False


def classifies(outlet: Outlet, rows: Rows) -> bool:
    y = rows.y
    if y is None:
        return False
    if y.dtype.kind == "U" or rows.class_names:
        return True
    if outlet.layer is None:
        return False
    if y.ndim > 1:
        is_one_hot = bool(np.isin(y, (0, 1)).all() and (y.sum(1) == 1).all())
        return is_one_hot or outlet.is_softmax
    if not np.array_equal(y, y // 1):
        return False
    return outlet.width > 1 or outlet.is_binary


def find_classes(outlet: Outlet, rows: Rows, is_trained: bool = False) -> tuple[str, ...]:
    """The class of each output. Numbers may count from 0 or 1; other labels are sorted."""
    assert rows.y is not None
    count = max(outlet.width, 2)
    if rows.y.ndim > 1:
        return rows.label_names or tuple(map(str, range(rows.y.shape[1])))
    distinct = np.unique(rows.y)
    names = rows.class_names or tuple(_as_names(distinct))
    if distinct.dtype.kind != "U" and not rows.class_names:
        for first in (0, 1):
            if first <= distinct[0] and distinct[-1] < first + count:
                numbered = tuple(map(str, range(first, first + count)))
                if absent := [name for name in numbered if name not in names]:
                    notice(
                        f"The outputs stand for the classes {first} to {numbered[-1]}, "
                        f"but {rows.source} has no row of {some(absent)}."
                    )
                return numbered
    if len(names) == 1:
        remedy = "give rows of at least two"
        if "file" in (rows.kept or {}):
            remedy = "give the folder that has a subfolder for each class"
        raise ConfigError(f"{rows.source} has just one class, {names[0]}; {remedy}")
    if len(names) != count:
        raise ConfigError(
            f"{rows.source} has {len(names)} classes ({some(names)}), but {outlet.called} has "
            f"{outlet.width} outputs; set the last layer's nOut to {len(names)}"
            + ("" if distinct.dtype.kind == "U" else ", or to 1 for a regression")
            + (" (for a trained model, in model.transfer)" if is_trained else "")
        )
    return names


def class_indices(rows: Rows, classes: tuple[str, ...]) -> NDArray[np.int64]:
    assert rows.y is not None
    distinct, inverse = np.unique(rows.y, return_inverse=True)
    names = [rows.class_names[i] for i in distinct] if rows.class_names else _as_names(distinct)
    indices = list(map(Matcher(classes).index, names))
    if None in indices and _are_indices(rows, classes):
        indices = [int(i) if i in range(len(classes)) else None for i in distinct.tolist()]
    if None in indices:
        raise ConfigError(
            f"{rows.source} has the class {names[indices.index(None)]!r}, which the model was not "
            f"trained for; its classes are {some(classes)}"
        )
    return np.array(indices, np.int64)[inverse]


def _are_indices(rows: Rows, classes: tuple[str, ...]) -> bool:
    """Whether one side names the classes, and the other counts them from 0.

    A table's numbers could as well count from 1, or in another order, so they never do.
    """
    if rows.class_names:
        return classes == tuple(map(str, range(len(classes))))
    is_numeric = rows.y is not None and rows.y.dtype.kind != "U"
    return is_numeric and not rows.columns and not any(map(is_number, classes))


def _as_names(distinct: NDArray[Any]) -> list[str]:
    if distinct.dtype.kind == "U":
        return distinct.tolist()
    return [str(int(value)) if value == value // 1 else str(value) for value in distinct.tolist()]
