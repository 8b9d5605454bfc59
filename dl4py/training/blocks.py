"""Several minibatches to one Lightning step, since a step costs more than a small update does."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint, Timer
from torch import Tensor

from dl4py.config.shapes import VECTOR
from dl4py.data.batches import Batches, SlicedBatches
from dl4py.optim.batch import Batch

BLOCK_SIZE = 50
# Up to this many parameters, an update is so short that a Lightning step shows even among 50.
FEW_PARAMETERS, THEIR_BLOCK_SIZE = 50_000, 300

_BATCH_HOOKS = ("on_train_batch_start", "on_train_batch_end")
_MODULE_BATCH_HOOKS = (
    *_BATCH_HOOKS,
    *("training_step", "on_before_batch_transfer", "on_after_batch_transfer"),
)


class Block:
    """The next few minibatches of an epoch. Each is cut only when its turn comes."""

    def __init__(self, epoch: Iterator[Batch], length: int) -> None:
        self.batches = islice(epoch, length)


class Steps:
    """What Lightning iterates over: blocks, or with a size of 1, plain tuples of tensors."""

    def __init__(self, batches: Batches, block_size: int, seed: Callable[[], int]) -> None:
        self.batches = batches
        self.block_size = block_size if batches.count else 1
        self.seed = seed

    def __len__(self) -> int:
        if self.batches.count is None:
            raise TypeError("a stream of batches has no length")
        return math.ceil(self.batches.count / self.block_size)

    def __iter__(self) -> Iterator[object]:
        # As a generator this asks for the seed after the epoch has begun, and its phase is known.
        batches, count, seed = self.batches, self.batches.count, self.seed()
        if self.block_size == 1 or count is None:
            yield from map(as_step, batches.epoch(seed))
        else:
            epoch = (batches.refilled if isinstance(batches, SlicedBatches) else batches.epoch)(
                seed
            )
            for start in range(0, count, self.block_size):
                yield Block(epoch, min(self.block_size, count - start))


def as_step(batch: Batch) -> tuple[Any, ...]:
    """Its parts, up to the last that it has."""
    return batch[: max(index + 1 for index, part in enumerate(batch) if part is not None)]


def as_batch(step: Any) -> Batch:
    return Batch(step) if isinstance(step, Tensor) else Batch(*step)


def block_size(trainer: Trainer) -> int:
    """1 if anything in the run counts batches or looks at them, so that nobody can tell."""
    counts_batches = (
        trainer.fast_dev_run
        or trainer.min_steps
        or not is_everything(trainer.limit_train_batches)
        or not is_everything(trainer.val_check_interval)
    )
    looks_at_batches = (
        _overrides(trainer.lightning_module, _MODULE_BATCH_HOOKS)
        or _overrides(trainer.datamodule, _MODULE_BATCH_HOOKS)
        or any(map(_looks_at_batches, trainer.callbacks))
    )
    if counts_batches or looks_at_batches:
        return 1
    net: Any = trainer.lightning_module.net
    config = net.config
    is_dense = all(shape and len(shape) == VECTOR for shape in config.shapes())
    return THEIR_BLOCK_SIZE if is_dense and config.parameter_count <= FEW_PARAMETERS else BLOCK_SIZE


def is_everything(limit: object) -> bool:
    """To Lightning 1.0 is all batches, and 1 is one."""
    return isinstance(limit, float) and limit == 1.0


def _looks_at_batches(callback: Callback) -> bool:
    if type(callback) is ModelCheckpoint:
        return bool(callback._every_n_train_steps)
    if type(callback) is Timer:
        return False
    return _overrides(callback, _BATCH_HOOKS)


def _overrides(owner: object, hooks: tuple[str, ...]) -> bool:
    """Whether someone other than dl4py, or Lightning's do-nothing bases, defines one of `hooks`."""
    ours = ("dl4py.", "pytorch_lightning.core.", "pytorch_lightning.callbacks.callback")
    methods = (getattr(owner, hook) for hook in hooks if hasattr(owner, hook))
    return any(not getattr(method, "__module__", "").startswith(ours) for method in methods)
