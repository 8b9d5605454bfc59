"""Layers that compare each step of a sequence with its label."""

from typing import Any

from dl4py.config.activations import SOFTMAX
from dl4py.config.layers import Parameterless, Piece, Scored, WeightedLayer
from dl4py.config.recurrent import OverSequences
from dl4py.config.shapes import Shape


class RnnOutput(Scored, OverSequences, WeightedLayer, names="RnnOutput"):
    has_bias: bool = True

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        return {"activation": SOFTMAX} if dl4j == "1.0" else {}

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return self.sequence(self.n_out)

    def pieces(self) -> tuple[Piece, ...]:
        return super().pieces() if self.has_bias else super().pieces()[:1]


class RnnLoss(Scored, OverSequences, Parameterless, names="RnnLoss"):
    pass
