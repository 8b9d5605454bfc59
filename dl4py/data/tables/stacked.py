"""Several tables with the same columns, seen as one."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from dl4py.data.matching import some
from dl4py.data.tables.table import Cells, Table
from dl4py.errors import ConfigError


class StackedTable(Table):
    """The columns are in the first one's order."""

    def __init__(self, source: str, parts: Sequence[Table], part_names: Sequence[str]) -> None:
        self._parts = [(part, _order(part, parts[0])) for part in parts]
        self.part_names = part_names
        self.lengths = [len(part) for part in parts]
        self.part_of_row = np.arange(len(parts)).repeat(self.lengths)
        values = np.concatenate([part._values[:, order] for part, order in self._parts])
        plain = {
            position
            for position in range(parts[0].width)
            if all(order[position] in part._plain for part, order in self._parts)
        }
        super().__init__(source, parts[0].names, values, plain)

    def row(self, row: int) -> str:
        index = self.part_of_row[row]
        start = int(np.searchsorted(self.part_of_row, index))
        return f"{self.part_names[index]}, {self._parts[index][0].row(row - start)}"

    def _read_cells(self, positions: list[int]) -> Iterator[Cells]:
        for part, order in self._parts:
            part.fetch((), [order[position] for position in positions])
        for position in positions:
            index_of: dict[str, int] = {}
            codes = [
                np.array([index_of.setdefault(cell, len(index_of)) for cell in distinct])[own]
                for distinct, own in (part.cells(order[position]) for part, order in self._parts)
            ]
            yield Cells(list(index_of), np.concatenate(codes))

    def _spelled_numbers(self, position: int) -> NDArray[np.float64]:
        """Each part has a decimal mark of its own."""
        columns = ((part, [order[position]]) for part, order in self._parts)
        return np.concatenate([part.numbers(own, gaps=own)[:, 0] for part, own in columns])


def _order(part: Table, first: Table) -> list[int]:
    """Where `part` has each of the first one's columns."""
    in_order = list(range(part.width))
    if (part.width, part.names) == (first.width, first.names):
        return in_order
    order = [position for name in first.names or () for position in part.named(name)]
    if part.width != first.width or sorted(order) != in_order:
        raise ConfigError(
            f"{part.source} has {_columns(part)}, but {first.source} has "
            f"{_columns(first)}: give all of them the same columns"
        )
    return order


def _columns(table: Table) -> str:
    count = f"{table.width} column{'s' * (table.width != 1)}"
    return f"{count} ({some(table.names, 5)})" if table.names else f"{count} and no header"
