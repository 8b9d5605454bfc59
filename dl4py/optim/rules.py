"""DL4J's updaters. Each subtracts its update from `target`, and may overwrite the gradient `g`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from dl4py.config import updaters as configs
from dl4py.config.schedules import Schedule, value_at


class Update(NamedTuple):
    """The circumstances of one update of one parameter."""

    target: Tensor
    scale: float
    rate: float
    iteration: int
    epoch: int
    decay: float = 0.0
    """The share of the target that is yet to be taken off it. Only a kernel is left any."""

    def subtract(self, factor: float, numerator: Tensor, denominator: Tensor | None = None) -> None:
        """target -= factor · numerator / denominator, in one pass over the memory."""
        if denominator is None:
            self.target.sub_(numerator, alpha=factor * self.scale)
        else:
            self.target.addcdiv_(numerator, denominator, value=-factor * self.scale)

    def unbiased(self, decay: float) -> float:
        """The weight that a running mean started from zero has gathered so far."""
        return 1 - decay ** (self.iteration + 1)


def _average_square(average: Tensor, value: Tensor, decay: float) -> Tensor:
    return average.mul_(decay).addcmul_(value, value, value=1 - decay)


def sgd(u: Update, config: configs.Updater, g: Tensor) -> None:
    """u = r·g. NoOp is the same at a rate of 1; it does not freeze anything."""
    u.subtract(u.rate, g)


def nesterovs(u: Update, config: configs.Nesterovs, g: Tensor, velocity: Tensor) -> None:
    """v = μv - r·g; u = r·g - μv. The rate is inside the velocity, where torch's is outside."""
    momentum = value_at(config.momentum, u.iteration, u.epoch)
    velocity.mul_(momentum).sub_(g, alpha=u.rate)
    u.subtract(u.rate, g)
    u.subtract(-momentum, velocity)


def adagrad(u: Update, config: configs.AdaGrad, g: Tensor, squares: Tensor) -> None:
    """h += g²; u = r·g / (√h + ε)."""
    u.subtract(u.rate, g, squares.addcmul_(g, g).sqrt().add_(config.epsilon))


def rmsprop(u: Update, config: configs.RmsProp, g: Tensor, squares: Tensor) -> None:
    """h = d·h + (1-d)·g²; u = r·g / (√h + ε)."""
    u.subtract(u.rate, g, _average_square(squares, g, config.rms_decay).sqrt().add_(config.epsilon))


def adadelta(
    u: Update, config: configs.AdaDelta, g: Tensor, squares: Tensor, squared_steps: Tensor
) -> None:
    """h = ρh + (1-ρ)g²; u = g·√(s+ε) / √(h+ε); s = ρs + (1-ρ)u²."""
    _average_square(squares, g, config.rho)
    step = g.mul_((squared_steps + config.epsilon).div_(squares + config.epsilon).sqrt_())
    _average_square(squared_steps, step, config.rho)
    u.subtract(1, step)


def adam_rate(u: Update, config: configs.Adam) -> float:
    """α, which holds both corrections. So ε weighs more early on than torch's does."""
    return u.rate * math.sqrt(u.unbiased(config.beta2)) / u.unbiased(config.beta1) or config.epsilon


def _adam_step(u: Update, config: configs.Adam, mean: Tensor, scale: Tensor) -> None:
    """u = α·m / (√v + ε)."""
    u.subtract(adam_rate(u, config), mean, scale.sqrt().add_(config.epsilon))


def adam(u: Update, config: configs.Adam, g: Tensor, mean: Tensor, scale: Tensor) -> None:
    mean.lerp_(g, 1 - config.beta1)
    _adam_step(u, config, mean, _average_square(scale, g, config.beta2))


def amsgrad(
    u: Update, config: configs.Adam, g: Tensor, mean: Tensor, scale: Tensor, largest: Tensor
) -> None:
    """Adam, dividing by the largest v so far."""
    mean.lerp_(g, 1 - config.beta1)
    _adam_step(u, config, mean, largest.clamp_(min=_average_square(scale, g, config.beta2)))


def adabelief(u: Update, config: configs.Adam, g: Tensor, mean: Tensor, scale: Tensor) -> None:
    """Adam, with v = β₂v + (1-β₂)(g-m)² + ε."""
    surprise = g.sub_(mean.lerp_(g, 1 - config.beta1))
    _adam_step(u, config, mean, _average_square(scale, surprise, config.beta2).add_(config.epsilon))


def adamax(u: Update, config: configs.Adam, g: Tensor, mean: Tensor, scale: Tensor) -> None:
    """h = max(β₂h, |g|) + 1e-32; u = r·m / ((1-β₁ᵗ)·h)."""
    mean.lerp_(g, 1 - config.beta1)
    scale.mul_(config.beta2).clamp_(min=g.abs_()).add_(1e-32)
    u.subtract(u.rate / u.unbiased(config.beta1) or config.epsilon, mean, scale)


def nadam(u: Update, config: configs.Adam, g: Tensor, mean: Tensor, scale: Tensor) -> None:
    """u = r·(β₁m + (1-β₁)g) / ((1-β₁ᵗ)(√v + ε)). Unlike torch's NAdam, v is not corrected."""
    root = _average_square(scale, g, config.beta2).sqrt().add_(config.epsilon)
    ahead = g.lerp_(mean.lerp_(g, 1 - config.beta1), config.beta1)
    u.subtract(u.rate / u.unbiased(config.beta1), ahead, root)


RULES: dict[str, Callable[..., None]] = {
    "AMSGrad": amsgrad,
    "AdaBelief": adabelief,
    "AdaDelta": adadelta,
    "AdaGrad": adagrad,
    "AdaMax": adamax,
    "Adam": adam,
    "Nadam": nadam,
    "Nesterovs": nesterovs,
    "NoOp": sgd,
    "RmsProp": rmsprop,
    "Sgd": sgd,
}


def is_steady(config: configs.Updater) -> bool:
    """Whether the rule is the same at every iteration. Adam's family corrects its first ones."""
    is_scheduled = any(isinstance(option, Schedule) for _, option in config)
    return not (is_scheduled or isinstance(config, configs.Adam))


def first_slot(config: configs.Updater, parameter: Tensor) -> Tensor:
    """A running statistic before the first update. Two of DL4J's do not start at zero."""
    start = 0.0
    if isinstance(config, configs.AdaGrad):
        start = 1e-6
    elif isinstance(config, configs.RmsProp):
        start = config.epsilon
    return torch.full_like(parameter, start)
