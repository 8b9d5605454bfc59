"""Layers that pad, crop or enlarge a sequence, an image or a volume."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from pydantic import field_validator

from dl4py.config.regularizers import Noise
from dl4py.config.spatial import (
    AXIS_NAMES,
    Margins,
    OnImages,
    OnVolumes,
    Sizes,
    Spatial,
    Validate,
    for_each_axis,
    listed,
)
from dl4py.config.spec import shown

_SIDES = {1: "before, after", 2: "top, bottom, left, right", 3: "before and after on each axis"}


class Bordered(Spatial):
    """A layer that changes both ends of each axis."""

    @field_validator("padding", "cropping", mode="wrap", check_fields=False)
    @classmethod
    def _for_each_side(cls, written: Any, validate: Validate) -> tuple[int, ...]:
        values, sides = validate(listed(written)), 2 * cls.axes
        if len(values) not in (1, cls.axes, sides):
            raise ValueError(
                f"should be one number, one for each axis, or [{_SIDES[cls.axes]}], "
                f"not {shown(written)}"
            )
        return tuple(value for value in values for _ in range(sides // len(values)))

    def margins(self, axis: int) -> tuple[int, int]:
        """The cells gained before and after."""
        raise NotImplementedError

    def resized(self, axis: int, size: int) -> int:
        return size + sum(self.margins(axis))


class ZeroPadding(Bordered):
    padding: Margins

    def margins(self, axis: int) -> tuple[int, int]:
        return self.padding[2 * axis], self.padding[2 * axis + 1]


class Cropping(Bordered):
    cropping: Margins = (0,)

    def margins(self, axis: int) -> tuple[int, int]:
        return -self.cropping[2 * axis], -self.cropping[2 * axis + 1]

    def objections(self, extent: Sequence[int]) -> Iterator[tuple[str, str]]:
        for axis, (name, size) in enumerate(zip(AXIS_NAMES[self.axes], extent, strict=True)):
            if size and self.resized(axis, size) < 1:
                yield "cropping", f"leaves nothing of the input's {name}, {size}; crop less"


class Upsampling(Spatial):
    size: Sizes
    """How often each cell is repeated."""
    drop_out: Noise | None = None

    @field_validator("size", mode="wrap")
    @classmethod
    def _for_each_axis(cls, written: Any, validate: Validate) -> tuple[int, ...]:
        return for_each_axis(written, validate, cls.axes)

    def resized(self, axis: int, size: int) -> int:
        return size * self.size[axis]


class ZeroPadding1D(ZeroPadding, names="ZeroPadding1D"):
    axes: ClassVar[int] = 1


class ZeroPadding2D(OnImages, ZeroPadding, names="ZeroPadding"):
    pass


class ZeroPadding3D(ZeroPadding, names="ZeroPadding3D"):
    axes: ClassVar[int] = 3


class Cropping1D(Cropping, names="Cropping1D"):
    axes: ClassVar[int] = 1


class Cropping2D(OnImages, Cropping, names="Cropping2D"):
    pass


class Cropping3D(Cropping, names="Cropping3D"):
    axes: ClassVar[int] = 3


class Upsampling1D(Upsampling, names="Upsampling1D"):
    axes: ClassVar[int] = 1


class Upsampling2D(OnImages, Upsampling, names="Upsampling2D"):
    pass


class Upsampling3D(OnVolumes, Upsampling, names="Upsampling3D"):
    pass
