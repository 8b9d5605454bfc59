"""Folders with a file for each example, a subfolder for each class, and one for each split."""

import re
from collections.abc import Callable
from pathlib import Path

from dl4py.data.rows import Rows, Splits
from dl4py.data.settings import is_pattern
from dl4py.errors import ConfigError, notice

_SPLITS = (("train", "training"), ("validation", "valid", "val"), ("test", "testing"))
NUMBER = re.compile(r"\d+")


def are_files(path: Path) -> bool:
    return path.is_dir() or is_pattern(path)


def subfolders(folder: Path) -> dict[str, Path]:
    return {path.name.lower(): path for path in folder.iterdir() if path.is_dir()}


def folder_splits(folder: Path, read: Callable[[Path], Rows]) -> Splits:
    inside = subfolders(folder)
    train, validation, test = (
        next((inside[name] for name in names if name in inside), None) for names in _SPLITS
    )
    if not (train and (validation or test)):
        return Splits(read(train or folder))
    return Splits(read(train), *(read(part) if part else None for part in (validation, test)))


def files_in(folder: Path, suffixes: tuple[str, ...], kind: str) -> list[Path]:
    """At any depth, without the hidden ones. `kind` is what messages call one."""
    found = [
        path
        for entry in sorted(folder.iterdir())
        # A class's folder may be a link, which a search from above would not enter.
        for path in (sorted(entry.rglob("*")) if entry.is_dir() else [entry])
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    files = [path for path in found if path.name.lower().endswith(suffixes)]
    if not files:
        raise ConfigError(f"{folder} is a folder without {kind}s; give the path of a data file")
    if others := [path for path in found if not path.name.lower().endswith(suffixes)]:
        notice(
            f"{folder}: what is no {kind} is left out ({len(others)}, such as {others[0].name})."
        )
    return sorted(files, key=by_number)


def by_number(path: Path) -> tuple[str, ...]:
    """The order in which 2.png comes before 10.png."""
    return tuple(NUMBER.sub(lambda digits: digits[0].zfill(20), part) for part in path.parts)


def classes_by_folder(folder: Path, files: list[Path]) -> list[str] | None:
    places = [file.relative_to(folder).parts for file in files]
    loose = [place[0] for place in places if len(place) == 1]
    if loose and len(loose) < len(files):
        raise ConfigError(f"{folder / loose[0]} is in no class's folder; move or remove it")
    return None if loose else [place[0] for place in places]
