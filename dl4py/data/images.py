"""Pictures in folders, in lists, or named by a table. Pixels are scaled to 0..1."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dl4py.data.folders import classes_by_folder, files_in, folder_splits
from dl4py.data.matching import some
from dl4py.data.rows import Rows, Splits, from_reader
from dl4py.data.settings import Reading
from dl4py.data.tables.table import Table
from dl4py.errors import ConfigError, notice
from dl4py.formats.files import existing_file

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pgm", ".ppm", ".tif", ".tiff", ".webp")

Shape = tuple[int, ...]


def image_splits(folder: Path, reading: Reading, has_labels: bool = True) -> Splits:
    def read(part: Path) -> Rows:
        files = files_in(part, SUFFIXES, "picture")
        y = classes_by_folder(part, files) if has_labels else None
        names = np.array([file.relative_to(part).as_posix() for file in files])
        return replace(image_rows(str(part), files, y, reading), kept={"file": names})

    return folder_splits(folder, read) if has_labels else Splits(read(folder))


def is_picture_name(name: Any) -> bool:
    return isinstance(name, str | os.PathLike) and os.fspath(name).lower().endswith(SUFFIXES)


def as_pictures(source: Any) -> "list[Path | Image] | None":
    """If `source` is a picture's path or a PIL image, or a list of those."""
    items = source if isinstance(source, list | tuple) else [source]
    if not items or not all(is_picture_name(each) or hasattr(each, "getbands") for each in items):
        return None
    return [existing_file(each) if is_picture_name(each) else each for each in items]


def pictures_named(table: Table, position: int) -> list[Path]:
    """A column's files: from the table's folder, or else from the working one."""
    folder, files = Path(table.source).parent, []
    for name in table.texts(position).tolist():
        path = Path(name.replace("\\", "/")).expanduser()
        found = next((each for each in (folder / path, path) if each.is_file()), None)
        if found is None:
            fault = f"{name} is no file; give its path from the table's folder"
            raise table.bad_cell(position, name, fault)
        files.append(found)
    return files


def mention_pairing(pictures: Rows, other: str) -> None:
    """Nothing but their order ties a folder's pictures to the rows of another source."""
    if pictures.image_shape and "file" in (pictures.kept or {}) and other != pictures.source:
        assert pictures.kept
        notice(
            f"The pictures of {pictures.source} go with the rows of {other} in order "
            f"({some(pictures.kept['file'].tolist(), 3)}); a column of their paths is safer."
        )


def image_rows(source: str, files: "Sequence[Path | Image]", y: Any, reading: Reading) -> Rows:
    stated = reading.image_shape
    shape = stated or _read(files[0], None).shape

    def read(picks: NDArray[np.intp]) -> NDArray[np.float32]:
        images = np.empty((len(picks), *shape), np.float32)
        for image, pick in zip(images, picks, strict=True):
            own = _read(files[pick], stated)
            # A grey picture among coloured ones loses nothing.
            if own.shape[1:] != shape[1:] or len(own) > shape[0]:
                raise ConfigError(
                    f"{_called(files, pick)} has shape {list(own.shape)}, but {_called(files, 0)} "
                    f"has {list(shape)}; choose [channels, height, width] in data.image_shape, "
                    "or with --image-shape"
                )
            image[:] = own[::-1] if reading.bgr else own
        return images

    rows = from_reader(source, len(files), read, y).settled(reading.in_memory)
    return replace(rows, image_shape=shape, bgr=reading.bgr or None)


def _called(files: "Sequence[Path | Image]", index: int) -> str:
    return str(files[index]) if isinstance(files[index], Path) else f"picture {index}"


def _read(path: "Path | Image", shape: Shape | None) -> NDArray[np.float32]:
    from PIL import Image, ImageOps

    if not isinstance(path, Path):
        return pixels(ImageOps.exif_transpose(path), shape)
    try:
        with Image.open(path) as image:
            return pixels(ImageOps.exif_transpose(image), shape)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise ConfigError(f"{path} cannot be read as a picture; replace or remove it") from None


def pixels(image: "Image", shape: Shape | None) -> NDArray[np.float32]:
    """[channels, height, width], in the picture's own shape unless one is given."""
    is_deep = image.mode.startswith("I")  # 16 bits, which a conversion to 8 would clip
    channels = shape[0] if shape else 1 if is_deep or image.mode in ("1", "L", "LA") else 3
    image = image.convert("F" if is_deep else "L" if channels == 1 else "RGB")
    if shape:
        image = image.resize((shape[2], shape[1]))
    scaled = np.divide(np.asarray(image), 65535 if is_deep else 255, dtype=np.float32)
    planes = np.atleast_3d(scaled).transpose(2, 0, 1)
    return np.broadcast_to(planes, (channels, *planes.shape[1:]))
