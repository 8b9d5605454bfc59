"""DL4J's activation functions. Those defined here differ from torch's namesakes, or have none."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dl4py.config import activations as configs


def identity(z: Tensor) -> Tensor:
    return z


def cube(z: Tensor) -> Tensor:
    return z**3


def hard_sigmoid(z: Tensor) -> Tensor:
    """The slope is 0.2, where torch's is 1/6."""
    return (0.2 * z + 0.5).clamp(0, 1)


def rectified_tanh(z: Tensor) -> Tensor:
    return z.tanh().relu()


def rational_tanh(z: Tensor) -> Tensor:
    """1.7159·sign(q)·(1 - 1/(1 + |q| + q² + 1.41645q⁴)), q = 2z/3.

    It is written without `sign`, which would hide the slope at 0 from autograd.
    """
    q = z * (2 / 3)
    size = q.abs()
    series = 1 + size + 1.41645 * size**3
    return 1.7159 * q * series / (1 + size * series)


def leaky_relu(z: Tensor, alpha: float) -> Tensor:
    """The slope at 0 is 1, where torch's is alpha."""
    return torch.where(z >= 0, z, alpha * z)


def relu(
    z: Tensor, max: float | None, threshold: float | None, negative_slope: float | None
) -> Tensor:
    """Keras' generalization: a slope below the threshold, and a ceiling."""
    if threshold or negative_slope:
        threshold = threshold or 0.0
        a = torch.where(z >= threshold, z, (negative_slope or 0.0) * (z - threshold))
    else:
        a = z.relu()
    return a if max is None else a.clamp(max=max)


def thresholded_relu(z: Tensor, theta: float) -> Tensor:
    return F.threshold(z, theta, 0.0)


def gelu(z: Tensor, precise: bool) -> Tensor:
    """Neither form is torch's: DL4J's precise one cubes the constant along with z."""
    if precise:
        return 0.5 * z * (1 + torch.tanh(math.sqrt(2 / math.pi) * (z + (0.044715 * z) ** 3)))
    return z * torch.sigmoid(1.702 * z)


def randomized_relu(z: Tensor, lower: float, upper: float, training: bool = False) -> Tensor:
    """A random slope below 0 in training, and the mean slope otherwise."""
    slope = lower + (upper - lower) * (torch.rand_like(z) if training else 0.5)
    return torch.where(z >= 0, z, slope * z)


FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "CUBE": cube,
    "ELU": F.elu,
    "GELU": gelu,
    "HARDSIGMOID": hard_sigmoid,
    "HARDTANH": F.hardtanh,
    "IDENTITY": identity,
    "LEAKYRELU": leaky_relu,
    "MISH": F.mish,
    "RATIONALTANH": rational_tanh,
    "RECTIFIEDTANH": rectified_tanh,
    "RELU": relu,
    "RELU6": F.relu6,
    "RRELU": randomized_relu,
    "SELU": F.selu,
    "SIGMOID": torch.sigmoid,
    "SOFTMAX": lambda z: z.softmax(1),
    "SOFTPLUS": partial(F.softplus, threshold=40),
    "SOFTSIGN": F.softsign,
    "SWISH": F.silu,
    "TANH": torch.tanh,
    "THRESHOLDEDRELU": thresholded_relu,
}


# Where nobody else needs z, these spare the cache a second array.
_IN_PLACE = {"RELU": torch.relu_, "SIGMOID": torch.sigmoid_, "TANH": torch.tanh_}


class Activation(nn.Module):
    def __init__(self, config: configs.Activation) -> None:
        super().__init__()
        self.name = config.type
        self.options = config.options
        self.is_random = isinstance(config, configs.RandomizedReLU)
        is_plain = all(value is None for value in self.options.values())
        self._in_place = _IN_PLACE.get(self.name) if is_plain else None

    def forward(self, z: Tensor, overwrite: bool = False) -> Tensor:
        if overwrite and self._in_place:
            return self._in_place(z)
        if self.is_random:
            return FUNCTIONS[self.name](z, **self.options, training=self.training)
        return FUNCTIONS[self.name](z, **self.options)

    def extra_repr(self) -> str:
        return self.name
