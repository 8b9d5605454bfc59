"""Sequences in lists, in padded arrays and in tables, and labels for each step or pixel."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dl4py.config.preprocessing import Column
from dl4py.data.layouts import laid_out, oriented
from dl4py.data.places import Places
from dl4py.data.ports import Inlet, Outlet
from dl4py.data.rows import Rows, from_arrays, with_labels
from dl4py.errors import ConfigError, notice


def as_list(source: Any) -> list[Any] | None:
    """The items of a list, a tuple, or an array or series of objects, if each is a collection."""
    holds_objects = getattr(source, "dtype", None) == np.dtype(object) and source.ndim == 1
    if not (holds_objects or isinstance(source, list | tuple)) or not len(source):
        return None
    items = list(source)
    return items if isinstance(items[0], list | tuple) or np.ndim(items[0]) else None


def listed_rows(source: str, items: list[Any], inlet: Inlet) -> Rows:
    """Each item is [steps, features], or [steps] of single values or tokens."""
    steps, places = _joined(source, items, inlet.width)
    if steps.dtype.kind not in "UO":
        return _finite(replace(from_arrays(source, steps), places=places))
    if steps.shape[1] > 1:
        raise ConfigError(f"{source} has text among several features; give a list of tables")
    tokens, codes = np.unique(steps.astype(str), return_inverse=True)
    column = Column.model_construct(one_hot=tuple(tokens.tolist()), is_open=True)
    x = torch.from_numpy(codes.reshape(-1, 1)).double()
    return Rows(source, x, columns=(column,), places=places)


def _finite(rows: Rows) -> Rows:
    assert rows.places
    for row, column in (~rows.x.isfinite()).nonzero()[:1].tolist():
        sequence, step = rows.places.real.nonzero()[row].tolist()
        raise ConfigError(
            f"{rows.source}: feature {column} of sequence {sequence}, step {step} (counting "
            "from 0) is not a finite number; fill it in, or leave out the step"
        )
    return rows


def _joined(source: str, items: list[Any], width: int) -> tuple[NDArray[Any], Places]:
    """Items whose first axis, and not their last, has the right `width` are turned round."""
    arrays = [_as_steps(source, index, item) for index, item in enumerate(items)]
    if any(each.shape[1] != width for each in arrays) and all(len(a) == width for a in arrays):
        pairs = zip(arrays, items, strict=True)
        arrays = [each.T if np.ndim(item) > 1 else each for each, item in pairs]
    for index, each in enumerate(arrays):
        if each.shape[1] != arrays[0].shape[1]:
            raise ConfigError(
                f"{source}: sequence {index} (counting from 0) has {each.shape[1]} values in each "
                f"step, and the first has {arrays[0].shape[1]}; give each as [steps, features]"
            )
    return np.concatenate(arrays), Places.of_lengths([len(each) for each in arrays])


def _as_steps(source: str, index: int, item: Any) -> NDArray[Any]:
    try:
        array = np.asarray(item.detach().cpu() if isinstance(item, Tensor) else item)
    except ValueError:
        array = np.empty(0)
    if array.ndim not in (1, 2) or not array.size:
        raise ConfigError(
            f"{source}: sequence {index} (counting from 0) is empty or uneven; "
            "give one or more steps, each with the same number of values"
        )
    return array.reshape(len(array), -1)


def with_any_labels(rows: Rows, y: Any, outlet: Outlet) -> Rows:
    """As `with_labels`, and also from a list with the labels of each sequence's steps."""
    items = as_list(y) if outlet.is_sequence else None
    if items is None or (np.ndim(items[0]) == 1 and len(set(map(len, items))) == 1):
        return with_labels(rows, y)
    return with_labels(rows, *_joined(f"The labels of {rows.source}", items, outlet.width))


def grouped(rows: Rows, groups: NDArray[np.intp], inlet: Inlet, outlet: Outlet) -> Rows:
    """A table's rows as steps. `groups` numbers each one's sequence, from 0."""
    steps = rows.take(np.argsort(groups, kind="stable"))
    places = Places.of_lengths(np.bincount(groups).tolist())
    last = (places.ends - 1).numpy()
    features = replace(steps, y=None)
    features = replace(features, places=places) if inlet.is_sequence else features.take(last)
    if steps.y is None:
        return features
    if outlet.is_sequence:
        return replace(features, y=steps.y, label_places=places)
    return replace(features, y=last_labels(rows.source, steps.y, places))


