"""How a layer class of DL4J maps to a layer type. Each family's module has a table of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dl4py.config.layers import Layer
from dl4py.formats.dl4j_json import vocabulary as words
from dl4py.formats.dl4j_json.family import Field
from dl4py.formats.dl4j_json.node import Block, Node

PACKAGE = f"{words.CONF}.layers"

# DL4J's classes for some layers without weights have these, and fail to load without them.
UNUSED_FIELDS = {
    "activationFn": words.ACTIVATIONS.write("IDENTITY"),
    "iupdater": words.UPDATERS.write("NoOp"),
    "weightInitFn": words.write_weight_init("XAVIER"),
}


class Stored(NamedTuple):
    """A layer as its file has it."""

    body: Node
    """The layer's own fields."""
    conf: Node
    """What surrounds it: `variables`, and `numIterations` up to 0.9."""
    read_inner: Callable[[Node], Block]
    """Reads a layer that this one wraps."""


WriteInner = Callable[[Layer], Block]


@dataclass(frozen=True)
class LayerClass:
    name: str
    """Below `PACKAGE`, as `recurrent.SimpleRnn`. It is also the tag of older releases, without
    its packages, in any letter case, and with or without `Layer`."""
    old_tags: tuple[str, ...] = ()
    fields: Mapping[str, Field | None] = field(default_factory=dict)
    """By dl4py's key, those that DL4J names or stores differently. None: it has no such field."""
    constants: Mapping[str, Any] = field(default_factory=dict)
    """Fields to write that no setting stands for."""
    read: Callable[[Block, Stored], Block] = lambda block, stored: block
    """Amends what the fields gave."""
    write: Callable[[Block, Any, WriteInner], Block] = lambda theirs, layer, write_inner: theirs
    """Amends the fields that were written for a layer."""
    package: str = PACKAGE

    @property
    def full_name(self) -> str:
        return f"{self.package}.{self.name}".removeprefix(".")
