"""Sizes that a network accepts, for an export to trace it with.

DL4J saves no input type, so the size of a loaded model's images has to be worked out backwards
from the layer that flattens them, and that of an input to a merge from the layer after it.
"""

import math
from collections.abc import Iterable, Sequence

from dl4py.config import Mistakes, NetworkConfig
from dl4py.config.shapes import ANY, RANK_NAMES, Shape
from dl4py.config.vertices import ReshapeVertex

# Tracing takes a size of 1, anywhere inside the network, for a fixed one.
_EXTENTS = (*range(64, 1, -1), *range(65, 2049), 1)
# Small ones first, which leaves some of a merge's features to its other inputs.
_FEATURES = (*range(2, 10_000), 1)

Shapes = Sequence[Shape | None]


def open_shapes(config: NetworkConfig) -> list[Shape]:
    """The inputs' shapes. One that no layer states gets the first rank that fits."""
    shapes = config.input_shapes
    for position in [position for position, shape in enumerate(shapes) if shape is None]:
        ranks = [Shape([ANY] * rank) for rank in RANK_NAMES]
        shapes[position] = _first_fit(config, shapes, position, ranks) or ranks[0]
    return list(filter(None, shapes))


def example_shapes(config: NetworkConfig) -> list[Shape] | None:
    """Those shapes with every free size filled in, or None if nothing is found that fits."""
    shapes = open_shapes(config)
    for position, shape in enumerate(shapes):
        for axis in [axis for axis, size in enumerate(shape, 1) if size == ANY]:
            sizes = _FEATURES if shape.data_format[axis] == "C" else _EXTENTS
            tried = (shapes[position].along(axis, size) for size in sizes)
            if not (found := _first_fit(config, shapes, position, tried)):
                return None
            shapes[position] = found
    return shapes


def _first_fit(
    config: NetworkConfig, shapes: Shapes, position: int, tried: Iterable[Shape]
) -> Shape | None:
    before, after = shapes[:position], shapes[position + 1 :]
    return next((shape for shape in tried if _fits(config, [*before, shape, *after])), None)


def _fits(config: NetworkConfig, input_shapes: Shapes) -> bool:
    shapes, mistakes = config.shapes(input_shapes), Mistakes()
    for layer, sources in zip(config.layers, config.wiring.sources, strict=True):
        incoming = [shapes[source] for source in sources]
        layer.check(incoming, mistakes)
        demands = [(layer.input_shape, layer.arriving(incoming))]
        # A preprocessor lets through what has another rank.
        if layer.reshaper and len(incoming[0] or ()) == len(layer.reshaper.input_shape):
            demands.append((layer.reshaper.input_shape, incoming[0]))
        if mistakes.found or any(given and own and not own.admits(given) for own, given in demands):
            return False
        # A reshape that joined rows would suit only some sizes of batch.
        values = math.prod(incoming[0] or [ANY])
        if isinstance(layer, ReshapeVertex) and values % math.prod(layer.new_shape[1:]):
            return False
    return True
