"""Tables that pandas holds, and Parquet files. Their cells mean what they would in a CSV file."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dl4py.data.rows import rows_in_slab
from dl4py.data.tables.table import Cells, Table
from dl4py.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd


class FrameTable(Table):
    def __init__(self, frame: "pd.DataFrame", source: str) -> None:
        if frame.empty:
            raise ConfigError(f"{source} is empty: give a table with rows of data")
        self._frame = frame
        self._dtypes = list(frame.dtypes)
        numeric = [position for position, each in enumerate(self._dtypes) if each.kind in "iuf"]
        values = np.zeros(frame.shape, order="F")
        for start in range(0, len(frame), step := rows_in_slab(len(numeric))):
            rows = slice(start, start + step)
            values[rows, numeric] = frame.iloc[rows, numeric].to_numpy(np.float64, na_value=np.nan)
        plain = set(numeric) - set(np.flatnonzero(np.isinf(values).any(0)).tolist())
        is_named = any(isinstance(name, str) for name in frame.columns)
        super().__init__(source, map(str, frame.columns) if is_named else None, values, plain)

    def is_textual(self, position: int) -> bool:
        return self._dtypes[position].name == "category" or super().is_textual(position)

    def row(self, row: int) -> str:
        return f"row {row} (counting from 0)"

    def _read_cells(self, positions: list[int]) -> Iterator[Cells]:
        for position in positions:
            column = self._frame.iloc[:, position]
            texts = column.astype(object).map(str).where(column.notna(), "")
            codes, distinct = texts.factorize()
            yield Cells(list(map(str, distinct)), codes)


def is_frame(source: object) -> bool:
    return hasattr(source, "iloc") and getattr(source, "ndim", 0) == 2


def read_parquet(path: Path) -> FrameTable:
    import pandas as pd

    try:
        pyarrow = import_module("pyarrow")
    except ImportError:
        raise ConfigError(f"{path}: Parquet needs pyarrow; run pip install pyarrow") from None
    try:
        # numpy's own types would round long whole numbers in a column that has gaps.
        frame = pd.read_parquet(path, engine="pyarrow", dtype_backend="numpy_nullable")
    except (pyarrow.ArrowException, OSError):
        raise ConfigError(f"{path} is cut short or not a Parquet file; fetch it again") from None
    has_named_index = any(frame.index.names)
    return FrameTable(frame.reset_index() if has_named_index else frame, str(path))
