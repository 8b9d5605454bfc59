"""From the network block as written to a `NetworkConfig`, and back."""

from collections.abc import Mapping
from typing import Any

from dl4py.config import checks
from dl4py.config.connecting import Entry, connect
from dl4py.config.inheritance import inherit, note_overridden
from dl4py.config.layers import Layer, Scored, Vertex
from dl4py.config.mistakes import Mistakes
from dl4py.config.network import NetworkConfig, NetworkSettings
from dl4py.config.sizing import size_layers
from dl4py.config.spec import as_written
from dl4py.config.unrolling import decoder_for
from dl4py.config.updaters import RatedUpdater
from dl4py.config.wiring import Wiring
from dl4py.config.written import WrittenNetwork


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
    # Without its inputs, a graph would be judged as a list, and every layer be found at fault.
    if network is None or (not network.inputs and _meant_as_graph(written)):
        return None
    checks.check_network(network, mistakes)
    config = _resolve_layers(network, mistakes)
    if network.unroll and network.inputs:
        mistakes.at("unroll").add("is for a list of layers; in a graph, use mirrorOf")
    elif config and network.unroll:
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


def _meant_as_graph(written: Mapping[str, Any]) -> bool:
    return any(written.get(key) is not None for key in ("inputs", "input", "addInputs"))


def _needs_validation_off(config: NetworkConfig) -> bool:
    return config.dl4j == "1.0" and any(
        isinstance(layer, Scored) and shape and checks.objection_to_pairing(layer, shape.features)
        for layer, shape in zip(config.layers, config.layer_shapes, strict=True)
    )


def _resolve_layers(network: WrittenNetwork, mistakes: Mistakes) -> NetworkConfig | None:
    entries = [
        entry_for(written, network, mistakes.at("layers", index))
        for index, written in enumerate(network.layers[: checks.MOST_LAYERS])
    ]
    if not network.inputs:
        layers = size_layers(network, entries, Wiring.chain(len(entries)))
        return None if mistakes.found else _assembled(network, layers)
    connected = None if mistakes.found else connect(network, list(filter(None, entries)), mistakes)
    if connected is None:
        return None
    nodes, wiring = connected
    layers = size_layers(network, nodes, wiring)
    outputs = tuple(nodes[index].layer.name for index in wiring.outputs)
    return None if mistakes.found else _assembled(network.but(outputs=outputs), layers)


def entry_for(written: Any, network: WrittenNetwork, here: Mistakes) -> Entry | None:
    mistakes_before = len(here.found)
    layer = here.validate(Layer, written)
    if layer and not network.inputs and (layer.inputs or isinstance(layer, Vertex)):
        here.at("inputs" if layer.inputs else "type").add(checks.NOT_A_GRAPH)
    is_sound = len(here.found) == mistakes_before
    return Entry(inherit(layer, network, here), here, is_sound) if layer else None


def _assembled(network: WrittenNetwork, layers: list[Layer]) -> NetworkConfig:
    """Without the settings that follow from others, so that equal networks are equal configs."""
    settings = {name: getattr(network, name) for name in NetworkSettings.model_fields}
    config = NetworkConfig.model_construct(**settings, layers=tuple(layers))
    config = config.but(set_input_types=network.input_types, **_truncation(network))
    if (bare := config.but(set_input_types=None)).input_shapes == config.input_shapes:
        config = bare
    if (bare := config.but(topological_order=None)).wiring == config.wiring:
        config = bare
    return config


def _truncation(network: WrittenNetwork) -> dict[str, Any]:
    lengths = {
        name: getattr(network, name) or checks.DEFAULT_TBPTT_LENGTH
        for name in ("tbptt_forward_length", "tbptt_backward_length")
    }
    if network.backprop_type == "TruncatedBPTT":
        return lengths
    return dict.fromkeys(("backprop_type", *lengths))


def to_dict(config: NetworkConfig) -> dict[str, Any]:
    """The network block with every setting spelled out. It resolves back to `config`."""
    block = as_written(config.but(layers=()))
    del block["layers"]
    if config.dl4j == "0.9":
        # Without this, 0.9's rules would discard the penalties.
        block["regularization"] = True
    return {**block, "layers": [layer_to_dict(layer, config.dl4j) for layer in config.layers]}


def layer_to_dict(layer: Layer, dl4j: str) -> dict[str, Any]:
    block: dict[str, Any] = as_written(layer)
    if dl4j == "0.9" and isinstance(getattr(layer, "updater", None), RatedUpdater):
        # 0.9's rules would discard the updater's own rate.
        block["learningRate"] = block["updater"]["learningRate"]
    return block
