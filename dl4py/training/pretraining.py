"""Layerwise pretraining for a training loop of your own, without Lightning."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from torch.utils.data import DataLoader

from dl4py.config import Mistakes
from dl4py.data.batches import Batches, SlicedBatches, on_device
from dl4py.data.ports import ports_of
from dl4py.data.preparation import checked_features
from dl4py.data.rows import Rows, from_arrays
from dl4py.data.settings import DEFAULT_BATCH_SIZE, Feeding
from dl4py.data.streams import LoaderBatches, LoaderRows
from dl4py.errors import ConfigError, notice
from dl4py.nn import Network
from dl4py.nn.flow import each_of, one_or_all
from dl4py.optim.batch import Batch
from dl4py.optim.layerwise import Pretraining, pretraining_epochs_left
from dl4py.training.history import Epoch, History
from dl4py.training.scoring import pretraining_figures


def pretrain(
    net: Network,
    x: Any,
    *,
    epochs: int | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
    shuffle: bool = True,
    again: bool = False,
) -> History:
    """Pretrain, bottom up, each layer that can be and has not been.

    `x` is what you give to `net(x)`, as a tensor, an array or a DataLoader, or a tuple for a graph
    with several inputs. `epochs` replaces each layer's own count. `again` goes on with layers that
    count as pretrained.
    """
    Mistakes("dl4py.pretrain").require(Feeding, {"batch_size": batch_size, "shuffle": shuffle})

    inlets = ports_of(net).inputs

    def read(name: str, x: Any, *labels: Any) -> Rows:
        inputs = each_of(x, len(inlets), "inputs") if len(inlets) > 1 else [x]
        first, *others = (from_arrays(name, each) for each in inputs)
        return replace(first, others=tuple(others))

    def as_batch(rows: Rows) -> Batch:
        inputs = [checked_features(inlet, rows.slot(i)) for i, inlet in enumerate(inlets)]
        return Batch(one_or_all([each.to(net.dtype) for each in inputs]))

    if isinstance(x, DataLoader):
        batches: Batches = LoaderBatches(LoaderRows(x, "x", read), as_batch)
    else:
        batches = SlicedBatches(as_batch(read("x", x)), batch_size, shuffle)

    history, step = History(), 0
    if not net.config.pretrainable:
        raise ConfigError("The network has no RBM or autoencoder layer to pretrain; use dl4py.fit")
    if again:
        if net.progress.fine_tuning.iteration:
            raise ConfigError(
                "Pretraining would undo this model's fine-tuning; translate a new one"
            )
        net.progress.pretrained.clear()
    plan = pretraining_epochs_left(net, epochs)
    if not plan:
        notice("Nothing is left to pretrain; `again=True` goes on, unless it has been fine-tuned.")
    for index, epochs_left in plan.items():
        phase = Pretraining(net, index, epochs)

        def epoch(phase: Pretraining = phase) -> Iterator[Batch]:
            return (on_device(batch, net.device) for batch in batches.epoch(phase.shuffling_seed()))

        phase.begin(epoch)
        for _ in range(epochs_left):
            scores = phase.train(epoch())
            phase.check_parameters()
            history.record(phase.name, step, scores)
            step += len(scores)
            history.epochs.append(
                Epoch(phase.name, phase.state.epoch, step, pretraining_figures(phase, {}))
            )
            phase.end_epoch()
    return history
