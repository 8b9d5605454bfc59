"""Recurrent layers. DL4J's Bidirectional and LastTimeStep wrappers are settings of theirs."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import PlainValidator, field_validator

from dl4py.config.activations import SIGMOID, Activation
from dl4py.config.initializers import WeightInit
from dl4py.config.layers import Layer, Piece, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.regularizers import Constraints
from dl4py.config.shapes import ANY, SEQUENCE, SequenceFormat, Shape, is_channels_last
from dl4py.config.spec import Number, fold, invalid, one_of, shown

# Bidirectional around LastTimeStep, where `true` is LastTimeStep around Bidirectional.
EACH_DIRECTION = "EACH_DIRECTION"


def _last_time_step(written: Any) -> bool | str:
    if isinstance(written, bool):
        return written
    if fold(written) == fold(EACH_DIRECTION):
        return EACH_DIRECTION
    raise ValueError(f"should be true, false or {EACH_DIRECTION}, not {shown(written)}")


class OverSequences(Layer):
    """A layer that takes [N, F, T], or [N, T, F] under NWC."""

    data_format: SequenceFormat | None = None
    """By default, that of its input."""

    def sequence(self, features: int) -> Shape:
        return Shape.of(features, ANY, channels_last=is_channels_last(self.data_format))

    @property
    def input_shape(self) -> Shape | None:
        return self.sequence(getattr(self, "n_in", None) or ANY)

    def fed(self, shape: Shape | None) -> Self:
        arriving = shape.data_format if shape and len(shape) == SEQUENCE else "NCW"
        return super().fed(shape).but(data_format=self.data_format or arriving)

    def check(self, shapes: Sequence[Shape | None], mistakes: Mistakes) -> None:
        shape = self.arriving(shapes)
        if shape and shape.data_format != self.data_format:
            mistakes.at("dataFormat").add(
                f"is {self.data_format}, but {shape.data_format} sequences reach this layer; "
                "leave it out"
            )


class Recurrent(OverSequences, WeightedLayer):
    inert_keys: ClassVar[tuple[str, ...]] = ("helperAllowFallback",)

    weight_init_recurrent: WeightInit | None = None
    """By default, as weightInit."""
    constrain_recurrent: Constraints = ()
    bidirectional: Annotated[str, one_of("CONCAT", "ADD", "MUL", "AVERAGE")] | None = None
    """How a second layer, which reads backwards, joins this one. `true` is CONCAT."""
    last_time_step: Annotated[bool | str, PlainValidator(_last_time_step)] = False
    """Give only the last unmasked step. With EACH_DIRECTION, the backward layer gives its own."""

    @field_validator("bidirectional", mode="before")
    @classmethod
    def _as_mode(cls, written: Any) -> Any:
        return ("CONCAT" if written else None) if isinstance(written, bool) else written

    @property
    def mode(self) -> str | None:
        """How its two directions are joined, if it has two."""
        return self.bidirectional

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        schemes = {
            "weightInit": self.weight_init,
            "weightInitRecurrent": self.weight_init_recurrent,
        }
        for key, scheme in schemes.items():
            if scheme and scheme.type in ("NGUYEN_WIDROW", "DISTRIBUTION"):
                mistakes.at(key).add(
                    f"{scheme.type} does not suit a recurrent layer; choose a scheme such as "
                    "XAVIER, or give a distribution"
                )
        return self.but(
            last_time_step=self.last_time_step if self.mode else bool(self.last_time_step)
        )

    def output_shape(self, shape: Shape | None) -> Shape | None:
        width = 2 * self.n_out if self.mode == "CONCAT" else self.n_out
        return Shape.of(width) if self.last_time_step else self.sequence(width)

    def pieces(self) -> tuple[Piece, ...]:
        forward = self.pieces_of_direction()
        reverse = (piece._replace(name=f"reverse.{piece.name}") for piece in forward)
        return (*forward, *reverse) if self.mode else forward

    def pieces_of_direction(self) -> tuple[Piece, ...]:
        raise NotImplementedError

    def _matrices(self, units: int, recurrent_units: int) -> tuple[Piece, ...]:
        return (
            Piece("weight", (units, self.fan_in), "weight"),
            Piece("recurrent_weight", (recurrent_units, self.n_out), "weight"),
            Piece("bias", (units,), "bias"),
        )


class SimpleRnn(Recurrent, names="SimpleRnn"):
    has_layer_norm: bool = False
    gain_init: Number = 1.0

    def pieces_of_direction(self) -> tuple[Piece, ...]:
        gain = [Piece("gain", (2 * self.n_out,), "weight")] if self.has_layer_norm else []
        return (*self._matrices(self.n_out, self.n_out), *gain)


class LSTM(Recurrent, names="LSTM"):
    """Its rows are four blocks of nOut: candidate, forget gate, output gate, input gate."""

    peepholes: ClassVar[int] = 0

    gate_activation_function: Activation = SIGMOID
    forget_gate_bias_init: Number = 1.0

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        if self.bias_init:
            mistakes.note("An LSTM ignores biasInit, as in DL4J; it has forgetGateBiasInit.")
        return super().settled(dl4j, mistakes).but(bias_init=0.0)

    def pieces_of_direction(self) -> tuple[Piece, ...]:
        return self._matrices(4 * self.n_out, 4 * self.n_out + self.peepholes)


class GravesLSTM(LSTM, names="GravesLSTM"):
    """Three more rows of recurrent weights let the forget, output and input gates see the cell."""

    peepholes: ClassVar[int] = 3


class GravesBidirectionalLSTM(GravesLSTM, names="GravesBidirectionalLSTM"):
    @property
    def mode(self) -> str | None:
        return "ADD"

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        if self.bidirectional:
            mistakes.at("bidirectional").add("is for a layer of one direction; use GravesLSTM")
        return super().settled(dl4j, mistakes)


class Wrapper(Layer, names="Bidirectional LastTimeStep"):
    """DL4J's spelling, `{type: Bidirectional, mode: ADD, layer: ...}`, which becomes its layer."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        outer = dict(super().expand(written))
        name, inner = outer.pop("type"), outer.pop("layer", None)
        if not isinstance(inner, Mapping):
            raise invalid((("layer",), "should be a recurrent layer, as in {type: LSTM, nOut: 64}"))
        inner = Layer.expand(inner)
        if cls.class_for(inner) is cls:
            inner = cls.expand(inner)
        if not issubclass(cls.class_for(inner), Recurrent):
            raise invalid((("layer",), f"{name} takes an LSTM or SimpleRnn, not {inner['type']}"))
        key = "bidirectional" if name == "Bidirectional" else "lastTimeStep"
        if inner.get(key):
            raise invalid((("layer",), f"is {name} already; leave one of them out"))
        if name == "LastTimeStep":
            return {**inner, **outer, key: True}
        ends = {"lastTimeStep": EACH_DIRECTION} if inner.get("lastTimeStep") else {}
        return {**inner, key: outer.pop("mode", None) or True, **outer, **ends}
