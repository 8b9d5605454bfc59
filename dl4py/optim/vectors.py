"""A list of parameters seen as one flat vector, for the solvers that reason about directions."""

from collections.abc import Sequence

import torch
from torch import Tensor


def flatten(arrays: Sequence[Tensor]) -> Tensor:
    return torch.cat([array.detach().flatten() for array in arrays])


def views(vector: Tensor, like: Sequence[Tensor]) -> list[Tensor]:
    pieces = vector.split([array.numel() for array in like])
    return [piece.view(array.shape) for piece, array in zip(pieces, like, strict=True)]
