"""From raw rows to the tensors that a network trains on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from dl4py.config.preprocessing import Column, Preprocessing
from dl4py.data.encoding import Encoder, describe_categories
from dl4py.data.labels import class_indices
from dl4py.data.layouts import laid_out
from dl4py.data.normalizers import transform
from dl4py.data.padding import Prepared, Values, output_places
from dl4py.data.pixel_range import in_models_range
from dl4py.data.places import Places
from dl4py.data.ports import Inlet, Outlet, ports_of
from dl4py.data.rows import Rows, finite
from dl4py.errors import ConfigError
from dl4py.nn import Network

UNPROCESSED = Preprocessing.model_construct()


def prepared(net: Network, rows: Rows) -> Prepared:
    """Scaled features, with class indices, scaled targets, or for an autoencoder no labels."""
    ports, saved = ports_of(net), net.preprocessing or UNPROCESSED
    require_labels(net, rows)
    inputs = prepared_inputs(net, rows)
    if not ports.outputs[0].layer:
        return inputs
    if rows.y is None and not ports.are_several:
        return inputs._replace(copies_input=True)
    labels = [
        _labels(outlet, rows.slot(position), saved.of_output(position), inputs)
        for position, outlet in enumerate(ports.outputs)
    ]
    return inputs._replace(labels=labels)


def prepared_inputs(net: Network, rows: Rows) -> Prepared:
    saved, dtype = net.preprocessing or UNPROCESSED, net.dtype
    inputs = []
    ports = ports_of(net)
    if ports.gives_steps_as_rows:
        raise ConfigError(
            "The network's last layer takes each step of a sequence for a row; end it with "
            "RnnOutput, or put LastTimeStep or GlobalPooling before that layer"
        )
    for position, inlet in enumerate(ports.inputs):
        own = rows.slot(position)
        x = _features(inlet, own, saved.of_input(position), dtype)
        inputs.append(Values(x, inlet, own.places))
    return Prepared(inputs, dtype)


def prepare_features(net: Network, rows: Rows) -> Tensor:
    """For the uses of a network that have one input and no mask."""
    batch = prepared_inputs(net, rows).batch()
    if not isinstance(batch.x, Tensor) or batch.feature_mask is not None:
        raise ConfigError(
            f"{rows.source}: this takes one input, and sequences of one length; "
            "use dl4py.predict, or net.feed_forward with a mask"
        )
    return batch.x


def require_labels(net: Network, rows: Rows) -> None:
    by_folder = "give each class a subfolder, " * ("file" in (rows.kept or {}))
    for position, outlet in enumerate(ports_of(net).outputs):
        if rows.slot(position).y is None and outlet.layer and outlet.mirrors is None:
            raise ConfigError(
                f"{rows.source} has no labels for {outlet.called}; name their column in "
                f"data.outputs.{outlet.name}.label, or pass them in y"
                if outlet.is_one_of_several
                else f"{rows.source} comes without labels, and the network is no autoencoder; "
                f"{by_folder}name the label column in data.label, or pass y"
            )


def unscaled_inputs(inlet: Inlet, rows: Rows, columns: Sequence[Column] | None) -> Iterator[Tensor]:
    """In as many pieces as keep the memory small. Sequences with `places` come as their steps."""
    if rows.places:
        inlet, rows = inlet.of_step, rows.steps()
    if not (rows.columns and columns):
        return (checked_features(inlet, piece) for piece in rows.pieces())
    categories = describe_categories(columns)
    return (laid_out(inlet, rows, x, categories) for x in Encoder(rows, columns))


def checked_features(inlet: Inlet, rows: Rows) -> Tensor:
    return finite(laid_out(inlet, rows, rows.loaded().x), rows.source, "feature")


def _features(inlet: Inlet, rows: Rows, saved: Preprocessing, dtype: torch.dtype) -> Tensor:
    if rows.places:
        inlet, rows = inlet.of_step, rows.steps()
    if rows.columns and saved.columns:
        x = _encoded(inlet, rows, saved, dtype)
    else:
        x = checked_features(inlet, _as_in_training(inlet, rows, saved))
        x = transform(saved.features, in_models_range(x, rows, saved), dtype)
    if inlet.vocabulary:
        _check_indices(inlet, rows, x)
    return x


def _encoded(inlet: Inlet, rows: Rows, saved: Preprocessing, dtype: torch.dtype) -> Tensor:
    scaled, done = torch.empty(0), 0
    for x in unscaled_inputs(inlet, rows, saved.columns):
        scaled = scaled if done else torch.empty(len(rows), *x.shape[1:], dtype=dtype)
        scaled[done : done + len(x)] = transform(saved.features, x, dtype)
        done += len(x)
    Encoder(rows, saved.columns or ()).mention_repairs()
    return scaled


def _as_in_training(inlet: Inlet, rows: Rows, saved: Preprocessing) -> Rows:
    given, wanted = rows.feature_names, saved.feature_names
    if not rows.columns and any(column.categories for column in saved.columns or ()):
        raise ConfigError(
            f"{rows.source} is an array, and the model has categorical columns; give a table"
        )
    if any(column.categories for column in rows.columns or ()):
        raise ConfigError(f"{rows.source} has text where the model takes numbers; leave it out")
    if inlet.is_sequence and (1, *rows.x.shape[1:]) == saved.image_shape:
        return replace(rows, image_shape=saved.image_shape)
    if not (wanted and given) or wanted == given:
        return rows
    if missing := [name for name in wanted if name not in given]:
        raise ConfigError(f"{rows.source} lacks the column {missing[0]!r}, which the model needs")
    return replace(rows, x=rows.x[:, [given.index(name) for name in wanted]])


def _check_indices(inlet: Inlet, rows: Rows, x: Tensor) -> None:
    """Here a wrong one can still be traced to its source, and stops no run halfway."""
    assert inlet.vocabulary
    wrong = x[x != x.long().clamp(0, inlet.vocabulary - 1)]
    if len(wrong):
        raise ConfigError(
            f"{rows.source} holds {wrong[0].item():.10g}, but the embedding takes whole numbers "
            f"from 0 to {inlet.vocabulary - 1}; give it indices, or raise its nIn"
        )


def _labels(outlet: Outlet, rows: Rows, saved: Preprocessing, inputs: Prepared) -> Values:
    if rows.y is None:
        assert outlet.mirrors is not None
        return inputs.inputs[outlet.mirrors]
    places = _label_places(outlet, rows, inputs) if outlet.rank > 1 else None
    if saved.class_names and rows.y.ndim == 1:
        return Values(torch.from_numpy(class_indices(rows, saved.class_names)), outlet, places)
    targets, given = checked_targets(outlet, rows), rows.label_names or ()
    if saved.label_names and sorted(given) == sorted(saved.label_names) and len(given) > 1:
        targets = targets[:, [given.index(name) for name in saved.label_names]]
    return Values(transform(saved.labels, targets, inputs.dtype), outlet, places)


def _label_places(outlet: Outlet, rows: Rows, inputs: Prepared) -> Places:
    """One label for a whole sequence counts at its last step."""
    own, steps = rows.label_places, output_places(outlet, inputs.inputs)
    if own is None:
        if steps is None:
            raise ConfigError(
                f"{rows.source} has one label for each row, but {outlet.called} gives "
                f"[{outlet.shape and outlet.shape.spelled(', ')}]; give labels of that shape"
            )
        return steps.last_only()
    if steps and not (own.is_given or steps.is_given):
        for index in (own.counts != steps.counts).nonzero()[:1, 0].tolist():
            raise ConfigError(
                f"{rows.source}: a sequence has {own.counts[index]} labels, but {outlet.called} "
                f"gives {steps.counts[index]} steps for it; give a label for each step, or just one"
            )
    return own


def checked_targets(outlet: Outlet, rows: Rows) -> Tensor:
    assert rows.y is not None
    if rows.y.dtype.kind == "U":
        raise ConfigError(f"{rows.source} has text for labels, where the model needs numbers")
    y = torch.from_numpy(rows.y.astype(np.float64)).reshape(len(rows.y), -1)
    if y.shape[1] != outlet.width:
        raise ConfigError(
            f"{rows.source} has {y.shape[1]} target values in each row, but {outlet.called} has "
            f"{outlet.width} outputs; set the last layer's nOut to {y.shape[1]}, "
            "or give whole numbers or text as classes"
        )
    return y
