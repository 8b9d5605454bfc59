"""Checking the axes that a vertex names."""

from collections.abc import Sequence

from dl4py.config.mistakes import Mistakes
from dl4py.config.shapes import Shape

Shapes = Sequence[Shape | None]


def check_axes(axes: Sequence[int], shape: Shape | None, mistakes: Mistakes) -> None:
    if shape and (len(set(axes)) < len(axes) or max(axes, default=0) > len(shape)):
        mistakes.add(f"should name axes from 1 to {len(shape)}, each once")
