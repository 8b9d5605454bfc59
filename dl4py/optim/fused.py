"""Torch's one-pass kernels, for the updaters that have one.

Updating an array pass by pass is several times slower. The kernels are private to torch, so
`rules` stays the definition, and is what runs wherever these do not.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from dl4py.config import updaters as configs
from dl4py.config.schedules import value_at
from dl4py.optim.rules import Update, adam_rate

# Torch multiplies the decay by the rate, so it is given their quotient, which must stay finite.
LEAST_ADAMW_RATE = 1e-20

# So late that torch's own corrections have faded, which leaves those in DL4J's rate.
_LATE_STEP = [torch.tensor(1e30, dtype=torch.float32, device="cpu")]


def _sgd(u: Update, config: configs.Updater, l2: float, *arrays: list[Tensor]) -> None:
    _momentum_step(*arrays, [], rate=u.scale * u.rate, momentum=0.0, l2=l2)


def _nesterovs(u: Update, config: configs.Nesterovs, l2: float, *arrays: list[Tensor]) -> None:
    """DL4J's velocity gathers -r·g, so that is what torch gets, to add at a rate of 1."""
    momentum = value_at(config.momentum, u.iteration, u.epoch)
    for gradient in arrays[1]:
        gradient.mul_(-u.rate)
    # At exactly 0, the kernel would leave the velocity as it was.
    _momentum_step(*arrays, rate=-u.scale, momentum=momentum or 1e-30, l2=-u.rate * l2)


def _momentum_step(*arrays: list[Tensor], rate: float, momentum: float, l2: float) -> None:
    targets, gradients, velocities = arrays
    torch._fused_sgd_(
        *(targets, gradients, velocities),
        weight_decay=l2,
        momentum=momentum,
        lr=rate,
        dampening=0.0,
        nesterov=bool(momentum),
        maximize=False,
        is_first_step=False,
    )


def _adagrad(u: Update, config: configs.AdaGrad, l2: float, *arrays: list[Tensor]) -> None:
    targets, gradients, squares = arrays
    torch._fused_adagrad_(
        *(targets, gradients, squares, _LATE_STEP * len(targets)),
        lr=u.scale * u.rate,
        lr_decay=0.0,
        weight_decay=l2,
        eps=config.epsilon,
        maximize=False,
    )


def _adam(u: Update, config: configs.Adam, l2: float, *arrays: list[Tensor]) -> None:
    targets, gradients, means, scales = arrays
    rate = u.scale * adam_rate(u, config)
    (torch._fused_adamw_ if u.decay else torch._fused_adam_)(
        *(targets, gradients, means, scales, [], _LATE_STEP * len(targets)),
        lr=rate,
        beta1=config.beta1,
        beta2=config.beta2,
        weight_decay=u.decay / rate if u.decay else l2,
        eps=config.epsilon,
        amsgrad=False,
        maximize=False,
    )


_KERNELS: dict[str, Callable[..., None]] = {
    name: kernel
    for name, kernel, operator in (
        ("AdaGrad", _adagrad, "_fused_adagrad_"),
        ("Adam", _adam, "_fused_adamw_"),
        ("Nesterovs", _nesterovs, "_fused_sgd_"),
        ("Sgd", _sgd, "_fused_sgd_"),
    )
    if hasattr(torch, operator)
}


def kernel_for(config: configs.Updater, arrays: Sequence[Tensor]) -> Callable[..., None] | None:
    """A stand-in for the rule that takes lists of targets, gradients and slots.

    It also adds l2 times each target to its gradient; or Adam's takes off the `decay` instead.
    """
    is_plain = all(a.is_cpu and a.is_contiguous() and a.element_size() >= 4 for a in arrays)
    return _KERNELS.get(config.type) if is_plain else None
