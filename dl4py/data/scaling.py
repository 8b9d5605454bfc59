"""Fitting a network's preprocessing, its scaling and its names, on the training rows."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import torch

from dl4py.config.preprocessing import Normalizer, Preprocessing
from dl4py.data.encoding import fit_columns, leave_categories_unscaled
from dl4py.data.labels import classifies, find_classes
from dl4py.data.matching import some
from dl4py.data.normalizers import fit_normalizer, repeated
from dl4py.data.pixel_range import white_for
from dl4py.data.ports import Inlet, Outlet, ports_of
from dl4py.data.preparation import UNPROCESSED, checked_targets, unscaled_inputs
from dl4py.data.rows import Rows
from dl4py.data.settings import Normalize
from dl4py.errors import notice
from dl4py.nn import Network

LARGE_TARGET = 100

# Goes through the training rows of one input or output, anew for each call.
Pass = Callable[[], Iterator[Rows]]


def fit_preprocessing(
    net: Network,
    parts: Iterable[Rows],
    wanted: Normalize | None,
    by_name: Mapping[str, Normalize] | None = None,
) -> None:
    """Give the network its scaling and names. What it has, it keeps.

    `parts` is gone through more than once. `by_name` is for inputs and outputs that differ.
    """
    ports, saved, by_name = ports_of(net), net.preprocessing, by_name or {}
    is_trained = bool(net.progress.fine_tuning.iteration)

    def rows_of(position: int) -> Pass:
        return lambda: (part.slot(position) for part in parts)

    inputs = [
        _of_input(inlet, rows_of(i), by_name.get(inlet.name, wanted), saved and saved.of_input(i))
        for i, inlet in enumerate(ports.inputs)
    ]
    outputs = []
    for position, outlet in enumerate(ports.outputs):
        block, rows = (saved or UNPROCESSED).of_output(position), rows_of(position)
        # A head that transfer learning has added is as new as a new network's.
        if not (saved and (is_trained or block.labels or block.class_names)):
            copied = None if outlet.mirrors is None else inputs[outlet.mirrors].features
            scaling = _label_scaling(outlet, rows, by_name.get(outlet.name, wanted), copied)
            block = block.but(labels=scaling)
            if ports.are_several and outlet.mirrors is not None and next(rows()).y is None:
                name = ports.inputs[outlet.mirrors].name
                notice(f"There are no labels for {outlet.called}, so it learns to copy {name!r}.")
        outputs.append(_with_label_names(outlet, rows, block, is_trained))
    splits = filter(None, [*((saved and saved.splits) or ()), next(iter(parts)).split])
    joined = Preprocessing.joined(inputs, outputs)
    net.preprocessing = joined.but(splits=tuple(dict.fromkeys(splits)) or None)


def _of_input(
    inlet: Inlet, rows: Pass, wanted: Normalize | None, saved: Preprocessing | None
) -> Preprocessing:
    first = next(rows())
    wanted = None if inlet.vocabulary else wanted
    if saved is None:
        columns = fit_columns(first.steps(), inlet.vocabulary)
        saved = UNPROCESSED.but(columns=columns, white=first.image_shape and (first.white or 1.0))
        saved = saved.but(features=_feature_scaling(inlet, rows, wanted, saved))
    elif wanted and wanted.type != (kept := saved.features.type if saved.features else "none"):
        notice(f"The model keeps the scaling it was trained with ({kept}), not {wanted.type}.")
    return saved.but(
        feature_names=saved.feature_names or first.feature_names,
        image_shape=saved.image_shape or first.image_shape or _image_shape(inlet, first),
        sequence=saved.sequence or first.sequence,
        bgr=saved.bgr or first.bgr,
        white=white_for(first, saved) if first.image_shape else saved.white,
    )


def _feature_scaling(
    inlet: Inlet, rows: Pass, wanted: Normalize | None, saved: Preprocessing
) -> Normalizer | None:
    inputs = (x for part in rows() for x in unscaled_inputs(inlet, part, saved.columns))
    if saved.white not in (None, 1):
        inputs = (x * saved.white for x in inputs)
    if (image := inlet.image) and inlet.rank == 1:
        images = (x.unflatten(1, tuple(image)) for x in inputs)
        by_channel = fit_normalizer(wanted, images, image.channels_last)
        return by_channel and repeated(by_channel, math.prod(image.extent))
    fitted = fit_normalizer(wanted, inputs, inlet.channels_last)
    if fitted and saved.columns and any(column.one_hot for column in saved.columns):
        return leave_categories_unscaled(fitted, saved.columns)
    return fitted


def _image_shape(inlet: Inlet, rows: Rows) -> tuple[int, ...] | None:
    """[channels, height, width], if an array's rows look like pictures."""
    if inlet.is_sequence:
        return None
    shape = tuple(rows.take(slice(1)).loaded().x.shape[1:])
    if inlet.image:
        shape = (inlet.image.features, *inlet.image.extent)
    elif len(shape) == 2:
        shape = (1, *shape)
    return shape if len(shape) == 3 and shape[0] in (1, 3) and all(shape) else None


def _label_scaling(
    outlet: Outlet, rows: Pass, wanted: Normalize | None, of_input: Normalizer | None
) -> Normalizer | None:
    first = next(rows())
    if first.y is None:
        return of_input if outlet.layer else None
    if classifies(outlet, first):
        return None
    if wanted and wanted.labels:
        targets = (checked_targets(outlet, part) for part in rows())
        return fit_normalizer(wanted, targets, outlet.channels_last)
    if outlet.layer and (largest := np.abs(first.y).max()) > LARGE_TARGET:
        notice(
            f"The targets reach {largest:.3g}, and train better scaled: "
            "`normalize: {type: standardize, labels: true}`."
        )
    return None


def _with_label_names(
    outlet: Outlet, rows: Pass, block: Preprocessing, is_trained: bool
) -> Preprocessing:
    first = next(rows())
    if block.class_names is None and first.y is not None and classifies(outlet, first):
        # A stream may be endless, and class indices need no list.
        are_indices = first.y.dtype.kind in "iu" and first.y.min() == 0
        parts = [first] if are_indices else rows()
        labels = np.concatenate([part.y for part in parts if part.y is not None])
        every_label = replace(
            first, x=torch.empty(len(labels), 0), y=labels, places=None, label_places=None
        )
        classes = find_classes(outlet, every_label, is_trained)
        if is_trained and labels.dtype.kind == "U":
            notice(f"The model does not name its outputs; they are taken for {some(classes)}.")
        block = block.but(class_names=classes)
    if outlet.rank > 1 and outlet.layer and first.y is None:
        block = block.but(copies_input=True)
    if outlet.is_sequence and first.y is not None:
        block = block.but(last_step=None if first.label_places else True)
    return block.but(label_names=block.label_names or first.label_names)
