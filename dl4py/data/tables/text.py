"""Tables in delimited text: CSV, TSV, semicolons or spaces, as people and programs save them."""

import io
from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4py.data.tables import spelling
from dl4py.data.tables.header import Start, find_start, ragged
from dl4py.data.tables.lines import Lines
from dl4py.data.tables.records import Dialect, Row, find_dialect, is_comment, records, sample
from dl4py.data.tables.spelling import COMMA, MISSING, POINT
from dl4py.data.tables.table import Cells, Table
from dl4py.errors import ConfigError, notice

if TYPE_CHECKING:
    import pandas as pd

CHARACTERS_AT_ONCE = 2**22
_SWAP_MARKS = str.maketrans(",.", ".,")
_MISSING_CELLS = ["NaN", *MISSING, *map(str.upper, MISSING), *map(str.title, MISSING)]


class TextTable(Table):
    """The table in a file. One pass reads its numbers, and another any text that is asked for.

    With `header=None` the content says whether there is a header, helped by `expected` names,
    unless files of the same kind have `settled` that.
    """

    def __init__(
        self,
        path: Path,
        header: bool | None = None,
        expected: Collection[str] = (),
        settled: bool | None = None,
    ) -> None:
        self._path, self._lines = path, Lines(path)
        self.dialect = dialect = find_dialect(path, self._lines)
        first_rows = sample(path, self._lines, dialect)
        known = settled if header is None else header
        self._start = start = find_start(path, first_rows, dialect, known, expected)
        self.has_header = start.header is not None
        names = start.header.cells[: start.width] if start.header else None
        if names is None and header is None:
            names = _names_in_comment(self._lines, start, dialect)
        self.decimal = _decimal(path, start, dialect)

        # An array grows in place, where joining the parts would take twice the memory.
        values, self._line_numbers = array("d"), array("q")
        plain = list(range(start.width))
        for line_numbers, text in self._parts():
            part = np.zeros((len(line_numbers), start.width))
            if plain:
                frame = self._parse(text, len(part), plain, as_text=False).select_dtypes("number")
                numeric = np.array(frame.columns, int)
                part[:, numeric] = frame.to_numpy(np.float64)
                plain = numeric[np.count_nonzero(np.isinf(part), axis=0)[numeric] == 0].tolist()
            values.frombytes(part.tobytes())
            self._line_numbers.extend(line_numbers)
        matrix = np.frombuffer(values).reshape(-1, start.width)
        super().__init__(str(path), names, matrix, set(plain))

    def row(self, row: int) -> str:
        return f"line {self._line_numbers[row]}"

    def _read_cells(self, positions: list[int]) -> Iterator[Cells]:
        indices: list[dict[str, int]] = [{} for _ in positions]
        codes = [array("q") for _ in positions]
        for line_numbers, text in self._parts():
            frame = self._parse(text, len(line_numbers), positions, as_text=True)
            for position, index_of, so_far in zip(positions, indices, codes, strict=True):
                cells = frame[position].tolist()
                so_far.extend([index_of.setdefault(cell, len(index_of)) for cell in cells])
        if len(codes[0]) != len(self):
            raise ConfigError(f"{self._path} changed while it was read: try again")
        for index_of, column in zip(indices, codes, strict=True):
            yield Cells(list(index_of), np.frombuffer(column, np.int64))

    def _parts(self) -> Iterator[tuple[list[int], str]]:
        """The data rows' line numbers, and their text. pandas would pad a short row in silence."""
        path, dialect = self._path, self.dialect
        first, width = self._start.rows[0].line, self._start.width
        numbers: list[int] = []
        texts, size = [], 0
        for number, text, count in records(path, self._lines, dialect):
            if number < first:
                continue
            fits = count == width or (count > width and Row(0, dialect.cells(text)).used <= width)
            if ("#" in text or not fits) and is_comment(text, fits):
                continue
            if not fits:
                raise ragged(path, number, count, width)
            numbers.append(number)
            texts.append(text)
            size += len(text)
            # pandas pays for each column of each part, so a wide table needs larger parts.
            if size > CHARACTERS_AT_ONCE and len(numbers) > min(width, 500):
                yield numbers, "\n".join(texts)
                numbers, texts, size = [], [], 0
        if numbers:
            yield numbers, "\n".join(texts)

    def _parse(
        self, text: str, rows: int, positions: Sequence[int], as_text: bool
    ) -> "pd.DataFrame":
        import pandas as pd

        body, delimiter = text.encode(), self.dialect.delimiter
        options: dict[str, Any] = {"dtype": object, "na_filter": False}
        if not as_text:
            options = {"na_values": _MISSING_CELLS, "keep_default_na": False}
            # From 3.1 on pandas rounds correctly unasked, and warns if asked.
            if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
                options["float_precision"] = "round_trip"
            # pandas' decimal="," would still read the 1.234 of a thousand as a fraction.
            if self.decimal == COMMA:
                body = body.translate(bytes.maketrans(b",.", b".,"))
                delimiter = delimiter.translate(_SWAP_MARKS)
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=delimiter,
            quotechar=self.dialect.quote,
            skipinitialspace=True,
            header=None,
            usecols=list(positions),
            low_memory=False,
            **options,
        )
        if len(frame) != rows:
            raise ConfigError(f"{self._path}: its quotes hide where rows end: save it again as CSV")
        return frame


def _names_in_comment(lines: Lines, start: Start, dialect: Dialect) -> list[str] | None:
    """numpy.savetxt writes its header as a comment, right above the first row."""
    first = start.rows[0].line
    above = next(islice(lines, first - 2, None)).strip() if first > 1 else ""
    (text,) = dialect.tidy([above.removeprefix("#")])
    names = dialect.cells(text) if above.startswith("#") else []
    return names if len(names) == start.width and not any(map(spelling.is_number, names)) else None


def _decimal(path: Path, start: Start, dialect: Dialect) -> str | None:
    """The decimal mark, if the first rows prove one and only one."""
    cells = dict.fromkeys(cell for row in start.rows for cell in row.cells)
    marks = spelling.decimal_marks(cells)
    if len(marks) == 1:
        return marks[0]
    doubtful = (cell for cell in cells if POINT in cell and spelling.is_ambiguous(cell))
    if (marks or dialect.delimiter == ";") and (cell := next(doubtful, None)):
        notice(f"{path}: the point in {cell} is taken for a decimal point, and not for thousands")
    return None
