"""Recurrent layers, embeddings and the outputs of sequences, as plain modules."""

from typing import Any

import torch
from torch import Tensor, nn

from dl4py.config.recurrent import EACH_DIRECTION
from dl4py.models.plain_torch.stages import NoEquivalentError, Stages, activation, holding, linear
from dl4py.nn import embeddings
from dl4py.nn.recurrence import in_torch_order
from dl4py.nn.recurrent import JOINS, LSTM, Recurrent
from dl4py.nn.sequence_outputs import RnnOutput, ScoredSteps
from dl4py.nn.time_axes import time_back, time_first


def _cell(layer: Recurrent) -> nn.Module:
    config = layer.config
    sizes: dict[str, Any] = {"input_size": config.fan_in, "hidden_size": config.n_out}
    sizes |= {"bidirectional": bool(config.mode), "device": "meta"}
    if isinstance(layer, LSTM):
        if not layer.is_fused:
            raise NoEquivalentError("an LSTM with peepholes, or without tanh and sigmoid gates")
        return nn.LSTM(**sizes)
    kind = type(activation(layer.activation))
    if kind not in (nn.Tanh, nn.ReLU) or hasattr(layer, "gain"):
        raise NoEquivalentError("a SimpleRnn with layer normalization, or without TANH or RELU")
    return nn.RNN(nonlinearity=kind.__name__.lower(), **sizes)


def recurrent(layer: Recurrent) -> Stages:
    config, cell = layer.config, _cell(layer)
    directions: dict[str, Any] = {"": layer} | ({"_reverse": layer.reverse} if config.mode else {})
    for suffix, own in directions.items():
        arrays: list[Tensor] = [own.weight, own.recurrent_weight, own.bias]
        arrays = in_torch_order(*arrays) if isinstance(layer, LSTM) else arrays
        # Torch has a second bias, which stays at zero.
        names = (f"{name}_l0{suffix}" for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"))
        holding(cell, **dict(zip(names, [*arrays, torch.zeros_like(own.bias)], strict=True)))
    yield lambda x: time_first(x, config.data_format)
    yield cell
    yield lambda results: _output(layer, results[0])


def _output(layer: Recurrent, steps: Tensor) -> Tensor:
    config = layer.config
    if config.mode:
        forward, backward = steps[..., : config.n_out], steps[..., config.n_out :]
        if config.last_time_step == EACH_DIRECTION:
            return JOINS[config.mode](forward[-1], backward[0])
        steps = JOINS[config.mode](forward, backward)
    return steps[-1] if config.last_time_step else time_back(steps, config.data_format)


def _activated_steps(layer: ScoredSteps | embeddings.EmbeddingSequence) -> Stages:
    """From [N, T, F]. Softmax takes axis 1."""
    yield lambda x: x.transpose(1, 2)
    yield activation(layer.activation)
    if layer.config.data_format == "NWC":
        yield lambda x: x.transpose(1, 2)


def scored_steps(layer: ScoredSteps) -> Stages:
    if layer.config.data_format != "NWC":
        yield lambda x: x.transpose(1, 2)
    if isinstance(layer, RnnOutput):
        yield linear(layer.weight, layer.bias)
    yield from _activated_steps(layer)


def lookup(layer: embeddings.Lookup) -> Stages:
    vectors = layer.weight.T if layer.bias is None else layer.weight.T + layer.bias
    yield lambda x: x.long().flatten(1)
    yield holding(nn.Embedding(len(vectors), vectors.shape[1], device="meta"), weight=vectors)
    if isinstance(layer, embeddings.EmbeddingSequence):
        yield from _activated_steps(layer)
    else:
        yield nn.Flatten()
        yield activation(layer.activation)
