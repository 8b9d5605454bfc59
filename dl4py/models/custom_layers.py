"""A user's own layer, in the place of a custom class of DL4J."""

from functools import partial
from typing import Any, get_args

from dl4py.config.layers import Layer as LayerConfig
from dl4py.config.spec import Spec, shown
from dl4py.errors import ConfigError, notice
from dl4py.formats.dl4j_json import layers as dl4j_layers
from dl4py.formats.dl4j_json import vocabulary as words
from dl4py.formats.dl4j_json.family import Field
from dl4py.formats.dl4j_json.layer_class import LayerClass, Stored
from dl4py.formats.dl4j_json.node import Block
from dl4py.nn import Layer

# The objects that a setting may hold, beyond numbers, text and lists.
_FAMILIES = (words.ACTIVATIONS, words.LOSSES, words.UPDATERS, words.DROPOUTS)
# What DL4J's base classes write in one release or another, besides the common fields.
_OF_ANY_LAYER = (
    *("activationFunction", "biasL1", "biasL2", "constraints", "gainInit", "momentumSchedule"),
    *("regularization", "regularizationBias", "timeDistributedFormat"),
)


def register_layer(
    java_class: str, config: type[LayerConfig], module: type[Layer], name: str | None = None
) -> None:
    """Make a layer of your own known, so that files with `java_class` load, train and save.

    Args:
        java_class: The full name, as the file has it. Registering it again replaces the layer.
        config: Its settings, shapes and parameters. `my_setting` is the file's `mySetting`.
        module: What it computes.
        name: Its `type` in dl4py's files; by default the Java class's, without `Layer`.
    """
    for given, base, home in (config, LayerConfig, "config.layers"), (module, Layer, "nn"):
        if not (isinstance(given, type) and issubclass(given, base)):
            raise ConfigError(f"register_layer takes a subclass of dl4py.{home}.Layer, not {given}")
    if config.pieces is not LayerConfig.pieces and module.initialize is Layer.initialize:
        raise ConfigError(f"{module.__name__} leaves its parameters unfilled; add `initialize`")
    simple = java_class.replace("$", ".").rpartition(".")[2]
    name = name or simple.removesuffix("Layer") or simple
    taken = LayerConfig.canonical(name)
    own = dl4j_layers.CLASSES.get(taken or "")
    if taken and not (own and own.package == "" and own.name == java_class):
        raise ConfigError(f"{taken} is a layer already; give register_layer another `name`")
    if any(kind is config and other != name for other, kind in LayerConfig.members.items()):
        raise ConfigError(f"{config.__name__} describes another layer; register a subclass of it")
    LayerConfig.members[name] = config
    Layer.translations[config] = module
    read = partial(_note_unread, config)
    theirs = LayerClass(java_class, fields=_fields(config), read=read, package="")
    dl4j_layers.add_class(name, theirs)


def _note_unread(config: type[Spec], block: Block, stored: Stored) -> Block:
    """A misspelled setting would otherwise take its default in silence."""
    common = (field.theirs for field in dl4j_layers.COMMON_FIELDS.values() if field)
    known = {*config.spellings().values(), *dl4j_layers.COMMON_FIELDS, *common, *_OF_ANY_LAYER}
    for key in stored.body.fields:
        if key not in known and stored.body[key]:
            notice(f"{config.__name__} has no setting for the file's {shown(key)}, which is lost.")
    return block


def _fields(config: type[Spec]) -> dict[str, Field]:
    def holds(annotation: Any, kind: type) -> bool:
        return kind in (annotation, *get_args(annotation))

    return {
        key: family.held_in(key)
        for attribute, key in config.spellings().items()
        for family in _FAMILIES
        if key not in dl4j_layers.COMMON_FIELDS
        and holds(config.model_fields[attribute].annotation, family.kind)
    }
