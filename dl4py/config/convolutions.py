"""Convolutions, and the losses that score each cell of an image or a volume."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from dl4py.config.activations import IDENTITY, Activation
from dl4py.config.layers import Parameterless, Piece, Scored, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.shapes import Shape
from dl4py.config.spatial import (
    AXIS_NAMES,
    HELPER_KEYS,
    OnImages,
    OnSequences,
    OnVolumes,
    Sizes,
    Windowed,
)
from dl4py.config.spec import Count, one_of


class Filters(NamedTuple):
    """A weight array in DL4J's layout, with the fans that DL4J initializes it by."""

    name: str
    shape: tuple[int, ...]
    fan_in: float
    fan_out: float


class Convolution(Windowed, WeightedLayer):
    inert_keys: ClassVar[tuple[str, ...]] = (
        *HELPER_KEYS,
        *("cudnnAlgoMode", "cudnnFwdMode", "cudnnBwdFilterMode", "cudnnBwdDataMode"),
    )

    has_bias: bool = True

    def filters(self) -> tuple[Filters, ...]:
        return (self.sliding((self.n_out, self.fan_in, *self.kernel_size), self.n_out),)

    def sliding(self, shape: tuple[int, ...], outputs: int) -> Filters:
        cells = math.prod(self.kernel_size)
        fan_out = outputs * cells / math.prod(self.stride)
        return Filters("weight", shape, self.fan_in * cells, fan_out)

    def pieces(self) -> tuple[Piece, ...]:
        """Unlike a Dense layer's, the bias comes first."""
        weights = tuple(Piece(each.name, each.shape, "weight") for each in self.filters())
        return (Piece("bias", (self.n_out,), "bias"), *weights) if self.has_bias else weights

    def check(self, shapes: Sequence[Shape | None], mistakes: Mistakes) -> None:
        super().check(shapes, mistakes)
        if self.activation.type == "SOFTMAX" and not self.channels_last:
            mistakes.note(
                f"SOFTMAX on a {self.type} layer acts across the channels. DL4J 1.0 takes it along "
                "the last axis, so its outputs differ."
            )
        scheme, here = self.weight_init.type, mistakes.at("weightInit")
        if scheme == "NGUYEN_WIDROW":
            here.add("NGUYEN_WIDROW is for Dense layers; choose XAVIER or RELU")
        elif scheme == "IDENTITY" and self.n_in and not all(map(_can_be_identity, self.filters())):
            here.add("IDENTITY needs an odd kernel and nIn equal to nOut; choose XAVIER")


def _can_be_identity(filters: Filters) -> bool:
    outputs, inputs, *kernel = filters.shape
    return outputs == inputs and all(size % 2 for size in kernel)


class Convolution1D(OnSequences, Convolution, names="Convolution1D"):
    weight_order: Annotated[str, one_of("KIO", "OIK")] = "KIO"
    """The order in memory of the kernel, input and output axes. 1.0.0-M1 reversed it, and kept
    the array's shape of [nOut, nIn, kernelSize]."""

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        return {"weight_order": "OIK" if dl4j == "0.9" else "KIO"}


class Convolution2D(OnImages, Convolution, names="Convolution"):
    kernel_size: Sizes = (5,)


class Convolution3D(OnVolumes, Convolution, names="Convolution3D"):
    kernel_size: Sizes = (2,)


class DepthwiseConvolution2D(Convolution2D, names="DepthwiseConvolution2D"):
    """Output channel i·M + m is filter m on input channel i, for a depthMultiplier of M."""

    n_out: Count | None = None  # type: ignore[assignment]
    """Always nIn times depthMultiplier."""
    depth_multiplier: Count = 1

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        if self.n_out and self.n_out != self.fed(None).n_out:
            mistakes.note(
                f"nOut is ignored on {self.type}, as in DL4J; depthMultiplier decides it."
            )
        return super().settled(dl4j, mistakes)

    def fed(self, shape: Shape | None) -> Self:
        layer = super().fed(shape)
        return layer.but(n_out=layer.n_in and layer.n_in * layer.depth_multiplier)

    def filters(self) -> tuple[Filters, ...]:
        multiplier = self.depth_multiplier
        return (self.sliding((*self.kernel_size, self.fan_in, multiplier), multiplier),)


class SeparableConvolution2D(Convolution2D, names="SeparableConvolution2D"):
    """A depthwise convolution, and then one with a 1×1 kernel."""

    depth_multiplier: Count = 1

    def filters(self) -> tuple[Filters, ...]:
        multiplier = self.depth_multiplier
        between = self.fan_in * multiplier
        return (
            self.sliding((multiplier, self.fan_in, *self.kernel_size), multiplier),
            Filters("pointwise_weight", (self.n_out, between, 1, 1), between, between),
        )


class Deconvolution(Convolution):
    """The transpose of the convolution that has the same settings."""

    def resized(self, axis: int, size: int) -> int:
        window = self.windows[axis]
        if window.mode == "Same":
            return window.stride * size
        return window.stride * (size - 1) + window.span - 2 * window.padding

    def objections(self, extent: Sequence[int]) -> Iterator[tuple[str, str]]:
        for axis, (name, size) in enumerate(zip(AXIS_NAMES[self.axes], extent, strict=True)):
            if size and self.resized(axis, size) < 1:
                yield "padding", f"cuts away the output's whole {name}; use less"


class Deconvolution2D(Deconvolution, Convolution2D, names="Deconvolution2D"):
    kernel_size: Sizes = (5,)

    def filters(self) -> tuple[Filters, ...]:
        return (self.sliding((self.fan_in, self.n_out, *self.kernel_size), self.n_out),)


class Deconvolution3D(Deconvolution, Convolution3D, names="Deconvolution3D"):
    kernel_size: Sizes = (2,)

    def filters(self) -> tuple[Filters, ...]:
        return (self.sliding((*self.kernel_size, self.n_out, self.fan_in), self.n_out),)


class CellLoss(Scored, Parameterless):
    """An activation and a loss over the channels of each cell, summed over the cells."""

    activation: Activation = IDENTITY

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        return {"activation": IDENTITY}


class CnnLoss(OnImages, CellLoss, names="CnnLoss"):
    pass


class Cnn3DLoss(OnVolumes, CellLoss, names="Cnn3DLoss"):
    pass
