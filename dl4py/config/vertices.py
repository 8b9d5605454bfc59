"""The vertices of a ComputationGraph. Axes count as in a batch, whose rows are axis 0."""

import math
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

from pydantic import Field

from dl4py.config.layers import Vertex
from dl4py.config.mistakes import Mistakes
from dl4py.config.preprocessors import Preprocessor
from dl4py.config.shapes import (
    ANY,
    IMAGE,
    RANK_NAMES,
    SEQUENCE,
    VOLUME,
    ImageFormat,
    SequenceFormat,
    Shape,
    is_channels_last,
)
from dl4py.config.spec import Count, Integer, Natural, Number, Positive, one_of

Shapes = Sequence[Shape | None]


def _resized(shape: Shape, sizes: Sequence[int]) -> Shape:
    resized = Shape(sizes)
    resized.channels_last = shape.channels_last
    return resized


def _along(shape: Shape, axis: int, size: int) -> Shape:
    return _resized(shape, [size if each == axis else old for each, old in enumerate(shape, 1)])


class Joining(Vertex):
    """A vertex of several inputs."""

    takes_several: ClassVar[bool] = True
    keeps_features: ClassVar[bool] = False
    remedy: ClassVar[str] = "give them the same shape"

    def sizes_clash(self, axis: int, sizes: set[int]) -> bool:
        """Whether the sizes that its inputs have along an axis cannot go together."""
        return len(sizes) > 1

    def arriving(self, shapes: Shapes) -> Shape | None:
        known = [shape for shape in shapes if shape]
        if not known or any(len(shape) != len(known[0]) for shape in known):
            return None
        return _resized(known[0], [max(sizes) for sizes in zip(*known, strict=True)])

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        if len(shapes) == 1:
            mistakes.note(f"{self.type} {self.name!r} has only one input; list its `inputs`.")
        known = [shape for shape in shapes if shape]
        if len(set(map(len, known))) > 1 or any(
            self.sizes_clash(axis, set(sizes) - {ANY})
            for axis, sizes in enumerate(zip(*known, strict=True), 1)
        ):
            listing = " and ".join(list(dict.fromkeys(shape.spelled() for shape in known))[:4])
            mistakes.at("inputs").add(f"have the shapes {listing}; {self.remedy}")


def _check_two(vertex: str, shapes: Shapes, mistakes: Mistakes) -> None:
    if len(shapes) != 2:
        mistakes.at("inputs").add(f"should be two for {vertex}, not {len(shapes)}")


class MergeVertex(Joining, names="MergeVertex"):
    remedy: ClassVar[str] = "a merge needs them to agree on all axes but one"

    merge_axis: Count | None = None
    """By default, that of the features or channels."""

    def _axis(self, shape: Shape | None) -> int:
        return self.merge_axis or (len(shape) if shape and shape.channels_last else 1)

    def arriving(self, shapes: Shapes) -> Shape | None:
        common = super().arriving(shapes)
        if common is None or (axis := self._axis(common)) > len(common):
            return common
        sizes = [shape[axis - 1] if shape else ANY for shape in shapes]
        return _along(common, axis, sum(sizes) if all(sizes) else ANY)

    def fed(self, shape: Shape | None) -> Self:
        return self.but(merge_axis=self._axis(shape))

    def sizes_clash(self, axis: int, sizes: set[int]) -> bool:
        return axis != self.merge_axis and len(sizes) > 1

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        _check_axes([self._axis(None)], self.arriving(shapes), mistakes.at("mergeAxis"))
        super().check(shapes, mistakes)


def _check_axes(axes: Sequence[int], shape: Shape | None, mistakes: Mistakes) -> None:
    if shape and (len(set(axes)) < len(axes) or max(axes, default=0) > len(shape)):
        mistakes.add(f"should name axes from 1 to {len(shape)}, each once")


class ElementWiseVertex(Joining, names="ElementWiseVertex"):
    """An axis of size 1 is broadcast."""

    op: Annotated[str, one_of("Add", "Subtract", "Product", "Average", "Max")]

    def arriving(self, shapes: Shapes) -> Shape | None:
        common = super().arriving(shapes)
        if common is None:
            return None
        unknown = [ANY] * len(common)
        each_axis = zip(*(shape or unknown for shape in shapes), strict=True)
        # Sizes of 1 say nothing about one that is unknown.
        return _resized(common, [max(set(sizes) - {1}, default=1) for sizes in each_axis])

    def sizes_clash(self, axis: int, sizes: set[int]) -> bool:
        return len(sizes - {1}) > 1

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        if self.op == "Subtract":
            _check_two("Subtract", shapes, mistakes)
        super().check(shapes, mistakes)


