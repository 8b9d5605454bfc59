"""Sharing each minibatch among several processes, so that they take the step that one would."""

from collections.abc import Sequence

import torch
from torch import Tensor, distributed

from dl4py.optim.batch import Batch
from dl4py.optim.vectors import flatten, views


class Team:
    """A single process, which does all the work."""

    rank = 0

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
