"""From the network block as written to a `NetworkConfig`, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

from dl4py.config import checks
from dl4py.config.connecting import Entry, connect
from dl4py.config.inheritance import inherit, note_overridden
from dl4py.config.initializers import NguyenWidrow
from dl4py.config.layers import Layer, Scored, Vertex, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.network import NetworkConfig, NetworkSettings
from dl4py.config.preprocessors import bridge
from dl4py.config.shapes import Shape
from dl4py.config.spec import as_written
from dl4py.config.unrolling import check_mirror, decoder_for
from dl4py.config.updaters import RatedUpdater
from dl4py.config.wiring import Wiring
from dl4py.config.written import WrittenNetwork

DEFAULT_TBPTT_LENGTH = 20
_ACTIVE_RANGES = {"SIGMOID": 4.0, "TANH": 2.0}


def resolve(written: Any, mistakes: Mistakes | None = None) -> NetworkConfig:
    """Validate a network block, and fill in its defaults, inherited settings and input sizes.

    Raises one `ConfigError` for all of its mistakes and for any already in `mistakes`.
    """
    mistakes = mistakes or Mistakes()
    config = resolve_quietly(written, mistakes)
    if config:
        note_overridden(WrittenNetwork.of(dict(written)), mistakes)
    mistakes.report()
    assert config is not None, "a network is only missing where a mistake was recorded"
    return config


def resolve_quietly(written: Any, mistakes: Mistakes) -> NetworkConfig | None:
    """As `resolve`, but the mistakes and notices are only recorded."""
    written = dict(written) if isinstance(written, Mapping) else written
    network = mistakes.validate(WrittenNetwork, written)
    if network is None:
        return None
    checks.check_network(network, mistakes)
    config = _resolve_layers(network, mistakes)
    if config and network.unroll:
        decoder = decoder_for(list(config.layers), network.unroll, mistakes)
        config = _resolve_layers(network.but(layers=(*network.layers, *decoder)), mistakes)
    if config is None:
        mistakes.found.sort(key=lambda found: found[0][1:2] if found[0][:1] == ("layers",) else ())
        return None

    if config.parameter_count > checks.MOST_PARAMETERS:
        mistakes.at("layers").add(
            f"have {config.parameter_count:,} parameters, and the limit is "
            f"{checks.MOST_PARAMETERS:,}; check nIn and nOut"
        )
    wanted = network.pretrain or not network.states("pretrain")
    return config.but(
        pretrain=wanted and bool(config.pretrainable),
        validate_output_layer_config=not _needs_validation_off(config),
    )


def _needs_validation_off(config: NetworkConfig) -> bool:
    return config.dl4j == "1.0" and any(
        isinstance(layer, Scored) and shape and checks.objection_to_pairing(layer, shape.features)
        for layer, shape in zip(config.layers, config.layer_shapes, strict=True)
    )


def _resolve_layers(network: WrittenNetwork, mistakes: Mistakes) -> NetworkConfig | None:
    entries = [
        _entry(written, network, mistakes.at("layers", index))
        for index, written in enumerate(network.layers[: checks.MOST_LAYERS])
    ]
    if not network.inputs:
        layers = _sized(network, entries, Wiring.chain(len(entries)))
        return None if mistakes.found else _assembled(network, layers)
    connected = None if mistakes.found else connect(network, list(filter(None, entries)), mistakes)
    if connected is None:
        return None
    layers = _sized(network, *connected)
    outputs = tuple(connected[0][index].layer.name for index in connected[1].outputs)
    return None if mistakes.found else _assembled(network.but(outputs=outputs), layers)


def _entry(written: Any, network: WrittenNetwork, here: Mistakes) -> Entry | None:
    mistakes_before = len(here.found)
    layer = here.validate(Layer, written)
    if layer and not network.inputs and (layer.inputs or isinstance(layer, Vertex)):
        here.at("inputs" if layer.inputs else "type").add(checks.NOT_A_GRAPH)
    is_sound = len(here.found) == mistakes_before
    return Entry(inherit(layer, network, here), here, is_sound) if layer else None


def _sized(network: WrittenNetwork, entries: Sequence[Entry | None], wiring: Wiring) -> list[Layer]:
    """Pass shapes from the inputs on, giving each layer the preprocessor and nIn that it needs."""
    input_types = enumerate((network.input_types or ())[: wiring.input_count])
    shapes: dict[int, Shape | None] = {position: each.shape for position, each in input_types}
    sound = set(range(wiring.input_count))
    layers: dict[int, Layer] = {}
    for index in wiring.order:
        if (entry := entries[index]) is None:
            continue
        (layer, here, is_sound), sources = entry, wiring.sources[index]
        incoming = [shapes.get(source) for source in sources]
        layer = _bridged(layer, incoming[0])
        arriving = layer.arriving(incoming)
        layer = layer.fed(arriving)
        mistakes_before = len(here.found)
        checks.check_sizes(layer, arriving, is_sound and sound.issuperset(sources), here)
        if len(here.found) == mistakes_before:
            layer.check(incoming, here)
        if len(here.found) > mistakes_before:
            arriving = None
        elif is_sound and sound.issuperset(sources):
            sound.add(wiring.position(index))
        shapes[wiring.position(index)] = shape = layer.output_shape(arriving or layer.input_shape)
        if is_sound:
            layer = _with_ranges(layer, layers.get(sources[0] - wiring.input_count), here)
            checks.check_layer(layer, shape, network, here)
        if not here.found:
            check_mirror(layer, layers, here)
        layers[index] = layer
    return [layers[index] for index in sorted(layers)]


def _bridged(layer: Layer, incoming: Shape | None) -> Layer:
    wanted = layer.fed(incoming).input_shape
    if layer.input_pre_processor or not (incoming and wanted) or len(incoming) == len(wanted):
        return layer
    return layer.but(input_pre_processor=bridge(incoming, wanted))


def _assembled(network: WrittenNetwork, layers: list[Layer]) -> NetworkConfig:
    """Without the settings that follow from others, so that equal networks are equal configs."""
    settings = {name: getattr(network, name) for name in NetworkSettings.model_fields}
    stated = NetworkConfig.model_construct(**settings, layers=tuple(layers))
    config = stated = stated.but(set_input_types=network.input_types, **_truncation(network))
    if (bare := config.but(set_input_types=None)).input_shapes == stated.input_shapes:
        config = bare
    if (bare := config.but(topological_order=None)).wiring == stated.wiring:
        config = bare
    return config


def _truncation(network: WrittenNetwork) -> dict[str, Any]:
    lengths = {
        name: getattr(network, name) or DEFAULT_TBPTT_LENGTH
        for name in ("tbptt_forward_length", "tbptt_backward_length")
    }
    if network.backprop_type == "TruncatedBPTT":
        return lengths
    return dict.fromkeys(("backprop_type", *lengths))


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


def to_dict(config: NetworkConfig) -> dict[str, Any]:
    """The network block with every setting spelled out. It resolves back to `config`."""
    block = as_written(config)
    layers: list[dict[str, Any]] = [
        {"type": layer} if isinstance(layer, str) else layer for layer in block.pop("layers")
    ]
    if config.dl4j == "0.9":
        # Without these, 0.9's rules would discard the penalties and the updaters' rates.
        block["regularization"] = True
        for written, layer in zip(layers, config.layers, strict=True):
            if isinstance(layer, WeightedLayer) and isinstance(layer.updater, RatedUpdater):
                written["learningRate"] = written["updater"]["learningRate"]
    return {**block, "layers": layers}
