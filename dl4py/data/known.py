"""The data sets that have a name. Images arrive as rows, scaled to 0..1."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path

from dl4py.config.spec import fold
from dl4py.data.idx import read_idx
from dl4py.data.rows import Rows, Splits
from dl4py.errors import ConfigError, notice

PACKAGED = Path(__file__).with_name("packaged")

DIGITS = tuple("0123456789")
GARMENTS = (
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
)
_IDX_FILES = [
    f"{part}-{content}-ubyte"
    for part in ("train", "t10k")
    for content in ("images-idx3", "labels-idx1")
]


def _packaged(name: str, largest: float, image_shape: tuple[int, ...] | None = None) -> Splits:
    header, *cells = np.loadtxt(PACKAGED / f"{name}.csv", dtype=str, delimiter=",").tolist()
    table = np.array(cells)
    x = torch.from_numpy(table[:, :-1].astype(np.float64) / largest)
    return Splits(Rows(name, x, table[:, -1], tuple(header[:-1]), (header[-1],), None, image_shape))


def _torchvision_images(name: str, class_names: tuple[str, ...]) -> Splits:
    arrays = [read_idx(path) for path in _find_or_download(name)]
    train, test = (
        Rows(
            name,
            torch.from_numpy(np.divide(images, 255, dtype=np.float32)).flatten(1),
            labels.astype(np.int64),
            class_names=class_names,
            image_shape=(1, *images.shape[1:]),
        )
        for images, labels in (arrays[:2], arrays[2:])
    )
    return Splits(train, test=test)


def known_data_set(source: str) -> Callable[[], Splits] | None:
    return next((load for name, load in KNOWN.items() if fold(name) == fold(source)), None)


def data_folders() -> list[Path]:
    """Where data sets are looked for. The last is where they are downloaded to."""
    own, cache = os.environ.get("DL4PY_DATA"), user_cache_path("dl4py")
    return [Path(own).expanduser(), cache] if own else [cache]


def _find_or_download(name: str) -> list[Path]:
    cache = data_folders()[-1]
    for root in data_folders():
        if files := _files_in(root / name / "raw"):
            return files

    import torchvision.datasets

    notice(f"Downloading {name} to {cache}.")
    with suppress(RuntimeError, OSError):
        getattr(torchvision.datasets, name)(cache, download=True)
        if files := _files_in(cache / name / "raw"):
            return files
    raise ConfigError(
        f"{name} could not be downloaded; put its four files in FOLDER/{name}/raw "
        "and set DL4PY_DATA to FOLDER"
    )


def _files_in(folder: Path) -> list[Path] | None:
    """torchvision keeps the archives and unpacks them; a read-only folder may have either."""
    for suffix in ("", ".gz"):
        files = [folder / (name + suffix) for name in _IDX_FILES]
        if all(file.is_file() for file in files):
            return files
    return None


KNOWN: dict[str, Callable[[], Splits]] = {
    "digits": partial(_packaged, "digits", largest=16, image_shape=(1, 8, 8)),
    "fashion-mnist": partial(_torchvision_images, "FashionMNIST", GARMENTS),
    "iris": partial(_packaged, "iris", largest=1),
    "mnist": partial(_torchvision_images, "MNIST", DIGITS),
}