class StackVertex(Joining, names="StackVertex"):
    """Puts its inputs' rows one after another. Shorter sequences are padded at the end."""

    keeps_features: ClassVar[bool] = True


class L2Vertex(Joining, names="L2Vertex"):
    """The Euclidean distance between two inputs."""

    eps: Positive = 1e-8
    """The gradient divides by the distance, or by this if it is larger."""

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        _check_two(self.type, shapes, mistakes)
        super().check(shapes, mistakes)

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return Shape.of(1)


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
        return _along(shape, 1, max(self.last - self.first + 1, ANY)) if shape else None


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
        _check_axes(self.dimension, self.arriving(shapes), mistakes.at("dimension"))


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
        shape, each = self.arriving(shapes), math.prod(self.new_shape[1:])
        values = math.prod(shape) if shape else ANY
        if each > 0 and values % each and each % values and self.new_shape[0] == -1:
            mistakes.at("newShape").add(
                f"makes rows of {each:,} values out of rows of {values:,}; change its sizes"
            )

    def output_shape(self, shape: Shape | None) -> Shape | None:
        sizes = [max(size, ANY) for size in self.new_shape[1:]]
        return Shape.of(*sizes[:1], ANY) if len(sizes) == SEQUENCE else Shape.of(*sizes)


class LaidOut(Vertex):
    """A vertex along time or space. DL4J's own takes channels first only."""

    rank: ClassVar[int] = SEQUENCE

    data_format: SequenceFormat | None = None
    """By default, that of its input."""

    def laid_out(self, features: int = ANY) -> Shape:
        extent = [ANY] * (self.rank - 1)
        return Shape.of(features, *extent, channels_last=is_channels_last(self.data_format))

    @property
    def input_shape(self) -> Shape | None:
        return self.laid_out()

    def fed(self, shape: Shape | None) -> Self:
        arriving = shape if shape and len(shape) == self.rank else self.laid_out()
        return self.but(data_format=self.data_format or arriving.data_format)

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        shape = self.arriving(shapes)
        if shape and len(shape) == self.rank and shape.data_format != self.data_format:
            mistakes.add(
                f"{self.type} is set to {self.data_format}, but {shape.data_format} "
                f"{RANK_NAMES[self.rank]} reach it; leave out dataFormat, or use channels first"
            )


class LastTimeStepVertex(LaidOut, names="LastTimeStepVertex"):
    names_input_by: ClassVar[str | None] = "mask_array_input_name"

    mask_array_input_name: str | None = None
    """The network input whose mask says which step is each row's last."""

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return Shape.of(shape.features if shape else ANY)


class ReverseTimeSeriesVertex(LaidOut, names="ReverseTimeSeriesVertex"):
    names_input_by: ClassVar[str | None] = "mask_array_input_name"
    needs_input_name: ClassVar[bool] = False

    mask_array_input_name: str | None = None
    """The network input whose unmasked steps are reversed; with none, all steps are."""


class DuplicateToTimeSeriesVertex(LaidOut, names="DuplicateToTimeSeriesVertex"):
    """Its dataFormat is that of its output, and of the input that it names."""

    names_input_by: ClassVar[str | None] = "input_name"

    input_name: str | None = None
    """The network input whose length and mask the sequence takes."""

    @property
    def input_shape(self) -> Shape | None:
        return Shape.of(ANY)

    def beside(self, named_input: Shape | None, mistakes: Mistakes) -> Self:
        if named_input and len(named_input) != SEQUENCE:
            mistakes.at("inputName").add("should name an input that takes sequences")
        return self.fed(named_input)

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return self.laid_out(shape.features if shape else ANY)


class PoolHelperVertex(LaidOut, names="PoolHelperVertex"):
    """Drops an image's first row and column."""

    rank: ClassVar[int] = IMAGE

    data_format: ImageFormat | None = None

    def check(self, shapes: Shapes, mistakes: Mistakes) -> None:
        if (shape := self.arriving(shapes)) and 1 in shape.extent:
            mistakes.add(f"would leave nothing of a {shape.spelled()} image; remove it")
        super().check(shapes, mistakes)

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return shape.but(extent=[size and size - 1 for size in shape.extent]) if shape else None
