"""Pooling over windows, and over whole sequences, images or volumes."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from dl4py.config import pooling as configs
from dl4py.config.spatial import Window
from dl4py.errors import ConfigError
from dl4py.nn.context import ALONE, Context
from dl4py.nn.layers import Layer
from dl4py.nn.spatial import Windowed, max_pool, padded, spreads_over


def window_means(x: Tensor, windows: Sequence[Window]) -> Tensor:
    """Padding counts as cells of zero."""
    x, (kernel, stride, _, dilation) = padded(x, windows, always=True)
    if max(dilation) == 1:
        return (F.avg_pool2d if x.ndim == 4 else F.avg_pool3d)(x, kernel, stride)
    # Torch's pools cannot dilate.
    channels = x.shape[1]
    shares = x.new_full((channels, 1, *kernel), 1 / math.prod(kernel))
    return (F.conv2d if x.ndim == 4 else F.conv3d)(x, shares, None, stride, 0, dilation, channels)


class Subsampling(Windowed, translates=configs.Subsampling2D):
    config: configs.Subsampling2D

    def slide(self, x: Tensor) -> Tensor:
        kind = self.config.pooling_type
        if kind == "MAX":
            return max_pool(x, self.windows, getattr(self.config, "max_pool_include_pad", False))
        return self._average(x) if kind == "AVG" else self._norm(x)

    def _average(self, x: Tensor) -> Tensor:
        config, means = self.config, window_means(x, self.windows)
        if not config.may_pad or getattr(config, "avg_pool_include_pad_in_divisor", False):
            return means
        real_shares = window_means(x.new_ones(1, 1, *x.shape[2:]), self.windows)
        return means / real_shares.clamp(min=torch.finfo(real_shares.dtype).tiny)

    def _norm(self, x: Tensor) -> Tensor:
        p, cells = self.config.pnorm, math.prod(self.config.kernel_size)
        assert p, "resolving requires a pnorm"
        powers = window_means(x.abs() ** p, self.windows) * cells
        norms = powers.detach() ** (1 / p)
        # The root's own slope is infinite at a window of zeros.
        divisors = (norms ** (p - 1)).clamp(
            min=max(self.config.eps, torch.finfo(x.dtype).tiny ** 0.5)
        )
        return norms + (powers - powers.detach()) / (p * divisors)

    def extra_repr(self) -> str:
        return f"{self.config.pooling_type}, {super().extra_repr()}"


class Subsampling1D(Subsampling, translates=configs.Subsampling1D):
    pass


class Subsampling3D(Subsampling, translates=configs.Subsampling3D):
    pass


class GlobalPooling(Layer, translates=configs.GlobalPooling):
    """Masked cells are left out. A row with no others gives zeros."""

    config: configs.GlobalPooling

    def pre_output(self, x: Tensor, context: Context = ALONE) -> Tensor:
        axes = self.config.dimensions(x.ndim - 2)
        if x.ndim < 3 or max(axes) >= x.ndim:
            raise ConfigError(
                f"GlobalPooling has no axes to pool in an input of shape {list(x.shape)}; "
                "give it sequences, images or volumes"
            )
        if context.mask is None:
            pooled = self._pooled(_joined(x, axes), None)
        else:
            is_real = (self._aligned(context.mask, x) != 0).expand_as(x)
            pooled = self._pooled(_joined(x, axes), _joined(is_real, axes))
        for axis in () if self.config.collapse_dimensions else sorted(axes):
            pooled = pooled.unsqueeze(axis)
        return pooled

    def _pooled(self, x: Tensor, is_real: Tensor | None) -> Tensor:
        """Along the last axis. Of equal maxima the first takes the whole gradient, as in DL4J."""
        kind = self.config.pooling_type
        if kind == "MAX" and is_real is not None:
            return x.where(is_real, -math.inf).max(-1).values.where(is_real.any(-1), 0)
        if kind == "MAX":
            return x.max(-1).values
        x = x if is_real is None else x.where(is_real, 0)
        if kind == "PNORM":
            return torch.linalg.vector_norm(x, self.config.pnorm, dim=-1)
        if kind == "SUM":
            return x.sum(-1)
        return x.mean(-1) if is_real is None else x.sum(-1) / is_real.sum(-1).clamp(min=1)

    def _aligned(self, mask: Tensor, x: Tensor) -> Tensor:
        """`mask` with the axes of `x`. DL4J 0.9 gives [N, T] for an image of one row or column."""
        last = self.config.channels_last
        aligned = mask
        if mask.ndim == 2:
            extent = x.shape[1:-1] if last else x.shape[2:]
            if len(extent) == 1 or math.prod(extent) == mask.shape[1]:
                aligned = mask if len(extent) == 1 else mask.unflatten(1, extent)
                aligned = aligned.unsqueeze(-1 if last else 1)
        if not spreads_over(aligned, x):
            raise ConfigError(
                f"A mask of shape {list(mask.shape)} reaches GlobalPooling with an input of shape "
                f"{list(x.shape)}; give [N, T] for sequences, or [N, 1, H, W] for images"
            )
        return aligned

    def mask_after(self, context: Context) -> Tensor | None:
        return None

    def extra_repr(self) -> str:
        return self.config.pooling_type


def _joined(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """With `axes` made into one, the last."""
    return x.movedim(axes, tuple(range(-len(axes), 0))).flatten(-len(axes))
