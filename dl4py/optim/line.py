"""The parameters, moved to and fro along one direction."""

from collections.abc import Sequence

import torch
from torch import Tensor

# Going back by subtraction saves a copy, but would lose the weights in a longer step's rounding.
LONGEST_RETRACED = 16.0


class Line:
    """The direction is `factor` times `pieces`, which have the parameters' shapes."""

    def __init__(
        self, parameters: Sequence[Tensor], pieces: Sequence[Tensor], factor: float = 1.0
    ) -> None:
        self._pairs = list(zip(parameters, pieces, strict=True))
        self._factor = factor
        flat = [piece.flatten() for piece in pieces]
        self.square = factor**2 * float(torch.stack([each.dot(each) for each in flat]).sum())
        """Of the direction's length."""
        is_short = self.square <= LONGEST_RETRACED**2
        self._start = None if is_short else [w.detach().clone() for w in parameters]
        self._reached = 0.0

    def go_to(self, length: float) -> None:
        if self._start and self._reached not in (0, length):
            for (w, _), origin in zip(self._pairs, self._start, strict=True):
                w.copy_(origin)
            self._reached = 0.0
        for w, piece in self._pairs if self._reached != length else ():
            w.add_(piece, alpha=self._factor * (length - self._reached))
        self._reached = length

    def is_within(self, share: float) -> bool:
        """Whether the direction changes each parameter by less than this share of max(|w|, 1)."""
        # The output's bias is small, and nearly always settles it.
        return all(
            (abs(self._factor) * piece.abs() < share * w.abs().clamp_(min=1)).all()
            for w, piece in reversed(self._pairs)
        )
