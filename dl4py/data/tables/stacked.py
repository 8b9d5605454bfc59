"""Several tables with the same columns, seen as one."""

from collections.abc import Iterator, Sequence

import numpy as np

from dl4py.data.matching import some
from dl4py.data.tables.table import Cells, Table
from dl4py.errors import ConfigError


class StackedTable(Table):
    def __init__(self, source: str, parts: Sequence[Table], part_names: Sequence[str]) -> None:
        first = parts[0]
        for part in parts:
            if part.width != first.width or part.names != first.names:
                raise ConfigError(
                    f"{part.source} has {_columns(part)}, but {first.source} has "
                    f"{_columns(first)}: give all of them the same columns"
                )
        self._parts, self.part_names = parts, part_names
        self.lengths = [len(part) for part in parts]
        self.part_of_row = np.arange(len(parts)).repeat(self.lengths)
        self.decimal = next((part.decimal for part in parts if part.decimal), None)
        values = np.concatenate([part._values for part in parts])
        super().__init__(source, first.names, values, set.intersection(*(p._plain for p in parts)))

    def row(self, row: int) -> str:
        index = self.part_of_row[row]
        start = int(np.searchsorted(self.part_of_row, index))
        return f"{self.part_names[index]}, {self._parts[index].row(row - start)}"

    def _read_cells(self, positions: list[int]) -> Iterator[Cells]:
        for part in self._parts:
            part.fetch((), positions)
        for position in positions:
            index_of: dict[str, int] = {}
            codes = [
                np.array([index_of.setdefault(cell, len(index_of)) for cell in distinct])[own]
                for distinct, own in (part.cells(position) for part in self._parts)
            ]
            yield Cells(list(index_of), np.concatenate(codes))


def _columns(table: Table) -> str:
    count = f"{table.width} column{'s' * (table.width != 1)}"
    return f"{count} ({some(table.names, 5)})" if table.names else f"{count} and no header"
