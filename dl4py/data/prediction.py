"""Prediction from raw rows, through the preprocessing that the model carries."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dl4py.config import Mistakes
from dl4py.config.preprocessing import Preprocessing
from dl4py.data.graph_sources import NetworkReader
from dl4py.data.loading import as_stream
from dl4py.data.normalizers import revert
from dl4py.data.padding import steps_after
from dl4py.data.places import Places
from dl4py.data.ports import Outlet, ports_of
from dl4py.data.preparation import UNPROCESSED, prepared_inputs
from dl4py.data.rows import Rows, from_arrays, rows_in_slab
from dl4py.data.settings import Reading
from dl4py.errors import ConfigError
from dl4py.nn import Network
from dl4py.nn.flow import each_of, one_or_all
from dl4py.optim.batch import Batch

ROWS_AT_ONCE = 2048
_PLAIN_READING = Reading.model_construct()

# In the network's layout, or a [steps, outputs] for each sequence.
Answer = Tensor | list[Tensor]


def predict(net: Network, rows: Any, *, mask: Any = None, **reading: Any) -> Any:
    """The outputs for an array, a pandas table, pictures, a Dataset, a DataLoader or a path.

    Columns are matched by name where both sides have names. Targets come in their own units;
    `net.preprocessing.class_names` names a classifier's columns.

    A graph takes a tuple or a dict of inputs, and gives a tuple if it has several outputs.
    Sequences may be a list of [steps, features], or padded, with a `mask` of [rows, steps]. An
    answer for each of their steps then comes as a list of [steps, outputs].

    `reading` takes the keys of a run file's `data` block that say how to read, such as `white`,
    `bgr` and `image_shape`. The result is on the CPU.
    """
    if isinstance(rows, Rows):
        parts: Iterable[Rows] = [rows]
    elif _is_bare_array(net, rows) and mask is None and not reading:
        parts = [from_arrays("The input", rows)]
    else:
        how = Mistakes("dl4py.predict").require(Reading, reading) if reading else _PLAIN_READING
        reader = NetworkReader.of(net, how, is_training=False)
        parts = as_stream(rows, "The input", None, reader) or [reader.inputs(rows, mask)]
    pieces = [
        answers(net, batch, outputs_for(net, batch), has_lists(part))
        for part in parts
        for batch in scaled_inputs(net, part)
    ]
    return one_or_all(_joined(pieces))


def _is_bare_array(net: Network, rows: Any) -> bool:
    """It needs no reader, which costs more than a small network's pass."""
    is_array = isinstance(rows, Tensor) or (type(rows) is np.ndarray and rows.dtype != object)
    return is_array and rows.ndim > 1 and len(ports_of(net).inputs) == 1


def outputs_for(net: Network, batch: Batch) -> Any:
    return net.output(*each_of(batch.x), mask=batch.feature_mask)


def has_lists(rows: Rows) -> bool:
    return any(slot.places for slot in (rows, *rows.others))


def scaled_inputs(net: Network, rows: Rows) -> Iterator[Batch]:
    for piece in rows.pieces():
        inputs, size = prepared_inputs(net, piece), rows_at_once(piece)
        if len(piece) <= size:
            yield inputs.batch()
        else:
            yield from (inputs.batch(slice(i, i + size)) for i in range(0, len(piece), size))


def rows_at_once(rows: Rows, most: int = ROWS_AT_ONCE) -> int:
    """Fewer where each is long or large, since a layer's output may be a hundred times that."""
    return min(most, rows_in_slab(rows.values_in_row // 2))


def answers(net: Network, batch: Batch, outputs: Any, are_listed: bool = False) -> list[Answer]:
    """Each output in its own units. Of a sequence, only the steps that mean something."""
    ports, saved = ports_of(net), net.preprocessing or UNPROCESSED
    results: list[Answer] = []
    for position, (outlet, output) in enumerate(zip(ports.outputs, each_of(outputs), strict=True)):
        own = saved.of_output(position)
        output = revert(own.labels, output.cpu())
        is_cut = own.last_step or are_listed or batch.feature_mask is not None
        if outlet.follows is None or not outlet.is_sequence or not is_cut:
            results.append(output)
            continue
        steps = outlet.by_place(output)
        mask = each_of(batch.feature_mask, len(ports.inputs))[outlet.follows]
        places = Places.filling(steps.shape[:2])
        places = places if mask is None else steps_after(outlet, Places(mask.cpu() != 0))
        if own.last_step:
            results.append(steps[places.last_only().real])
        else:
            results.append(list(steps[places.real].split(places.counts.tolist())))
    return results


def _joined(pieces: Sequence[Sequence[Answer]]) -> list[Any]:
    """Each output's answers, from those of each batch."""
    if len(pieces) == 1:
        return list(pieces[0])
    by_output: list[Any] = list(zip(*pieces, strict=True))
    return [
        torch.cat(parts) if isinstance(parts[0], Tensor) else list(chain(*parts))
        for parts in by_output
    ]


def raw_rows(net: Network, source: Any, reading: Reading | None = None) -> Rows:
    """Every row of a source, or its own test rows if it has any."""
    if isinstance(source, Rows):
        return source
    return NetworkReader.of(net, reading or _PLAIN_READING, is_training=False).inputs(source)


def set_columns(net: Network, columns: Any, source: str = "The columns") -> None:
    """Tell a model that does not name its inputs, such as DL4J's, which columns they come from.

    `columns` lists, in the order of the inputs, names and blocks such as
    `{"name": "land", "oneHot": ["a", "b", "c"], "drop": ["a"]}`.
    """
    saved = net.preprocessing or UNPROCESSED
    if saved.feature_names:
        raise ConfigError(f"The model knows its own columns; leave out {source}")
    listed = Mistakes(source).require(Preprocessing, {"columns": columns}).columns or ()
    names = tuple(column.name for column in listed if column.name)
    if not listed or len(set(names)) != len(listed):
        raise ConfigError(f"{source}: list the columns, each once and by name")
    inlet, *others = ports_of(net).inputs
    if others:
        raise ConfigError(f"{source}: the model has several inputs; give each its own array")
    width = sum(column.width for column in listed)
    if inlet.width not in (0, width):
        raise ConfigError(
            f"{source}: these columns make {width} inputs, but the model takes {inlet.width}; "
            "check them, and their encodings, against the program that trained it"
        )
    net.preprocessing = saved.but(columns=listed, feature_names=names)


def class_scores(outlet: Outlet, outputs: Tensor) -> Tensor:
    """One column for each class. A single output is the second class's probability or margin."""
    if outputs.shape[1] > 1:
        return outputs
    return torch.cat([-outputs if outlet.is_margin else 1 - outputs, outputs], dim=1)
