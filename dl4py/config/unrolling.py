"""Decoders that mirror an encoder, as in Hinton and Salakhutdinov (2006)."""

from collections.abc import Mapping
from typing import Any

from dl4py.config.layers import Dense, Layer
from dl4py.config.losses import loss_suiting
from dl4py.config.mistakes import Mistakes
from dl4py.config.pretrainable import Tied
from dl4py.config.written import Unroll


def decoder_for(encoder: list[Layer], unroll: Unroll, mistakes: Mistakes) -> list[dict[str, Any]]:
    """The mirror of each layer, top down, as it would be written."""
    tied = [layer for layer in encoder if isinstance(layer, Tied)]
    if len(tied) < len(encoder):
        mistakes.at("unroll").add("mirrors RBM and AutoEncoder layers only; list just the encoder")
        return []
    # Each mirror recreates the input of its layer, and so takes the activation that made it.
    activations = [tied[0].visible_activation, *(layer.activation for layer in tied[:-1])]
    decoder: list[dict[str, Any]] = [
        {"type": "Dense", "nOut": layer.n_in, "activation": activation, "mirrorOf": index}
        for index, (layer, activation) in enumerate(zip(tied, activations, strict=True))
    ]
    loss = unroll.loss_function or loss_suiting(activations[0])
    decoder[0] |= {"type": "Output", "lossFunction": loss}
    return decoder[::-1]


def check_mirror(layer: Layer, below: Mapping[int, Layer], mistakes: Mistakes) -> None:
    if not isinstance(layer, Dense) or layer.mirror_of is None:
        return
    mirrored = below.get(layer.mirror_of)
    if not isinstance(mirrored, Tied):
        mistakes.at("mirrorOf").add("should be the index of an earlier RBM or AutoEncoder")
    elif (layer.n_in, layer.n_out) != (mirrored.n_out, mirrored.n_in) or not layer.has_bias:
        mistakes.at("mirrorOf").add(
            f"needs a layer with a bias, from {mirrored.n_out} inputs to {mirrored.n_in} outputs"
        )
