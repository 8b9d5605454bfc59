"""The shape of one example, and the input types by which people state it."""

import math
from collections.abc import Sequence
from typing import Annotated, Self

from dl4py.config.spec import Count, Kind, one_of

# A size that is free to vary, as a sequence's length is.
ANY = 0

# How many axes an example has.
VECTOR, SEQUENCE, IMAGE, VOLUME = 1, 2, 3, 4
RANK_NAMES = {VECTOR: "vectors", SEQUENCE: "sequences", IMAGE: "images", VOLUME: "volumes"}

SequenceFormat = Annotated[str, one_of("NCW", "NWC")]
ImageFormat = Annotated[str, one_of("NCHW", "NHWC")]
VolumeFormat = Annotated[str, one_of("NCDHW", "NDHWC")]
ConvolutionMode = Annotated[str, one_of("Truncate", "Strict", "Same", "Causal")]

_SPATIAL_AXES = {SEQUENCE: "W", IMAGE: "HW", VOLUME: "DHW"}


def is_channels_last(data_format: str | None) -> bool:
    return bool(data_format and data_format.endswith("C"))


class Shape(tuple[int, ...]):
    """A tensor's sizes after the batch axis: [F], [F, T], [C, H, W] or [C, D, H, W].

    With `channels_last`, the features come after the other axes.
    """

    channels_last = False
    image: "Shape | None" = None
    """The image that a vector is known to hold."""
    steps_format: str | None = None
    """The layout of the sequences whose steps these vectors are."""

    @classmethod
    def of(cls, features: int, *extent: int, channels_last: bool = False) -> Self:
        shape = cls((*extent, features) if channels_last else (features, *extent))
        shape.channels_last = channels_last and bool(extent)
        return shape

    @classmethod
    def sequence(cls, features: int, data_format: str | None) -> Self:
        """Of any length."""
        return cls.of(features, ANY, channels_last=is_channels_last(data_format))

    @property
    def features(self) -> int:
        return self[-1 if self.channels_last else 0]

    @property
    def extent(self) -> tuple[int, ...]:
        """The sizes along time or space."""
        return self[:-1] if self.channels_last else self[1:]

    @property
    def data_format(self) -> str:
        """DL4J's name for the layout, such as NCHW."""
        axes = _SPATIAL_AXES.get(len(self), "")
        return f"N{axes}C" if self.channels_last else f"NC{axes}"

    def but(self, features: int | None = None, extent: Sequence[int] | None = None) -> Self:
        features = self.features if features is None else features
        extent = self.extent if extent is None else extent
        shape = self.of(features, *extent, channels_last=self.channels_last)
        shape.steps_format = None if extent else self.steps_format
        return shape

    def with_sizes(self, sizes: Sequence[int]) -> Self:
        """Other sizes, in the same layout."""
        shape = type(self)(sizes)
        shape.channels_last = self.channels_last
        return shape

    def along(self, axis: int, size: int) -> Self:
        """With another size on one axis. They count as in a batch, whose rows are axis 0."""
        return self.with_sizes([size if at == axis else old for at, old in enumerate(self, 1)])

    def admits(self, sizes: Sequence[int]) -> bool:
        return len(sizes) == len(self) and all(
            ANY in pair or pair[0] == pair[1] for pair in zip(self, sizes, strict=True)
        )

    def spelled(self, separator: str = "×") -> str:
        return separator.join(str(size or "any") for size in self)


class InputType(Kind):
    @property
    def shape(self) -> Shape:
        raise NotImplementedError


class Vectors(InputType, names="feedForward"):
    size: Count

    @property
    def shape(self) -> Shape:
        return Shape.of(self.size)


class Sequences(InputType, names="recurrent"):
    size: Count
    time_series_length: Count | None = None
    """Accepted as in DL4J, where sequences of any length pass all the same."""
    format: SequenceFormat = "NCW"

    @property
    def shape(self) -> Shape:
        return Shape.sequence(self.size, self.format)


class Images(InputType, names="convolutional"):
    height: Count
    width: Count
    channels: Count
    format: ImageFormat = "NCHW"

    @property
    def shape(self) -> Shape:
        channels_last = is_channels_last(self.format)
        return Shape.of(self.channels, self.height, self.width, channels_last=channels_last)


class FlatImages(InputType, names="convolutionalFlat"):
    height: Count
    width: Count
    channels: Count

    @property
    def shape(self) -> Shape:
        image = Shape.of(self.channels, self.height, self.width)
        flat = Shape.of(math.prod(image))
        flat.image = image
        return flat


class Volumes(InputType, names="convolutional3D"):
    depth: Count
    height: Count
    width: Count
    channels: Count
    format: VolumeFormat = "NCDHW"

    @property
    def shape(self) -> Shape:
        extent = (self.depth, self.height, self.width)
        return Shape.of(self.channels, *extent, channels_last=is_channels_last(self.format))
