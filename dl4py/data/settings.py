"""The `data` block of a run file."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, field_validator, model_validator

from dl4py.config.spec import (
    Count,
    Fraction,
    Integer,
    Kind,
    Number,
    Positive,
    Spec,
    invalid,
    one_of,
)

DEFAULT_BATCH_SIZE = 100
DEFAULT_TEST_FRACTION = 0.2
SOURCE_KEYS = ("source", "validation_source", "test_source")
LABEL_KEYS = ("label_source", "validation_label_source", "test_label_source")
PATH_KEYS = (*SOURCE_KEYS, *LABEL_KEYS)
# Where a source is a dict with a part for each input or output, the key of the part for all others.
SHARED = None
WILDCARD = re.compile(r"(%\d*d|\*)")


def is_pattern(path: Path) -> bool:
    """Whether it stands for many files, as `train/%d.csv` and `train/*.csv` do."""
    return bool(WILDCARD.search(path.name)) and not path.exists()


def with_paths(data: Any, change: Callable[[str], str]) -> Any:
    """A written `data` block with each path changed. A pattern has its folder changed."""
    if not isinstance(data, dict):
        return data

    def changed(key: str, written: Any) -> Any:
        if key in ("inputs", "outputs") and isinstance(written, dict):
            return {name: with_paths(block, change) for name, block in written.items()}
        if not (key in PATH_KEYS and isinstance(written, str)):
            return written
        path = Path(written)
        return (
            str(Path(change(str(path.parent)), path.name)) if is_pattern(path) else change(written)
        )

    return {key: changed(key, written) for key, written in data.items()}


def _as_columns(written: Any) -> list[str | int]:
    columns = written if isinstance(written, list | tuple) else [written]
    if not all(type(column) in (str, int) for column in columns):
        raise ValueError("should be a column's name, in quotes if need be, or its position")
    return list(columns)


def _as_column(written: Any) -> str | int:
    columns = _as_columns(written)
    if len(columns) != 1:
        raise ValueError("should be one column")
    return columns[0]


def _as_source(written: Any) -> Any:
    if isinstance(written, dict | list | int | float):
        raise ValueError("should be a data set's name or one path")
    return os.fspath(written) if isinstance(written, os.PathLike) else written


Columns = Annotated[tuple[Any, ...], BeforeValidator(_as_columns)]
Source = Annotated[Any, BeforeValidator(_as_source)]


class Normalize(Kind, names="none standardize"):
    """A scaling that is yet to be fitted."""

    labels: bool = False
    """Scale regression targets too, as DL4J's `fitLabel(true)`."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        return super().expand("none" if written is False else written)


class ToRange(Normalize, names="minmax"):
    low: Number = 0.0
    high: Number = 1.0

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low should be below high")
        return self


class Feeding(Spec):
    """How rows reach the network, wherever they come from."""

    model_config = ConfigDict(alias_generator=lambda name: name)

    normalize: Normalize | None = None
    batch_size: Count | None = None
    shuffle: bool = True


class Reading(Spec):
    """What a source's columns and pictures mean."""

    model_config = ConfigDict(alias_generator=lambda name: name)

    label: Columns = ()
    columns: Columns = ()
    """The inputs, if they are not simply all that remain."""
    ignore: Columns = ()
    categorical: Columns = ()
    sequence: Annotated[Any, BeforeValidator(_as_column)] = None
    """The column that says which sequence a row is a step of."""
    missing: Annotated[str, one_of("mean", "refuse")] = "mean"
    header: bool | None = None
    image_shape: tuple[Count, ...] | None = None
    bgr: bool = False
    white: Positive | None = None
    """What a picture's white becomes, before any scaling."""
    in_memory: bool | None = None

    @property
    def picks_columns(self) -> bool:
        return bool(self.label or self.columns or self.ignore or self.categorical)

    @field_validator("image_shape")
    @classmethod
    def _check_shape(cls, shape: tuple[int, ...]) -> tuple[int, ...]:
        if len(shape) != 3 or shape[0] not in (1, 3):
            raise ValueError("should be [channels, height, width], with 1 or 3 channels")
        return shape


class InputSettings(Reading):
    """One of a graph's inputs, where it differs from the `data` block. A list is its columns."""

    source: Source = None
    validation_source: Source = None
    test_source: Source = None
    normalize: Normalize | None = None

    @classmethod
    def expand(cls, written: Any) -> Any:
        return written if isinstance(written, dict) else {"columns": written}

    @model_validator(mode="after")
    def _refuse_label(self) -> Self:
        if self.label:
            raise invalid((("label",), "belongs to an output; move it to data.outputs"))
        return self


class OutputSettings(Spec):
    """One of a graph's outputs. A bare column, or a list, is its label."""

    model_config = ConfigDict(alias_generator=lambda name: name)

    label: Columns = ()
    label_source: Source = None
    validation_label_source: Source = None
    test_label_source: Source = None
    normalize: Normalize | None = None

    @classmethod
    def expand(cls, written: Any) -> Any:
        return written if isinstance(written, dict) else {"label": written}


class Routing(Reading):
    """With what is particular to each input and output, by name."""

    inputs: dict[str, InputSettings] = {}  # noqa: RUF012
    outputs: dict[str, OutputSettings] = {}  # noqa: RUF012

    def reading_of(self, name: str, shared: Reading) -> Reading:
        """An input with a source of its own takes over nothing about the shared one's columns."""
        own = self.inputs.get(name)
        if own is None or own.source is not None:
            return own or shared
        stated = own.model_fields_set & Reading.model_fields.keys()
        return shared.but(**{key: getattr(own, key) for key in stated})

    def label_of(self, name: str) -> tuple[Any, ...]:
        return self.outputs[name].label if name in self.outputs else ()

    @property
    def scalings(self) -> dict[str, Normalize]:
        inputs = {name: each.normalize for name, each in self.inputs.items() if each.normalize}
        outputs = {name: each.normalize for name, each in self.outputs.items() if each.normalize}
        return inputs | {name: each.but(labels=True) for name, each in outputs.items()}


class DataSettings(Feeding, Routing):
    source: Source = None
    validation_source: Source = None
    test_source: Source = None
    label_source: Source = None
    validation_label_source: Source = None
    test_label_source: Source = None
    validation_fraction: Fraction = 0.0
    test_fraction: Fraction | None = None
    seed: Integer = 0

    def holds_out(self, part: str) -> bool:
        """Whether the share of "test" or "validation" rows is stated."""
        return self.test_fraction is not None if part == "test" else bool(self.validation_fraction)

    def gathered(self) -> Self:
        """With a dict for each source of which some input or output has its own."""
        changes: dict[str, dict[str | None, Any]] = {}
        for key in PATH_KEYS:
            blocks = self.inputs if key in SOURCE_KEYS else self.outputs
            given = {name: getattr(block, key) for name, block in blocks.items()}
            if own := {name: each for name, each in given.items() if each is not None}:
                changes[key] = dict([(SHARED, getattr(self, key)), *own.items()])
        return self.but(**changes)

    @model_validator(mode="after")
    def _require_rows(self) -> Self:
        if all(getattr(self.gathered(), key) is None for key in SOURCE_KEYS):
            raise invalid((("source",), "is missing; add it"))
        return self
