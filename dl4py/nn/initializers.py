"""DL4J's weight initializers. They match DL4J in distribution, not draw for draw."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Generator, Tensor
from torch.nn import functional as F
from torch.nn import init

from dl4py.config.initializers import NguyenWidrow, WeightInit


class Draw(NamedTuple):
    """A weight array to fill, with its layer's fan-in and fan-out."""

    weight: Tensor
    n_in: float
    n_out: float
    generator: Generator | None

    @property
    def n_mean(self) -> float:
        return (self.n_in + self.n_out) / 2

    def normal(self, variance: float, mean: float = 0.0) -> Tensor:
        return self.weight.normal_(mean, math.sqrt(variance), generator=self.generator)

    def truncated(self, variance: float, mean: float = 0.0) -> Tensor:
        """Cut at two standard deviations, and not rescaled."""
        unit = init.trunc_normal_(self.weight, generator=self.generator)
        return unit.mul_(math.sqrt(variance)).add_(mean)

    def between(self, lower: float, upper: float) -> Tensor:
        return self.weight.uniform_(lower, upper, generator=self.generator)

    def uniform(self, squared_bound: float) -> Tensor:
        return self.between(-math.sqrt(squared_bound), math.sqrt(squared_bound))

    def identity(self) -> Tensor:
        """A kernel passes its middle cell on."""
        return (init.eye_ if self.weight.ndim == 2 else init.dirac_)(self.weight)

    def orthogonal(self, gain: float) -> Tensor:
        """DL4J takes a kernel's last axis for the columns."""
        init.orthogonal_(self.weight.flatten(0, -2), gain, self.generator)
        return self.weight

    def binomial(self, number_of_trials: int, probability_of_success: float) -> Tensor:
        trials = torch.full_like(self.weight, number_of_trials)
        chance = torch.full_like(self.weight, probability_of_success)
        return self.weight.copy_(torch.binomial(trials, chance, generator=self.generator))


SCHEMES: dict[str, Callable[..., Tensor]] = {
    "IDENTITY": Draw.identity,
    "LECUN_NORMAL": lambda d: d.normal(1 / d.n_in),
    "LECUN_UNIFORM": lambda d: d.uniform(9 / d.n_in),
    "NORMAL": lambda d: d.normal(1 / d.n_in),
    "ONES": lambda d: d.weight.fill_(1),
    "RELU": lambda d: d.normal(2 / d.n_in),
    "RELU_UNIFORM": lambda d: d.uniform(6 / d.n_in),
    "SIGMOID_UNIFORM": lambda d: d.uniform(48 / d.n_mean),
    "UNIFORM": lambda d: d.uniform(1 / d.n_in),
    "VAR_SCALING_NORMAL_FAN_AVG": lambda d: d.truncated(1 / d.n_mean),
    "VAR_SCALING_NORMAL_FAN_IN": lambda d: d.truncated(1 / d.n_in),
    "VAR_SCALING_NORMAL_FAN_OUT": lambda d: d.truncated(1 / d.n_out),
    "VAR_SCALING_UNIFORM_FAN_AVG": lambda d: d.uniform(9 / d.n_mean),
    "VAR_SCALING_UNIFORM_FAN_IN": lambda d: d.uniform(9 / d.n_in),
    "VAR_SCALING_UNIFORM_FAN_OUT": lambda d: d.uniform(9 / d.n_out),
    "XAVIER": lambda d: d.normal(1 / d.n_mean),
    "XAVIER_FAN_IN": lambda d: d.normal(1 / d.n_in),
    "XAVIER_LEGACY": lambda d: d.normal(1 / sum(d.weight.shape[:2])),
    "XAVIER_UNIFORM": lambda d: d.uniform(3 / d.n_mean),
    "ZERO": lambda d: d.weight.zero_(),
    "BinomialDistribution": Draw.binomial,
    "ConstantDistribution": lambda d, value: d.weight.fill_(value),
    "LogNormalDistribution": lambda d, mean, std: d.normal(std**2, mean).exp_(),
    "NormalDistribution": lambda d, mean, std: d.normal(std**2, mean),
    "OrthogonalDistribution": Draw.orthogonal,
    "TruncatedNormalDistribution": lambda d, mean, std: d.truncated(std**2, mean),
    "UniformDistribution": Draw.between,
}


def fill(draw: Draw, scheme: WeightInit) -> Tensor:
    return SCHEMES[scheme.type](draw, **scheme.options)


def initialize_linear(
    weight: Tensor,
    bias: Tensor | None,
    scheme: WeightInit,
    bias_init: float,
    generator: Generator,
) -> None:
    """Fill a [nOut, nIn] matrix and its bias."""
    draw = Draw(weight, weight.shape[1], weight.shape[0], generator)
    biases: Tensor | float = bias_init
    if isinstance(scheme, NguyenWidrow):
        biases = nguyen_widrow(draw, scheme)
    else:
        fill(draw, scheme)
    if bias is not None:
        bias[:] = biases


def nguyen_widrow(draw: Draw, scheme: NguyenWidrow) -> Tensor:
    """Spread the units' active regions evenly over the input range, and return their biases."""
    assert scheme.input_range and scheme.active_range, "resolving fills in the ranges"
    (low, high), units = scheme.input_range, len(draw.weight)
    length = scheme.active_range * 0.7 * units ** (1 / draw.n_in)
    weight = length * F.normalize(draw.between(-1, 1), dim=1)
    offsets = torch.linspace(-1, 1, units) if units > 1 else torch.zeros(1)
    draw.weight.copy_(weight * 2 / (high - low))
    return length * offsets * weight[:, 0].sign() - weight.sum(1) * (high + low) / (high - low)
