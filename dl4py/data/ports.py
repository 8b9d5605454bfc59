"""What data needs to know about each input and each output of a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from dl4py.config import NetworkConfig
from dl4py.config.layers import Layer, Scored
from dl4py.config.losses import BinaryCrossEntropy
from dl4py.config.preprocessors import FeedForwardToCnn
from dl4py.config.shapes import SEQUENCE, VECTOR, Shape
from dl4py.config.vertices import DuplicateToTimeSeriesVertex
from dl4py.nn import Network

_LONG = 10_000


@dataclass(frozen=True)
class Port:
    name: str = ""
    shape: Shape | None = None
    is_one_of_several: bool = False

    @cached_property
    def rank(self) -> int:
        return len(self.shape) if self.shape else VECTOR

    @cached_property
    def width(self) -> int:
        """Features or channels; 0 if any number will do."""
        return self.shape.features if self.shape else 0

    @property
    def channels_last(self) -> bool:
        return bool(self.shape and self.shape.channels_last)

    @property
    def is_sequence(self) -> bool:
        return self.rank == SEQUENCE

    def by_place(self, x: Tensor) -> Tensor:
        """[N, ..., K], from the network's layout."""
        return x if self.channels_last else x.movedim(1, -1)

    def from_places(self, x: Tensor) -> Tensor:
        return x if self.channels_last else x.movedim(-1, 1)


@dataclass(frozen=True)
class Inlet(Port):
    image: Shape | None = None
    """The image that it takes, perhaps as a flat row."""
    vocabulary: int | None = None
    """How many indices there are, if the values go to an embedding."""
    unit: str = "row"

    @cached_property
    def of_step(self) -> Self:
        """The same for one step of a sequence."""
        return replace(self, shape=Shape.of(self.width), unit="step")

    def as_rows(self, x: Any) -> Any:
        """Single values, such as an embedding's indices, need no axis of their own."""
        is_flat = self.shape == (1,) and getattr(x, "ndim", None) == 1
        return np.asarray(x.cpu() if isinstance(x, Tensor) else x)[:, None] if is_flat else x

    @property
    def called(self) -> str:
        return f"input {self.name!r}" if self.is_one_of_several else "the network"


@dataclass(frozen=True)
class Outlet(Port):
    layer: Scored | None = None
    mirrors: int | None = None
    """The input of the same shape, which it can learn where there are no labels."""
    follows: int | None = None
    """The input whose steps are its steps."""
    resizers: Sequence[tuple[Layer, Shape]] = ()
    """The layers between the two that change a sequence's length, with what reaches them."""

    @property
    def called(self) -> str:
        return f"output {self.name!r}" if self.is_one_of_several else "the network"

    @property
    def is_softmax(self) -> bool:
        return bool(self.layer and self.layer.activation.type == "SOFTMAX")

    @property
    def is_margin(self) -> bool:
        return bool(self.layer and self.layer.loss_function.type.endswith("HINGE"))

    @property
    def is_binary(self) -> bool:
        """Whether the loss takes each output for a choice between two classes."""
        loss = self.layer and self.layer.loss_function
        return self.is_margin or isinstance(loss, BinaryCrossEntropy)

    def lengths_for(self, lengths: Tensor) -> Tensor:
        """The steps that it gives for inputs of these lengths."""
        distinct, inverse = lengths.unique(return_inverse=True)
        sizes = distinct.tolist()
        for layer, shape in self.resizers:
            sizes = [_length_after(layer, shape, size) if size > 0 else 0 for size in sizes]
        return torch.tensor(sizes)[inverse]


class Ports:
    def __init__(self, config: NetworkConfig) -> None:
        self.config = config
        self._wiring, self._shapes = config.wiring, config.shapes()
        self.inputs = [self._inlet(position) for position in range(self._wiring.input_count)]
        self.outputs = [self._outlet(index) for index in self._wiring.outputs]
        self.are_several = len(self.inputs) > 1 or len(self.outputs) > 1
        self.gives_steps_as_rows = any(
            each.shape.steps_format for each in self.outputs if each.shape
        )

    def _inlet(self, position: int) -> Inlet:
        config, shape = self.config, self._shapes[position]
        image = shape if shape and len(shape) > SEQUENCE else None
        for layer, sources in zip(config.layers, self._wiring.sources, strict=True):
            if position in sources and isinstance(layer.reshaper, FeedForwardToCnn):
                image = image or layer.reshaper.image
        lookup, names = config.input_lookups[position], config.inputs or ("input",)
        vocabulary = lookup.fan_in if lookup else None
        return Inlet(names[position], shape, len(names) > 1, image, vocabulary)

    def _outlet(self, index: int) -> Outlet:
        layer, shape = self.config.layers[index], self._shapes[self._wiring.position(index)]
        alike = [i for i, each in enumerate(self.inputs) if each.shape == shape]
        if len(alike) > 1 or (len(self._wiring.outputs) + len(self.inputs) > 2 and shape == (1,)):
            alike = []  # In a graph, such a likeness is chance.
        return Outlet(
            layer.name or "output",
            shape,
            len(self._wiring.outputs) > 1,
            layer if isinstance(layer, Scored) and self.config.output_layer else None,
            next(iter(alike), None),
            *(self._source_of_steps(index) if _has_steps(shape) else (None, ())),
        )

    def _source_of_steps(self, index: int) -> tuple[int | None, list[tuple[Layer, Shape]]]:
        """Goes back from a layer, along its sequences, to an input."""
        wiring = self._wiring
        resizers: list[tuple[Layer, Shape]] = []
        while True:
            layer = self.config.layers[index]
            if isinstance(layer, DuplicateToTimeSeriesVertex):
                return [inlet.name for inlet in self.inputs].index(layer.input_name or ""), resizers
            source = next((i for i in wiring.sources[index] if _has_steps(self._shapes[i])), None)
            if source is None:
                return None, resizers
            shape = self._shapes[source]
            if shape and shape.extent and _length_after(layer, shape, _LONG) not in (0, _LONG):
                resizers.insert(0, (layer, shape))
            if source < wiring.input_count:
                return source, resizers
            index = source - wiring.input_count


def _has_steps(shape: Shape | None) -> bool:
    return bool(shape and (len(shape) == SEQUENCE or shape.steps_format))


def _length_after(layer: Layer, shape: Shape, length: int) -> int:
    """0 if the layer does not say."""
    result = layer.output_shape(shape.but(extent=[length]))
    return result.extent[0] if result and len(result) == SEQUENCE else 0


_known: WeakKeyDictionary[Network, Ports] = WeakKeyDictionary()


def ports_of(net: Network) -> Ports:
    """Kept, since working out the shapes takes far longer than predicting a row does."""
    ports = _known.get(net)
    if ports is None or ports.config is not net.config:
        ports = _known[net] = Ports(net.config)
    return ports
