"""DL4J's update rule as a torch optimizer, for training loops of your own."""

import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from dl4py.errors import ConfigError
from dl4py.nn import Network
from dl4py.optim.descent import Descent
from dl4py.optim.learners import fine_tuning_learners


class Updater(torch.optim.Optimizer):
    """The network's updaters, schedules, penalties, gradient normalization and constraints.

    It expects the gradient of a loss averaged over the rows, such as `net.loss`. Its state is the
    network's, so it is saved with the model and continues where earlier training stopped.
    """

    def __init__(self, net: Network) -> None:
        if not isinstance(net, Network):
            raise ConfigError("dl4py.Updater takes the network itself, and not its parameters")
        if (solver := net.config.optimization_algo.type) != "STOCHASTIC_GRADIENT_DESCENT":
            raise ConfigError(
                f"{solver} evaluates the loss itself, which an Updater cannot; train with "
                "dl4py.fit, or set optimizationAlgo to STOCHASTIC_GRADIENT_DESCENT"
            )
        if net.config.learning_rate_decay_policy == "Score":
            raise ConfigError("The Score policy needs the score; train with dl4py.fit")
        self.descent = Descent(net, fine_tuning_learners(net), net.progress.fine_tuning)
        super().__init__([learner.group for learner in self.descent.learners], {})
        self._forward_pass = _RowCounter()
        if self.descent.takes_sums:
            net.input_watchers.append(self._forward_pass)
            weakref.finalize(self, net.input_watchers.remove, self._forward_pass)

    def step(  # type: ignore[override]
        self, closure: Callable[[], Tensor] | None = None, *, batch_size: int | None = None
    ) -> Tensor | None:
        """Apply one update.

        DL4J 0.9's step depends on the number of rows. That is taken from the last forward pass,
        so give `batch_size` if you accumulate gradients over several.
        """
        with torch.enable_grad():
            loss = closure() if closure else None
        rows = batch_size or self._forward_pass.rows
        if self.descent.takes_sums and not rows:
            raise ConfigError("DL4J 0.9's step needs the number of rows; pass it as batch_size")
        factor = rows if self.descent.takes_sums else 1
        parameters = self.descent.parameters
        with torch.no_grad():
            self.descent.regroup(present=[w.grad is not None for w in parameters])
            self.descent.step([w if w.grad is None else w.grad * factor for w in parameters], rows)
        return loss

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {
            "descent": self.descent,
            "_forward_pass": self._forward_pass,
        }

    def end_epoch(self) -> None:
        """Advance the counter that EPOCH schedules read."""
        self.descent.state.epoch += 1
        self.descent.wind_noises()

    def state_dict(self) -> dict[str, Any]:
        descent = self.descent
        self.state.update({each.parameter: descent.slots(each) for each in descent.learners})
        counters = {"iteration": descent.state.iteration, "epoch": descent.state.epoch}
        return {**super().state_dict(), **counters}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        state = self.descent.state
        state.iteration, state.epoch = state_dict["iteration"], state_dict["epoch"]
        for learner, group in zip(self.descent.learners, self.param_groups, strict=True):
            learner.group = group
            slots = self.state[learner.parameter]
            state.slots[learner.name] = {name: slot.clone() for name, slot in slots.items()}
        self.descent.wind_noises()


class _RowCounter:
    """Notes the size of the last batch to be differentiated."""

    rows = 0

    def __call__(self, x: Tensor) -> None:
        if torch.is_grad_enabled():
            self.rows = x.shape[0]
