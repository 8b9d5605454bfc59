"""Recurrent layers. DL4J's Bidirectional and LastTimeStep wrappers are settings of theirs."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import field_validator

from dl4py.config.activations import SIGMOID, Activation
from dl4py.config.initializers import WeightInit
from dl4py.config.layers import Layer, Piece, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.regularizers import Constraints
from dl4py.config.shapes import ANY, SEQUENCE, SequenceFormat, Shape
from dl4py.config.spec import Number, flag_or, invalid, one_of

# Bidirectional around LastTimeStep, where `true` is LastTimeStep around Bidirectional.
EACH_DIRECTION = "EACH_DIRECTION"


class OverSequences(Layer):
    """A layer that takes [N, F, T], or [N, T, F] under NWC."""

    data_format: SequenceFormat | None = None
    """By default, that of its input."""

    def sequence(self, features: int) -> Shape:
        return Shape.sequence(features, self.data_format)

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
    unfit_schemes: ClassVar[tuple[str, ...]] = ("NGUYEN_WIDROW", "DISTRIBUTION")

    weight_init_recurrent: WeightInit | None = None
    """By default, as weightInit."""
    recurrent_weight_noise: bool = True
    """Whether weightNoise reaches the recurrent weights, which it does not in DL4J 0.9."""
    constrain_recurrent: Constraints = ()
    bidirectional: Annotated[str, one_of("CONCAT", "ADD", "MUL", "AVERAGE")] | None = None
    """How a second layer, which reads backwards, joins this one. `true` is CONCAT."""
    last_time_step: Annotated[bool | str, flag_or(EACH_DIRECTION)] = False
    """Give only the last unmasked step. With EACH_DIRECTION, the backward layer gives its own."""

    @field_validator("bidirectional", mode="before")
    @classmethod
    def _as_mode(cls, written: Any) -> Any:
        return ("CONCAT" if written else None) if isinstance(written, bool) else written

    @property
    def mode(self) -> str | None:
        """How its two directions are joined, if it has two."""
        return self.bidirectional

    @property
    def heeds_mask(self) -> bool:
        """Whether padding clears its state and output, or is read like any other step."""
        return True

    @property
    def recurrent_init(self) -> WeightInit:
        return self.weight_init_recurrent or self.weight_init

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        for name in ("weight_init", "weight_init_recurrent"):
            scheme = getattr(self, name)
            if scheme and scheme.type in self.unfit_schemes:
                mistakes.at(self.spellings()[name]).add(
                    f"{scheme.type} does not suit {self.type}; choose a scheme such as XAVIER, or "
                    "give a distribution"
                )
        reaches = self.recurrent_weight_noise and dl4j == "1.0"
        return self.but(
            last_time_step=self.last_time_step if self.mode else bool(self.last_time_step),
            recurrent_weight_noise=reaches or not self.weight_noise,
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
    unfit_schemes: ClassVar[tuple[str, ...]] = (*Recurrent.unfit_schemes, "IDENTITY")

    gate_activation_function: Activation = SIGMOID
    forget_gate_bias_init: Number = 1.0

    @property
    def heeds_mask(self) -> bool:
        """DL4J's LSTMs hand the mask on unread, even inside Bidirectional. LastTimeStep sets it."""
        return bool(self.last_time_step)

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        ignored = ("bias_init", "drop_out") if dl4j == "0.9" else ("bias_init",)
        return super().settled(dl4j, mistakes).ignoring(ignored, dl4j, mistakes)

    def pieces_of_direction(self) -> tuple[Piece, ...]:
        return self._matrices(4 * self.n_out, 4 * self.n_out + self.peepholes)


class GravesLSTM(LSTM, names="GravesLSTM"):
    """Three more rows of recurrent weights let the forget, output and input gates see the cell."""

    peepholes: ClassVar[int] = 3


class GravesBidirectionalLSTM(GravesLSTM, names="GravesBidirectionalLSTM"):
    @property
    def mode(self) -> str | None:
        return "ADD"

    @property
    def heeds_mask(self) -> bool:
        return True

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        if self.bidirectional:
            mistakes.at("bidirectional").add("is for a layer of one direction; use GravesLSTM")
        ignored = ("drop_out", "weight_noise", "weight_init_recurrent") if dl4j == "1.0" else ()
        return super().settled(dl4j, mistakes).ignoring(ignored, dl4j, mistakes)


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
