"""DL4J's flat vector of updater state.

Neighbouring parameters that learn alike form a block, which stores all of its first slot and then
all of its second (UpdaterUtils). Before 0.9, each parameter was a block.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from dl4py.config import NetworkConfig
from dl4py.config.layers import Piece
from dl4py.config.settings import LayerSettings
from dl4py.config.updaters import Updater
from dl4py.formats.nd4j import Array

# By parameter (`layers.0.weight`), then by slot.
State = dict[str, dict[str, Array]]


class Member(NamedTuple):
    name: str
    piece: Piece
    updater: Updater | None


@dataclass(frozen=True)
class Layout:
    """Where one network's state lies in the vector. The defaults are those of 1.0.0."""

    config: NetworkConfig
    block_marks: Mapping[str, object] | None = None
    """By parameter, what neighbours must share in an older release, in place of their updater."""
    has_frozen_layers: bool = False
    has_visible_biases: bool = True

    def variants(self) -> dict[int, "Layout"]:
        """By length. Older releases keep state for frozen layers, or none for visible biases."""
        layouts = (
            replace(self, has_visible_biases=False),
            replace(self, has_frozen_layers=True),
            self,
        )
        return {layout.size: layout for layout in layouts}

    @property
    def size(self) -> int:
        return sum(math.prod(member.piece.shape) for member, _ in self.order())

    def members(self) -> Iterator[Member]:
        for index, piece in self.config.pieces():
            layer, updater = self.config.layers[index], None
            learns = layer.frozen is not True or self.has_frozen_layers
            if isinstance(layer, LayerSettings) and learns and piece.role != "statistic":
                is_bias = piece.role == "bias" and piece.name != "visible_bias"
                updater = (is_bias and layer.bias_updater) or layer.updater
            if self.has_visible_biases or piece.name != "visible_bias":
                yield Member(f"layers.{index}.{piece.name}", piece, updater)

    def order(self) -> Iterator[tuple[Member, str]]:
        """Each parameter and slot, as they are stored."""
        for _, group in groupby(self.members(), self._block):
            members = list(group)
            for slot in members[0].updater.slots if members[0].updater else ():
                yield from ((member, slot) for member in members)

    def _block(self, member: Member) -> object:
        marks = self.block_marks
        shared = marks[member.name] if marks and member.updater else member.updater
        return shared, member.piece.pretraining_only

    def split(self, flat: Array) -> State:
        state: State = {}
        for member, slot in self.order():
            values, flat = np.split(flat, [math.prod(member.piece.shape)])
            state.setdefault(member.name, {})[slot] = values.reshape(member.piece.shape)
        return state

    def join(self, state: State) -> Array:
        return np.concatenate([state[member.name][slot].ravel() for member, slot in self.order()])
