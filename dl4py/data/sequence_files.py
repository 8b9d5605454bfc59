"""A text file for each sequence, with a line for each step, as DataVec's readers have them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from dl4py.data.folders import NUMBER, by_number, files_in
from dl4py.data.places import Places
from dl4py.data.ports import Outlet
from dl4py.data.rows import Rows
from dl4py.data.sequences import last_labels
from dl4py.data.settings import WILDCARD
from dl4py.data.tables.lines import Lines
from dl4py.data.tables.plain import table_like
from dl4py.data.tables.records import find_dialect, sample
from dl4py.data.tables.roles import labels_of
from dl4py.data.tables.spelling import is_missing, is_number
from dl4py.data.tables.stacked import StackedTable
from dl4py.data.tables.text import TextTable
from dl4py.errors import ConfigError, each_notice_once

_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".csv.gz", ".tsv.gz")
_FILES_COMPARED = 5


@dataclass(frozen=True)
class Files:
    source: Path
    """A folder, or a pattern such as `train/%d.csv` or `train/*.csv`."""
    paths: list[Path]

    @classmethod
    def at(cls, source: Path) -> Self:
        """In the order of the numbers in their names."""
        paths = files_in(source, _SUFFIXES, "table") if source.is_dir() else _matching(source)
        return cls(source, paths)

    @property
    def folder(self) -> Path:
        return self.source if self.source.is_dir() else self.source.parent

    @property
    def names(self) -> list[str]:
        return [path.relative_to(self.folder).as_posix() for path in self.paths]

    def table(self, header: bool | None, expected: Collection[str] = ()) -> StackedTable:
        """All their lines, one file after another."""
        # A notice begins with its file, and what holds for one may well hold for thousands.
        with each_notice_once(gist=lambda message: message[-25:]):
            settled = self._have_header(expected) if header is None else None
            read = partial(TextTable, header=header, expected=expected, settled=settled)
            first = read(self.paths[0])
            others = [table_like(first, path, partial(read, path)) for path in self.paths[1:]]
        return StackedTable(str(self.source), [first, *others], self.names)

    def _have_header(self, expected: Collection[str]) -> bool:
        """A first line of a kind with the rest is no header if the files differ in it."""
        samples = list(map(_first_rows, self.paths[:_FILES_COMPARED]))
        kinds = {is_number(cell) for row in samples[0] for cell in row if not is_missing(cell)}
        if len(kinds) == 1 and any(rows[:1] != samples[0][:1] for rows in samples):
            return False
        return TextTable(self.paths[0], None, expected).has_header

    def partners_in(self, other: Self) -> Self:
        """For each file, the one of the same name there or, failing that, of the same number."""
        for key in (str, _last_number):
            own, theirs = (_keyed(files, key) for files in (self, other))
            if own and theirs and own.keys() & theirs.keys():
                for name in sorted(own.keys() ^ theirs.keys())[:1]:
                    lone, place = (own[name], other) if name in own else (theirs[name], self)
                    raise ConfigError(f"{lone} has no partner in {place.source}; add or remove one")
                return replace(other, paths=[theirs[name] for name in own])
        raise ConfigError(
            f"The files of {self.source} and {other.source} cannot be paired; "
            "give each pair the same name, or the same number"
        )


def _first_rows(path: Path) -> list[list[str]]:
    lines = Lines(path)
    return [row.cells for row in sample(path, lines, find_dialect(path, lines))]


def _matching(pattern: Path) -> list[Path]:
    parts = WILDCARD.split(pattern.name)
    wildcards = [".*" if part == "*" else r"\d+" for part in parts[1::2]]
    pairs = zip(parts[::2], [*wildcards, ""], strict=True)
    name = re.compile("".join(re.escape(text) + wildcard for text, wildcard in pairs))
    found = pattern.parent.glob("[!.]*")
    paths = [path for path in found if name.fullmatch(path.name) and path.is_file()]
    if not paths:
        raise ConfigError(f"No file matches {pattern}; %d stands for a number, and * for any text")
    return sorted(paths, key=by_number)


def _last_number(name: str) -> str:
    return "".join(NUMBER.findall(name)[-1:]).lstrip("0")


def _keyed(files: Files, key: Callable[[str], str]) -> dict[str, Path] | None:
    by_key = dict(zip(map(key, files.names), files.paths, strict=True))
    return by_key if len(by_key) == len(files.paths) else None


def with_label_files(
    rows: Rows, files: Files, label: tuple[str | int, ...], outlet: Outlet
) -> Rows:
    """A file has one line for its whole sequence, or one for each step."""
    is_one_line = len(_first_rows(files.paths[0])) == 1
    table = files.table(False if is_one_line else None, [n for n in label if isinstance(n, str)])
    y, names = labels_of(table, label, outlet.width)
    places = Places.of_lengths(table.lengths)
    if len(table) == len(places):
        return replace(rows, y=y, label_names=names)
    if rows.places and len(rows) == len(places) and not outlet.resizers:
        for index in (places.counts != rows.places.counts).nonzero()[:1, 0].tolist():
            raise ConfigError(
                f"{files.paths[index]} has {places.counts[index]} labels for a sequence of "
                f"{rows.places.counts[index]} steps; give all sequences a label for each step, "
                "or all just one"
            )
    if outlet.is_sequence:
        return replace(rows, y=y, label_names=names, label_places=places)
    return replace(rows, y=last_labels(table.source, y, places), label_names=names)
