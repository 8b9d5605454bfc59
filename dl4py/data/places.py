"""Sequences of unequal length. Only their real steps are kept, and padding comes last."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Places:
    """Where a list of values belongs: in which example, and at which step or pixel of it."""

    real: Tensor
    """[N, T], or [N, H, W] for the labels of images. The values are in the order of its Trues."""
    is_given: bool = False
    """Whether the padding came with the data, and so stays as it is."""

    @classmethod
    def of_lengths(cls, lengths: Sequence[int] | Tensor) -> Self:
        counts = torch.as_tensor(lengths)
        return cls(torch.arange(int(counts.max())) < counts[:, None])

    @classmethod
    def filling(cls, shape: Sequence[int]) -> Self:
        return cls(torch.ones(tuple(shape), dtype=torch.bool))

    def __len__(self) -> int:
        return len(self.real)

    @cached_property
    def counts(self) -> Tensor:
        return self.real.flatten(1).sum(1)

    @cached_property
    def ends(self) -> Tensor:
        """Where each example's values end."""
        return self.counts.cumsum(0)

    @cached_property
    def are_full(self) -> bool:
        return bool(self.real.all())

    def last_only(self) -> Self:
        """The last real step of each sequence."""
        return type(self)(self.real & (self.real.cumsum(1) == self.counts[:, None]), self.is_given)

    def take(self, picks: Any) -> tuple[Self, Tensor]:
        """These examples' places, less any padding that all share, and where their values are."""
        real, counts = self.real[picks], self.counts[picks]
        shifts = (self.ends[picks] - counts.cumsum(0)).repeat_interleave(counts)
        if not (self.is_given or self.are_full) and len(shifts):
            real = real[:, : int(real.any(0).nonzero()[-1]) + 1]
        return type(self)(real, self.is_given), shifts + torch.arange(len(shifts))

    def padded(self, values: Tensor) -> Tensor:
        """[N, T, ...], with zeros for padding."""
        shape = (*self.real.shape, *values.shape[1:])
        if self.are_full:
            return values.reshape(shape)
        return values.new_zeros(shape).index_put_((self.real,), values)
