"""What a run needs from Lightning's DDP, beyond the shared steps of `optim.team`."""

import math
from typing import Any

from pytorch_lightning import Trainer
from torch import distributed
from torch.utils.data import DistributedSampler

from dl4py.data.batches import on_device
from dl4py.data.streams import LoaderBatches
from dl4py.nn import Network
from dl4py.optim.batch import Batch
from dl4py.optim.team import Processes, Team
from dl4py.training.blocks import Steps


def team_for(trainer: Trainer) -> Team:
    if trainer.world_size == 1:
        return Team()
    loader = trainer.train_dataloader
    return Processes(sees_all=isinstance(loader, Steps) and _sampler_of(loader) is None)


def _sampler_of(loader: Any) -> DistributedSampler[Any] | None:
    if isinstance(loader, Steps) and isinstance(loader.batches, LoaderBatches):
        loader = loader.batches.rows.loader
    batch_sampler = getattr(loader, "batch_sampler", None)
    samplers = (getattr(owner, "sampler", None) for owner in (loader, batch_sampler))
    return next((each for each in samplers if isinstance(each, DistributedSampler)), None)


def _from_everyone(value: Any) -> list[Any]:
    values = [None] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values


class Rejoiner:
    """Puts a sampler's shards of evaluation rows together again, without the rows it repeats."""

    def __init__(self, loader: Any) -> None:
        self.sampler = sampler = _sampler_of(loader)
        self.rows_left = 0
        if sampler is not None:
            rows = len(sampler.dataset)  # type: ignore[arg-type]
            self.rows_left = math.ceil((rows - sampler.rank) / sampler.num_replicas)

    def shards(self, batch: Batch) -> list[Batch]:
        """Each process's, apart: their sequences may differ in length."""
        if self.sampler is None:
            return [batch]
        own = batch.map(lambda part: part[: self.rows_left].cpu())
        self.rows_left -= own.rows
        return [on_device(shard, batch.first.device) for shard in _from_everyone(own) if shard.rows]


def pool_chains(net: Network, rank: int) -> None:
    """Each process runs persistent chains of its own, and only the first writes checkpoints."""
    for state in net.progress.pretraining.values():
        if chains := state.memory.get("chains"):
            for own in _from_everyone({rank: chains[rank].cpu()} if rank in chains else {}):
                chains.update(own)
