"""What the modules for sequences, images and volumes share: layouts, padding and masks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from dl4py.config import spatial as configs
from dl4py.config.spatial import STILL, Window
from dl4py.errors import ConfigError
from dl4py.nn.context import ALONE, Context
from dl4py.nn.layers import Layer

_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}
_MAX_POOLS = {4: F.max_pool2d, 5: F.max_pool3d}


class Sweep(NamedTuple):
    """The arguments of torch's convolutions and pools."""

    kernel: list[int]
    stride: list[int]
    padding: list[int]
    dilation: list[int]

    @classmethod
    def of(cls, windows: Sequence[Window], padding: Sequence[int]) -> "Sweep":
        kernel, stride = [each.kernel for each in windows], [each.stride for each in windows]
        return cls(kernel, stride, list(padding), [each.dilation for each in windows])


def pad(x: Tensor, margins: Sequence[tuple[int, int]], value: float = 0.0) -> Tensor:
    """Add cells before and after on each of the last axes, or with negative numbers, cut them."""
    return F.pad(x, [cells for pair in reversed(margins) for cells in pair], value=value)


def padded(
    x: Tensor, windows: Sequence[Window], value: float = 0.0, *, always: bool = False
) -> tuple[Tensor, Sweep]:
    """Padding that torch's operators can do without a copy is left to them, unless `always`."""
    margins = [window.margins(size) for window, size in zip(windows, x.shape[2:], strict=True)]
    # An export's sizes are symbols, which must not be compared.
    if all(
        isinstance(before, int) and before == after <= (0 if always else window.kernel // 2)
        for window, (before, after) in zip(windows, margins, strict=True)
    ):
        return x, Sweep.of(windows, [before for before, _ in margins])
    return pad(x, margins, value), Sweep.of(windows, [0] * len(windows))


def max_pool(x: Tensor, windows: Sequence[Window], pads_zeros: bool = False) -> Tensor:
    x, sweep = padded(x, windows, always=True) if pads_zeros else padded(x, windows, -math.inf)
    return _MAX_POOLS[x.ndim](x, *sweep)


def spreads_over(mask: Tensor, x: Tensor) -> bool:
    """Whether `mask` has the shape of `x`, but for axes of one cell."""
    sizes = zip(mask.shape, x.shape, strict=False)
    # An export's sizes are symbols, which must not be compared.
    fits = torch.compiler.is_compiling() or all(own in (1, size) for own, size in sizes)
    return fits and mask.ndim == x.ndim


class Laid(Layer):
    """A layer that works on [N, C, ...], in whichever layout its input and output are."""

    config: configs.Laid

    def __init__(self, config: configs.Laid) -> None:
        super().__init__(config)
        self.channels_last = config.channels_last

    def channels_first(self, x: Tensor) -> Tensor:
        return x.movedim(-1, 1) if self.channels_last else x

    def in_own_layout(self, x: Tensor) -> Tensor:
        return x.movedim(1, -1) if self.channels_last else x

    def pre_output(self, x: Tensor, context: Context = ALONE) -> Tensor:
        return self.in_own_layout(self._before_activation(x, context))

    def forward(self, x: Tensor, context: Context = ALONE) -> Tensor:
        return self.in_own_layout(self.activation(self._before_activation(x, context)))

    def _before_activation(self, x: Tensor, context: Context) -> Tensor:
        if not torch.compiler.is_compiling():
            self._check(x.shape)
        return super().pre_output(self.channels_first(x), context)

    def _check(self, shape: torch.Size) -> None:
        """A loaded model does not know the size of its images, so only now can that be checked."""
        config, sizes = self.config, shape[1:]
        if (wanted := config.input_shape) and not wanted.admits(sizes):
            takes = f"[rows, {wanted.spelled(', ')}] ({wanted.data_format})"
            raise ConfigError(f"{config.type} takes {takes}, not {list(shape)}; reshape the input")
        for key, text in config.objections(sizes[:-1] if self.channels_last else sizes[1:]):
            raise ConfigError(f"{config.type}'s {key} {text}")


class Windowed(Laid):
    config: configs.Windowed

    def __init__(self, config: configs.Windowed) -> None:
        super().__init__(config)
        # Torch has no channels-last kernels for sequences, so these pass as images of one row.
        self.is_sequential = config.axes == 1
        self.windows = (STILL, *config.windows) if self.is_sequential else config.windows

    def slide(self, x: Tensor) -> Tensor:
        """[N, C, H, W] or [N, C, D, H, W] to the same."""
        raise NotImplementedError

    def transform(self, x: Tensor) -> Tensor:
        x = x.unsqueeze(2) if self.is_sequential else x
        if x.is_cpu and not torch.compiler.is_exporting():
            # Only the order in memory changes. Torch's CPU kernels are up to twice as fast so.
            x = x.to(memory_format=_CHANNELS_LAST[x.ndim])
        return self.slide(x).squeeze(2) if self.is_sequential else self.slide(x)

    def mask_after(self, context: Context) -> Tensor | None:
        """A window counts if any of its cells does. As in DL4J, the others are not zeroed."""
        mask = context.mask
        if mask is None or all(window.keeps_places for window in self.windows):
            return mask
        if self.is_sequential:
            # DL4J pools a Causal layer's mask with the windows of Same.
            window = self.windows[1]
            window = window._replace(mode="Same") if window.mode == "Causal" else window
            return max_pool(mask[:, None, None], (STILL, window), pads_zeros=True).flatten(1)
        if mask.ndim != len(self.windows) + 2:
            return mask
        mask = self.channels_first(mask)
        # An axis of one cell stands for all the cells along it.
        sized = zip(self.windows, mask.shape[2:], strict=True)
        windows = [STILL if size == 1 else window for window, size in sized]
        return self.in_own_layout(max_pool(mask, windows, pads_zeros=True))

    def extra_repr(self) -> str:
        config = self.config
        window = f"kernelSize={config.kernel_size}, stride={config.stride}"
        return ", ".join(filter(None, (super().extra_repr(), window, config.convolution_mode)))
