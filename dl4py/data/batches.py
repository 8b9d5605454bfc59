"""Minibatches: slices of tensors in memory, or rows read from disk."""

import math
from collections.abc import Callable, Iterator
from operator import itemgetter, methodcaller
from typing import Protocol

import torch
from torch import Tensor

from dl4py.data.rows import CPU, Rows, rows_in_slab
from dl4py.optim.batch import Batch
from dl4py.optim.seeding import borrowed_generator, reseed


class Batches(Protocol):
    @property
    def count(self) -> int | None:
        """Minibatches in an epoch, if that is known beforehand."""

    def epoch(self, seed: int) -> Iterator[Batch]:
        """One pass. The same seed gives the same order."""


class SlicedBatches:
    def __init__(self, everything: Batch, size: int, shuffle: bool) -> None:
        self.everything = everything
        self.size = size
        self.count = math.ceil(everything.rows / size)
        self.shuffle = shuffle and self.count > 1

    def epoch(self, seed: int) -> Iterator[Batch]:
        everything = self.everything
        if not self.shuffle:
            for start in range(0, everything.rows, self.size):
                yield everything.map(itemgetter(slice(start, start + self.size)))
            return
        for picks in _order(everything.rows, seed).to(everything.first.device).split(self.size):
            yield everything.map(methodcaller("index_select", 0, picks))


class StoredBatches:
    """The batches that SlicedBatches would give, read and scaled a few at a time."""

    def __init__(
        self, rows: Rows, prepare: Callable[[Rows], Batch], size: int, shuffle: bool
    ) -> None:
        assert rows.store
        self.rows = rows
        self.prepare = prepare
        self.size = size
        self.count = math.ceil(len(rows) / size)
        self.shuffle = shuffle and self.count > 1
        self._rows_at_once = size * max(1, rows_in_slab(rows.store.width) // size)

    def epoch(self, seed: int) -> Iterator[Batch]:
        order = _order(len(self.rows), seed) if self.shuffle else torch.arange(len(self.rows))
        for index, picks in enumerate(order.split(self._rows_at_once)):
            # A Dataset's transforms draw from the global generator.
            with borrowed_generator(CPU):
                reseed(CPU, (seed + index) % 2**63)
                part = self.prepare(self.rows.take(picks.numpy()))
            yield from SlicedBatches(part, self.size, shuffle=False).epoch(seed)


def _order(count: int, seed: int) -> Tensor:
    return torch.randperm(count, generator=torch.Generator().manual_seed(seed))


def on_device(batch: Batch, device: torch.device) -> Batch:
    return batch.map(lambda part: part.to(device))
