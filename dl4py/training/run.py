"""Where a run stands in its sequence of phases.

Pretraining's epochs are numbered up to zero, and fine-tuning's from zero. That way `max_epochs`,
and all else in Lightning that counts epochs, counts those of fine-tuning.
"""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from dl4py.config.checks import objection_to_pairing
from dl4py.errors import ConfigError, notice
from dl4py.nn import Network
from dl4py.optim.batch import Batch
from dl4py.optim.layerwise import Pretraining, pretraining_epochs_left
from dl4py.optim.phases import FineTuning, Phase
from dl4py.optim.team import Team


@dataclass
class Position:
    """What resuming needs, beyond the network's own progress."""

    epoch: int = 0
    """Fine-tuning epochs finished in this run."""
    batch: int = 0
    """Minibatches finished in the epoch under way."""
    step: int = 0

    @classmethod
    def saved_in(cls, history: dict[str, Any]) -> Self:
        """A model that was saved outside a run stands at the end of all its fine-tuning."""
        counters = history["fine_tuning"]
        at_end = {"epoch": counters["epoch"], "step": counters["iteration"]}
        return cls(**history.get("position", at_end))


class Run:
    def __init__(self, net: Network, position: Position, is_trial: bool = False) -> None:
        """A trial gives each layer one epoch, and does not count as the network's training."""
        self.net = net
        self.position = position
        self._progress_before_trial = copy.deepcopy(net.progress) if is_trial else None
        self._layer_epochs = 1 if is_trial else None
        self.fine_tuning = FineTuning(net)
        self.phase: Phase = self.fine_tuning
        self._seen = 0

    def pretraining_left(self) -> dict[int, int]:
        if not self.net.config.pretrain:
            return {}
        return pretraining_epochs_left(self.net, self._layer_epochs)

    @property
    def first_epoch(self) -> int:
        return self.position.epoch - sum(self.pretraining_left().values())

    @property
    def is_pretraining(self) -> bool:
        return self.phase is not self.fine_tuning

    @property
    def log_prefix(self) -> str:
        """Pretraining logs under its own names, so that `val_loss` always means the same."""
        return self.phase.name.replace(" ", "_") + "/" if self.is_pretraining else ""

    def begin(self, announces: bool) -> None:
        if self.position.step:
            return
        if not (self.fine_tuning.is_possible or self.pretraining_left()):
            raise ConfigError(
                "The network has nothing left to train; end it with an Output layer, unfreeze one, "
                "or use dl4py.pretrain(net, x, again=True)"
            )
        for remark in self._remarks() if announces else ():
            notice(remark)

    def _remarks(self) -> Iterator[str]:
        config, output = self.net.config, self.net.config.output_layer
        is_wanted = any(layer.pretraining.epochs for layer in config.pretrainable.values())
        if config.pretrain and is_wanted and not self.pretraining_left():
            yield "The model is pretrained already, so this run only fine-tunes it."
        if not self.fine_tuning.is_possible:
            yield "With nothing to fine-tune, pretraining.epochs alone sets the run's length."
        shape = config.shapes()[-1]
        objection = output and shape and objection_to_pairing(output, shape[0])
        if objection and config.dl4j == "0.9":
            yield f"DL4J 0.9 allows this output layer, but it trains badly: {objection}."

    def end(self, announces: bool) -> None:
        self.phase.objective.release()
        if announces and (left := self.pretraining_left()):
            notice(
                f"The run stopped in the pretraining of layer {next(iter(left))}, after "
                f"{self.position.step} updates, and nothing was fine-tuned. "
                "max_steps and max_time include pretraining."
            )
        if self.position.batch:
            self.phase.state.abandoned_epochs += 1
        if self._progress_before_trial:
            self.net.progress = self._progress_before_trial

    def start_epoch(self, team: Team, data: Callable[[], Iterable[Batch]]) -> None:
        index = next(iter(self.pretraining_left()), None)
        if index is None:
            self.phase = self.fine_tuning
        elif not (isinstance(self.phase, Pretraining) and self.phase.index == index):
            self.phase = Pretraining(self.net, index, self._layer_epochs)
        self.phase.objective.team = team
        self.phase.descent.wind_noises()
        if isinstance(self.phase, Pretraining):
            self.phase.begin(data)
        self._seen = 0

    def train(self, batches: Iterator[Batch], most_updates: int | None) -> list[float | None]:
        if not self.is_pretraining and self.fine_tuning.is_out_of_date:
            self.phase = self.fine_tuning = self.fine_tuning.renewed()
        scores = self.phase.train(self._not_yet_done(batches), most_updates)
        self.position.step += len(scores)
        return scores

    def _not_yet_done(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """A resumed epoch is served again from its start, in the same order."""
        for batch in batches:
            self._seen += 1
            if self._seen > self.position.batch:
                self.position.batch = self._seen
                yield batch

    def end_epoch(self) -> None:
        self.phase.end_epoch()
        self.position.batch = 0
        if not self.is_pretraining:
            self.position.epoch += 1
