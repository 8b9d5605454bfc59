"""The description of a layer, and the layers of plain feed-forward networks."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field

from dl4py.config.activations import IDENTITY, SIGMOID, SOFTMAX, Activation
from dl4py.config.losses import MCXENT, Loss
from dl4py.config.mistakes import Mistakes
from dl4py.config.preprocessors import Preprocessor
from dl4py.config.regularizers import Noise
from dl4py.config.settings import LayerSettings
from dl4py.config.shapes import ANY, VECTOR, Shape
from dl4py.config.spec import Count, Kind, Natural, Number, Spec, flag_or, fold
from dl4py.errors import nearest

Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda written: [written] if isinstance(written, str) else written),
    Field(min_length=1),
]

# For these, the nearest name would be no help.
_ONLY_IN_DL4J = (
    "AttentionVertex Capsule CapsuleStrength CenterLossOutput ElementWiseMultiplication "
    "LearnedSelfAttention LocallyConnected1D LocallyConnected2D Mask MaskZero OCNNOutput PReLU "
    "PrimaryCapsules RecurrentAttention RepeatVector SelfAttention SpaceToBatch SpaceToDepth "
    "TimeDistributed Yolo2Output"
)
_BY_OPERATION = {
    **dict.fromkeys(("concat", "concatenate"), "Merge"),
    **{op: f"ElementWise, op: {op.title()}" for op in ("add", "subtract", "product", "average")},
}


class Piece(NamedTuple):
    """One parameter array of a layer, named and shaped as in the torch module.

    DL4J's column-major [nIn, nOut] matrix has the same bytes as torch's [nOut, nIn].
    """

    name: str
    shape: tuple[int, ...]
    role: Literal["weight", "bias", "statistic"]
    """A statistic is measured and not learned: to torch it is a buffer."""
    pretraining_only: bool = False


class Layer(Kind):
    suffix: ClassVar[str] = "Layer"
    aliases: ClassVar[Mapping[str, str]] = {
        f"{name}2D": name for name in ("Convolution", "Subsampling", "ZeroPadding")
    }
    # Whether as many features, or channels, come out as go in.
    keeps_features: ClassVar[bool] = True
    # If not, several inputs are merged before they reach it.
    takes_several: ClassVar[bool] = False

    name: str | None = None
    inputs: Names | None = None
    """In a graph, what feeds this layer; by default, the entry above it."""
    input_pre_processor: Preprocessor | None = None
    frozen: Annotated[bool | str, flag_or("WITH_BACKPROP")] = False
    """As DL4J's FrozenLayer, which also stops the gradient, or FrozenLayerWithBackprop."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        wrappers = {"frozen": True, "frozenwithbackprop": "WITH_BACKPROP"}
        if isinstance(written, Mapping) and isinstance(written.get("layer"), Mapping):
            frozen = wrappers.get(fold(written.get("type")).replace("layer", ""))
            if frozen:
                rest = {key: written[key] for key in written if key not in ("type", "layer")}
                written = {**written["layer"], **rest, "frozen": frozen}
        return super().expand(written)

    @classmethod
    def canonical(cls, name: object) -> str | None:
        """A vertex may leave off `Vertex`, unless a layer has that name."""
        if isinstance(name, str) and name in cls.members:
            return name
        return super().canonical(name) or super().canonical(f"{name}Vertex")

    @classmethod
    def objection_to(cls, name: str) -> str:
        if fold(name).removesuffix("layer") in map(fold, _ONLY_IN_DL4J.split()):
            return "is not supported; choose another layer, or add it with dl4py.register_layer"
        if meant := _BY_OPERATION.get(fold(name)):
            return f"is unknown; write `type: {meant}`"
        if nearest(name, cls.members):
            return super().objection_to(name)
        return "is unknown; see docs/compatibility.md, or add it with dl4py.register_layer first"

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        """The settings that DL4J's builder gives this layer, so that it does not inherit them."""
        return {}

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        """This layer, once it has inherited, with the rules particular to its type applied."""
        return self

    def ignoring(self, names: Sequence[str], dl4j: str, mistakes: Mistakes) -> Self:
        """This layer without the settings that DL4J accepts for it and never reads."""
        fields = type(self).model_fields
        for name in names:
            if getattr(self, name):
                mistakes.note(f"{self.type} ignores {fields[name].alias}, as in DL4J {dl4j}.")
        return self.but(**{name: fields[name].default for name in names})

    @property
    def input_shape(self) -> Shape | None:
        """What its own settings say of its input. None if it takes any rank."""
        return None

    @property
    def reshaper(self) -> Preprocessor | None:
        """The preprocessor that its input goes through."""
        return self.input_pre_processor

    def arriving(self, shapes: Sequence[Shape | None]) -> Shape | None:
        """What it gets to work on, given the shapes of its inputs."""
        (shape,) = shapes
        if preprocessor := self.reshaper:
            return preprocessor.output_shape(shape or preprocessor.input_shape)
        return shape

    def fed(self, shape: Shape | None) -> Self:
        """This layer with what follows from its input filled in, such as nIn."""
        return self

    def check(self, shapes: Sequence[Shape | None], mistakes: Mistakes) -> None:
        """Record why this layer cannot take inputs of these shapes."""

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return shape

    def pieces(self) -> tuple[Piece, ...]:
        """The parameters, in the order of DL4J's flat vector."""
        return ()


