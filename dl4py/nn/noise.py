"""Noise on a layer's input or parameters, in training only."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from dl4py.config import regularizers as configs
from dl4py.config.schedules import Schedule, value_at
from dl4py.nn.initializers import Draw, fill
from dl4py.nn.products import is_tuned

# From this many, the generator is what coin flips wait for.
MANY_FLIPS = 4096
# The value that SELU saturates at, which alpha dropout puts in place of zero.
SELU_FLOOR = -1.0507009873554804934 * 1.6732632423543772848


def coin_flips(like: Tensor, chance: Tensor | float) -> Tensor:
    """Ones with probability `chance`, else zeros. `torch.bernoulli` is several times slower."""
    dtype = torch.promote_types(like.dtype, torch.float32)
    if is_tuned() and like.is_cpu and like.numel() >= MANY_FLIPS:
        uniform = _coarse_uniform(like.numel(), dtype).view(like.shape)
    else:
        uniform = torch.rand_like(like, dtype=dtype)
    return uniform.lt_(chance).to(like.dtype)


def _coarse_uniform(count: int, dtype: torch.dtype) -> Tensor:
    """Four numbers from each 64-bit draw. A shared offset below their 16 bits makes each exact."""
    words = torch.empty((count + 3) // 4, dtype=torch.int64, device="cpu").random_(-(2**63), None)
    offset = words.new_empty((), dtype=dtype).uniform_(0.5, 0.5 + 2**-16)
    uniform = words.view(torch.int16)[:count].to(dtype)
    return torch.add(offset, uniform, alpha=2**-16, out=uniform)


def dropout(x: Tensor, keep: float) -> Tensor:
    """DL4J's number is the chance of keeping an input; torch's is that of dropping it."""
    return x * coin_flips(x, keep).div_(keep) if keep else x


def spatial_dropout(x: Tensor, keep: float) -> Tensor:
    """Keeps or drops whole channels, which are along axis 1."""
    return x * dropout(x.new_ones(*x.shape[:2], *[1] * (x.ndim - 2)), keep)


def alpha_dropout(x: Tensor, keep: float) -> Tensor:
    """Dropout that keeps a mean of 0 and a variance of 1."""
    scale = (keep + SELU_FLOOR**2 * keep * (1 - keep)) ** -0.5
    dropped = SELU_FLOOR + (x - SELU_FLOOR) * coin_flips(x, keep)
    return scale * (dropped - (1 - keep) * SELU_FLOOR)


def gaussian_dropout(x: Tensor, rate: float) -> Tensor:
    return x * (1 + math.sqrt(rate / (1 - rate)) * torch.randn_like(x))


def gaussian_noise(x: Tensor, stddev: float) -> Tensor:
    return x + stddev * torch.randn_like(x)


INPUT_NOISES: dict[str, Callable[[Tensor, float], Tensor]] = {
    "AlphaDropout": alpha_dropout,
    "Dropout": dropout,
    "GaussianDropout": gaussian_dropout,
    "GaussianNoise": gaussian_noise,
    "SpatialDropout": spatial_dropout,
}


class Noise(nn.Module):
    """Noise whose amount may follow a schedule, which the updater winds on."""

    def __init__(self, name: str, schedule: float | Schedule) -> None:
        super().__init__()
        self.name = name
        self.schedule = schedule
        self.wind_to(iteration=0, epoch=0)

    def wind_to(self, iteration: int, epoch: int) -> None:
        self.amount = value_at(self.schedule, iteration, epoch)

    def extra_repr(self) -> str:
        return f"{self.name}, {self.amount}"


class InputNoise(Noise):
    def __init__(self, config: configs.Noise) -> None:
        super().__init__(config.type, *config.options.values())

    def forward(self, x: Tensor) -> Tensor:
        return INPUT_NOISES[self.name](x, self.amount) if self.training else x


class ParameterNoise(Noise):
    """The gradient at the noisy parameters is applied to the clean ones, unmasked, as in DL4J."""

    def __init__(self, config: configs.ParameterNoise) -> None:
        keep = config.weight_retain_prob if isinstance(config, configs.DropConnect) else 1.0
        super().__init__(config.type, keep)
        self.config = config

    def forward(self, weight: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor | None]:
        if not self.training:
            return weight, bias
        if bias is not None and self.config.apply_to_biases:
            bias = self._disturb(bias)
        return self._disturb(weight), bias

    def _disturb(self, parameter: Tensor) -> Tensor:
        clean = parameter.detach()
        if isinstance(self.config, configs.WeightNoise):
            noise = fill(Draw(torch.empty_like(clean), 1, 1, None), self.config.distribution)
            noisy = clean + noise if self.config.additive else clean * noise
        else:
            noisy = clean * coin_flips(clean, self.amount)
        return noisy + (parameter - clean)
