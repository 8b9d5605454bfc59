"""The vertices of one input that work at any rank."""

import math
from typing import Annotated, ClassVar

from pydantic import Field

from dl4py.config.layers import Vertex
from dl4py.config.mistakes import Mistakes
from dl4py.config.preprocessors import Preprocessor
from dl4py.config.shapes import ANY, SEQUENCE, VOLUME, Shape
from dl4py.config.spec import Count, Integer, Natural, Number, Positive, one_of
from dl4py.config.vertices.axes import Shapes, check_axes


class UnstackVertex(Vertex, names="UnstackVertex"):
    part: Natural = Field(alias="from")
    stack_size: Count

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        if self.part >= self.stack_size:
            mistakes.at("from").add(f"counts from 0, so should be below {self.stack_size}")


class SubsetVertex(Vertex, names="SubsetVertex"):
    """Part of axis 1, both ends included."""

    keeps_features: ClassVar[bool] = False

    first: Natural = Field(alias="from")
    last: Natural = Field(alias="to")

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        shape = self.arriving(shapes)
        if self.last < self.first:
            mistakes.at("to").add(f"should be at least `from`, {self.first}")
        elif shape and ANY < shape[0] <= self.last:
            mistakes.at("to").add(f"is included and counts from 0, so should be below {shape[0]}")
        if shape and shape.channels_last:
            mistakes.note("A SubsetVertex cuts axis 1 even with channels last, as in DL4J.")

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return shape.along(1, max(self.last - self.first + 1, ANY)) if shape else None


class ScaleVertex(Vertex, names="ScaleVertex"):
    scale_factor: Number


class ShiftVertex(Vertex, names="ShiftVertex"):
    shift_factor: Number


class L2NormalizeVertex(Vertex, names="L2NormalizeVertex"):
    """x / max(‖x‖, eps)."""

    dimension: tuple[Count, ...] = ()
    """The axes of the norm; by default, all of an example's."""
    eps: Positive = 1e-8

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        check_axes(self.dimension, self.arriving(shapes), mistakes.at("dimension"))


class PreprocessorVertex(Vertex, names="PreprocessorVertex"):
    pre_processor: Preprocessor

    @property
    def reshaper(self) -> Preprocessor | None:
        return self.pre_processor


class ReshapeVertex(Vertex, names="ReshapeVertex"):
    keeps_features: ClassVar[bool] = False

    new_shape: Annotated[tuple[Integer, ...], Field(min_length=2, max_length=VOLUME + 1)]
    """With the rows first. One size may be -1."""
    reshape_order: Annotated[str, one_of("c", "f")] | None = None
    """Row-major or column-major; by default the first, except after some layers in 0.9."""
    mask_shape: Annotated[tuple[Integer, ...], Field(min_length=2)] | None = None

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        for key, sizes in ("newShape", self.new_shape), ("maskShape", self.mask_shape or ()):
            if [size for size in sizes if size < 1] not in ([], [-1]):
                mistakes.at(key).add("should hold positive sizes, and at most one -1")
                return
        shape, (rows, *of_row) = self.arriving(shapes), self.new_shape
        before, after = math.prod(shape) if shape else ANY, math.prod(of_row)
        # A row may be cut into several, or several be joined into one.
        if rows == -1 and before % after and after % before:
            mistakes.at("newShape").add(
                f"makes rows of {after:,} values out of rows of {before:,}; change its sizes"
            )

    def output_shape(self, shape: Shape | None) -> Shape | None:
        sizes = [max(size, ANY) for size in self.new_shape[1:]]
        return Shape.of(sizes[0], ANY) if len(sizes) == SEQUENCE else Shape.of(*sizes)
