"""Predictions as a CSV table."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dl4py.config.preprocessing import Preprocessing
from dl4py.data.places import Places
from dl4py.data.ports import Outlet, ports_of
from dl4py.data.prediction import (
    Answer,
    answers,
    class_scores,
    has_lists,
    outputs_for,
    scaled_inputs,
)
from dl4py.data.preparation import UNPROCESSED
from dl4py.data.rows import Rows
from dl4py.data.tables.spelling import is_number
from dl4py.errors import ConfigError
from dl4py.nn import Network
from dl4py.optim.batch import Batch

Named = list[tuple[str, Sequence[str]]]
_FORMULA_STARTS = tuple("=+-@\t\r")
_AXES = {1: ("step",), 2: ("y", "x"), 3: ("z", "y", "x")}


class _Lines(NamedTuple):
    """An output's answers, one for each row or, with `places`, for each step or pixel."""

    values: Tensor
    places: Places | None = None


def predicted_text(net: Network, rows: Rows, delimiter: str = ",") -> Iterator[str]:
    """The table for `rows`, piece by piece."""

    def pieces() -> Iterator[tuple[list[Answer], Tensor | None]]:
        for batch in scaled_inputs(net, rows):
            outputs = outputs_for(net, batch)
            errors = _anomaly_scores(net, batch, outputs) if _reconstructs(net) else None
            yield answers(net, batch, outputs, has_lists(rows)), errors

    return prediction_table(net, pieces(), rows, delimiter)


def prediction_table(
    net: Network,
    pieces: Iterable[tuple[Sequence[Answer], Tensor | None]],
    rows: Rows | None = None,
    delimiter: str = ",",
) -> Iterator[str]:
    """From each batch's answers and anomaly scores. The text that `rows` keep comes first."""

    def tables() -> Iterator[Named]:
        done = 0
        for results, errors in pieces:
            count = len(results[0])
            yield _table(net, results, errors, rows and rows.take(slice(done, done + count)), done)
            done += count

    return _as_csv(tables(), delimiter)


def _table(
    net: Network, results: Sequence[Answer], errors: Tensor | None, rows: Rows | None, first: int
) -> Named:
    """A line for each row or, if an output answers for each step or pixel, for each of those."""
    outlets, saved = ports_of(net).outputs, net.preprocessing or UNPROCESSED
    is_whole = _reconstructs(net) and not outlets[0].is_sequence
    outputs = [_as_lines(*pair, is_whole) for pair in zip(outlets, results, strict=True)]
    placed = [each.places for each in outputs if each.places]
    if not all(each.real.equal(placed[0].real) for each in placed):
        raise ConfigError("The outputs differ in shape, and fit no one table; use dl4py.predict")
    places = placed[0] if placed else None
    owners, *position = places.real.nonzero().T if places else [torch.arange(len(results[0]))]

    columns = _kept_columns(rows, owners, places) if rows else []
    if places:
        columns += [] if columns else _numbers(["row"], (owners + first)[:, None])
        columns += _numbers(_AXES[len(position)], torch.stack(position, 1))
    if errors is not None:
        columns += _numbers(["anomaly_score"], errors[owners, None])
    for index, (outlet, lines) in enumerate(zip(outlets, outputs, strict=True)):
        values = lines.values if lines.places else lines.values[owners]
        prefix = f"{outlet.name}." if outlet.is_one_of_several else ""
        own = _output_columns(outlet, saved.of_output(index), values)
        columns += [(prefix + name, cells) for name, cells in own]
    return columns


def _as_lines(outlet: Outlet, answer: Answer, is_whole: bool) -> _Lines:
    if isinstance(answer, list):
        return _Lines(torch.cat(answer), Places.of_lengths(list(map(len, answer))))
    if answer.ndim == 2 or is_whole:
        return _Lines(answer.flatten(1))
    by_place = outlet.by_place(answer)
    return _Lines(by_place.flatten(0, -2), Places.filling(by_place.shape[:-1]))


def _kept_columns(rows: Rows, owners: Tensor, lines: Places | None) -> Named:
    """Where a line is for a whole sequence, it has the text of that sequence's last step."""
    kept: dict[str, NDArray[Any]] = {}
    for slot in (rows, *rows.others):
        steps, picks = slot.places, owners
        if steps:
            is_by_step = lines and steps.counts.equal(lines.counts)
            picks = torch.arange(len(owners)) if is_by_step else steps.ends[owners] - 1
        kept = {name: cells[picks.numpy()] for name, cells in (slot.kept or {}).items()} | kept
    return [(name, [*map(as_text, cells.tolist())]) for name, cells in kept.items()]


def class_names(outlet: Outlet, saved: Preprocessing) -> tuple[str, ...] | None:
    """A classifier's. One that does not name its classes numbers them from 0."""
    is_classifier = outlet.is_softmax or (outlet.width == 1 and outlet.is_binary)
    if saved.class_names or saved.label_names or not is_classifier:
        return saved.class_names
    return tuple(map(str, range(max(outlet.width, 2))))


def _reconstructs(net: Network) -> bool:
    ports, saved = ports_of(net), net.preprocessing or UNPROCESSED
    outlet = ports.outputs[0]
    if ports.are_several or not outlet.layer or outlet.mirrors is None:
        return False
    if outlet.rank > 1:
        return bool(saved.copies_input)
    has_targets = saved.label_names or saved.labels not in (None, saved.features)
    return outlet.width > 1 and not (has_targets or class_names(outlet, saved))


def _anomaly_scores(net: Network, batch: Batch, outputs: Tensor) -> Tensor:
    errors = (outputs.cpu() - batch.x).square()
    if batch.feature_mask is not None:
        errors = ports_of(net).outputs[0].by_place(errors) * batch.feature_mask[..., None]
    return errors.flatten(1).sum(1)


def _output_columns(outlet: Outlet, saved: Preprocessing, outputs: Tensor) -> Named:
    """For a classifier, the class and then each class's output. Otherwise, the outputs."""
    if not saved.copies_input and (classes := class_names(outlet, saved)):
        scores = class_scores(outlet, outputs)
        best = np.array([*map(as_text, classes)], object)[scores.argmax(1).numpy()]
        return [("class", best.tolist()), *_numbers([f"p({name})" for name in classes], scores)]
    width = outputs.shape[1]
    return _numbers(saved.output_names(width) or [f"output_{i}" for i in range(width)], outputs)


def _numbers(names: Sequence[str], values: Tensor) -> Named:
    """Each column in the shortest digits that read back to the same numbers."""
    return list(zip(names, (list(map(str, column)) for column in values.numpy().T), strict=True))


def _as_csv(pieces: Iterable[Named], delimiter: str) -> Iterator[str]:
    for index, columns in enumerate(pieces):
        names, cells = zip(*columns, strict=True)
        text = io.StringIO()
        lines = chain([] if index else [_header(names)], zip(*cells, strict=True))
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(lines)
        yield text.getvalue()


def _header(names: Sequence[str]) -> list[str]:
    """An output that is called like a kept column, such as the true label, says that it is one."""
    header: dict[str, None] = {}
    for name in names:
        while as_text(name) in header:
            name = f"predicted_{name}"
        header[as_text(name)] = None
    return list(header)


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking text for a formula."""
    is_formula = cell.lstrip(" ").startswith(_FORMULA_STARTS) and len(cell) > 1
    return f"'{cell}" if is_formula and not is_number(cell) else cell
