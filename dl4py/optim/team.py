"""Sharing each minibatch among several processes, so that they take the step that one would."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, distributed, nn

from dl4py.nn.normalization import BatchNormalization
from dl4py.optim.batch import Batch
from dl4py.optim.vectors import flatten, views


class Team:
    """A single process, which does all the work."""

    rank = 0

    @contextmanager
    def training(self, net: nn.Module) -> Iterator[None]:
        """Meanwhile, batch normalization measures the whole minibatch."""
        yield

    def share(self, batch: Batch) -> Batch:
        """This process's part of the minibatch. The other methods refer to the latest one."""
        return batch

    def rows(self, part: Tensor) -> int:
        """The size of the whole minibatch."""
        return part.shape[0]

    def average(self, means: Sequence[Tensor]) -> Sequence[Tensor]:
        """From means over this process's rows to means over all of them."""
        return means


class Processes(Team):
    """The processes of torch.distributed's default group.

    With `sees_all`, each is served whole minibatches; otherwise a sampler has dealt them out.
    """

    def __init__(self, sees_all: bool) -> None:
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()
        self.sees_all = sees_all

    @contextmanager
    def training(self, net: nn.Module) -> Iterator[None]:
        layers = [each for each in net.modules() if isinstance(each, BatchNormalization)]
        for layer in layers:
            layer.share_of_rows = lambda: self._weight
        try:
            yield
        finally:
            for layer in layers:
                layer.share_of_rows = None

    def share(self, batch: Batch) -> Batch:
        self._rows = rows = batch.rows
        if not self.sees_all:
            total = torch.tensor(rows, device=batch.first.device)
            distributed.all_reduce(total)
            self._rows = int(total)
        elif rows < self.size:
            # Too few rows to go round, so everyone takes them all.
            self._weight = 1 / self.size
            return batch
        else:
            mine = slice(self.rank, None, self.size)
            batch = batch.map(lambda part: part[mine])
        self._weight = batch.rows / self._rows
        return batch

    def rows(self, part: Tensor) -> int:
        return self._rows

    def average(self, means: Sequence[Tensor]) -> Sequence[Tensor]:
        total = flatten(means).mul_(self._weight)
        distributed.all_reduce(total)
        return views(total, means)