def last_labels(source: str, y: NDArray[Any], places: Places) -> NDArray[Any]:
    last = y[(places.ends - 1).numpy()]
    if not np.array_equal(last.repeat(places.counts.numpy(), axis=0), y):
        notice(f"{source}: a sequence's labels differ from step to step; the last one is learned.")
    return last


def without_padding(rows: Rows, mask: Any, inlet: Inlet) -> Rows:
    """`mask` is [N, T], with 0 for the padding of an array's sequences."""
    if not inlet.is_sequence or rows.places:
        raise ConfigError(f"{rows.source} is no array of padded sequences; pass no feature mask")
    rows = rows.loaded()
    x = inlet.by_place(laid_out(inlet, rows, rows.x))
    places = _masked(rows.source, mask, x.shape[:2], "feature mask")
    for index in (places.counts == 0).nonzero()[:1, 0].tolist():
        raise ConfigError(f"{rows.source}: all of sequence {index} is masked; remove it")
    return _finite(replace(rows, x=x[places.real], places=places, image_shape=None))


def _masked(source: str, mask: Any, shape: Sequence[int], what: str) -> Places:
    real = from_arrays(f"The {what}", mask).x.cpu() != 0
    if real.shape != tuple(shape) or not real.any():
        raise ConfigError(
            f"{source} needs a {what} of shape {list(shape)}, with 1 for what is real and 0 for "
            f"padding; this one has shape {list(real.shape)} and {real.sum()} ones"
        )
    return Places(real, is_given=True)


def with_placed_labels(rows: Rows, inlet: Inlet, outlet: Outlet, mask: Any = None) -> Rows:
    """An array of labels for each step or pixel becomes a list of those that count."""
    y = rows.y
    if y is None or rows.label_places or not _is_by_place(rows, y, inlet, outlet):
        if mask is not None:
            raise ConfigError(
                f"{rows.source} has no array of labels for each step or pixel, so they take no "
                "mask; that of padded inputs is the feature_mask"
            )
        return rows
    y = _by_place(rows, y, outlet)
    extent, steps = y.shape[: outlet.rank], rows.places
    if mask is not None:
        if steps and not steps.is_given:
            raise ConfigError(f"{rows.source} is not padded, so pass its labels without a mask")
        places = _masked(rows.source, mask, extent, "label mask")
    elif steps and steps.real.shape == extent and not outlet.resizers:
        places = steps
    else:
        places = Places.filling(extent)
    return with_labels(rows, y[places.real.numpy()], places)


def _is_by_place(rows: Rows, y: NDArray[Any], inlet: Inlet, outlet: Outlet) -> bool:
    """[N, K] is one label for each sequence, unless it can only be [N, T] of class indices."""
    if outlet.rank == 1 or y.ndim == 1:
        return False
    if y.ndim > 2 or y.shape[1] != outlet.width:
        return True
    if rows.places:
        is_as_long = rows.places.real.shape[1] == y.shape[1]
    else:
        first = rows.take(slice(1)).loaded().x
        is_as_long = first.numel() == y.shape[1] * inlet.width
    is_one_hot = np.isin(y, (0, 1)).all() and (y.sum(1) == 1).all()
    return bool(is_as_long and y.dtype.kind != "f" and not is_one_hot)


def _by_place(rows: Rows, y: NDArray[Any], outlet: Outlet) -> NDArray[Any]:
    """[N, ...] of classes or single targets, or [N, ..., K]."""
    assert outlet.shape
    if y.ndim == outlet.rank:
        return y
    for shape in (outlet.shape, outlet.shape.but(features=1)):
        if y.dtype.kind != "U" and (found := oriented(torch.tensor(y), shape)) is not None:
            return outlet.by_place(found).numpy()
    raise ConfigError(
        f"{rows.source} has labels of shape {list(y.shape)}, but {outlet.called} gives "
        f"[rows, {outlet.shape.spelled(', ')}]; give that shape, or class indices without its "
        f"axis of {outlet.width}"
    )
