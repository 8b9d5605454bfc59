"""The two ways through a sequence: a step at a time, and torch's fused LSTM. Time is axis 0."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dl4py.nn.products import is_tuned, linear

# The output of the last step, followed by an LSTM's cell.
State = tuple[Tensor, ...]
# From a state and one item of each series to the next state.
Step = Callable[..., State]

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


def over_steps(
    step: Step, state: State, mask: Tensor | None, *series: Tensor
) -> tuple[Tensor, State]:
    """Every step's output and the last state. A masked step clears the state."""
    if mask is not None:

        def masked(state: State, keep: Tensor, *items: Tensor) -> State:
            return tuple(part * keep for part in step(state, *items))

        return over_steps(masked, state, None, mask, *series)
    if torch.compiler.is_exporting():
        return _scan(step, state, series)
    outputs = []
    for items in zip(*(each.unbind() for each in series), strict=True):
        state = step(state, *items)
        outputs.append(state[0])
    return torch.stack(outputs), state


def _scan(step: Step, state: State, series: tuple[Tensor, ...]) -> tuple[Tensor, State]:
    """An export would unroll a loop, which fixes the length."""
    from torch._higher_order_ops import scan

    def scanned(state: State, items: State) -> tuple[State, Tensor]:
        state = step(state, *items)
        return state, state[0].clone()

    state, stacked = scan(scanned, state, series)
    return stacked, state


def with_feedback(
    step: Step, state: State, mask: Tensor | None, weight: Tensor, driven: Tensor, *series: Tensor
) -> tuple[Tensor, State]:
    """As `over_steps`, where each item of `driven` first gains the last output times `weight`ᵀ."""
    multiplied: list[Tensor] = []
    is_deferred = is_tuned() and torch.is_grad_enabled() and weight.requires_grad
    if is_deferred:
        driven, weight = _OneGradient.apply(driven, weight, multiplied), weight.detach()
    transposed = weight.T

    def fed(state: State, z: Tensor, *items: Tensor) -> State:
        if is_deferred:
            multiplied.append(state[0].detach())
        return step(state, z.addmm(state[0], transposed), *items)

    return over_steps(fed, state, mask, driven, *series)


class _OneGradient(torch.autograd.Function):
    """Finds the recurrent weights' gradient in one product, where autograd takes one per step.

    Each step's product is added to `driven`, so the two have the same gradient.
    """

    @staticmethod
    def forward(ctx: Any, driven: Tensor, weight: Tensor, multiplied: list[Tensor]) -> Tensor:
        ctx.multiplied = multiplied
        return driven.view_as(driven)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None]:
        outputs = torch.cat(ctx.multiplied).to(upstream.dtype)
        return upstream, linear(upstream.flatten(0, 1).T, outputs.T), None


def can_fuse(x: Tensor) -> bool:
    """Whether the fused LSTM survives whatever is tracing this pass."""
    if not torch.compiler.is_exporting():
        # Compiled, oneDNN's kernel loses what its backward pass needs.
        return not torch.compiler.is_compiling()
    # It would fix a length that is meant to be free, except in ONNX.
    return not isinstance(x.shape[0], torch.SymInt) or torch.onnx.is_in_onnx_export()


def fused_lstm(
    x: Tensor, mask: Tensor | None, state: State, weights: Weights
) -> tuple[Tensor, State]:
    """An LSTM with tanh and sigmoid gates, for `x` [T, N, nIn] and `mask` [T, N, 1].

    The fused kernels know no masks. So padding becomes one more input, which shuts the forget and
    input gates: that clears the cell, and with it the output, wherever in a row the padding lies.
    """
    weight, recurrent, bias, _ = weights
    if x.is_cpu and torch.is_autocast_enabled("cpu"):
        # Autocast would ask oneDNN for a kernel that only some processors have.
        with torch.autocast("cpu", enabled=False):
            return fused_lstm(x.to(weight.dtype), mask, state, weights)
    if mask is not None:
        shutting = torch.zeros_like(bias)
        shutting.view(4, -1)[1::2].fill_(_SHUT)  # DL4J's second and fourth blocks.
        x, weight = torch.cat([x, 1 - mask], 2), torch.cat([weight, shutting[:, None]], 1)
    output, *last = torch.lstm(
        x,
        [part[None] for part in state],
        in_torch_order(weight, recurrent, bias, torch.zeros_like(bias)),
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),
        bidirectional=False,
        batch_first=False,
    )
    return output, tuple(part[0] for part in last)


def in_torch_order(*arrays: Tensor) -> list[Tensor]:
    """With their blocks in torch's order, and in one piece of memory, or cuDNN would warn."""
    quartered = [array.flatten().chunk(4) for array in arrays]
    joined = torch.cat([blocks[index] for blocks in quartered for index in _TORCH_ORDER])
    parts = joined.split([array.numel() for array in arrays])
    return [part.view_as(array) for part, array in zip(parts, arrays, strict=True)]
