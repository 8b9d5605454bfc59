"""Pooling over windows, and over whole sequences, images or volumes."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field

from dl4py.config.mistakes import Mistakes
from dl4py.config.regularizers import Noise
from dl4py.config.shapes import ANY, ConvolutionMode, Shape
from dl4py.config.spatial import (
    AXIS_NAMES,
    HELPER_KEYS,
    OnAnyRank,
    OnImages,
    OnSequences,
    OnVolumes,
    Sizes,
    Windowed,
    listed,
)
from dl4py.config.spec import Count, Integer, NonNegative, one_of

USUAL_EPS = 1e-8


class Subsampling(Windowed):
    inert_keys: ClassVar[tuple[str, ...]] = HELPER_KEYS

    kernel_size: Sizes = (1,)
    stride: Sizes = (2,)
    """It does not follow the kernel, as torch's does."""
    pooling_type: Annotated[str, one_of("MAX", "AVG")] = "MAX"
    drop_out: Noise | None = None

    def objections(self, extent: Sequence[int]) -> Iterator[tuple[str, str]]:
        yield from super().objections(extent)
        for name, window in zip(AXIS_NAMES[self.axes], self.windows, strict=True):
            if window.padding >= window.span:
                yield "padding", f"fills a whole window's {name}; use less than the kernelSize"
                return


class PlanarSubsampling(Subsampling):
    """DL4J's 1D and 2D layers share a class, which has more options than the 3D one."""

    pooling_type: Annotated[str, one_of("MAX", "AVG", "PNORM")] = "MAX"
    pnorm: Count | None = None
    eps: NonNegative = USUAL_EPS
    """The least that PNORM's gradient is divided by, under 0.9's rules."""
    avg_pool_include_pad_in_divisor: bool = False
    max_pool_include_pad: bool = False
    """Whether padding counts as zeros, which win over negative values, as in DL4J 0.9."""

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        if dl4j == "1.0":
            return {"drop_out": None}
        return {"avg_pool_include_pad_in_divisor": True, "max_pool_include_pad": True}

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        layer = super().settled(dl4j, mistakes)
        if self.pooling_type == "PNORM" and self.pnorm is None:
            mistakes.at("pnorm").add("is missing; PNORM needs it, as in `pnorm: 2`")
        if self.pooling_type != "MAX" or not self.may_pad:
            layer = layer.but(max_pool_include_pad=False)
        if dl4j == "0.9":
            return layer
        for key, is_set in (("dropOut", self.drop_out), ("eps", self.eps not in (0, USUAL_EPS))):
            if is_set:
                mistakes.note(f"{key} is ignored on a {self.type} layer, as in DL4J 1.0.")
        return layer.but(drop_out=None, eps=0.0)


class Subsampling1D(OnSequences, PlanarSubsampling, names="Subsampling1D"):
    kernel_size: Sizes = (2,)
    stride: Sizes = (1,)

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        if self.convolution_mode != "Causal":
            return super().settled(dl4j, mistakes)
        mistakes.note("Subsampling1D takes convolutionMode Causal for Truncate, as in DL4J.")
        return self.but(convolution_mode="Truncate").settled(dl4j, mistakes)


class Subsampling2D(OnImages, PlanarSubsampling, names="Subsampling"):
    pass


class Subsampling3D(OnVolumes, Subsampling, names="Subsampling3D"):
    convolution_mode: ConvolutionMode = "Same"

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        return {"convolution_mode": "Same"}


Dimensions = Annotated[
    tuple[Annotated[Integer, Field(ge=1, le=4)], ...], BeforeValidator(listed), Field(min_length=1)
]


class GlobalPooling(OnAnyRank, names="GlobalPooling"):
    keeps_features: ClassVar[bool] = False

    pooling_type: Annotated[str, one_of("MAX", "AVG", "SUM", "PNORM")] = "MAX"
    pnorm: Count = 2
    pooling_dimensions: Dimensions | None = None
    """The tensor's axes, the batch being 0. By default, all of those along time or space."""
    collapse_dimensions: bool = True

    def dimensions(self, axes: int) -> tuple[int, ...]:
        first = 1 if self.channels_last else 2
        return self.pooling_dimensions or tuple(range(first, first + axes))

    def fed(self, shape: Shape | None) -> Self:
        layer = super().fed(shape)
        if shape is None:
            return layer
        if layer.input_shape is None:
            # As in DL4J, vectors are taken for the steps of a sequence.
            return layer.but(data_format="NCW")
        usual = layer.but(pooling_dimensions=None)
        axes = len(layer.input_shape.extent)
        return usual if set(usual.dimensions(axes)) == set(layer.dimensions(axes)) else layer

    def objections(self, extent: Sequence[int]) -> Iterator[tuple[str, str]]:
        dimensions, last = self.dimensions(len(extent)), len(extent) + 1
        if len(set(dimensions)) < len(dimensions) or not set(dimensions) < set(range(1, last + 1)):
            yield "poolingDimensions", f"should name some of the axes 1 to {last}, each once"

    def output_shape(self, shape: Shape | None) -> Shape | None:
        if shape is None:
            return Shape.of(ANY) if self.collapse_dimensions else None
        pooled = self.dimensions(len(shape.extent))
        sizes = [
            1 if axis in pooled else size
            for axis, size in enumerate(shape, start=1)
            if not (axis in pooled and self.collapse_dimensions)
        ] or [ANY]
        features = sizes.pop(-1 if shape.channels_last else 0)
        return Shape.of(features, *sizes, channels_last=shape.channels_last)
