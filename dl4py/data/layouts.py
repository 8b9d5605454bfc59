"""Rows, pictures and arrays, in the shape and the order of axes that an input takes."""

import math

from torch import Tensor

from dl4py.config.shapes import Shape
from dl4py.data.ports import Inlet
from dl4py.data.rows import Rows
from dl4py.errors import ConfigError


def laid_out(inlet: Inlet, rows: Rows, x: Tensor, categories: str = "") -> Tensor:
    """`x` is some of `rows`. `categories` says how a table came by its width."""
    shape, image = inlet.shape, inlet.image
    if not shape:
        return x
    if image and (rows.image_shape or x.ndim > 2):
        images = _pictures(inlet, rows, x) if rows.image_shape else _oriented(inlet, rows, x, image)
        return images if inlet.rank > 1 else images.flatten(1)
    if inlet.is_sequence:
        return _sequences(inlet, rows, x)
    given, wanted = x.shape[1:].numel(), math.prod(shape)
    if not wanted:
        return _oriented(inlet, rows, x, shape) if image else x.flatten(1)
    if given != wanted:
        remedy = "change setInputType" if image else f"set the first layer's nIn to {given}"
        if rows.columns and given > wanted:
            remedy += ", or name the columns that are no inputs in data.ignore"
        raise ConfigError(
            f"{rows.source} has {given} features in each {inlet.unit}{categories and ', as '}"
            f"{categories}, but {inlet.called} takes {wanted}; {remedy}"
        )
    return x.reshape(-1, *shape)


def oriented(x: Tensor, shape: Shape) -> Tensor | None:
    """The network's own layout if the sizes allow it, and else the other one, turned round."""
    if x.ndim == len(shape) and shape.features == 1:
        x = x.unsqueeze(-1 if shape.channels_last else 1)
    turned = x.movedim(1, -1) if shape.channels_last else x.movedim(-1, 1)
    return next((each for each in (x, turned) if shape.admits(each.shape[1:])), None)


def _oriented(inlet: Inlet, rows: Rows, x: Tensor, shape: Shape) -> Tensor:
    if (result := oriented(x, shape)) is None:
        raise ConfigError(
            f"{rows.source} has rows of shape {list(x.shape[1:])}, but {inlet.called} takes "
            f"[{shape.spelled(', ')}] ({shape.data_format}); reshape them, or change setInputType"
        )
    return result.contiguous()


def _pictures(inlet: Inlet, rows: Rows, x: Tensor) -> Tensor:
    assert inlet.image
    assert rows.image_shape
    pictures = x.reshape(-1, *rows.image_shape)
    pictures = pictures.movedim(1, -1) if inlet.image.channels_last else pictures
    return _oriented(inlet, rows, pictures, inlet.image)


def _sequences(inlet: Inlet, rows: Rows, x: Tensor) -> Tensor:
    """A flat row holds one step after another, and so a picture is read line by line."""
    assert inlet.shape
    if rows.image_shape:
        x = x.reshape(-1, *rows.image_shape).movedim(1, -1).flatten(1)
    if x.ndim > 2:
        return _oriented(inlet, rows, x, inlet.shape)
    given, width = x.shape[1], inlet.width or 1
    if given % width or (given == width and not inlet.vocabulary):
        raise ConfigError(
            f"{rows.source} has shape {list(x.shape)}, but {inlet.called} takes sequences; "
            f"give a list of arrays of shape [steps, {width}], even if there is only one"
        )
    return inlet.from_places(x.unflatten(1, (-1, width))).contiguous()
