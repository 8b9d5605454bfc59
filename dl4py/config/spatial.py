"""What layers along time or space share: a rank, a layout, and a window that slides."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import Field, field_validator

from dl4py.config.layers import Layer
from dl4py.config.mistakes import Mistakes
from dl4py.config.shapes import (
    ANY,
    ConvolutionMode,
    ImageFormat,
    SequenceFormat,
    Shape,
    VolumeFormat,
    is_channels_last,
)
from dl4py.config.spec import Integer, one_of, shown

# Far above real use. It keeps a damaged file from asking for terabytes of padding.
LARGEST_SIZE = 100_000

# One number for each axis. A single number stands for all of them.
Sizes = Annotated[
    tuple[Annotated[Integer, Field(ge=1, le=LARGEST_SIZE)], ...], Field(validate_default=True)
]
Margins = Annotated[
    tuple[Annotated[Integer, Field(ge=0, le=LARGEST_SIZE)], ...], Field(validate_default=True)
]
AnyFormat = Annotated[str, one_of("NCW", "NWC", "NCHW", "NHWC", "NCDHW", "NDHWC")]

AXIS_NAMES = {1: ("length",), 2: ("height", "width"), 3: ("depth", "height", "width")}
HELPER_KEYS = ("cudnnAllowFallback", "helperAllowFallback")


def listed(written: Any) -> list[Any]:
    return list(written) if isinstance(written, list | tuple) else [written]


Validate = Callable[[Any], tuple[int, ...]]


def for_each_axis(written: Any, validate: Validate, axes: int) -> tuple[int, ...]:
    values = validate(listed(written))
    if len(values) not in (1, axes):
        each = f", or [{', '.join(AXIS_NAMES[axes])}]" if axes > 1 else ""
        raise ValueError(f"should be one number{each}, not {shown(written)}")
    return values * (axes // len(values))


class Laid(Layer):
    """A layer that has to know where the channels are."""

    @property
    def channels_last(self) -> bool:
        return is_channels_last(getattr(self, "data_format", None))

    def laid_out(self, axes: int) -> Shape:
        features = getattr(self, "n_in", None) or ANY
        return Shape.of(features, *[ANY] * axes, channels_last=self.channels_last)

    def check(self, shapes: Sequence[Shape | None], mistakes: Mistakes) -> None:
        shape, wanted = self.arriving(shapes), self.input_shape
        if shape is None or wanted is None:
            return
        if shape.channels_last == wanted.channels_last:
            for key, text in self.objections(shape.extent):
                mistakes.at(key).add(text)
        elif "data_format" in type(self).model_fields:
            mistakes.at("dataFormat").add(
                f"is {wanted.data_format}, but its input is {shape.data_format}; leave it out, or "
                "give setInputType that format"
            )
        else:
            mistakes.add(
                f"{self.type} takes {wanted.data_format} only, but its input is "
                f"{shape.data_format}; put the channels first"
            )

    def objections(self, extent: Sequence[int]) -> Iterator[tuple[str, str]]:
        """Each key that does not suit an input of these sizes, and why."""
        return iter(())


class Spatial(Laid):
    """A layer for inputs of one rank. Without a `dataFormat`, it takes channels first."""

    axes: ClassVar[int]

    @property
    def input_shape(self) -> Shape:
        return self.laid_out(self.axes)

    def fed(self, shape: Shape | None) -> Self:
        layer = super().fed(shape)
        is_open = getattr(self, "data_format", "channels first") is None
        return layer.but(data_format=self._of_own_rank(shape).data_format) if is_open else layer

    def _of_own_rank(self, shape: Shape | None) -> Shape:
        """`shape`, unless it is unknown or a mistake."""
        return shape if shape and len(shape.extent) == self.axes else self.input_shape

    def output_shape(self, shape: Shape | None) -> Shape | None:
        shape = self._of_own_rank(shape)
        sizes = [size and self.resized(axis, size) for axis, size in enumerate(shape.extent)]
        return shape.but(getattr(self, "n_out", None), [max(size, ANY) for size in sizes])

    def resized(self, axis: int, size: int) -> int:
        return size


class OnSequences(Spatial):
    axes: ClassVar[int] = 1
    data_format: SequenceFormat | None = None


class OnImages(Spatial):
    axes: ClassVar[int] = 2
    data_format: ImageFormat | None = None


class OnVolumes(Spatial):
    axes: ClassVar[int] = 3
    data_format: VolumeFormat | None = None


class OnAnyRank(Laid):
    """A layer whose rank follows from its input. A flat image is taken as the image."""

    data_format: AnyFormat | None = None

    @property
    def input_shape(self) -> Shape | None:
        return self.laid_out(len(self.data_format) - 2) if self.data_format else None

    def fed(self, shape: Shape | None) -> Self:
        layer = super().fed(shape)
        if shape is None or (self.input_shape and len(self.input_shape) == len(shape)):
            return layer
        shape = shape.image or shape
        return layer.but(data_format=shape.data_format if shape.extent else None)


class Window(NamedTuple):
    """A kernel's course along one axis."""

    kernel: int
    stride: int
    padding: int
    dilation: int
    mode: str

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def keeps_places(self) -> bool:
        """Whether each cell of the output stands for the input's cell in the same place."""
        return self.stride == 1 and (self.mode in ("Same", "Causal") or self == STILL)

    def margins(self, size: int) -> tuple[int, int]:
        """The padding before and after. Same centres the windows, with an odd cell after."""
        if self.mode == "Causal":
            return self.span - 1, 0
        if self.mode != "Same":
            return self.padding, self.padding
        # What the last window overhangs. It has no branch on `size`, which may be symbolic.
        overhang = self.span - 1 - ((size - 1) % self.stride if self.stride > 1 else 0)
        if self.span >= self.stride:
            return overhang // 2, overhang - overhang // 2
        # Windows with gaps between them may leave cells over, and DL4J skips half of those first.
        lacking, spare = (abs(overhang) + overhang) // 2, (abs(overhang) - overhang) // 2
        return lacking // 2 - spare // 2, lacking - lacking // 2

    def room(self, size: int) -> int:
        """How far the window can move."""
        return size + sum(self.margins(size)) - self.span

    def positions(self, size: int) -> int:
        return self.room(size) // self.stride + 1


