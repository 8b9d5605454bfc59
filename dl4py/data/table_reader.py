"""Finding a source's table, and taking from it one input's rows and one output's labels."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dl4py.config.preprocessing import Column
from dl4py.data.arrays import holds_arrays
from dl4py.data.folders import are_files
from dl4py.data.images import SUFFIXES, image_rows, is_picture_name, pictures_named
from dl4py.data.known import known_data_set
from dl4py.data.ports import Inlet, Outlet
from dl4py.data.rows import Rows, with_labels
from dl4py.data.sequences import grouped
from dl4py.data.settings import Reading
from dl4py.data.tables.frame import FrameTable, is_frame, read_parquet
from dl4py.data.tables.roles import labels_of, read_rows
from dl4py.data.tables.stacked import StackedTable
from dl4py.data.tables.table import Table
from dl4py.data.tables.text import TextTable
from dl4py.errors import ConfigError, notice
from dl4py.formats.files import existing_file

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class TableReader:
    reading: Reading = field(default_factory=Reading.model_construct)
    columns: Sequence[Column] | None = None
    """What a table must have, once the model or the training rows have settled that."""
    label_names: tuple[str, ...] = ()
    """The labels of a table for which none are named."""
    sequence_name: str | None = None
    """Likewise, the column that tells its sequences apart."""
    inlet: Inlet = field(default_factory=Inlet)
    outlet: Outlet = field(default_factory=Outlet)
    keep: Sequence[str] = ()
    """Columns whose text goes along with the rows."""

    @property
    def expected_names(self) -> set[str]:
        """What marks a first line as a header."""
        reading = self.reading
        named = (*reading.label, *reading.ignore, *reading.categorical, *reading.columns)
        expected = [*named, reading.sequence, *(column.name for column in self.columns or ())]
        return {name for name in expected if isinstance(name, str)}

    def table(self, source: Any, name: str) -> Table | None:
        """The table that `source` is, if it is one."""
        if isinstance(source, Table):
            return source
        if is_frame(source):
            return FrameTable(source, name)
        if isinstance(source, list | tuple) and source and all(map(is_frame, source)):
            names = [f"table {index}" for index in range(len(source))]
            return StackedTable(name, list(map(FrameTable, source, names)), names)
        if not isinstance(source, str | os.PathLike) or known_data_set(os.fspath(source)):
            return None
        path = Path(source).expanduser()
        suffix = path.suffix.lower()
        if suffix in _PARQUET:
            return read_parquet(path if path.is_dir() else existing_file(path))
        if suffix in _WORKBOOKS:
            raise ConfigError(f"{path} is a workbook; save the sheet as CSV")
        is_other = are_files(path) or holds_arrays(path) or suffix in SUFFIXES
        if is_other or not (suffix or path.exists()):
            return None
        return TextTable(existing_file(path), self.reading.header, self.expected_names)

    def rows_of(self, table: Table) -> Rows:
        kept = [table.position(column) for column in self.keep]
        key = self._sequence_key(table)
        kept = kept if key is None else [key, *kept]
        table.will_read.update(kept)
        reading = self._reading(table, kept)
        rows = self._pictures(table, reading) if self.inlet.image else None
        rows = rows or read_rows(table, reading, self.columns, self.outlet.width)
        rows = replace(rows, kept={table.name_of(i): table.written(i) for i in kept} or None)
        groups = self._groups(table, rows, key)
        if groups is None:
            return rows
        rows = grouped(rows, groups, self.inlet, self.outlet)
        return replace(rows, sequence=table.names[key] if table.names and key is not None else None)

    def _pictures(self, table: Table, reading: Reading) -> Rows | None:
        """Those that a column names, unless the table holds the pixels themselves."""
        is_one_column = len(reading.columns or self.columns or ()) == 1
        if table.width >= math.prod(self.inlet.image or ()) > 0 and not is_one_column:
            return None
        position = self._picture_column(table, reading)
        if position is None:
            return None
        rows = image_rows(table.source, pictures_named(table, position), None, reading)
        if reading.label:
            y, names = labels_of(table, reading.label, self.outlet.width)
            rows = replace(with_labels(rows, y), label_names=names)
        return replace(rows, feature_names=(table.names[position],) if table.names else None)

    def _picture_column(self, table: Table, reading: Reading) -> int | None:
        trained = [each.name for each in self.columns or () if each.name and table.named(each.name)]
        left_out = {*map(table.position, (*reading.ignore, *reading.label))}
        chosen = [*map(table.position, reading.columns or trained)]
        found = [
            position
            for position in chosen or sorted({*range(table.width)} - left_out)
            if table.is_textual(position)
            and is_picture_name(table.cells(position).distinct[0].strip())
        ]
        if len(found) > 1 or (found and len(chosen) > 1):
            raise ConfigError(
                f"{table.source}: {self.inlet.called} takes one picture for each row; "
                f"name just {table.column(found[0])}, or another, in its `columns`"
            )
        if not found and table.width < math.prod(self.inlet.image or ()):
            option = f", as in --input {self.inlet.name}=PATH" * self.inlet.is_one_of_several
            raise ConfigError(
                f"{table.source} has neither pixels nor paths of pictures, which "
                f"{self.inlet.called} takes; give it pictures or an array{option}"
            )
        return next(iter(found), None)

    def _reading(self, table: Table, kept: list[int]) -> Reading:
        reading = self.reading.but(ignore=(*self.reading.ignore, *kept))
        if not reading.label and self.label_names and all(map(table.named, self.label_names)):
            reading = reading.but(label=self.label_names)
        if self.inlet.vocabulary and not self.columns:
            texts = filter(table.is_textual, range(table.width))
            reading = reading.but(categorical=(*reading.categorical, *texts), missing="refuse")
        return reading

    def _sequence_key(self, table: Table) -> int | None:
        if self.reading.sequence is not None:
            return table.position(self.reading.sequence)
        return next(iter(table.named(self.sequence_name)), None) if self.sequence_name else None

    def _groups(self, table: Table, rows: Rows, key: int | None) -> NDArray[np.intp] | None:
        """The sequence of each row, if the rows are steps."""
        if isinstance(table, StackedTable) and key is None:
            return table.part_of_row
        if key is not None:
            distinct, codes = table.cells(key).cleaned()
            if "" in distinct:
                raise table.bad_cell(key, "", "the cell is empty: name its row's sequence")
            return codes
        if not self.inlet.is_sequence:
            return None
        count, width = rows.x.shape[1], self.inlet.width or 1
        if count == width or count % width or any(each.categories for each in rows.columns or ()):
            return np.zeros(len(table), np.intp)
        notice(f"Each row of {table.source} is taken for a sequence of {count // width} steps.")
        return None
