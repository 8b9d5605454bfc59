"""Layers, activations, losses, initializers, the network, and the translator."""

from dl4py.nn import (  # noqa: F401 (importing them registers their layers)
    convolutions,
    embeddings,
    normalization,
    pooling,
    recurrent,
    resizing,
    sequence_outputs,
    vertices,
)
from dl4py.nn.activations import Activation
from dl4py.nn.autoencoder import AutoEncoder
from dl4py.nn.layers import Affine, Dense, Layer, Output
from dl4py.nn.network import Network
from dl4py.nn.rbm import RBM
from dl4py.nn.translator import translate
from dl4py.nn.variational import VariationalAutoencoder

__all__ = [
    "RBM",
    "Activation",
    "Affine",
    "AutoEncoder",
    "Dense",
    "Layer",
    "Network",
    "Output",
    "VariationalAutoencoder",
    "translate",
]
