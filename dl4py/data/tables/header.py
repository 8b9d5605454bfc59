"""Where a table starts, and whether its first row holds names."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from dl4py.data.tables.records import Dialect, Row, usual_count
from dl4py.data.tables.spelling import MISSING, is_missing, is_number
from dl4py.errors import ConfigError, notice

_YEARS = range(1900, 2100)


@dataclass(frozen=True)
class Start:
    header: Row | None
    rows: list[Row]
    """The data rows of the sample."""
    width: int


def find_start(
    path: Path, sample: list[Row], dialect: Dialect, header: bool | None, expected: Collection[str]
) -> Start:
    """Split a file's first rows into titles, a header and data. No row of numbers is a title."""
    if not sample:
        raise ConfigError(f"{path} is empty: give a file with rows of data")
    usual = usual_count(len(row.cells) for row in sample)
    width = max(row.used for row in sample if len(row.cells) == usual)
    fitting = [row for row in sample if row.used <= width <= len(row.cells)]
    numeric = _numeric_columns(fitting, width)
    top = _top_row(sample, fitting, numeric)
    titles, rows = sample[: sample.index(top)], sample[sample.index(top) :]
    if top not in fitting:
        raise ragged(path, top.line, len(top.cells), width)
    if header is None and any(cell in expected and not is_number(cell) for cell in top.cells):
        header = True
    if header is None:
        header = _is_header(path, top, [row for row in fitting if row.line > top.line], numeric)
    if titles:
        if not header and titles[-1].line == top.line - 1:
            _refuse_misfit_header(path, titles[-1], rows, dialect)
        notice(f"{path}: the table starts at line {top.line}; the text above it is skipped")
    if header and len(rows) == 1:
        raise ConfigError(f"{path} has a header but no rows: add data, or set data.header: false")
    if header and _are_units(rows[1], [row for row in fitting if row.line > rows[1].line], width):
        notice(f"{path}: line {rows.pop(1).line} is taken for the columns' units, and skipped")
    return Start(top, rows[1:], width) if header else Start(None, rows, width)


def ragged(path: Path, line: int, count: int, width: int) -> ConfigError:
    remedy = "add the missing ones" if count < width else "put text that holds separators in quotes"
    return ConfigError(
        f"{path}, line {line}: {count} cell{'s' * (count != 1)} where the table has {width}: "
        f"{remedy}, or remove the line"
    )


def _tally(cells: list[str]) -> tuple[int, int]:
    """How many cells are numbers, and how many are words. A missing value is neither."""
    kinds = [is_number(cell) for cell in cells if cell.lower() not in MISSING]
    return sum(kinds), len(kinds) - sum(kinds)


def _numeric_columns(rows: list[Row], width: int) -> list[int]:
    later = rows[len(rows) // 2 :]
    tallies = (_tally([row.cells[i] for row in later]) for i in range(width))
    return [i for i, (numbers, words) in enumerate(tallies) if numbers > words]


def _top_row(sample: list[Row], fitting: list[Row], numeric: list[int]) -> Row:
    """The header if there is one, or else the first row of data."""
    if not numeric:
        return next((row for row in fitting if row.used > 1), fitting[0])
    fitting_lines = {row.line for row in fitting}
    candidates: list[tuple[tuple[int, int], Row]] = []
    for previous, row in zip([sample[0], *sample], sample, strict=False):
        fits = row.line in fitting_lines
        numbers, words = _tally([row.cells[i] for i in numeric] if fits else row.cells)
        if numbers > words or (not fits and numbers >= max(len(numeric), 2)):
            break
        if fits and (row.used > 1 or words or len(row.cells) == 1):
            # Group names repeat or leave gaps, and export details end with an empty line.
            after_gap = row.line if row.line > previous.line + 1 else 0
            candidates.append(((len(set(row.cells) - {""}), after_gap), row))
            if not words and row.cells[0] and row.used == len(row.cells):
                break  # a row of data whose numbers are missing
    if not candidates:
        return row
    best = max(candidates, key=lambda candidate: candidate[0])[1]
    is_detail = best.used <= 2 and best.used * 2 <= row.used and best.line + 1 < row.line
    return row if is_detail else best


def _is_header(path: Path, top: Row, below: list[Row], numeric: list[int]) -> bool:
    if not below:
        return not _tally(top.cells)[0]
    numbers, words = _tally([top.cells[i] for i in numeric])
    if not numeric:
        if any(a == b != "" for row in below for a, b in zip(top.cells, row.cells, strict=False)):
            return False
    elif not numbers:
        return words > 0
    elif not _counts_up(top, below):
        if numbers > words:
            return False
        raise _undecided(path, top)
    elif all(any(_is_whole(row.cells[i]) for row in below) for i in _numbered(top)):
        if len(_numbered(top)) == 1:
            return False
        raise _undecided(path, top)
    notice(f"{path}: line {top.line} is taken for column names; if not, set data.header: false")
    return True


def _are_units(row: Row, below: list[Row], width: int) -> bool:
    """Whether the row under a header has text over the numbers, and nothing that data has."""
    if not row.used <= width <= len(row.cells) or _numbered(row):
        return False
    if any(a == b != "" for other in below for a, b in zip(row.cells, other.cells, strict=False)):
        return False
    over_numbers = [row.cells[i] for i in _numeric_columns(below, width)]
    if not any(over_numbers) or any(is_missing(c) and c not in ("", "-") for c in over_numbers):
        return False
    # A name beside dashes, or beside a single word, may be data that lacks its numbers.
    words = _tally(over_numbers)[1]
    return words > 1 or words == _tally(row.cells)[1]


def _numbered(row: Row) -> list[int]:
    return [i for i, cell in enumerate(row.cells) if is_number(cell)]


def _is_whole(cell: str) -> bool:
    return cell.removeprefix("-").isdecimal()


def _counts_up(top: Row, below: list[Row]) -> bool:
    """Whether the numbers in `top` are 0, 1, 2, ..., as pandas names columns, or a run of years."""
    numbers = [top.cells[i] for i in _numbered(top)]
    first = next((year for year in _YEARS if str(year) == numbers[0] and len(numbers) > 1), 0)
    if numbers != [str(first + i) for i in range(len(numbers))]:
        return False
    return all(row.cells != top.cells for row in below)


def _undecided(path: Path, top: Row) -> ConfigError:
    shown = ", ".join(top.cells[:5])[:80] + (", ..." if top.used > 5 else "")
    return ConfigError(
        f"{path}, line {top.line}: ({shown}) could be column names or data: "
        "set data.header to true or false"
    )


def _refuse_misfit_header(path: Path, above: Row, rows: list[Row], dialect: Dialect) -> None:
    """A line right above a table without a header may be its header, and not a title."""
    width = rows[0].used
    if above.used > 1 and dialect.delimiter != " ":
        raise ragged(path, above.line, len(above.cells), width)
    if dialect.delimiter == "," and width == 2 and all(map(_is_whole, rows[0].cells)):
        raise ConfigError(
            f"{path}, line {rows[0].line}: {','.join(rows[0].cells)} could be one number or two: "
            "write decimal points, or give each column a name"
        )
