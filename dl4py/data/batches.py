"""Minibatches: slices of tensors in memory, or rows read from disk."""

import math
from collections.abc import Callable, Iterator
from operator import itemgetter, methodcaller
from typing import Protocol

import torch
from torch import Tensor

from dl4py.data.rows import CPU, Rows, rows_in_slab
from dl4py.optim.batch import Batch, Refilled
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
        self._reused: Refilled | None = None

    def epoch(self, seed: int) -> Iterator[Batch]:
        everything = self.everything
        if not self.shuffle:
            for start in range(0, everything.rows, self.size):
                yield everything.map(itemgetter(slice(start, start + self.size)))
            return
        for picks in _order(everything.rows, seed).to(everything.first.device).split(self.size):
            yield everything.map(methodcaller("index_select", 0, picks))

    def refilled(self, seed: int) -> Iterator[Batch]:
        """As `epoch`, for a reader that is done with each batch before it asks for the next."""
        everything, rows = self.everything, self.everything.rows
        order = _order(rows, seed) if self.shuffle else torch.arange(rows, device=CPU)
        if self._reused is None:
            size = min(self.size, rows)
            self._reused = Refilled(*everything.map(lambda p: p.new_empty(size, *p.shape[1:])))
        batch, size = self._reused, self._reused.rows
        pairs = list(zip(everything.tensors(), batch.tensors(), strict=True))
        for picks in order.to(everything.first.device).split(size):
            if picks.shape[0] < size:
                yield everything.map(methodcaller("index_select", 0, picks))
                continue
            for source, target in pairs:
                torch.index_select(source, 0, picks, out=target)
            yield batch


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
    is_there = isinstance(batch, Refilled) and batch.first.device == device
    return batch if is_there else batch.map(lambda part: part.to(device))
