"""What a network's layers say about its inputs, where no input type does."""

from collections.abc import Sequence
from typing import NamedTuple

from dl4py.config.embeddings import Lookup
from dl4py.config.layers import Layer
from dl4py.config.shapes import ANY, Shape
from dl4py.config.wiring import Wiring


class Demand(NamedTuple):
    shape: Shape | None = None
    lookup: Lookup | None = None
    """The embedding that takes the values as indices."""


def demands_on_inputs(layers: Sequence[Layer], wiring: Wiring) -> list[Demand]:
    """Each layer's demand is handed back through those that keep their input's shape."""
    demands = [Demand()] * (wiring.input_count + len(layers))
    for index in reversed(wiring.order):
        demand = _demand_of(layers[index], demands[wiring.position(index)])
        for source in wiring.sources[index]:
            demands[source] = max(demand, demands[source], key=_detail)
    return demands[: wiring.input_count]


def _detail(demand: Demand) -> tuple[bool, ...]:
    shape = demand.shape or Shape.of(ANY)
    return bool(demand.lookup), bool(shape.features), any(shape.extent), bool(demand.shape)


def _demand_of(layer: Layer, after: Demand) -> Demand:
    if isinstance(layer, Lookup):
        return Demand(layer.index_shape, layer)
    own = layer.input_shape
    if layer.keeps_features and own is None:
        demand = after
    elif layer.keeps_features and own and after.shape:
        demand = Demand(own.but(own.features or after.shape.features))
    else:
        demand = Demand(own)
    if not (preprocessor := layer.reshaper):
        return demand
    before = preprocessor.input_shape
    if demand.shape and preprocessor.keeps_features:
        before = before.but(demand.shape.features)
    return Demand(before)
