"""Early stopping that ends with the best model, as DL4J's EarlyStoppingTrainer does."""

import copy
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from dl4py.config.spec import Count, NonNegative, Spec, shown
from dl4py.errors import ConfigError, notice, suggest
from dl4py.nn import Network

HIGHER_IS_BETTER = ("_accuracy", "_f1", "_precision", "_recall", "_r_squared")
LOWER_IS_BETTER = ("_loss", "_squared_error", "_mse", "_mae", "_rmse")


def _as_monitor(written: Any) -> str:
    """Such as val_accuracy or, for a graph's output, val_price_rmse."""
    endings, name = (*LOWER_IS_BETTER, *HIGHER_IS_BETTER), str(written)
    if not (name.startswith("val_") and name.endswith(endings)):
        remedy = suggest(name, [f"val{ending}" for ending in endings])
        raise ValueError(f"{shown(written)} is unknown; {remedy}")
    return name


class EarlyStopping(Spec):
    """A bare number is the patience."""

    model_config = ConfigDict(alias_generator=lambda name: name)

    patience: Count
    """Stop this many epochs after the last gain of more than `min_improvement`."""
    min_improvement: NonNegative = 0.0
    monitor: Annotated[str, BeforeValidator(_as_monitor)] = "val_loss"

    @classmethod
    def expand(cls, written: Any) -> Any:
        return written if isinstance(written, dict) else {"patience": written}


class BestModel:
    """Watches fine-tuning's epochs. `state` is plain data, and goes into checkpoints."""

    def __init__(self, settings: EarlyStopping, state: dict[str, Any] | None = None) -> None:
        self.settings = settings
        self.state = state or {}

    def observe(self, net: Network, metrics: dict[str, float]) -> None:
        monitor, state = self.settings.monitor, self.state
        if monitor not in metrics:
            if "val_loss" in metrics:
                remedy = suggest(monitor, [name for name in metrics if name.startswith("val_")])
                raise ConfigError(f"early_stopping: this network has no {monitor}; {remedy}")
            return
        badness = -metrics[monitor] if monitor.endswith(HIGHER_IS_BETTER) else metrics[monitor]
        epoch = net.progress.fine_tuning.epoch
        if not state or badness < state["at_last_gain"] - self.settings.min_improvement:
            state.update(at_last_gain=badness, epoch_of_last_gain=epoch)
        if "best" not in state or badness < state["best"]:
            weights = {name: array.cpu().clone() for name, array in net.state_dict().items()}
            progress = copy.deepcopy(vars(net.progress.fine_tuning))
            state.update(best=badness, weights=weights, progress=progress)
        state["is_over"] = epoch - state["epoch_of_last_gain"] >= self.settings.patience

    @property
    def is_over(self) -> bool:
        return self.state.get("is_over", False)

    def restore(self, net: Network, announces: bool) -> None:
        if self.state:
            net.load_state_dict(self.state["weights"])
            vars(net.progress.fine_tuning).update(copy.deepcopy(self.state["progress"]))
        if self.state and announces:
            monitor, epoch = self.settings.monitor, net.progress.fine_tuning.epoch
            value = self.state["best"] * (-1 if monitor.endswith(HIGHER_IS_BETTER) else 1)
            notice(f"Early stopping kept the model of epoch {epoch}, with {monitor} {value:.4g}.")
