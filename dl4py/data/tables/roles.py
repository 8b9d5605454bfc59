"""Which of a table's columns are labels, numbers and categories."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from dl4py.config.preprocessing import Column
from dl4py.data.matching import Matcher, some
from dl4py.data.rows import Rows
from dl4py.data.settings import Reading
from dl4py.data.tables.table import Table
from dl4py.errors import ConfigError, nearest, notice

MOST_CATEGORIES = 100
# With this many values or more, a column that is mostly unique identifies its rows.
FEWEST_IDENTIFIERS = 10
_UNNAMED = re.compile(r"|Unnamed: [\d.]+")
_AMOUNT = re.compile(r"[-+(]?[$€£¥]\s*-?[\d.,]+\)?|[-+]?[\d.,]+\s*[%$€£¥]")


def read_rows(
    table: Table, reading: Reading, expected: Sequence[Column] | None, outputs: int
) -> Rows:
    """A table's rows. `expected` are the columns of the model, or of the training rows."""
    labels = [table.position(column) for column in reading.label]
    by_name = bool(table.names and expected and all(column.name for column in expected))
    features = _named(table, expected or ()) if by_name else _remaining(table, reading, labels)
    if shared := set(labels) & set(features):
        raise ConfigError(
            f"{table.source}: {table.column(min(shared))} is an input of the model; "
            "name another column in data.label"
        )
    if expected is None:
        stated = {table.position(column) for column in reading.categorical}
        table.fetch(features + labels, stated)
        columns = _new_columns(table, features, stated, reading.missing == "mean")
    else:
        if not by_name:
            _check_count(table, features, expected)
        pairs = list(zip(features, expected, strict=True))
        table.fetch(features + labels, [i for i, column in pairs if column.categories])
        columns = [_as_expected(table, position, column) for position, column in pairs]
        if not by_name and (names := _names(table, features)):
            columns = [column.but(name=name) for column, name in zip(columns, names, strict=True)]

    pairs = list(zip(features, columns, strict=True))
    x = table.numbers(
        features,
        gaps={position for position, column in pairs if column.fill is not None},
        coded={position for position, column in pairs if column.categories},
    )
    _mention_blanks(table, columns, x)
    if expected is None:
        _mention_counters(table, features, columns, x)
    return Rows(
        table.source,
        torch.from_numpy(x),
        _labels(table, labels, outputs) if labels else None,
        tuple(column.name for column in columns if column.name) or None,
        _names(table, labels),
        columns=tuple(columns),
    )


def labels_of(
    table: Table, columns: Sequence[str | int], outputs: int
) -> tuple[NDArray[Any], tuple[str, ...] | None]:
    """A table of labels, or some columns of it, and their names."""
    positions = [table.position(column) for column in columns] or list(range(table.width))
    if len(positions) > 1 and not columns:
        notice(f"Each of the {table.width} columns of {table.source} is a target.")
    return _labels(table, positions, outputs), _names(table, positions)


def _labels(table: Table, positions: list[int], outputs: int) -> NDArray[Any]:
    most_classes = max(outputs, 2)
    if len(positions) > 1:
        return table.numbers(positions)
    numbers, words = table.tally(positions[0])
    # A few words among many different numbers are bad cells, and not classes.
    if not numbers or words > numbers:
        values = table.cells(positions[0]).cleaned().distinct
        if len(values) > most_classes:
            _refuse_amounts(table, positions[0], values, "")
        return table.texts(positions[0])
    if words and len(table.cells(positions[0]).cleaned().distinct) <= most_classes:
        return table.texts(positions[0])
    return table.numbers(positions)[:, 0]


def _names(table: Table, positions: list[int]) -> tuple[str, ...] | None:
    """The columns' names, if they are enough to find them again."""
    names = tuple(table.names[i] for i in positions) if table.names else ()
    return names if names and all(name and len(table.named(name)) == 1 for name in names) else None


def _named(table: Table, expected: Sequence[Column]) -> list[int]:
    names = [column.name or "" for column in expected]
    if lacking := [name for name in names if not table.named(name)]:
        match = nearest(lacking[0], set(table.names or ()) - set(names))
        raise ConfigError(
            f"{table.source} lacks the column{'s' * (len(lacking) > 1)} "
            f"{some(list(map(repr, lacking)))}, which the model needs"
            + (f"; if {match!r} is meant, rename it" if match else "; add what is missing")
        )
    return [table.position(name) for name in names]


