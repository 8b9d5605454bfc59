"""Convolutions, pools and their kin, as plain modules. All of them take the channels first."""

import math
from collections.abc import Generator

import torch
from torch import Tensor, nn

from dl4py.models.plain_torch.stages import (
    NoEquivalentError,
    Stage,
    Stages,
    activation,
    holding,
    of_rank,
)
from dl4py.nn import convolutions, normalization, pooling, resizing
from dl4py.nn.spatial import Sweep, Windowed, pad


def _constant_pad(margins: list[tuple[int, int]], value: float = 0.0) -> nn.Module:
    if not any(map(any, margins)):
        return nn.Identity()
    return of_rank("ConstantPad", len(margins))(sum(reversed(margins), ()), value)


def _fixed_margins(layer: Windowed) -> list[tuple[int, int]] | None:
    """None where they depend on the size of the input."""
    windows = layer.config.windows
    by_size = [{each.margins(size + 1) for size in range(each.stride)} for each in windows]
    return [each.pop() for each in by_size] if max(map(len, by_size)) == 1 else None


def _padding(layer: Windowed, value: float = 0.0) -> Stage:
    if margins := _fixed_margins(layer):
        return _constant_pad(margins, value)
    windows = list(enumerate(layer.config.windows, 2))
    return lambda x: pad(x, [window.margins(x.shape[axis]) for axis, window in windows], value)


def _own_padding(layer: Windowed) -> Sweep | None:
    """The arguments with which torch's module pads by itself, if it can."""
    windows, margins = layer.config.windows, _fixed_margins(layer)
    if margins and all(a == b <= w.kernel // 2 for w, (a, b) in zip(windows, margins, strict=True)):
        return Sweep.of(windows, [before for before, _ in margins])
    return None


def _unpadded(layer: Windowed) -> Sweep:
    return Sweep.of(layer.config.windows, [0] * layer.config.axes)


def _padded(layer: Windowed, value: float = 0.0) -> Generator[Stage, None, Sweep]:
    """Yields any padding that has to come first, and returns the module's arguments."""
    if sweep := _own_padding(layer):
        return sweep
    yield _padding(layer, value)
    return _unpadded(layer)


def convolution(layer: convolutions.Convolution) -> Stages:
    filters, n_in = layer.as_filters(layer.weight), layer.config.fan_in
    sweep = yield from _padded(layer)
    kind, groups = of_rank("Conv", layer.config.axes), n_in // filters.shape[1]
    module = kind(n_in, len(filters), *map(tuple, sweep), groups, device="meta")
    if isinstance(layer, convolutions.SeparableConvolution2D):
        yield holding(module, weight=filters, bias=None)
        filters = layer.pointwise_weight
        module = nn.Conv2d(filters.shape[1], len(filters), 1, device="meta")
    yield holding(module, weight=filters, bias=layer.bias)
    yield activation(layer.activation)


def transposed(layer: convolutions.Deconvolution2D) -> Stages:
    filters, margins = layer.as_filters(layer.weight), layer.margins()
    if layer.bias is not None and max(map(max, margins)) > 0:
        raise NoEquivalentError("a Same deconvolution whose stride exceeds its kernel")
    kernel, stride, _, dilation = map(tuple, _unpadded(layer))
    kind = of_rank("ConvTranspose", len(margins))
    module = kind(*filters.shape[:2], kernel, stride, dilation=dilation, device="meta")
    yield holding(module, weight=filters, bias=layer.bias)
    yield _constant_pad(margins)
    yield activation(layer.activation)


def subsampling(layer: pooling.Subsampling) -> Stages:
    config = layer.config
    if config.pooling_type == "MAX":
        if getattr(config, "max_pool_include_pad", False):
            yield _padding(layer)
            sweep = _unpadded(layer)
        else:
            sweep = yield from _padded(layer, -math.inf)
        yield of_rank("MaxPool", config.axes)(*sweep)
        return
    if config.pooling_type != "AVG" or max(config.dilation) > 1:
        raise NoEquivalentError("PNORM pooling, or of a dilated average")
    counts_padding = getattr(config, "avg_pool_include_pad_in_divisor", False)
    if not (counts_padding or _own_padding(layer)):
        raise NoEquivalentError("an average that leaves out uneven padding")
    kernel, stride, padding, _ = yield from _padded(layer)
    yield of_rank("AvgPool", config.axes)(kernel, stride, padding, count_include_pad=counts_padding)


def global_pooling(layer: pooling.GlobalPooling, axes: int) -> Stages:
    config = layer.config
    family = {"MAX": "AdaptiveMaxPool", "AVG": "AdaptiveAvgPool"}.get(config.pooling_type)
    if not family or sorted(config.dimensions(axes)) != list(range(2, 2 + axes)):
        yield layer.pre_output
        return
    yield of_rank(family, axes)(1)
    yield nn.Flatten() if config.collapse_dimensions else nn.Identity()


def batch_norm(layer: normalization.BatchNormalization, axes: int) -> Stages:
    config, mean = layer.config, layer.running_mean
    gamma: Tensor | None = layer.gamma
    beta: Tensor | None = layer.beta
    if config.lock_gamma_beta:
        gamma = torch.full_like(mean, config.gamma)
        beta = torch.full_like(mean, config.beta)
    momentum = 0 if config.frozen else 1 - config.decay
    module = of_rank("BatchNorm", max(axes, 1))(len(mean), config.eps, momentum)
    module.running_mean, module.running_var = mean.clone(), layer.variance().clone()
    yield holding(module, weight=gamma, bias=beta)


def local_response(layer: normalization.LocalResponseNormalization) -> Stages:
    """Torch averages over the neighbours, where DL4J sums."""
    config = layer.config
    size = 2 * math.floor(config.n / 2) + 1
    yield nn.LocalResponseNorm(size, config.alpha * size, config.beta, config.k)


def bordered(layer: resizing.Bordered) -> Stages:
    yield _constant_pad([layer.config.margins(axis) for axis in range(layer.config.axes)])


def upsampling(layer: resizing.Upsampling) -> Stages:
    yield nn.Upsample(scale_factor=layer.config.size, mode="nearest-exact")
