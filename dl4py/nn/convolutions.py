"""Convolutions, and the losses that score each cell of an image or a volume."""

from torch import Generator, Tensor, nn
from torch.nn import functional as F

from dl4py.config import convolutions as configs
from dl4py.errors import ConfigError
from dl4py.nn.context import ALONE, Context
from dl4py.nn.initializers import Draw, fill
from dl4py.nn.layers import Affine, Scored
from dl4py.nn.spatial import Laid, Sweep, Windowed, pad, padded, spreads_over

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
            draw = Draw(self.get_parameter(name), fan_in, fan_out, generator)
            fill(draw, self.config.weight_init)
        if self.bias is not None:
            self.bias.fill_(self.config.bias_init)

    def slide(self, x: Tensor) -> Tensor:
        weight, bias = self.noisy_parameters()
        filters = self.as_filters(_in_order(weight))
        return self.convolve(x, filters.unsqueeze(2) if self.is_sequential else filters, bias)

    def as_filters(self, weight: Tensor) -> Tensor:
        """`weight` in the layout of torch's module for this kind of convolution."""
        return weight

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """`weight` is [nOut, nIn, ...], or [nOut, 1, ...] to keep the input's channels apart."""
        x, (_, stride, padding, dilation) = padded(x, self.windows)
        groups = self.config.fan_in // weight.shape[1]
        return _CONVOLUTIONS[x.ndim](x, weight, bias, stride, padding, dilation, groups)


class Convolution1D(Convolution, translates=configs.Convolution1D):
    config: configs.Convolution1D

    def as_filters(self, weight: Tensor) -> Tensor:
        if self.config.weight_order == "OIK":
            return weight
        return weight.view(weight.shape[::-1]).permute(2, 1, 0)

    def initialize(self, generator: Generator) -> None:
        super().initialize(generator)
        # The schemes fill [nOut, nIn, kernelSize], which is not how KIO reads the array.
        self.as_filters(self.weight).copy_(self.weight.clone())


class Convolution2D(Convolution, translates=configs.Convolution2D):
    pass


class Convolution3D(Convolution, translates=configs.Convolution3D):
    pass


class DepthwiseConvolution2D(Convolution, translates=configs.DepthwiseConvolution2D):
    """`weight` is [height, width, nIn, depthMultiplier]."""

    def as_filters(self, weight: Tensor) -> Tensor:
        return weight.flatten(2).permute(2, 0, 1).unsqueeze(1)


class SeparableConvolution2D(Convolution, translates=configs.SeparableConvolution2D):
    """`weight` is [depthMultiplier, nIn, height, width]."""

    pointwise_weight: nn.Parameter

    def as_filters(self, weight: Tensor) -> Tensor:
        return weight.transpose(0, 1).flatten(0, 1).unsqueeze(1)

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        x = super().convolve(x, weight, None)
        pointwise: Tensor = self.pointwise_weight
        if self.weight_noise is not None:
            pointwise, _ = self.weight_noise(pointwise, None)
        return F.conv2d(x, pointwise, bias)


class Deconvolution2D(Convolution, translates=configs.Deconvolution2D):
    """`weight` is [nIn, nOut, height, width]."""

    def margins(self) -> list[tuple[int, int]]:
        """The cells that the full result gains before and after, which is mostly a loss."""
        # Under Same each cell becomes `stride` cells, and what a window spans beyond that is cut.
        # A window that spans less leaves gaps, which are filled.
        gains = [
            window.stride - window.span if window.mode == "Same" else -2 * window.padding
            for window in self.windows
        ]
        return [(int(gain / 2), gain - int(gain / 2)) for gain in gains]

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        margins, transposed = self.margins(), _TRANSPOSED[x.ndim]
        _, stride, padding, dilation = Sweep.of(self.windows, [-before for before, _ in margins])
        if all(before == after <= 0 for before, after in margins):
            return transposed(x, weight, bias, stride, padding, dilation=dilation)
        y = pad(transposed(x, weight, None, stride, dilation=dilation), margins)
        return y if bias is None else y + bias.view(-1, *[1] * len(margins))

    def mask_after(self, context: Context) -> Tensor | None:
        return context.mask


class Deconvolution3D(Deconvolution2D, translates=configs.Deconvolution3D):
    """`weight` is [depth, height, width, nOut, nIn]."""

    def as_filters(self, weight: Tensor) -> Tensor:
        return weight.permute(4, 3, 0, 1, 2)


class CnnLoss(Scored, Laid, translates=configs.CnnLoss):
    def summed_loss(
        self, x: Tensor, labels: Tensor, mask: Tensor | None, context: Context = ALONE
    ) -> Tensor:
        """Labels and masks are shaped like the output, or have one channel, or none.

        A mask may also have one cell along any axis, or be [N, 1].
        """
        z = self._by_cell(self.pre_output(x, context))
        targets = self._by_cell(labels, z.ndim)
        if targets.shape[:-1] != z.shape[:-1]:
            raise ConfigError(
                f"The labels have shape {list(labels.shape)} and the outputs {list(x.shape)}; "
                "give labels of that shape, or one integer class index for each cell"
            )
        if mask is not None:
            cells = self._by_cell(mask, z.ndim)
            if not spreads_over(cells, z):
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