# The window along an axis of one cell.
STILL = Window(kernel=1, stride=1, padding=0, dilation=1, mode="Truncate")


class Windowed(Spatial):
    kernel_size: Sizes
    stride: Sizes = (1,)
    padding: Margins = (0,)
    dilation: Sizes = (1,)
    convolution_mode: ConvolutionMode = "Truncate"

    @field_validator("kernel_size", "stride", "padding", "dilation", mode="wrap")
    @classmethod
    def _for_each_axis(cls, written: Any, validate: Validate) -> tuple[int, ...]:
        return for_each_axis(written, validate, cls.axes)

    @property
    def windows(self) -> tuple[Window, ...]:
        settings = zip(self.kernel_size, self.stride, self.padding, self.dilation, strict=True)
        return tuple(Window(*each, self.convolution_mode) for each in settings)

    @property
    def may_pad(self) -> bool:
        return any(self.padding) or self.convolution_mode in ("Same", "Causal")

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        mode = self.convolution_mode
        if mode == "Causal" and self.axes > 1:
            mistakes.at("convolutionMode").add("Causal is for 1D layers; choose Same or Truncate")
        if mode in ("Same", "Causal") and any(self.padding):
            mistakes.note(f"padding is ignored under convolutionMode {mode}, as in DL4J.")
            return self.but(padding=(0,) * self.axes)
        return self

    def resized(self, axis: int, size: int) -> int:
        return self.windows[axis].positions(size)

    def objections(self, extent: Sequence[int]) -> Iterator[tuple[str, str]]:
        for name, window, size in zip(AXIS_NAMES[self.axes], self.windows, extent, strict=True):
            room = window.room(size)
            padded = f" ({size + 2 * window.padding} with its padding)" if window.padding else ""
            if size and room < 0:
                text = (
                    f"spans {window.span}, but the input's {name} is {size}{padded}; use a smaller "
                    "kernel, a larger input, or convolutionMode Same"
                )
                yield "kernelSize", text
                return
            if size and window.mode == "Strict" and room % window.stride:
                text = (
                    f"is Strict, but a kernel of {window.span} in strides of {window.stride} "
                    f"leaves {room % window.stride} over of the input's {name}, {size}{padded}; "
                    "change one of them, or choose Truncate"
                )
                yield "convolutionMode", text
                return
