"""What the plain form of a layer is made of."""

from collections.abc import Callable, Iterator
from typing import Any

from torch import Tensor, nn

from dl4py.nn.activations import Activation

# A module of torch's, or a function of torch's operators, which is traced.
Stage = nn.Module | Callable[[Any], Any]
Stages = Iterator[Stage]


class NoEquivalentError(Exception):
    """Its text names what torch lacks."""


def _relu(max: float | None, threshold: float | None, negative_slope: float | None) -> Any:
    if threshold or (negative_slope and max is not None):
        return None
    if negative_slope:
        return nn.LeakyReLU(negative_slope)
    return nn.ReLU() if max is None else nn.Hardtanh(0, max)


# Each takes the activation's options. DL4J's GELU and HARDSIGMOID are not torch's.
ACTIVATIONS: dict[str, Callable[..., nn.Module | None]] = {
    "ELU": nn.ELU,
    "HARDTANH": nn.Hardtanh,
    "IDENTITY": nn.Identity,
    "LEAKYRELU": lambda alpha: nn.LeakyReLU(alpha),
    "MISH": nn.Mish,
    "RECTIFIEDTANH": lambda: nn.Sequential(nn.Tanh(), nn.ReLU()),
    "RELU": _relu,
    "RELU6": nn.ReLU6,
    "RRELU": nn.RReLU,
    "SELU": nn.SELU,
    "SIGMOID": nn.Sigmoid,
    "SOFTMAX": lambda: nn.Softmax(dim=1),
    "SOFTPLUS": lambda: nn.Softplus(threshold=40),
    "SOFTSIGN": nn.Softsign,
    "SWISH": nn.SiLU,
    "TANH": nn.Tanh,
    "THRESHOLDEDRELU": lambda theta: nn.Threshold(theta, 0.0),
}


def activation(own: Activation) -> nn.Module:
    make = ACTIVATIONS.get(own.name)
    module = make(**own.options) if make else None
    if module is None:
        raise NoEquivalentError(f"DL4J's {own.name}{' with these options' if make else ''}")
    return module


def holding(module: nn.Module, **parameters: Tensor | None) -> nn.Module:
    """`module`, with copies of these in place of its own parameters."""
    for name, values in parameters.items():
        if values is not None:
            values = nn.Parameter(values.contiguous().clone(), values.requires_grad)
        setattr(module, name, values)
    return module


def linear(weight: Tensor, bias: Tensor | None) -> nn.Module:
    n_out, n_in = weight.shape
    return holding(nn.Linear(n_in, n_out, device="meta"), weight=weight, bias=bias)


def of_rank(family: str, axes: int) -> Any:
    """Such as `nn.Conv2d`, for Conv and 2."""
    return getattr(nn, f"{family}{axes}d")
