"""Setting to zero what would otherwise decay into denormal numbers, which CPUs are slow with.

A penalty does that to the weights of an input that is always 0, and momentum to their velocity.
`torch.set_flush_denormal` is no cure, since it does not reach threads that are already running.
"""

import torch
from torch import Tensor

SWEEP_EVERY = 100
NEGLIGIBLE = 1e-30
# The other statistics are divided by.
_AVERAGED_GRADIENTS = ("velocity", "mean")


def sweep(parameter: Tensor, slots: dict[str, Tensor]) -> None:
    averages = [slots[name] for name in _AVERAGED_GRADIENTS if name in slots]
    for array in (parameter.detach(), *averages):
        torch.hardshrink(array, NEGLIGIBLE, out=array)