def _remaining(table: Table, reading: Reading, labels: list[int]) -> list[int]:
    if reading.columns:
        return [table.position(column) for column in reading.columns]
    taken = {*labels, *map(table.position, reading.ignore)}
    for position, name in enumerate(table.names or ()):
        if position not in taken and _UNNAMED.fullmatch(name):
            taken.add(position)
            if any(table.tally(position)):
                notice(f"{table.source}: column {position} has no name, so it is left out.")
    features = [position for position in range(table.width) if position not in taken]
    if not features:
        raise ConfigError(f"{table.source} has no column left for features; check its separators")
    return features


def _check_count(table: Table, features: list[int], expected: Sequence[Column]) -> None:
    if len(features) != len(expected):
        remedy = (
            "leave out the others with --ignore or --keep (data.ignore or data.label in a run file)"
            if len(features) > len(expected)
            else "add the others or, if categories became several inputs, predict with --columns"
        )
        raise ConfigError(
            f"{table.source} has {len(features)} columns of features, but the model takes "
            f"{len(expected)}, in order; {remedy}"
        )
    if names := [column.name for column in expected if column.name]:
        notice(f"{table.source} has no header, so its columns are taken for {some(names)}.")


def _new_columns(table: Table, features: list[int], stated: set[int], fills: bool) -> list[Column]:
    names = _names(table, features) or [None] * len(features)
    columns = []
    for position, name in zip(features, names, strict=True):
        if position in stated or table.is_textual(position):
            values = table.cells(position).cleaned().distinct
            if position not in stated:
                _check_categories(table, position, values)
            if not fills and "" in values:
                raise table.bad_cell(position, "", "the cell is empty: fill it, or remove the row")
            table.mention_twins(position, values)
            columns.append(Column.model_construct(name=name, one_hot=tuple(values), is_open=True))
        else:
            columns.append(Column.model_construct(name=name, fill=math.nan if fills else None))
    return columns


def _check_categories(table: Table, position: int, values: list[str]) -> None:
    place, count = f"{table.source}, {table.column(position)}", len(values)
    remedy = "name it in data.ignore or, to give each value an input, in data.categorical"
    _refuse_amounts(table, position, values, f", or {remedy}")
    if count > MOST_CATEGORIES or (count >= FEWEST_IDENTIFIERS and 2 * count > len(table)):
        raise ConfigError(
            f"{place} has {count:,} different texts in {len(table):,} rows "
            f"({some(values, 3)}), like an identifier or a date; {remedy}"
        )


def _refuse_amounts(table: Table, position: int, values: list[str], other_remedy: str) -> None:
    if amount := next(filter(_AMOUNT.fullmatch, values[:3]), None):
        raise table.bad_cell(position, amount, f"write {amount!r} as a plain number{other_remedy}")


def _as_expected(table: Table, position: int, column: Column) -> Column:
    """The column with the categories that this table has, which its codes refer to."""
    if not column.categories:
        if column.name is None and table.is_textual(position):
            raise ConfigError(
                f"{table.source}, {table.column(position)} holds text where the model takes "
                "numbers; leave it out, or say how it was encoded with `dl4py predict --columns`"
            )
        return column
    values = table.cells(position).cleaned().distinct
    if not column.is_open:
        known = Matcher(column.categories)
        for value in (value for value in values if known.index(value) is None):
            fault = f"{value[:60]!r} is none of {some(column.categories)}: correct it, or list it"
            raise table.bad_cell(position, value, fault)
    return Column.model_construct(name=column.name, one_hot=tuple(values), is_open=column.is_open)


def _mention_blanks(table: Table, columns: list[Column], x: NDArray[np.float64]) -> None:
    """A row without a single input may be a row of units, or a footnote."""
    rows = np.arange(len(x))
    for index, column in enumerate(columns):
        empty = column.categories.index("") if "" in column.categories else -1
        rows = rows[x[rows, index] == empty if column.categories else np.isnan(x[rows, index])]
    if len(rows):
        notice(
            f"{table.source}, {table.row(rows[0])} has no input at all; "
            "if it holds units or a note, and no data, remove it."
        )


def _mention_counters(
    table: Table, features: list[int], columns: list[Column], x: NDArray[np.float64]
) -> None:
    if len(x) >= FEWEST_IDENTIFIERS:
        for index in np.flatnonzero((np.diff(x[:100], axis=0) == 1).all(0)):
            if not columns[index].categories:
                notice(
                    f"{table.source}, {table.column(features[index])} counts the rows, and is an "
                    "input; if it should not be, name it in data.ignore."
                )
