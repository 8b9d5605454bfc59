"""Convolutions, and the losses that score each cell of an image or a volume."""

from torch import Generator, Tensor, nn
from torch.nn import functional as F

from dl4py.config import convolutions as configs
from dl4py.errors import ConfigError
from dl4py.nn.context import ALONE, Context
from dl4py.nn.initializers import Draw, fill
from dl4py.nn.layers import Affine, Scored
from dl4py.nn.spatial import Laid, Sweep, Windowed, pad, padded

_CONVOLUTIONS = {4: F.conv2d, 5: F.conv3d}
_TRANSPOSED = {4: F.conv_transpose2d, 5: F.conv_transpose3d}


def _in_order(weight: Tensor) -> Tensor:
    """`weight`, with a gradient that is contiguous, as the updaters' fast kernels need it."""
    return weight.flatten().view(weight.shape)


class Convolution(Windowed, Affine):
    """`weight` has DL4J's layout, which for a plain convolution is torch's too."""

    config: configs.Convolution

    def initialize(self, generator: Generator) -> None:
        for name, _, fan_in, fan_out in self.config.filters():
            fill(
                Draw(self.get_parameter(name), fan_in, fan_out, generator), self.config.weight_init
            )
        if self.bias is not None:
            self.bias.fill_(self.config.bias_init)

    def slide(self, x: Tensor) -> Tensor:
        weight, bias = self.noisy_parameters()
        return self.convolve(x, _in_order(weight), bias)

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """`weight` is [nOut, nIn, ...], or [nOut, 1, ...] to keep the input's channels apart."""
        x, (_, *sweep) = padded(x, self.windows)
        return _CONVOLUTIONS[x.ndim](x, weight, bias, *sweep, self.config.fan_in // weight.shape[1])


class Convolution1D(Convolution, translates=configs.Convolution1D):
    """`as_filters(weight)` is the weight of torch's Conv1d."""

    config: configs.Convolution1D

    def as_filters(self, weight: Tensor) -> Tensor:
        if self.config.weight_order == "OIK":
            return weight
        return weight.view(weight.shape[::-1]).permute(2, 1, 0)

    def initialize(self, generator: Generator) -> None:
        super().initialize(generator)
        self.as_filters(self.weight).copy_(self.weight.clone())

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return super().convolve(x, self.as_filters(weight).unsqueeze(2), bias)


class Convolution2D(Convolution, translates=configs.Convolution2D):
    pass


class Convolution3D(Convolution, translates=configs.Convolution3D):
    pass


class DepthwiseConvolution2D(Convolution, translates=configs.DepthwiseConvolution2D):
    """`weight` is [height, width, nIn, depthMultiplier]."""

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return super().convolve(x, weight.flatten(2).permute(2, 0, 1).unsqueeze(1), bias)


class SeparableConvolution2D(Convolution, translates=configs.SeparableConvolution2D):
    """`weight` is [depthMultiplier, nIn, height, width]."""

    pointwise_weight: nn.Parameter

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        x = super().convolve(x, weight.transpose(0, 1).flatten(0, 1).unsqueeze(1), None)
        pointwise: Tensor = self.pointwise_weight
        if self.weight_noise is not None:
            pointwise, _ = self.weight_noise(pointwise, None)
        return F.conv2d(x, pointwise, bias)


class Deconvolution2D(Convolution, translates=configs.Deconvolution2D):
    """`weight` is [nIn, nOut, height, width]."""

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        # Under Same each cell becomes `stride` cells, and what a window spans beyond that is cut.
        # A window that spans less leaves gaps, and the cuts are negative.
        cuts = [
            window.span - window.stride if window.mode == "Same" else 2 * window.padding
            for window in self.windows
        ]
        before = [int(cut / 2) for cut in cuts]
        _, stride, padding, dilation = Sweep.of(self.windows, before)
        transposed = _TRANSPOSED[x.ndim]
        if all(cut == 2 * half >= 0 for cut, half in zip(cuts, before, strict=True)):
            return transposed(x, weight, bias, stride, padding, dilation=dilation)
        y = transposed(x, weight, None, stride, dilation=dilation)
        y = pad(y, [(-half, half - cut) for cut, half in zip(cuts, before, strict=True)])
        return y if bias is None else y + bias.view(-1, *[1] * len(cuts))

    def mask_after(self, context: Context) -> Tensor | None:
        return context.mask


class Deconvolution3D(Deconvolution2D, translates=configs.Deconvolution3D):
    """`weight` is [depth, height, width, nOut, nIn]."""

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return super().convolve(x, weight.permute(4, 3, 0, 1, 2), bias)


class CnnLoss(Scored, Laid, translates=configs.CnnLoss):
    def summed_loss(
        self, x: Tensor, labels: Tensor, mask: Tensor | None, context: Context = ALONE
    ) -> Tensor:
        """Labels and masks are shaped like the output, or have one channel, or none.

        A mask may also have one cell along any axis, or be [N, 1].
        """
        z = self._by_cell(self.pre_output(x, context))
        targets = self._by_cell(labels, len(z.shape))
        if targets.shape[:-1] != z.shape[:-1]:
            raise ConfigError(
                f"The labels have shape {list(labels.shape)} and the outputs {list(x.shape)}; "
                "give labels of that shape, or one integer class index for each cell"
            )
        if mask is not None:
            cells = self._by_cell(mask, len(z.shape))
            sizes = zip(cells.shape, z.shape, strict=False)
            if cells.ndim != z.ndim or any(own not in (1, size) for own, size in sizes):
                raise ConfigError(
                    f"The mask has shape {list(mask.shape)} and the outputs {list(x.shape)}; "
                    "give it that shape, with 1 for any axis along which it does not vary"
                )
            mask = cells.expand(*z.shape[:-1], -1).flatten(0, -2)
        return self.loss(z.flatten(0, -2), self.activation, targets.flatten(0, -2), mask)

    def _by_cell(self, array: Tensor, rank: int | None = None) -> Tensor:
        """With the channels last, and with any missing axes added to make up `rank`."""
        if rank is None or array.ndim >= rank:
            return self.channels_first(array).movedim(1, -1)
        return array.reshape(*array.shape, *[1] * (rank - array.ndim))


class Cnn3DLoss(CnnLoss, translates=configs.Cnn3DLoss):
    pass