class Vertex(Layer):
    """A node of a graph that has no parameters."""

    # The attribute by which it names one of the network's inputs, and whether it has to.
    names_input_by: ClassVar[str | None] = None
    needs_input_name: ClassVar[bool] = True

    @property
    def named_input(self) -> str | None:
        return getattr(self, self.names_input_by) if self.names_input_by else None

    def beside(self, named_input: Shape | None, mistakes: Mistakes) -> Self:
        """This vertex with what follows from the shape of the input that it names."""
        return self

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        if self.input_pre_processor:
            mistakes.at("inputPreProcessor").add("is for layers; add a PreprocessorVertex instead")
        return self.but(frozen=False)


class SizedLayer(Layer):
    """A layer that maps nIn features to nOut."""

    keeps_features: ClassVar[bool] = False

    n_in: Count | None = None
    n_out: Count

    @property
    def fan_in(self) -> int:
        assert self.n_in is not None, "resolving fills in nIn"
        return self.n_in

    @property
    def input_shape(self) -> Shape | None:
        return Shape.of(self.n_in or ANY)

    def fed(self, shape: Shape | None) -> Self:
        return self.but(n_in=shape.features or None) if shape and self.n_in is None else self

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return shape.but(self.n_out) if shape and len(shape) == VECTOR else Shape.of(self.n_out)


class WeightedLayer(LayerSettings, SizedLayer):
    def pieces(self) -> tuple[Piece, ...]:
        return linear_pieces("", self.fan_in, self.n_out)


def linear_pieces(
    prefix: str, n_in: int, n_out: int, pretraining_only: bool = False
) -> tuple[Piece, Piece]:
    return (
        Piece(f"{prefix}weight", (n_out, n_in), "weight", pretraining_only),
        Piece(f"{prefix}bias", (n_out,), "bias", pretraining_only),
    )


class Dense(WeightedLayer, names="Dense"):
    has_bias: bool = True
    has_layer_norm: bool = False
    gain_init: Number = 1.0
    mirror_of: Natural | None = None
    """The RBM or AutoEncoder whose transposed weights and visible bias this layer starts from."""

    def pieces(self) -> tuple[Piece, ...]:
        linear = super().pieces() if self.has_bias else super().pieces()[:1]
        return (*linear, Piece("gain", (self.n_out,), "weight")) if self.has_layer_norm else linear


class Scored(Spec):
    """A layer that compares its output with labels."""

    activation: Activation = SIGMOID
    loss_function: Loss = MCXENT


class Output(Scored, Dense, names="Output"):
    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        return {"activation": SOFTMAX} if dl4j == "1.0" else {}


class Parameterless(Layer):
    """DL4J's builders take sizes for these layers, and have no use for them."""

    inert_keys: ClassVar[tuple[str, ...]] = ("nIn", "nOut")


class LossLayer(Scored, Parameterless, names="Loss"):
    activation: Activation = IDENTITY

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        return {"activation": IDENTITY}

    @property
    def input_shape(self) -> Shape | None:
        return Shape.of(ANY)


class ActivationLayer(Parameterless, names="Activation"):
    activation: Activation = SIGMOID
    drop_out: Noise | None = None

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        return {"activation": IDENTITY} if dl4j == "0.9" else {}


class DropoutLayer(Parameterless, names="Dropout"):
    drop_out: Noise | None = None
