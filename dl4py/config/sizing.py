"""Passing shapes from the inputs on, which gives each layer the preprocessor and nIn it needs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dl4py.config import checks
from dl4py.config.connecting import Entry
from dl4py.config.initializers import NguyenWidrow
from dl4py.config.input_shapes import demands_on_inputs
from dl4py.config.layers import Dense, Layer, SizedLayer, Vertex, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.preprocessors import Preprocessor, bridge
from dl4py.config.recurrent import Recurrent
from dl4py.config.shapes import IMAGE, Shape
from dl4py.config.unrolling import check_mirror
from dl4py.config.vertices import ReshapeVertex
from dl4py.config.wiring import Wiring
from dl4py.config.written import WrittenNetwork

_ACTIVE_RANGES = {"SIGMOID": 4.0, "TANH": 2.0}


class Surroundings(NamedTuple):
    """All that a layer's sizes depend on, beyond itself."""

    incoming: Sequence[Shape | None]
    below: Layer | None = None
    """The layer that gives its first input."""
    is_fed: bool = True
    """False where an unknown size may be the result of an earlier mistake."""


def size_layers(
    network: WrittenNetwork, entries: Sequence[Entry | None], wiring: Wiring
) -> list[Layer]:
    input_types = enumerate((network.input_types or ())[: wiring.input_count])
    shapes: dict[int, Shape | None] = {position: each.shape for position, each in input_types}
    implied = {**_implied_shapes(network, entries, wiring), **shapes}
    by_name = {name: implied.get(position) for position, name in enumerate(network.inputs or ())}
    sound = set(range(wiring.input_count))
    layers: dict[int, Layer] = {}
    for index in wiring.order:
        if (entry := entries[index]) is None:
            continue
        layer, sources = entry.layer, wiring.sources[index]
        if isinstance(layer, Vertex) and layer.named_input:
            entry = entry._replace(layer=layer.beside(by_name.get(layer.named_input), entry.here))
        # A layer that states its sizes gets nothing from what other layers imply, as in DL4J.
        lacks_n_in = isinstance(layer, SizedLayer) and layer.n_in is None
        borrows = lacks_n_in or isinstance(layer, Vertex)
        incoming = [shapes.get(each, implied.get(each) if borrows else None) for each in sources]
        below = layers.get(sources[0] - wiring.input_count)
        around = Surroundings(incoming, below, entry.is_sound and sound.issuperset(sources))
        layers[index], shapes[wiring.position(index)], fits = size_layer(entry, around, network)
        if fits and around.is_fed:
            sound.add(wiring.position(index))
        if not entry.here.found:
            check_mirror(layers[index], layers, entry.here)
    return [layers[index] for index in sorted(layers)]


def _implied_shapes(
    network: WrittenNetwork, entries: Sequence[Entry | None], wiring: Wiring
) -> Mapping[int, Shape | None]:
    """In a graph, one layer's nIn tells the others that share its input."""
    if not network.inputs or network.input_types:
        return {}
    demands = demands_on_inputs([entry.layer for entry in entries if entry], wiring)
    return {
        position: shape
        for position, (shape, lookup) in enumerate(demands)
        if shape and shape.features and not lookup
    }


def size_layer(
    entry: Entry, around: Surroundings, network: WrittenNetwork
) -> tuple[Layer, Shape | None, bool]:
    """The finished layer, the shape of its output, and whether its inputs fit it."""
    layer, here, is_sound = entry
    layer = _bridged(layer, around)
    arriving = layer.arriving(around.incoming)
    layer = layer.fed(arriving)
    mistakes_before = len(here.found)
    checks.check_sizes(layer, arriving, around.is_fed, here)
    if len(here.found) == mistakes_before:
        layer.check(around.incoming, here)
    fits = len(here.found) == mistakes_before
    shape = layer.output_shape((arriving if fits else None) or layer.input_shape)
    if is_sound:
        layer = _with_ranges(layer, around.below, here)
        layer = _with_reshape_order(layer, around.below, network.dl4j, here)
        checks.check_layer(layer, shape, network, here)
    return layer, shape, fits


def _bridged(layer: Layer, around: Surroundings) -> Layer:
    incoming = around.incoming[0]
    if layer.reshaper and incoming:
        holder = "input_pre_processor" if layer.input_pre_processor else "pre_processor"
        layer = layer.but(**{holder: _with_image_sizes(layer.reshaper, incoming)})
    if preprocessor := layer.input_pre_processor:
        # DL4J records some that let everything through, as after a GlobalPooling.
        target = preprocessor.output_shape(preprocessor.input_shape)
        if not (around.below and incoming and len(incoming) == len(target)):
            return layer
        layer = layer.but(input_pre_processor=None)
    if isinstance(layer, Vertex):
        return layer
    wanted = layer.fed(incoming).input_shape
    if not (incoming and wanted) or len(incoming) == len(wanted):
        return layer
    return layer.but(input_pre_processor=bridge(incoming, wanted))


def _with_image_sizes(preprocessor: Preprocessor, incoming: Shape) -> Preprocessor:
    """The sizes that it leaves out are those of the images that reach it."""
    if not IMAGE <= len(incoming) == len(preprocessor.input_shape):
        return preprocessor
    names = ("num_channels", "input_width", "input_height", "input_depth")
    sizes = zip(names, (incoming.features, *incoming.extent[::-1]), strict=False)
    return preprocessor.but(**{name: getattr(preprocessor, name) or size for name, size in sizes})


def _with_reshape_order(layer: Layer, below: Layer | None, dl4j: str, mistakes: Mistakes) -> Layer:
    """0.9 has no such setting, and reshapes in the order in which its input lies in memory."""
    if not isinstance(layer, ReshapeVertex) or layer.reshape_order:
        return layer
    if dl4j == "1.0" or below is None:
        return layer.but(reshape_order="c")
    order = "f" if isinstance(below, Dense | Recurrent) else "c"
    if order == "c" and below.type != "Convolution":
        mistakes.note(
            f"DL4J 0.9 reshapes in whatever order its input is stored; after {below.type}, "
            "reshapeOrder c is assumed, and f is the alternative."
        )
    return layer.but(reshape_order=order)


def _with_ranges(layer: Layer, below: Layer | None, mistakes: Mistakes) -> Layer:
    """Tell Nguyen-Widrow what the layer's inputs span, and where its activation responds."""
    if not (isinstance(layer, WeightedLayer) and isinstance(layer.weight_init, NguyenWidrow)):
        return layer
    scheme = layer.weight_init
    feeding = getattr(below, "activation", None)
    input_range = scheme.input_range or (feeding and feeding.output_range) or (-1.0, 1.0)
    active_range = scheme.active_range or _ACTIVE_RANGES.get(layer.activation.type)
    if active_range is None:
        mistakes.at("weightInit").add(
            "NGUYEN_WIDROW suits SIGMOID and TANH; give it an activeRange, or choose XAVIER"
        )
    return layer.but(weight_init=scheme.but(input_range=input_range, active_range=active_range))
