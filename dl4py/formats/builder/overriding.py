"""Where DL4J knows a network's input type, that replaces the nIn and layout which layers state."""

from copy import deepcopy
from typing import Any

from dl4py.config.embeddings import Lookup
from dl4py.config.layers import Dense, Layer
from dl4py.config.recurrent import Recurrent
from dl4py.config.shorten import try_resolve
from dl4py.formats.builder.translation import Translation

_KEYS = {"nIn": "n_in", "dataFormat": "data_format"}
# Layers of volumes keep their layout.
_KEPT_FORMATS = ("NCDHW", "NDHWC")


def override_sizes(translation: Translation) -> None:
    """Take out of the block what DL4J would replace by another value, with a notice for each."""
    trial = deepcopy(translation.block)
    stated = [
        (index, key, layer.pop(key))
        for index, layer in _overridden(trial).items()
        for key in _KEYS
        if layer.get(key) not in (None, *_KEPT_FORMATS)
    ]
    config = try_resolve(trial)[0] if stated else None
    if config is None:
        return
    by_name = {layer.name: layer for layer in config.layers}
    for index, key, value in stated:
        written = translation.block["layers"][index]
        layer = by_name[written["name"]] if config.inputs else config.layers[index]
        if (found := getattr(layer, _KEYS[key], None)) not in (None, value):
            del _innermost(written)[key]
            place = translation.name_place(("layers", index, key))
            translation.notes.append(
                f"As in DL4J, the input makes {key} {found}, not {value} ({place})."
            )


def _overridden(block: dict[str, Any]) -> dict[int, dict[str, Any]]:
    """The layers that the input type reaches. An embedding's nIn is its vocabulary, and stays."""
    layers = dict(enumerate(map(_innermost, block["layers"])))
    if not (block.get("setInputType") or block.get("setInputTypes")):
        if block.get("inputs") or not (layers and _implies_input_type(block["layers"][0])):
            return {}
        del layers[0]
    return {index: one for index, one in layers.items() if not _is_a(one, Lookup)}


def _implies_input_type(first: dict[str, Any]) -> bool:
    is_bare = not (first.get("frozen") or first.get("inputPreProcessor"))
    return is_bare and (_is_a(first, Dense | Recurrent) or first["type"] == "Embedding")


def _is_a(layer: dict[str, Any], kinds: Any) -> bool:
    return issubclass(Layer.members[layer["type"]], kinds)


def _innermost(layer: dict[str, Any]) -> dict[str, Any]:
    return _innermost(layer["layer"]) if "layer" in layer else layer
