"""The typed, immutable description of a network: defaults, inheritance, shapes, validation."""

from dl4py.config import (  # noqa: F401 (importing them registers their layers)
    convolutions,
    embeddings,
    normalization,
    pooling,
    recurrent,
    resizing,
    sequence_outputs,
    vertices,
)
from dl4py.config.mistakes import Mistakes
from dl4py.config.network import NetworkConfig
from dl4py.config.resolve import resolve, to_dict

__all__ = ["Mistakes", "NetworkConfig", "resolve", "to_dict"]
