"""A table's columns as numbers or as text, wherever the table came from."""

import math
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dl4py.data.tables import spelling
from dl4py.data.tables.spelling import COMMA, POINT, is_missing
from dl4py.errors import ConfigError, nearest, notice

_ROWS_AT_ONCE = 4096


class Cells(NamedTuple):
    """A column's text: each spelling once, in the order of appearance, and each row's index."""

    distinct: list[str]
    codes: NDArray[np.intp]

    def cleaned(self) -> "Cells":
        index_of: dict[str, int] = {}
        indices = [index_of.setdefault(clean(cell), len(index_of)) for cell in self.distinct]
        return Cells(list(index_of), np.array(indices)[self.codes])


class Table(ABC):
    """A bad cell is an error only once its column is asked for.

    `values` is [rows, columns]. It holds the `plain` columns, with NaN for a missing value.
    """

    decimal: str | None = None

    def __init__(
        self, source: str, names: Iterable[str] | None, values: NDArray[np.float64], plain: set[int]
    ) -> None:
        self.source = source
        self.names = None if names is None else tuple(map(clean, names))
        self.width: int = values.shape[1]
        self._values, self._plain = values, plain
        self._written: dict[int, Cells] = {}
        self.will_read: set[int] = set()
        """Columns whose text is to be read along with the next that is needed."""
        self._by_name: dict[str, list[int]] = {}
        for position, name in enumerate(self.names or ()):
            self._by_name.setdefault(_loosely(name), []).append(position)

    @abstractmethod
    def _read_cells(self, positions: list[int]) -> Iterable[Cells]: ...

    @abstractmethod
    def row(self, row: int) -> str:
        """What a message calls a row."""

    def __len__(self) -> int:
        return len(self._values)

    def named(self, name: str) -> list[int]:
        """The columns of that name or, failing that, of that name in another style."""
        similar = self._by_name.get(_loosely(name), [])
        return [i for i in similar if self.names and self.names[i] == name] or similar

    def position(self, column: str | int) -> int:
        """The position of a column, given by name or by position from 0 (-1 is the last)."""
        names = self.names or ()
        if isinstance(column, str):
            found = self.named(column)
            if len(found) > 1:
                raise ConfigError(
                    f"{self.source} has several columns named {column!r}: "
                    f"give the position of one, such as {found[0]} or {found[1]}"
                )
            if found:
                return found[0]
            if column.strip().removeprefix("-").isdecimal():
                column = int(column)
        if not isinstance(column, str) and -self.width <= column < self.width:
            return column % self.width
        remedy = f"give a position from 0 to {self.width - 1}"
        if not names:
            remedy = f"it has no header, so {remedy}"
        elif match := nearest(str(column), names):
            remedy = f"did you mean {match!r}?"
        else:
            remedy += f", or a name: {', '.join(names[:12])}{', ...' * (len(names) > 12)}"
        raise ConfigError(f"{self.source} has no column {column!r}: {remedy}")

    def fetch(self, positions: Iterable[int], as_text: Iterable[int] = ()) -> None:
        """Read in one pass the text that these columns will need."""
        if needed := ({*positions} - self._plain | {*as_text}) - self._written.keys():
            missing = sorted((needed | self.will_read) - self._written.keys())
            self._written.update(zip(missing, self._read_cells(missing), strict=True))

    def cells(self, position: int) -> Cells:
        self.fetch((), [position])
        return self._written[position]

    def written(self, position: int) -> NDArray[np.object_]:
        """The column exactly as it is written."""
        distinct, codes = self.cells(position)
        return np.array(distinct, object)[codes]

    def name_of(self, position: int) -> str:
        return (self.names and self.names[position]) or f"column_{position}"

    def tally(self, position: int) -> tuple[int, int]:
        """How many cells are numbers, and how many are words. A missing value is neither."""
        if position in self._plain:
            return int(np.isfinite(self._values[:, position]).sum()), 0
        distinct, codes = self.cells(position)
        kinds = np.array([2 if is_missing(cell) else _is_word(cell) for cell in distinct], int)
        numbers, words, _ = np.bincount(kinds[codes], minlength=3).tolist()
        return numbers, words

    def is_numeric(self, position: int) -> bool:
        numbers, words = self.tally(position)
        return numbers > 0 and not words

    def is_textual(self, position: int) -> bool:
        """Whether the column is mostly words, and not just True and False."""
        if position in self._plain or spelling.are_flags(self.cells(position).distinct):
            return False
        numbers, words = self.tally(position)
        return words > numbers

    def numbers(
        self, positions: Sequence[int], gaps: Collection[int] = (), coded: Collection[int] = ()
    ) -> NDArray[np.float64]:
        """The columns as [rows, len(positions)].

        Every cell must be a finite number, except that the columns in `gaps` give NaN for a missing
        one, and those in `coded` give the codes of their cleaned cells.
        """
        self.fetch(positions, coded)
        result = self._values.take(positions, axis=1)
        for index, position in enumerate(positions):
            if position in coded:
                result[:, index] = self.cells(position).cleaned().codes
            elif position not in self._plain:
                result[:, index] = self._spelled_numbers(position)
        full = [index for index, position in enumerate(positions) if position not in gaps]
        for start in range(0, len(self), _ROWS_AT_ONCE):
            for row, index in np.argwhere(np.isnan(result[start : start + _ROWS_AT_ONCE, full])):
                position = positions[full[index]]
                distinct, codes = self.cells(position)
                cell = distinct[codes[start + row]].strip()
                raise self.bad_cell(position, cell, _fault(cell))
        return result

    def texts(self, position: int) -> NDArray[np.str_]:
        """The column as it is written, without surrounding spaces. No cell may be empty."""
        distinct, codes = self.cells(position).cleaned()
        if "" in distinct:
            raise self.bad_cell(position, "", "the cell is empty: fill it, or remove the row")
        self.mention_twins(position, distinct)
        return np.array(distinct)[codes]

    def mention_twins(self, position: int, distinct: Iterable[str]) -> None:
        similar: dict[str | float, str] = {}
        for text in distinct:
            key = spelling.meaning(text)
            if key != "" and similar.setdefault(key, text) != text:
                twins = f"{similar[key]!r} and {text!r}"
                notice(f"{self.source}, {self.column(position)}: {twins} count as different values")
                return

    def _spelled_numbers(self, position: int) -> NDArray[np.float64]:
        """A column that pandas left as text: thousands, typographic signs, flags or a bad cell."""
        distinct, codes = self.cells(position)
        return np.fromiter(self._values_of(position, distinct), np.float64)[codes]

    def _values_of(self, position: int, distinct: list[str]) -> Iterator[float]:
        decimal = self.decimal or next(iter(spelling.decimal_marks(distinct)), None)
        are_flags = spelling.are_flags(distinct)
        for cell in map(str.strip, distinct):
            if is_missing(cell):
                yield math.nan
                continue
            value = cell.lower() == "true" if are_flags else spelling.number(cell, decimal or POINT)
            if value is None or not math.isfinite(value):
                raise self.bad_cell(position, cell, _fault(cell))
            if decimal is None and spelling.is_ambiguous(cell):
                raise self.bad_cell(position, cell, _ambiguity(cell))
            yield value

    def column(self, position: int) -> str:
        """What a message calls a column."""
        return column_called(self.names[position] if self.names else None, position)

    def bad_cell(self, position: int, cell: str, fault: str) -> ConfigError:
        """An error about the first row that has `cell` in a column."""
        distinct, codes = self.cells(position).cleaned()
        row = int(np.argmax(codes == distinct.index(clean(cell))))
        return ConfigError(f"{self.source}, {self.row(row)}, {self.column(position)}: {fault}")


def column_called(name: str | None, position: int) -> str:
    return f"column {name!r}" if name else f"column {position} (counting from 0)"


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _loosely(name: str) -> str:
    return clean(name).casefold().replace("_", " ")


def _is_word(cell: str) -> bool:
    return not spelling.is_number(cell) and cell.strip(" +-").lower() not in ("inf", "infinity")


def _fault(cell: str) -> str:
    if is_missing(cell):
        what = f"{cell!r} marks a missing value" if cell else "the cell is empty"
        return f"{what}: fill it in, or remove the row"
    if len(spelling.decimal_marks([cell])) == 1 and "e" not in cell.lower():
        return f"{cell[:60]!r} has another decimal mark than the rest: use the same one throughout"
    return f"{cell[:60]!r} is not a finite number: correct it, or leave out its row or column"


def _ambiguity(cell: str) -> str:
    whole, fraction = spelling.number(cell, POINT), spelling.number(cell, COMMA)
    return (
        f"{cell!r} could be {whole:g} or {fraction:g}: "
        "write numbers with decimal points and without thousands separators"
    )
