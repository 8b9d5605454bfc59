"""From raw rows to a network's codes and back, through the preprocessing that it carries."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from dl4py.config.layers import DropoutLayer
from dl4py.config.pretrainable import Pretrainable
from dl4py.data.normalizers import revert, transform
from dl4py.data.prediction import ROWS_AT_ONCE, raw_rows
from dl4py.data.preparation import UNPROCESSED, prepare_features
from dl4py.data.rows import Rows, from_arrays
from dl4py.errors import ConfigError, each_notice_once, notice
from dl4py.nn import Network, VariationalAutoencoder
from dl4py.nn.autoencoder import Tied


def encode(net: Network, rows: Any, layer: int | None = None) -> Tensor:
    """One layer's outputs, on the CPU, for an array, a pandas table or the path of a table.

    `layer` counts from 0. By default it is an autoencoder's narrowest layer, or else the top
    layer that can be pretrained.
    """
    index = code_layer(net, layer)
    return _in_parts(net, partial(_up, net, index), _features(net, rows))


def decode(net: Network, codes: Any, layer: int | None = None) -> Tensor:
    """The rows, in the data's own units, that codes from `encode` stand for.

    An autoencoder decodes with its later layers, and any other stack with its own weights.
    """
    index = code_layer(net, layer)
    given = codes if isinstance(codes, Rows) else from_arrays("The codes", codes)
    shape = net.config.layer_shapes[index]
    if shape and not shape.admits(given.x.shape[1:]):
        raise ConfigError(
            f"{given.source} has {given.x[0].numel()} values in each row, but layers[{index}] "
            f"makes {math.prod(shape)}; give the layer that they were encoded with"
        )
    if not given.x.isfinite().all():
        raise ConfigError(f"{given.source} holds NaN or infinity; remove those rows")
    return _in_parts(net, partial(_down, net, index), given.x)


def reconstruct(net: Network, rows: Any, layer: int | None = None) -> Tensor:
    """`decode(encode(rows))`, with no sampling."""
    return _in_parts(net, partial(round_trip, net, code_layer(net, layer)), _features(net, rows))


def reconstruction_error(
    net: Network, rows: Any, layer: int | None = None, *, scaled: bool = False
) -> Tensor:
    """Each row's squared error, summed over its features. Its mean is `test.squared_error`.

    `scaled` measures it after the model's scaling, so that columns with large units do not
    drown the others.
    """
    index, scaling = code_layer(net, layer), (net.preprocessing or UNPROCESSED).features

    def error(x: Tensor) -> Tensor:
        copy = round_trip(net, index, x)
        gap = transform(scaling, copy, x.dtype) - x if scaled else copy - revert(scaling, x)
        return gap.flatten(1).square().sum(1)

    return _in_parts(net, error, _features(net, rows))


def has_decoder(net: Network) -> bool:
    """Whether the network's output is its input again."""
    config = net.config
    return (
        len(config.layers) > 1
        and config.shapes()[-1] == config.input_shape
        and not isinstance(config.layers[-1], Pretrainable)
        and not (net.preprocessing or UNPROCESSED).class_names
    )


def code_layer(net: Network, layer: int | None = None) -> int:
    layers = net.config.layers
    if layer is not None:
        if not 0 <= layer < len(layers):
            raise ConfigError(f"There is no layer {layer}; choose from 0 to {len(layers) - 1}")
        return layer
    if has_decoder(net):
        widths = [math.prod(shape) if shape else math.inf for shape in net.config.shapes()[1:-1]]
        narrowest = [index for index, width in enumerate(widths) if width == min(widths)]
        return narrowest[len(narrowest) // 2]
    stack = [index for index, config in enumerate(layers) if isinstance(config, Pretrainable)]
    if not stack:
        raise ConfigError(
            "The network is no autoencoder and has no RBM, so it has no code of its own; "
            f"choose a layer from 0 to {len(layers) - 1}"
        )
    return stack[-1]


def way_down(net: Network, index: int) -> list[Tied | VariationalAutoencoder]:
    """The layers that turn the output of `layers[index]` back into the input, top first."""
    if net.progress.fine_tuning.iteration and net.config.backprop:
        notice(
            "Fine-tuning has spoiled the way back down; a model that is only pretrained keeps it."
        )
    stack = []
    for position in range(index, -1, -1):
        layer = net.layers[position]
        if isinstance(layer, Tied | VariationalAutoencoder):
            stack.append(layer)
        elif not isinstance(layer.config, DropoutLayer):
            raise ConfigError(
                f"layers[{position}] is a {layer.config.type} layer, which cannot run backwards; "
                "use RBM, AutoEncoder or VariationalAutoencoder layers up to the code"
            )
    return stack


def _features(net: Network, rows: Any) -> Tensor:
    return prepare_features(net, raw_rows(net, rows))


def _in_parts(net: Network, function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    with net.inference(), each_notice_once():
        parts = (part.to(net.device, net.dtype) for part in x.split(ROWS_AT_ONCE))
        return torch.cat([function(part).cpu() for part in parts])


def _up(net: Network, index: int, x: Tensor) -> Tensor:
    return net.layers[index](net.input_of(index, x))


def _down(net: Network, index: int, x: Tensor) -> Tensor:
    if has_decoder(net):
        for later in net.layers[index + 1 :]:
            x = later(x)
        return revert((net.preprocessing or UNPROCESSED).labels, x)
    for layer in way_down(net, index):
        x = layer.visible_mean(x)
    return revert((net.preprocessing or UNPROCESSED).features, x)


def round_trip(net: Network, index: int, x: Tensor) -> Tensor:
    return _down(net, index, _up(net, index, x))
