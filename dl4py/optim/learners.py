"""Each trainable parameter, paired with the settings that it learns by."""

from dataclasses import dataclass
from typing import Any

from torch import nn

from dl4py.config.layers import Piece
from dl4py.config.recurrent import Recurrent
from dl4py.config.regularizers import Constraint, WeightDecay
from dl4py.config.schedules import Schedule, value_at
from dl4py.config.settings import LayerSettings
from dl4py.config.updaters import Updater
from dl4py.errors import notice
from dl4py.nn import Network


@dataclass(eq=False)
class Learner:
    name: str
    layer: int
    parameter: nn.Parameter
    settings: LayerSettings
    updater: Updater
    constraints: tuple[Constraint, ...]
    l1: float = 0.0
    l2: float = 0.0
    decay: WeightDecay | None = None

    def __post_init__(self) -> None:
        self.rate: float | Schedule = self.updater.options.get("learning_rate", 1.0)
        self.squares = self.l2 + (self.decay.coeff if self.decay else 0.0)
        self.manner = repr((self.updater, self.l1, self.l2, self.decay))
        # In torch.optim's form, so that its schedulers can set the rate and monitors can read it.
        self.group: dict[str, Any] = {"params": [self.parameter], "lr": value_at(self.rate, 0, 0)}


def fine_tuning_learners(net: Network) -> list[Learner]:
    return [
        _learner(net, index, piece, settings)
        for index, piece in net.config.pieces()
        if isinstance(settings := net.config.layers[index], LayerSettings)
        and net.layers[index].array(piece).requires_grad
    ]


def resting_learners(net: Network) -> list[Learner]:
    """The parameters that only pretraining updates."""
    return [
        _learner(net, index, piece, layer)
        for index, layer in net.config.pretrainable.items()
        for piece in layer.pieces()
        if piece.pretraining_only
    ]


def pretraining_learners(net: Network, index: int) -> list[Learner]:
    layer = net.config.pretrainable[index]
    own = layer.pretraining
    if own.updater:
        # Fine-tuning's decay is scaled by, and tuned to, fine-tuning's rate.
        layer = layer.but(
            updater=own.updater, bias_updater=None, weight_decay=None, weight_decay_bias=None
        )
    if own.l2 is not None:
        layer = layer.but(l2=own.l2)
    if net.config.dl4j == "0.9" and layer.gradient_normalization != "None":
        notice("gradientNormalization does not act in pretraining, as in DL4J 0.9.")
        layer = layer.but(gradient_normalization="None")
    return [_learner(net, index, piece, layer) for piece in layer.pieces()]


def _learner(net: Network, index: int, piece: Piece, settings: LayerSettings) -> Learner:
    name = f"layers.{index}.{piece.name}"
    common = (name, index, net.get_parameter(name), settings)
    for_all = settings.constrain_all_parameters
    if piece.role == "weight":
        penalties = (settings.l1, settings.l2, settings.weight_decay)
        constraints = for_all + settings.constrain_weights
        if isinstance(settings, Recurrent) and piece.name.endswith("recurrent_weight"):
            constraints += settings.constrain_recurrent
        return Learner(*common, settings.updater, constraints, *penalties)
    updater = settings.bias_updater or settings.updater
    penalties = (settings.l1_bias, settings.l2_bias, settings.weight_decay_bias)
    # DL4J's lists of a layer's parameters, by which it constrains them, omit the visible bias.
    constraints = () if piece.name == "visible_bias" else for_all + settings.constrain_bias
    return Learner(*common, updater, constraints, *penalties)
