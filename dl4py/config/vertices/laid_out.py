"""The vertices that work along time or space."""

from typing import ClassVar, Self

from dl4py.config.layers import Vertex
from dl4py.config.mistakes import Mistakes
from dl4py.config.shapes import (
    ANY,
    IMAGE,
    RANK_NAMES,
    SEQUENCE,
    ImageFormat,
    SequenceFormat,
    Shape,
    is_channels_last,
)
from dl4py.config.vertices.axes import Shapes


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
