"""Layers that look up a vector for each index. Their nIn is the size of the vocabulary."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from dl4py.config.activations import IDENTITY
from dl4py.config.layers import Piece, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.shapes import ANY, SequenceFormat, Shape


class Lookup(WeightedLayer):
    has_bias: bool = False
    vocabulary_is_fan_in: bool = False
    """Whether weightInit takes nIn as the fan-in, as DL4J 0.9 does, or else 1."""

    @property
    def index_shape(self) -> Shape:
        """What it takes as a network's input, where an input type would give nIn instead."""
        raise NotImplementedError

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        return {"activation": IDENTITY}

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        if self.weight_init.type == "NGUYEN_WIDROW":
            mistakes.at("weightInit").add("NGUYEN_WIDROW does not suit an embedding; use XAVIER")
        return self.ignoring(("drop_out", "weight_noise"), dl4j, mistakes)

    def pieces(self) -> tuple[Piece, ...]:
        return super().pieces() if self.has_bias else super().pieces()[:1]


class Embedding(Lookup, names="Embedding"):
    """Indices [N, 1] give [N, nOut]."""

    @property
    def input_shape(self) -> Shape | None:
        return Shape.of(ANY)

    @property
    def index_shape(self) -> Shape:
        preprocessor = self.input_pre_processor
        return preprocessor.input_shape.but(features=1) if preprocessor else Shape.of(1)

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        if dl4j == "0.9":
            return {"has_bias": True, "vocabulary_is_fan_in": True}
        return super().builder_defaults(dl4j)


class EmbeddingSequence(Lookup, names="EmbeddingSequence"):
    """Indices [N, T] or [N, 1, T] give [N, nOut, T]."""

    # Sequences of any length pass.
    inert_keys: ClassVar[tuple[str, ...]] = ("inputLength", "inferInputLength")

    data_format: SequenceFormat = "NCW"
    """Of the output; DL4J's builder calls it outputDataFormat."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        if isinstance(written, Mapping) and "outputDataFormat" in written:
            written = dict(written)
            written["dataFormat"] = written.pop("outputDataFormat")
        return super().expand(written)

    @property
    def input_shape(self) -> Shape | None:
        return None

    @property
    def index_shape(self) -> Shape:
        return Shape.of(1, ANY)

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return Shape.sequence(self.n_out, self.data_format)
