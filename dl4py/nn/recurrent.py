"""Recurrent layers. Inside them a sequence is [T, N, F], and its mask [T, N, 1]."""

from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional as F

from dl4py.config import recurrent as configs
from dl4py.config.activations import SIGMOID, TANH
from dl4py.errors import ConfigError
from dl4py.nn.activations import Activation
from dl4py.nn.context import ALONE, Context
from dl4py.nn.initializers import Draw, fill
from dl4py.nn.layers import Affine
from dl4py.nn.products import linear
from dl4py.nn.recurrence import (
    State,
    Weights,
    can_fuse,
    fused_lstm,
    over_steps,
    with_feedback,
)
from dl4py.nn.time_axes import time_back, time_first

JOINS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "ADD": torch.add,
    "AVERAGE": lambda forward, backward: (forward + backward) / 2,
    "CONCAT": lambda forward, backward: torch.cat([forward, backward], -1),
    "MUL": torch.mul,
}


class Recurrent(Affine):
    """Where it heeds its mask, a masked step gives zeros and clears the state.

    A layer with two directions keeps the second one's parameters in `reverse`.
    """

    config: configs.Recurrent
    reverse: nn.Module
    state_names: ClassVar[tuple[str, ...]] = ("output",)

    def recur(
        self, x: Tensor, mask: Tensor | None, state: State, weights: Weights
    ) -> tuple[Tensor, State]:
        """Every step's output, and the last state."""
        raise NotImplementedError

    def initialize(self, generator: Generator) -> None:
        for direction in (self, self.reverse) if self.config.mode else (self,):
            self.initialize_direction(_weights_of(direction), generator)

    def initialize_direction(self, weights: Weights, generator: Generator) -> None:
        raise NotImplementedError

    def forward(self, x: Any, context: Context = ALONE) -> Tensor:
        config = self.config
        x = time_first(x, config.data_format)
        mask = None
        if context.mask is not None and config.heeds_mask:
            mask = context.mask.T[..., None]
            x = x.where(mask != 0, 0)
        if config.mode:
            output = self._both_ways(x, mask, context)
        elif context.state is None:
            output = self._one_way(self, x, mask)
        else:
            output = self._going_on(x, mask, context)
        if config.last_time_step is True:
            return last_step(output, mask)
        return output if config.last_time_step else time_back(output, config.data_format)

    # The activation is part of each step, so there is nothing to leave off.
    pre_output = forward

    def mask_after(self, context: Context) -> Tensor | None:
        return None if self.config.last_time_step else context.mask

    def _disturbed(self, direction: nn.Module, x: Tensor) -> tuple[Tensor, Weights]:
        """The input after dropout, and the weights after noise."""
        weights = _weights_of(direction)
        if self.weight_noise is not None:
            weight, bias = self.weight_noise(weights.input, weights.bias)
            weights = weights._replace(input=weight, bias=bias)
            if self.config.recurrent_weight_noise:
                weights = weights._replace(recurrent=self.weight_noise(weights.recurrent, None)[0])
        return x if self.dropout is None else self.dropout(x), weights

    def _at_rest(self, x: Tensor) -> State:
        return tuple(self.weight.new_zeros(x.shape[1], self.config.n_out) for _ in self.state_names)

    def _one_way(self, direction: nn.Module, x: Tensor, mask: Tensor | None) -> Tensor:
        x, weights = self._disturbed(direction, x)
        return self.recur(x, mask, self._at_rest(x), weights)[0]

    def _both_ways(self, x: Tensor, mask: Tensor | None, context: Context) -> Tensor:
        if context.state is not None:
            raise ConfigError(
                "A bidirectional layer needs each sequence whole, so it can neither step through "
                "one nor train by TruncatedBPTT"
            )
        assert self.config.mode
        join, flipped = JOINS[self.config.mode], None if mask is None else mask.flip(0)
        forward = self._one_way(self, x, mask)
        backward = self._one_way(self.reverse, x.flip(0), flipped)
        if self.config.last_time_step == configs.EACH_DIRECTION:
            return join(last_step(forward, mask), last_step(backward, flipped))
        return join(forward, backward.flip(0))

    def _going_on(self, x: Tensor, mask: Tensor | None, context: Context) -> Tensor:
        """Start from the context's state, and leave the new one there."""
        memory = context.state
        assert memory is not None
        keys = [f"layers.{context.layer_index}.{name}" for name in self.state_names]
        state = self._at_rest(x)
        if keys[0] in memory:
            # The network may have moved to another device or dtype since.
            state = tuple(memory[key].to(self.weight) for key in keys)
        if len(state[0]) != x.shape[1]:
            raise ConfigError(
                f"The recurrent state is that of {len(state[0])} sequences, but {x.shape[1]} "
                "follow; call rnn_clear_previous_state(), or start from an empty state"
            )
        x, weights = self._disturbed(self, x)
        early = len(x) - (context.backward_steps or len(x))
        if early > 0:
            masks = (None, None) if mask is None else (mask[:early], mask[early:])
            with torch.no_grad():
                start, state = self.recur(x[:early], masks[0], state, weights)
            end, state = self.recur(x[early:], masks[1], state, weights)
            output = torch.cat([start, end])
        else:
            output, state = self.recur(x, mask, state, weights)
        memory.update(zip(keys, map(Tensor.detach, state), strict=True))
        return output

    def extra_repr(self) -> str:
        config = self.config
        flags = {"bidirectional": config.mode, "lastTimeStep": config.last_time_step}
        return super().extra_repr() + "".join(f", {key}={on}" for key, on in flags.items() if on)


