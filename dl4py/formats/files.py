"""Reading and writing files so that a failure is explained, and loses nothing."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dl4py.errors import ConfigError, nearest

LARGEST_TEXT = 16 * 2**20


def existing_file(path: str | os.PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if path.is_dir():
        raise ConfigError(f"{path} is a folder; give the path of a file")
    if not path.exists():
        neighbours = [other.name for other in path.parent.glob(f"*{path.suffix}")]
        match = nearest(path.name, neighbours)
        remedy = f"did you mean {path.with_name(match)}?" if match else "check the path"
        raise ConfigError(f"{path}: no such file; {remedy}")
    return path


def read_small(path: Path) -> bytes:
    """The bytes of a config or of source code."""
    with path.open("rb") as file:
        data = file.read(LARGEST_TEXT + 1)
    if len(data) > LARGEST_TEXT:
        raise ConfigError(
            f"{path} is over {LARGEST_TEXT >> 20} MB, too large for a config; check the path"
        )
    return data


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(
            f"{path} cannot be written ({error.strerror}); free some space or choose another place"
        ) from None


def unknown_suffix(path: Path, suffixes: Iterable[str]) -> ConfigError:
    *most, last = suffixes
    fault = f"dl4py writes no {path.suffix} files" if path.suffix else "the name has no suffix"
    return ConfigError(f"{path}: {fault}; end the name in {', '.join(most)} or {last}")


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def refuse_to_overwrite(output: Path | None, inputs: Iterable[object]) -> None:
    for source in inputs:
        is_file = isinstance(source, str | Path) and Path(source).expanduser().is_file()
        if (
            output
            and output.exists()
            and is_file
            and output.samefile(Path(str(source)).expanduser())
        ):
            raise ConfigError(f"{output} is one of the inputs; write the result to another file")
