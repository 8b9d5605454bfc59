"""Reading and writing any layer, by the tables in its family's module."""

from typing import NoReturn

from dl4py.config.layers import Layer, WeightedLayer
from dl4py.config.settings import LayerSettings
from dl4py.config.spec import as_written, fold
from dl4py.formats.dl4j_json import (
    constraints,
    convolutions,
    dense,
    old_settings,
    penalties,
    recurrent,
)
from dl4py.formats.dl4j_json import vocabulary as words
from dl4py.formats.dl4j_json.family import Field
from dl4py.formats.dl4j_json.layer_class import PACKAGE, LayerClass, Stored
from dl4py.formats.dl4j_json.node import Block, Node

CLASSES: dict[str, LayerClass] = {}
_TYPES_BY_TAG: dict[str, str] = {}

_SAME_IN_DL4J = ("biasInit", "gradientNormalization", "gradientNormalizationThreshold")
COMMON_FIELDS: dict[str, Field | None] = {
    # Penalties, constraints and older spellings have no field of their own in DL4J 1.0.
    **{key: None for key in LayerSettings.spellings().values() if key not in _SAME_IN_DL4J},
    **dict.fromkeys(("type", "inputs", "inputPreProcessor", "frozen", "pretraining", "mirrorOf")),
    "name": Field("layerName"),
    "nIn": Field("nin"),
    "nOut": Field("nout"),
    "activation": words.ACTIVATIONS.held_in("activationFn"),
    "lossFunction": words.LOSSES.held_in("lossFn"),
    "weightInit": Field("weightInitFn", words.read_weight_init, words.write_weight_init),
    "updater": words.UPDATERS.held_in("iupdater"),
    "biasUpdater": words.UPDATERS.held_in("biasUpdater"),
    "dropOut": words.DROPOUTS.held_in("idropout"),
    "weightNoise": words.WEIGHT_NOISES.held_in("weightNoise"),
}

# For each value of `frozen`: the class that wraps the layer, and the field that holds it.
_FREEZERS: dict[bool | str, tuple[str, str]] = {
    True: ("FrozenLayer", "layer"),
    "WITH_BACKPROP": ("FrozenLayerWithBackprop", "underlying"),
}
_FREEZER_PACKAGE = f"{PACKAGE}.misc."


def add_class(type_: str, theirs: LayerClass) -> None:
    CLASSES[type_] = theirs
    simple = theirs.name.rpartition(".")[2]
    for tag in (theirs.full_name, simple, simple.removesuffix("Layer"), *theirs.old_tags):
        _TYPES_BY_TAG.setdefault(fold(tag), type_)


for _family in (dense, convolutions, recurrent):
    for _type, _theirs in _family.CLASSES.items():
        add_class(_type, _theirs)


def _fields(type_: str) -> dict[str, Field]:
    odd = COMMON_FIELDS | dict(CLASSES[type_].fields)
    keys = Layer.members[type_].spellings().values()
    return {key: field for key in keys if (field := odd.get(key, Field(key)))}


def thawed(node: Node) -> tuple[Node, bool | str]:
    """The layer inside any frozen wrappers, and how it is frozen."""
    tag, body = node.typed()
    for frozen, (name, field) in _FREEZERS.items():
        if tag.removeprefix(_FREEZER_PACKAGE) == name:
            return thawed(body[field])[0], frozen
    return node, False


def read_layer(node: Node, conf: Node) -> Block:
    node, frozen = thawed(node)
    tag, body = node.typed()
    type_ = _TYPES_BY_TAG.get(fold(tag)) or _refuse(node, tag[:200])
    kind = Layer.members[type_]
    block = {"type": type_, "frozen": frozen} | old_settings.read(body, kind)
    for key, field in _fields(type_).items():
        if body[field.theirs] and not (key == "updater" and key in block):
            block[key] = field.read(body[field.theirs])
    if issubclass(kind, WeightedLayer):
        block |= penalties.read(body) | constraints.read(body)
    return CLASSES[type_].read(block, Stored(body, conf, lambda inner: read_layer(inner, conf)))


def _refuse(node: Node, tag: str) -> NoReturn:
    if "." in tag and not tag.startswith(words.CONF):
        node.refuse(f"the custom layer {tag} is not supported until dl4py.register_layer adds it")
    node.unsupported(f"the layer {tag}")


def write_layer(layer: Layer, name: str) -> Block:
    """`name` is for a layer that has none."""
    block, name, own = as_written(layer), layer.name or name, CLASSES[layer.type]
    theirs: Block = {"@class": own.full_name, "layerName": name, **own.constants}
    for key, field in _fields(layer.type).items():
        if key in block:
            theirs[field.theirs] = field.write(block[key])
    if isinstance(layer, WeightedLayer):
        theirs |= penalties.write(layer) | constraints.write(layer)
    theirs = own.write(theirs, layer, lambda inner: write_layer(inner, name))
    if not layer.frozen:
        return theirs
    wrapper, inside = _FREEZERS[layer.frozen]
    return {"@class": _FREEZER_PACKAGE + wrapper, "layerName": name, inside: theirs}
