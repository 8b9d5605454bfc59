"""The phase in which one layer is pretrained."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from dl4py.errors import ConfigError
from dl4py.nn import RBM, Network
from dl4py.nn.autoencoder import Tied
from dl4py.nn.flow import each_of
from dl4py.nn.noise import Noise
from dl4py.nn.progress import PhaseState
from dl4py.optim.batch import Batch
from dl4py.optim.contrastive import ContrastiveDivergence
from dl4py.optim.learners import pretraining_learners
from dl4py.optim.objective import StochasticGradientDescent
from dl4py.optim.phases import SOLVERS, Phase
from dl4py.optim.replaying import Carried
from dl4py.optim.seeding import borrowed_generator

MONITORED_ROWS = 1000
RANGE_TOLERANCE = 1e-3


class Pretraining(Phase):
    """One layer learns from what the layers below it, in inference mode, make of the input."""

    def __init__(self, net: Network, index: int, epochs: int | None = None) -> None:
        state = net.progress.pretraining.setdefault(index, PhaseState())
        super().__init__(net, pretraining_learners(net, index), state)
        self.name = f"pretraining layer {index}"
        self.index = index
        self.layer = net.layers[index]
        self.settings = net.config.pretrainable[index].pretraining
        self.epochs = epochs or self.settings.epochs
        self._sees_the_input = not (index or net.config.inputs or self.layer.preprocessor)
        self._sample: list[Tensor] = []
        self._sampled_rows = 0
        algorithm = net.config.optimization_algo.type
        if isinstance(self.layer, RBM):
            self.solver = ContrastiveDivergence(self.layer, self.objective)
        elif algorithm == "TRAINGDX":
            self.solver = StochasticGradientDescent(self.objective)
        else:
            self.solver = SOLVERS[algorithm](self.objective)

    def mean_loss(self, batch: Batch, carried: Carried | None = None) -> Tensor:
        return self.layer.pretraining_loss(batch.x)  # type: ignore[operator]

    def begin(self, epoch: Callable[[], Iterable[Batch]]) -> None:
        """Look at the data before the first update, if the settings ask for that."""
        is_due = self.settings.visible_bias_from_data and not self.state.iteration
        if is_due and isinstance(self.layer, Tied):
            team, total, rows = self.objective.team, torch.zeros(()), 0
            with borrowed_generator(self.net.device), self.net.inference():
                for batch in epoch():
                    x = self.prepare(team.share(batch)).x
                    (mean,) = team.average([x.mean(0, dtype=torch.float64)])
                    total, rows = total + team.rows(x) * mean, rows + team.rows(x)
            self.layer.center_visible_bias(total / rows)

    def prepare(self, batch: Batch) -> Batch:
        if not self._sees_the_input:
            with torch.no_grad():
                x = self.net.input_of(self.index, *each_of(batch.x), mask=batch.feature_mask)
            batch = Batch(x.to(self.descent.parameters[0].dtype))
        x = batch.x
        if self.layer.training and self._sampled_rows < MONITORED_ROWS:
            self._check_range(x)
            self._sample.append(x.clone())
            self._sampled_rows += len(x)
        return batch

    @property
    def sample(self) -> Tensor | None:
        """The first rows that the layer was trained on, to monitor it by."""
        return torch.cat(self._sample) if self._sample else None

    def _check_range(self, x: Tensor) -> None:
        if isinstance(self.layer, RBM) and self.layer.config.visible_unit in ("BINARY", "SOFTMAX"):
            low, high = (float(bound) for bound in x.aminmax())
            if low < -RANGE_TOLERANCE or high > 1 + RANGE_TOLERANCE:
                scaling = (
                    "the data to 0..1, as `normalize: minmax` does"
                    if self.index == 0
                    else "it to 0..1"
                )
                raise ConfigError(
                    f"layers[{self.index}] has {self.layer.config.visible_unit} visible units, but "
                    f"its input runs from {low:.4g} to {high:.4g}; scale {scaling}, or "
                    "set visibleUnit to GAUSSIAN, which suits standardized data"
                )

    @contextmanager
    def active(self) -> Iterator[None]:
        resting = [w for w in self.descent.parameters if not w.requires_grad]
        with self.net.inference():
            self.layer.train()
            for noise in self.layer.modules():
                if isinstance(noise, Noise) and not self.settings.noise:
                    noise.eval()
            for parameter in resting:
                parameter.requires_grad_(True)
            try:
                yield
            finally:
                self.layer.eval()
                for parameter in resting:
                    parameter.requires_grad_(False)

    def end_epoch(self) -> None:
        super().end_epoch()
        if self.state.epoch >= self.epochs:
            self.objective.release()
            self.net.unroll(self.index)
            self.net.progress.pretrained.add(self.index)
            del self.net.progress.pretraining[self.index]


def pretraining_epochs_left(net: Network, epochs: int | None = None) -> dict[int, int]:
    """By layer, bottom up. A network is pretrained once, and never after fine-tuning has begun."""
    progress = net.progress
    if progress.fine_tuning.iteration:
        return {}
    left = {
        index: (layer.pretraining.epochs if epochs is None else epochs)
        - progress.pretraining.get(index, PhaseState()).epoch
        for index, layer in net.config.pretrainable.items()
        if index not in progress.pretrained and next(net.layers[index].parameters()).requires_grad
    }
    return {index: count for index, count in left.items() if count > 0}
