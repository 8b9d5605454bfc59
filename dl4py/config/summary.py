"""A network's layers and effective settings, as text for a person to read."""

import math
from collections.abc import Mapping
from typing import Any

from dl4py.config.layers import Layer
from dl4py.config.network import NetworkConfig
from dl4py.config.shapes import Shape
from dl4py.config.spec import as_written

LAYER_HEADS = ("", "Layer", "In", "Out", "Parameters")


def layer_rows(config: NetworkConfig) -> list[tuple[str, ...]]:
    """A row under `LAYER_HEADS` for each layer, in the order that they run, and their total."""
    shapes, wiring = config.shapes(), config.wiring
    rows: list[tuple[str, ...]] = []
    for index in wiring.order:
        layer, sources = config.layers[index], wiring.sources[index]
        count = sum(math.prod(piece.shape) for piece in layer.pieces())
        sizes = [_shape(shapes[source]) for source in sources]
        named = zip(layer.inputs or [""], sizes, strict=True)
        incoming = ", ".join(f"{name} {size}".lstrip() for name, size in named)
        outgoing = _shape(shapes[wiring.position(index)])
        rows.append((str(index), _title(layer), incoming, outgoing, f"{count:,}"))
    return [*rows, ("", "Total", "", "", f"{config.parameter_count:,}")]


def effective_settings(config: NetworkConfig) -> dict[str, dict[str, str]]:
    """Under a title each: the network's settings, those all layers share, and each layer's own."""
    network = {key: value for key, value in as_written(config).items() if key != "layers"}
    layers = [_settings(layer) for layer in config.layers]
    common = {
        key: value
        for key, value in layers[0].items()
        if len(layers) > 1 and all(key in other and other[key] == value for other in layers)
    }
    groups = {"Network": network, "Every layer": common}
    for index, (layer, settings) in enumerate(zip(config.layers, layers, strict=True)):
        own = {key: value for key, value in settings.items() if key not in common}
        groups[f"Layer {index}, {_title(layer)}"] = own
    return spelled_groups(groups)


def spelled_groups(groups: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, str]]:
    """Each value on one line, without empty lists and the groups that have nothing else."""
    spelled = {
        title: {key: _spelled(value) for key, value in settings.items() if value != []}
        for title, settings in groups.items()
    }
    return {title: settings for title, settings in spelled.items() if settings}


def _title(layer: Layer) -> str:
    kind = f"frozen {layer.type}" if layer.frozen else layer.type
    return f"{layer.name} ({kind})" if layer.name else kind


def _shape(shape: Shape | None) -> str:
    return shape.spelled() if shape else "any"


def _settings(layer: Layer) -> dict[str, Any]:
    written = as_written(layer)
    return {
        key: written[key] for key in written if key not in ("type", "nIn", "nOut", "name", "inputs")
    }


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        options = ", ".join(f"{key} {_spelled(value[key])}" for key in value if key != "type")
        return f"{value['type']}({options})" if "type" in value else f"({options})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
