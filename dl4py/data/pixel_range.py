"""Pictures are read as 0..1, and a model may have been trained on another range."""

from torch import Tensor

from dl4py.config.preprocessing import ImageScaler, MinMax, Preprocessing, Standardize
from dl4py.data.rows import Rows
from dl4py.errors import notice

_BYTE = 255.0
_FAR_ABOVE_ONE = 2


def white_for(pictures: Rows, saved: Preprocessing) -> float:
    """The value of a white pixel in what the model was trained on. A guess is announced."""
    if white := pictures.white or _known_white(saved):
        return white
    scaling, sizes = saved.features, [0.0]
    if isinstance(scaling, Standardize):
        sizes = [*scaling.mean, *scaling.std]
    elif isinstance(scaling, MinMax):
        sizes = [*scaling.max]
    white, other = (_BYTE, 1.0) if max(sizes) > _FAR_ABOVE_ONE else (1.0, _BYTE)
    notice(
        f"The model does not say what range its pixels had, so pictures go in as 0..{white:g}. "
        f"If it was another, such as 0..{other:g}, pass --white {other:g} (or set data.white)."
    )
    return white


def in_models_range(x: Tensor, rows: Rows, saved: Preprocessing) -> Tensor:
    """`x` is the features of `rows`. Arrays stay as they are, with a notice if they look unfit."""
    if rows.image_shape:
        white = white_for(rows, saved)
        return x if white == 1 else x * white
    if known := _known_white(saved):
        top = float(x.max())
        if top > _FAR_ABOVE_ONE * known or 0 < top <= 1 < known / _FAR_ABOVE_ONE:
            notice(
                f"{rows.source} has values up to {top:.3g}, but the model was trained on pixels "
                f"in 0..{known:g}; an array goes in as it is, so bring it to that range."
            )
    return x


def _known_white(saved: Preprocessing) -> float | None:
    scaling = saved.features
    return saved.white or (scaling.max_pixel if isinstance(scaling, ImageScaler) else None)
