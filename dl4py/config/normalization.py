"""Normalization over the minibatch, and over neighbouring channels."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from dl4py.config.activations import IDENTITY, Activation
from dl4py.config.layers import Piece, WeightedLayer
from dl4py.config.mistakes import Mistakes
from dl4py.config.regularizers import Constraints
from dl4py.config.shapes import Shape
from dl4py.config.spatial import HELPER_KEYS, LARGEST_SIZE, OnAnyRank, OnImages
from dl4py.config.spec import Count, NonNegative, Number, Positive, Probability

# What DL4J's builder accepts for a BatchNormalization, and the layer never reads.
_WITHOUT_EFFECT = (
    *("activation", "weight_init", "dist", "bias_init", "bias_updater", "bias_learning_rate"),
    *("l1", "l2", "l1_bias", "l2_bias", "weight_decay", "weight_decay_bias"),
    *("drop_out", "weight_noise"),
)


class BatchNormalization(OnAnyRank, WeightedLayer, names="BatchNormalization"):
    """gamma·(x - mean)/√(variance + eps) + beta, for each feature or channel."""

    inert_keys: ClassVar[tuple[str, ...]] = HELPER_KEYS
    keeps_features: ClassVar[bool] = True

    n_out: Count | None = None  # type: ignore[assignment]
    """Always nIn."""
    activation: Activation = IDENTITY
    decay: Probability = 0.9
    """The share of the running statistics that an update keeps."""
    eps: Positive = 1e-5
    gamma: Number = 1.0
    beta: Number = 0.0
    lock_gamma_beta: bool = False
    minibatch: bool = True
    use_log_std: bool = True
    """Whether the running variance is kept as log10 of the standard deviation."""
    variance_holds_eps: bool = False
    """Whether eps is part of the running variance, as in DL4J 0.9, or added to it."""
    constrain_weights: Constraints = Field((), alias="constrainGamma")
    constrain_bias: Constraints = Field((), alias="constrainBeta")

    @classmethod
    def unused_settings(cls) -> dict[str, Any]:
        """Those that cannot act on this layer, at their defaults."""
        return {name: cls.model_fields[name].default for name in _WITHOUT_EFFECT}

    def builder_defaults(self, dl4j: str) -> dict[str, Any]:
        old = {"use_log_std": False, "variance_holds_eps": True} if dl4j == "0.9" else {}
        return {**self.unused_settings(), "constrain_weights": (), "constrain_bias": (), **old}

    def settled(self, dl4j: str, mistakes: Mistakes) -> Self:
        changes = self.unused_settings()
        for name, default in changes.items():
            if getattr(self, name) != default:
                remedy = "; add an Activation layer after it" if name == "activation" else ""
                key = self.spellings()[name]
                mistakes.note(f"BatchNormalization ignores its {key}, as in DL4J{remedy}.")
        if self.constrain_all_parameters:
            mistakes.at("constrainAllParameters").add(
                "would alter the running statistics; use constrainGamma and constrainBeta"
            )
        if not self.minibatch and dl4j == "0.9":
            changes["decay"] = 0.0
        elif not self.minibatch:
            mistakes.note("BatchNormalization ignores `minibatch: false`, as in DL4J 1.0.")
        if self.lock_gamma_beta and (self.gamma == 1) != (self.beta == 0):
            mistakes.note("As in DL4J, a locked gamma and beta act only if both are changed.")
            changes |= {"gamma": 1.0, "beta": 0.0}
        return self.but(**changes, minibatch=True)

    def fed(self, shape: Shape | None) -> Self:
        layer = super().fed(shape)
        return layer.but(n_in=layer.n_in or self.n_out, n_out=self.n_out or layer.n_in)

    def check(self, shapes: Sequence[Shape | None], mistakes: Mistakes) -> None:
        super().check(shapes, mistakes)
        shape = self.arriving(shapes)
        size = (shape and shape.features) or self.n_in
        for key, stated in (("nIn", self.n_in), ("nOut", self.n_out)):
            if stated != size:
                text = f"is {stated}, but {size} values reach this layer; leave it out"
                mistakes.at(key).add(text)
                break

    def output_shape(self, shape: Shape | None) -> Shape | None:
        return shape and shape.but(self.n_in)

    def pieces(self) -> tuple[Piece, ...]:
        shape = (self.fan_in,)
        spread = "running_log10_std" if self.use_log_std else "running_var"
        learned = (Piece("gamma", shape, "weight"), Piece("beta", shape, "bias"))
        measured = (Piece("running_mean", shape, "statistic"), Piece(spread, shape, "statistic"))
        return measured if self.lock_gamma_beta else (*learned, *measured)


class LocalResponseNormalization(OnImages, names="LocalResponseNormalization"):
    """x/(k + alpha·Σx²)^beta, over the channels within n/2. Unlike torch's, alpha is not over n."""

    inert_keys: ClassVar[tuple[str, ...]] = HELPER_KEYS

    k: NonNegative = 2.0
    n: Annotated[Number, Field(ge=1, le=LARGEST_SIZE)] = 5.0
    alpha: NonNegative = 1e-4
    beta: Number = 0.75
