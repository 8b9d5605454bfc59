"""Rows as grids of grey images. Each function returns a Pillow image."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from dl4py.errors import ConfigError
from dl4py.formats.files import atomic_write
from dl4py.nn import Network

Shape = tuple[int, int]

MOST_PIXELS = 2**26
SMALLEST_SIDE = 56
BORDER_GREY = 128


def grid(
    rows: Any,
    shape: Shape | None = None,
    columns: int | None = None,
    limits: tuple[float, float] | None = None,
) -> Image.Image:
    """One image for each row, square unless `shape` gives height and width.

    `limits` are the values shown as black and white; by default, 0 and 1 or the extremes
    beyond them. Small images are enlarged.
    """
    x = _matrix(rows)
    height, width = _checked_shape(x.shape[1], shape)
    columns = min(columns or math.ceil(math.sqrt(len(x))), len(x))
    zoom = math.ceil(SMALLEST_SIDE / max(height, width))
    down, across = zoom * height + 1, zoom * width + 1
    if len(x) * down * across > MOST_PIXELS:
        raise ConfigError(f"{len(x):,} images are too many for one picture; show fewer")
    low, high = limits or (min(0.0, float(x.min())), max(1.0, float(x.max())))
    greys = (255 * (x - low) / (high - low)).clamp(0, 255).round().byte().view(-1, height, width)

    size = (columns * across + 1, math.ceil(len(x) / columns) * down + 1)
    picture = Image.new("L", size, BORDER_GREY)
    for index, grey in enumerate(greys.numpy()):
        line, column = divmod(index, columns)
        tile = Image.fromarray(grey.repeat(zoom, 0).repeat(zoom, 1))
        picture.paste(tile, (column * across + 1, line * down + 1))
    return picture


def filters(
    net: Network, count: int = 100, shape: Shape | None = None, columns: int | None = None
) -> Image.Image:
    """The weights of the first layer's first `count` units, each to its own scale. 0 is grey."""
    weights = _matrix(next(w for w in net.parameters() if w.ndim > 1)[:count])
    largest = weights.abs().amax(1, keepdim=True).clamp(min=1e-30)
    return grid(weights / largest, shape, columns, limits=(-1.0, 1.0))


def comparison(
    originals: Any, reconstructions: Any, shape: Shape | None = None, columns: int = 20
) -> Image.Image:
    """Lines of originals, each above a line of their reconstructions."""
    both = torch.stack([_matrix(originals), _matrix(reconstructions)])
    low, high = min(0.0, float(both[0].min())), max(1.0, float(both[0].max()))
    columns = min(columns, both.shape[1])
    both = torch.nn.functional.pad(both, (0, 0, 0, -both.shape[1] % columns), value=low)
    by_line = both.unflatten(1, (-1, columns)).transpose(0, 1)
    return grid(by_line.flatten(0, 2), shape, columns, (low, high))


def write_png(picture: Image.Image, path: Path) -> None:
    with atomic_write(path) as file:
        picture.save(file, "PNG")


def _matrix(rows: Any) -> Tensor:
    x = rows.detach().cpu() if isinstance(rows, Tensor) else torch.tensor(np.asarray(rows))
    return x.flatten(1).float()


def _checked_shape(size: int, shape: Shape | None) -> Shape:
    height, width = shape or (math.isqrt(size),) * 2
    if height * width != size:
        wanted = f"{height}x{width}" if shape else "square"
        raise ConfigError(
            f"Rows of {size} values make no {wanted} image; give their shape, such as 1x{size}"
        )
    return height, width
