"""Changing and checking the axes of a vertex's input."""

from collections.abc import Sequence

from dl4py.config.mistakes import Mistakes
from dl4py.config.shapes import Shape

Shapes = Sequence[Shape | None]


def resized(shape: Shape, sizes: Sequence[int]) -> Shape:
    new = Shape(sizes)
    new.channels_last = shape.channels_last
    return new


def along(shape: Shape, axis: int, size: int) -> Shape:
    return resized(shape, [size if each == axis else old for each, old in enumerate(shape, 1)])


def check_axes(axes: Sequence[int], shape: Shape | None, mistakes: Mistakes) -> None:
    if shape and (len(set(axes)) < len(axes) or max(axes, default=0) > len(shape)):
        mistakes.add(f"should name axes from 1 to {len(shape)}, each once")
