"""A file of bare numbers, laid out like another. Working out a layout takes 20 times as long."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dl4py.data.tables.table import Cells, Table
from dl4py.data.tables.text import TextTable

_LARGEST_FILE = 2**20


class PlainTable(Table):
    """It has the numbers, and leaves their text and lines to a table that is read if need be."""

    def __init__(
        self,
        path: Path,
        names: Iterable[str] | None,
        values: NDArray[np.float64],
        read: Callable[[], Table],
    ) -> None:
        super().__init__(str(path), names, values, set(range(values.shape[1])))
        self._thoroughly = cache(read)

    def row(self, row: int) -> str:
        return self._thoroughly().row(row)

    def _read_cells(self, positions: list[int]) -> Iterable[Cells]:
        return self._thoroughly()._read_cells(positions)


def table_like(model: TextTable, path: Path, read: Callable[[], Table]) -> Table:
    """What `read` would give, but sooner if the file has the model's columns and only numbers."""
    try:
        values = _numbers(model, path) if path.stat().st_size <= _LARGEST_FILE else None
    except (OSError, ValueError):
        values = None
    if values is None or values.shape[1] != model.width or not np.isfinite(values).all():
        return read()
    return PlainTable(path, model.names if model.has_header else None, values, read)


def _numbers(model: TextTable, path: Path) -> NDArray[np.float64] | None:
    lines, dialect = path.read_text("ascii").strip().split("\n"), model.dialect
    if model.has_header and tuple(dialect.cells(lines.pop(0))) != model.names:
        return None
    # Between semicolons, 1.234 may be a thousand.
    if not any(lines) or dialect.delimiter == ";":
        return None
    return np.loadtxt(lines, delimiter=dialect.delimiter, comments=None, ndmin=2)
