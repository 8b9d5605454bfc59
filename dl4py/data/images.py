"""Folders of pictures, with a subfolder for each class. Pixels are scaled to 0..1."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dl4py.data.folders import classes_by_folder, files_in, folder_splits
from dl4py.data.rows import Rows, Splits, from_reader
from dl4py.data.settings import Reading
from dl4py.errors import ConfigError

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


def image_rows(source: str, files: list[Path], y: Any, reading: Reading) -> Rows:
    stated = reading.image_shape
    shape = stated or _read(files[0], None).shape

    def read(picks: NDArray[np.intp]) -> NDArray[np.float32]:
        images = np.empty((len(picks), *shape), np.float32)
        for image, pick in zip(images, picks, strict=True):
            own = _read(files[pick], stated)
            # A grey picture among coloured ones loses nothing.
            if own.shape[1:] != shape[1:] or len(own) > shape[0]:
                raise ConfigError(
                    f"{files[pick]} has shape {list(own.shape)}, but {files[0].name} has "
                    f"{list(shape)}; choose [channels, height, width] in data.image_shape"
                )
            image[:] = own[::-1] if reading.bgr else own
        return images

    rows = from_reader(source, len(files), read, y).settled(reading.in_memory)
    return replace(rows, image_shape=shape, bgr=reading.bgr or None)


def _read(path: Path, shape: Shape | None) -> NDArray[np.float32]:
    from PIL import Image, ImageOps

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
