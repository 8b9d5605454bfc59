"""Measuring a network on validation or test rows."""

from torch import Tensor

from dl4py.data.coding import round_trip
from dl4py.data.normalizers import revert
from dl4py.data.ports import ports_of
from dl4py.data.preparation import UNPROCESSED
from dl4py.evaluation.likelihood import monitor
from dl4py.evaluation.tally import Tally
from dl4py.nn import Network
from dl4py.nn.flow import each_of
from dl4py.optim.batch import Batch
from dl4py.optim.layerwise import Pretraining
from dl4py.optim.phases import Phase


class Scorer:
    """A phase's score, averaged over the rows as DL4J's DataSetLossCalculator does."""

    def __init__(self, phase: Phase) -> None:
        self.phase = phase
        self.rows = 0
        self._totals: dict[str, float] = {}

    def update(self, batch: Batch) -> None:
        rows = batch.rows
        for name, mean in self._figures(self.phase.prepare(batch)).items():
            self._totals[name] = self._totals.get(name, 0.0) + rows * mean
        self.rows += rows

    def _figures(self, batch: Batch) -> dict[str, float]:
        return self._score(self.phase.mean_loss(batch), batch)

    def _score(self, mean_loss: Tensor, batch: Batch) -> dict[str, float]:
        return {"loss": float(self.phase.descent.score(mean_loss, batch.rows))}

    def metrics(self) -> dict[str, float]:
        return {name: total / self.rows for name, total in self._totals.items()}


class LayerScorer(Scorer):
    phase: Pretraining

    def _figures(self, batch: Batch) -> dict[str, float]:
        return super()._figures(batch) | monitor(self.phase.layer, batch.x)


class OutputScorer(Scorer):
    """Also keeps DL4J's evaluation of each output."""

    def __init__(self, phase: Phase) -> None:
        super().__init__(phase)
        net, saved = phase.net, phase.net.preprocessing or UNPROCESSED
        self.tallies = [
            Tally(outlet, saved.of_output(position), net.config.dl4j)
            for position, outlet in enumerate(ports_of(net).outputs)
        ]

    def _figures(self, batch: Batch) -> dict[str, float]:
        net, y = self.phase.net, batch.x if batch.y is None else batch.y
        ends = net.ends(batch.x, batch.feature_mask)
        scored = self._score(net.loss_at(ends, y, batch.mask), batch)
        targets = zip(each_of(y), each_of(batch.mask, len(ends)), strict=True)
        for tally, (layer, *arguments), (labels, mask) in zip(
            self.tallies, ends, targets, strict=True
        ):
            tally.update(batch.first, labels, layer(*arguments).to(net.dtype), mask)
        return scored

    def metrics(self) -> dict[str, float]:
        """Those of a graph's several outputs are called like `price_rmse`."""
        figures = super().metrics()
        for tally in self.tallies:
            prefix = f"{tally.name}_" if tally.name else ""
            figures |= {prefix + name: value for name, value in tally.metrics().items()}
        return figures

    def stats(self) -> str:
        score = self.metrics().get("loss")
        parts = [tally.stats() for tally in self.tallies]
        return "\n\n".join(parts if score is None else [*parts, f"Score: {score:.6g}"])


class StackScorer(OutputScorer):
    """A stack with no output layer is judged by going up it and down again."""

    def _figures(self, batch: Batch) -> dict[str, float]:
        net, x = self.phase.net, batch.x
        originals = revert((net.preprocessing or UNPROCESSED).features, x)
        self.tallies[0].add_copies(x, originals, round_trip(net, len(net.layers) - 1, x))
        return {}


def can_be_scored(net: Network) -> bool:
    config = net.config
    is_stack = len(config.pretrainable) == len(config.layers) and not ports_of(net).are_several
    return bool(config.output_layer) or is_stack


def scorer_for(phase: Phase) -> Scorer:
    if isinstance(phase, Pretraining):
        return LayerScorer(phase)
    return OutputScorer(phase) if phase.net.config.output_layer else StackScorer(phase)


def pretraining_figures(phase: Pretraining, validation: dict[str, float]) -> dict[str, float]:
    """An epoch's figures on some training rows. A growing free-energy gap means overfitting."""
    if (sample := phase.sample) is None:
        return {}
    figures = {f"train_{name}": value for name, value in monitor(phase.layer, sample).items()}
    if "val_free_energy" in validation:
        figures["free_energy_gap"] = validation["val_free_energy"] - figures["train_free_energy"]
    return figures
