"""Fitting and applying DL4J's normalizers. The arithmetic is in float64, a slab at a time."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from dl4py.config.preprocessing import MinMax, Normalizer, Standardize
from dl4py.data.rows import VALUES_PER_SLAB
from dl4py.data.rows import slabs as slabs
from dl4py.data.settings import Normalize, ToRange


def fit_normalizer(
    wanted: Normalize | None, parts: Iterable[Tensor], channels_last: bool = False
) -> Normalizer | None:
    """Statistics of each feature or channel over all the rows of `parts`, in one pass."""
    if wanted is None or wanted.type == "none":
        return None
    axis, layout = (-1, {"channelsLast": True}) if channels_last else (1, {})
    by_feature = (
        slab.cpu().double().movedim(axis, -1).flatten(0, -2)
        for part in parts
        for slab in slabs(part)
    )
    if isinstance(wanted, ToRange):
        extremes = torch.cat([torch.stack(slab.aminmax(dim=0)) for slab in by_feature])
        least, largest = extremes.amin(0), extremes.amax(0)
        # DL4J would magnify any later change in a constant feature 100,000 times.
        largest = largest.where(largest > least, least + 1)
        bounds = {"min": least.tolist(), "max": largest.tolist(), **layout}
        return MinMax.of({"type": "minmax", "low": wanted.low, "high": wanted.high, **bounds})
    mean, variance = _moments(by_feature)
    return Standardize.of(
        {"type": "standardize", "mean": mean.tolist(), "std": variance.sqrt().tolist(), **layout}
    )


def repeated(normalizer: Normalizer, count: int) -> Normalizer:
    """From a statistic for each channel to one for each of a flat image's `count` pixels in it."""
    statistics = {name: each for name, each in normalizer if isinstance(each, tuple)}
    spread = np.tile if normalizer.channels_last else np.repeat
    flat = {name: tuple(spread(each, count).tolist()) for name, each in statistics.items()}
    return normalizer.but(channels_last=False, **flat)


def _moments(parts: Iterator[Tensor]) -> tuple[Tensor, Tensor]:
    """The mean and the population variance, merged from those of the parts."""
    count, mean, variance = 0, torch.zeros(()), torch.zeros(())
    for part in parts:
        part_variance, part_mean = torch.var_mean(part, dim=0, correction=0)
        count += len(part)
        share, shift = len(part) / count, part_mean - mean
        variance = (1 - share) * (variance + share * shift.square()) + share * part_variance
        mean = mean + share * shift
    return mean, variance


def transform(normalizer: Normalizer | None, x: Tensor, dtype: torch.dtype) -> Tensor:
    if normalizer is None:
        return x.to(dtype)
    origin, spread = _statistics(normalizer, x.ndim, x.device)

    def scale(part: Tensor) -> Tensor:
        part = (part - origin).div_(spread)
        return part.add_(normalizer.low) if normalizer.low else part

    if x.numel() <= VALUES_PER_SLAB:
        return scale(x).to(dtype)
    scaled = torch.empty(x.shape, dtype=dtype, device=x.device)
    for source, target in zip(slabs(x), slabs(scaled), strict=True):
        target.copy_(scale(source))
    return scaled


def revert(normalizer: Normalizer | None, x: Tensor) -> Tensor:
    if normalizer is None:
        return x
    origin, spread = _statistics(normalizer, x.ndim, x.device)
    return ((x.double() - normalizer.low) * spread + origin).to(x.dtype)


@lru_cache(maxsize=32)
def _statistics(normalizer: Normalizer, axes: int, device: torch.device) -> tuple[Tensor, Tensor]:
    # What is kept must serve outside Lightning's inference mode too.
    with torch.inference_mode(False):
        values = [normalizer.origin, normalizer.spread]
        both = torch.tensor(values, dtype=torch.float64, device=device)
        origin, spread = both.view(2, -1, *[1] * (0 if normalizer.channels_last else axes - 2))
    return origin, spread
