"""What a model remembers about its raw data: scaling, columns and class names."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from dl4py.config.spec import Fraction, Integer, Kind, Number, Positive, Spec

# DL4J's floor under a standard deviation or a range (Nd4j.EPS_THRESHOLD).
SMALLEST_SPREAD = 1e-5

Statistic = Annotated[tuple[Number, ...], Field(min_length=1)]


class Normalizer(Kind):
    """A fitted scaling, `(x - origin) / spread + low`, by feature or for all alike."""

    low: Number = 0.0
    channels_last: bool = False
    """Whether the features are along the last axis. DL4J's normalizers always take axis 1."""

    @property
    def origin(self) -> tuple[float, ...]:
        raise NotImplementedError

    @property
    def spread(self) -> tuple[float, ...]:
        raise NotImplementedError


class Standardize(Normalizer, names="standardize"):
    """DL4J's NormalizerStandardize."""

    mean: Statistic
    std: Statistic

    @property
    def origin(self) -> tuple[float, ...]:
        return self.mean

    @property
    def spread(self) -> tuple[float, ...]:
        return tuple(max(std, SMALLEST_SPREAD) if std else 1.0 for std in self.std)


class MinMax(Normalizer, names="minmax"):
    """DL4J's NormalizerMinMaxScaler. It does not clip."""

    min: Statistic
    max: Statistic
    high: Number = 1.0

    @property
    def origin(self) -> tuple[float, ...]:
        return self.min

    @property
    def spread(self) -> tuple[float, ...]:
        ranges = (largest - least for least, largest in zip(self.min, self.max, strict=True))
        return tuple(max(width, SMALLEST_SPREAD) / (self.high - self.low) for width in ranges)


class ImageScaler(Normalizer, names="image"):
    """DL4J's ImagePreProcessingScaler."""

    high: Number = 1.0
    max_pixel: Positive = 255.0

    @property
    def origin(self) -> tuple[float, ...]:
        return (0.0,)

    @property
    def spread(self) -> tuple[float, ...]:
        return (self.max_pixel / (self.high - self.low),)


Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


class Column(Spec):
    """How a table's column becomes inputs. One that lists no categories is a number."""

    name: Name | None = None
    one_hot: tuple[Name, ...] = ()
    """Categories that are one input each, as after DataVec's categoricalToOneHot."""
    drop: tuple[Name, ...] = ()
    """Those of them that have no input."""
    integer: tuple[Name, ...] = ()
    """Categories whose index is the one input, as after categoricalToInteger."""
    is_open: bool = False
    """Whether an unlisted category is allowed. It sets no oneHot input, or is the next integer."""
    fill: Number | None = None
    """What a missing number becomes. Without this, it is an error."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"name": written} if isinstance(written, str | int) else written

    @model_validator(mode="after")
    def _check_categories(self) -> Self:
        if self.integer and self.one_hot:
            raise ValueError("give integer or oneHot, not both")
        if len(set(self.categories)) != len(self.categories):
            raise ValueError("lists a category twice")
        if self.drop and not set(self.drop) < set(self.one_hot):
            raise ValueError("drop should list some of the oneHot categories")
        return self

    @property
    def categories(self) -> tuple[str, ...]:
        return self.one_hot or self.integer

    @property
    def width(self) -> int:
        return len(self.input_names)

    @property
    def input_names(self) -> list[str]:
        kept = [f"{self.name}[{value}]" for value in self.one_hot if value not in self.drop]
        return kept or [str(self.name)]


class Split(Spec):
    """How test rows were held out of a source, so that they can be found again."""

    fingerprint: str
    test_fraction: Fraction
    seed: Integer


_OF_INPUT = ("features", "feature_names", "image_shape", "columns", "sequence", "bgr", "white")
_OF_OUTPUT = ("labels", "label_names", "class_names", "last_step", "copies_input")


class Preprocessing(Spec):
    """Fitted once, on training rows, and saved with the model.

    A graph with several inputs has a block for each in `inputs`, and likewise in `outputs`.
    """

    features: Normalizer | None = None
    labels: Normalizer | None = None
    feature_names: tuple[str, ...] | None = None
    label_names: tuple[str, ...] | None = None
    class_names: tuple[str, ...] | None = None
    image_shape: tuple[int, ...] | None = None
    """(channels, height, width), where each row is a picture."""
    columns: tuple[Column, ...] | None = None
    """A table's. `feature_names` has their names, and `features` scales the inputs they make."""
    sequence: str | None = None
    """The column that tells a table's sequences apart."""
    last_step: bool | None = None
    """Whether a sequence has one label, and so one answer: that of its last real step."""
    copies_input: bool | None = None
    """Whether an output of sequences or images was trained to be the input again."""
    bgr: bool | None = None
    """Whether a picture's channels go in as blue, green, red, as DL4J's image loader has them."""
    white: Positive | None = None
    """The value of a white pixel before `features` scales it, if it was trained on pictures."""
    splits: tuple[Split, ...] | None = None
    inputs: "tuple[Preprocessing, ...] | None" = None
    outputs: "tuple[Preprocessing, ...] | None" = None

    def of_input(self, position: int) -> "Preprocessing":
        return self.inputs[position] if self.inputs else self

    def of_output(self, position: int) -> "Preprocessing":
        return self.outputs[position] if self.outputs else self

    @classmethod
    def joined(cls, inputs: Sequence[Self], outputs: Sequence[Self]) -> Self:
        """From a block for each input and each output, of which it takes only that side's keys."""
        fields: dict[str, Any] = {}
        for name, blocks, keys in (("inputs", inputs, _OF_INPUT), ("outputs", outputs, _OF_OUTPUT)):
            own = [{key: getattr(block, key) for key in keys} for block in blocks]
            if len(own) == 1:
                fields |= own[0]
            elif own:
                fields[name] = tuple(cls.model_construct(**each) for each in own)
        return cls.model_construct(**fields)

    @property
    def normalizers(self) -> list[Normalizer]:
        """All that it has, of features and then of labels."""
        features = [block.features for block in self.inputs or [self]]
        return list(filter(None, features + [block.labels for block in self.outputs or [self]]))

    @property
    def input_names(self) -> tuple[str, ...] | None:
        if self.columns and self.columns[0].name:
            return tuple(name for column in self.columns for name in column.input_names)
        return self.feature_names

    def output_names(self, width: int) -> tuple[str, ...] | None:
        """The names of the targets or, for an autoencoder, of the inputs."""
        candidates = (self.label_names, self.input_names)
        return next((names for names in candidates if names and len(names) == width), None)
