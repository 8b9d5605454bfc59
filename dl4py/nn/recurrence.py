"""The two ways through a sequence: a step at a time, and torch's fused LSTM. Time is axis 0."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

# The output of the last step, followed by an LSTM's cell.
State = tuple[Tensor, ...]

# Where DL4J keeps the blocks that torch wants: input gate, forget gate, candidate, output gate.
_TORCH_ORDER = (3, 1, 0, 2)
# The sigmoid of this is exactly 0 at every precision.
_SHUT = -1e4


class Weights(NamedTuple):
    """One direction's parameters."""

    input: Tensor
    recurrent: Tensor
    bias: Tensor
    gain: Tensor | None = None


def over_steps(step: Callable[..., State], state: State, *series: Tensor) -> tuple[Tensor, State]:
    """Every step's output and the last state, where `step(state, *items)` gives the next state."""
    if torch.compiler.is_exporting():
        # A loop would be unrolled, which fixes the length.
        from torch._higher_order_ops import scan

        def scanned(state: State, items: State) -> tuple[State, Tensor]:
            state = step(state, *items)
            return state, state[0].clone()

        state, stacked = scan(scanned, state, series)
        return stacked, state
    outputs = []
    for items in zip(*(each.unbind() for each in series), strict=True):
        state = step(state, *items)
        outputs.append(state[0])
    return torch.stack(outputs), state


def fused_lstm(
    x: Tensor, mask: Tensor | None, state: State, weights: Weights
) -> tuple[Tensor, State]:
    """An LSTM with tanh and sigmoid gates, for `x` [T, N, nIn] and `mask` [T, N, 1].

    The fused kernels know no masks. So padding becomes one more input, which shuts the forget and
    input gates: that clears the cell, and with it the output, wherever in a row the padding lies.
    """
    weight, recurrent, bias = map(_in_torch_order, weights[:3])
    if mask is not None:
        shutting = weight.new_zeros(len(weight), 1)
        shutting[: len(weight) // 2] = _SHUT
        x, weight = torch.cat([x, 1 - mask], 2), torch.cat([weight, shutting], 1)
    output, *last = torch.lstm(
        x,
        [part[None] for part in state],
        [weight, recurrent, bias, torch.zeros_like(bias)],
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),
        bidirectional=False,
        batch_first=False,
    )
    return output, tuple(part[0] for part in last)


def _in_torch_order(array: Tensor) -> Tensor:
    blocks = array.chunk(4)
    return torch.cat([blocks[index] for index in _TORCH_ORDER])