def _weights_of(direction: Any) -> Weights:
    gain = getattr(direction, "gain", None)
    return Weights(direction.weight, direction.recurrent_weight, direction.bias, gain)


def last_step(sequence: Tensor, mask: Tensor | None) -> Tensor:
    """Each row's last unmasked step."""
    if mask is None:
        return sequence[-1]
    # The first maximum, since the count of unmasked steps stops growing there.
    last = mask.ne(0).cumsum(0).argmax(0, keepdim=True)
    return sequence.gather(0, last.expand(-1, -1, sequence.shape[2]))[0]


def _products(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Those of all steps at once."""
    return linear(x.flatten(0, 1), weight, bias).unflatten(0, x.shape[:2])


class SimpleRnn(Recurrent, translates=configs.SimpleRnn):
    """h' = a(x·Wᵀ + h·Rᵀ + b). Layer normalization treats each product by itself."""

    config: configs.SimpleRnn

    def initialize_direction(self, weights: Weights, generator: Generator) -> None:
        config = self.config
        fill(Draw(weights.input, config.fan_in, config.n_out, generator), config.weight_init)
        fill(Draw(weights.recurrent, config.n_out, config.n_out, generator), config.recurrent_init)
        weights.bias.fill_(config.bias_init)
        if weights.gain is not None:
            weights.gain.fill_(config.gain_init)

    def recur(
        self, x: Tensor, mask: Tensor | None, state: State, weights: Weights
    ) -> tuple[Tensor, State]:
        activation = self.activation
        if weights.gain is None:
            driven = _products(x, weights.input, weights.bias)
            return with_feedback(
                lambda _, z: (activation(z),), state, mask, weights.recurrent, driven
            )
        input_gain, gain = weights.gain.chunk(2)

        def step(state: State, z: Tensor) -> State:
            return (activation(z + _normalized(F.linear(state[0], weights.recurrent), gain)),)

        driven = _normalized(_products(x, weights.input), input_gain) + weights.bias
        return over_steps(step, state, mask, driven)


def _normalized(z: Tensor, gain: Tensor) -> Tensor:
    return F.layer_norm(z, gain.shape, gain, eps=1e-12)


class LSTM(Recurrent, translates=configs.LSTM):
    """With x·Wᵀ + h·Rᵀ + b cut into z, f, o and i, the activation a and the gate function g:

        c' = g(f)·c + g(i)·a(z)
        h' = g(o)·a(c')

    Peepholes add a multiple of c to f and to i, and one of c' to o.
    """

    config: configs.LSTM
    state_names = ("output", "cell")

    def __init__(self, config: configs.LSTM) -> None:
        super().__init__(config)
        self.gate = Activation(config.gate_activation_function)
        is_standard = (config.activation, config.gate_activation_function) == (TANH, SIGMOID)
        self.is_fused = is_standard and not config.peepholes

    def initialize_direction(self, weights: Weights, generator: Generator) -> None:
        config = self.config
        fans = (config.n_out, config.fan_in + config.n_out)
        fill(Draw(weights.input, *fans, generator), config.weight_init)
        fill(Draw(weights.recurrent, *fans, generator), config.recurrent_init)
        weights.bias.zero_()[config.n_out : 2 * config.n_out] = config.forget_gate_bias_init

    def recur(
        self, x: Tensor, mask: Tensor | None, state: State, weights: Weights
    ) -> tuple[Tensor, State]:
        if self.is_fused and can_fuse(x):
            return fused_lstm(x, mask, state, weights)
        activation, gate, units = self.activation, self.gate, len(weights.bias)

        def step(state: State, sums: Tensor, *peepholes: Tensor) -> State:
            c = state[1]
            z, f, o, i = sums.chunk(4, 1)
            if peepholes:
                f, i = f + c * peepholes[0], i + c * peepholes[2]
            c = gate(f) * c + gate(i) * activation(z)
            return gate(o + c * peepholes[1] if peepholes else o) * activation(c), c

        driven = _products(x, weights.input, weights.bias)
        # As series, their gradients are summed once and not at each step.
        peepholes = [row.expand(*x.shape[:2], -1) for row in weights.recurrent[units:].unbind()]
        return with_feedback(step, state, mask, weights.recurrent[:units], driven, *peepholes)


class GravesLSTM(LSTM, translates=configs.GravesLSTM):
    pass


class GravesBidirectionalLSTM(LSTM, translates=configs.GravesBidirectionalLSTM):
    pass
