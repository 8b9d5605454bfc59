"""A model's normalizers, as plain modules."""

import torch
from torch import Tensor, nn

from dl4py.config.preprocessing import Normalizer
from dl4py.config.shapes import Shape
from dl4py.models.plain_torch.stages import Stages, holding, of_rank


def scaling(normalizer: Normalizer | None, shape: Shape | None, undo: bool = False) -> Stages:
    if not (normalizer and shape):
        return
    origin, spread = torch.tensor([normalizer.origin, normalizer.spread], dtype=torch.float64)
    factor, shift = 1 / spread, normalizer.low - origin / spread
    if undo:
        factor, shift = 1 / factor, -shift / factor
    # One statistic may stand for all the features.
    is_last = shape.channels_last if len(factor) == 1 else normalizer.channels_last
    width = shape[-1 if is_last else 0] or len(factor)
    if is_last:
        yield lambda x: x.movedim(-1, 1)
    yield _by_feature(factor.expand(width), shift.expand(width), len(shape.extent))
    if is_last:
        yield lambda x: x.movedim(1, -1)


def _by_feature(factor: Tensor, shift: Tensor, axes: int) -> nn.Module:
    """x·factor + shift. A Linear would be quadratic in size, and a BatchNorm would learn."""
    width = len(factor)
    if not axes:
        steps = nn.Unflatten(1, (width, 1)), _by_feature(factor, shift, 1), nn.Flatten()
        return nn.Sequential(*steps)
    each_alone = of_rank("Conv", axes)(width, width, 1, groups=width, device="meta")
    return holding(each_alone, weight=factor.reshape(width, 1, *[1] * axes), bias=shift)
