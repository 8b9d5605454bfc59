"""Dropout, weight noise, weight decay and constraints."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, field_validator

from dl4py.config.initializers import Distribution
from dl4py.config.schedules import Rate, Schedule
from dl4py.config.spec import Kind, NonNegative, Probability, Spec


def _at_most_one(rate: float | Schedule) -> float | Schedule:
    if isinstance(rate, float) and rate > 1:
        raise ValueError(f"should be a probability from 0 to 1, not {rate}")
    return rate


class Noise(Kind):
    """What `dropOut` does to a layer's input in training. A bare number is plain dropout."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        is_name = isinstance(written, str) and written[:1].isalpha()
        plain = not (is_name or isinstance(written, Mapping))
        return super().expand({"type": "Dropout", "p": written} if plain else written)


class Dropout(Noise, names="Dropout AlphaDropout SpatialDropout"):
    p: Rate
    """The probability of *keeping* an input; 0 turns dropout off."""

    _check = field_validator("p")(_at_most_one)


class GaussianDropout(Noise, names="GaussianDropout"):
    rate: Rate

    @field_validator("rate")
    @classmethod
    def _below_one(cls, rate: float | Schedule) -> float | Schedule:
        if isinstance(rate, float) and rate >= 1:
            raise ValueError(f"should be below 1, not {rate}")
        return rate


class GaussianNoise(Noise, names="GaussianNoise"):
    stddev: Rate


class ParameterNoise(Kind):
    """What `weightNoise` does to a layer's parameters in training."""

    apply_to_biases: bool = False


class DropConnect(ParameterNoise, names="DropConnect"):
    weight_retain_prob: Rate

    _check = field_validator("weight_retain_prob")(_at_most_one)


class WeightNoise(ParameterNoise, names="WeightNoise"):
    distribution: Distribution
    additive: bool = True


class WeightDecay(Spec):
    """Decay applied after the updater. A bare number is the coefficient."""

    coeff: NonNegative
    apply_lr: bool = Field(True, alias="applyLR")

    @classmethod
    def expand(cls, written: Any) -> Any:
        return written if isinstance(written, Mapping) else {"coeff": written}


class Constraint(Kind, names="NonNegative"):
    suffix: ClassVar[str] = "Constraint"


class NormConstraint(Constraint, names="UnitNorm"):
    dimensions: tuple[Annotated[int, Field(ge=0, le=4)], ...] = ()
    """Axes of DL4J's array to take the norm over, or [] for all.

    Per unit is [0] for a Dense layer's [nIn, nOut], and [1, 2, 3] for a Convolution's filters.
    """


class MaxNorm(NormConstraint, names="MaxNorm"):
    max_norm: NonNegative


class MinMaxNorm(NormConstraint, names="MinMaxNorm"):
    min: NonNegative
    max: NonNegative
    rate: Probability = 1.0


Constraints = Annotated[
    tuple[Constraint, ...],
    BeforeValidator(lambda written: written if isinstance(written, list | tuple) else [written]),
]
