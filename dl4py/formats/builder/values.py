"""What an expression can stand for, besides a number, a flag, a string and null."""

import itertools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_clock = itertools.count()


def now() -> int:
    return next(_clock)


class Need(NamedTuple):
    """A value that the source does not fix, under the name that `--value` takes."""

    name: str
    line: int
    is_variable: bool = False
    remark: str = ""


@dataclass(frozen=True)
class Unknown:
    needs: tuple[Need, ...]


class Constant(NamedTuple):
    """A member of one of DL4J's enums: `Activation.RELU`."""

    enum: str
    name: str


class NamedArgument(NamedTuple):
    name: str
    value: Any


@dataclass(frozen=True)
class Doubt:
    """Code that is not followed. Given `needs`, it would be."""

    line: int
    what: str
    needs: tuple[Need, ...] = ()
    is_counted_loop: bool = False


@dataclass(eq=False, kw_only=True)
class Mutable:
    born: int = field(default_factory=now)
    doubt: Doubt | None = None
    """Set once code that is not followed may have changed this."""


@dataclass(eq=False)
class Items(Mutable):
    """An array, a list or a tuple."""

    items: list[Any]
    type: str = ""


@dataclass(eq=False)
class Table(Mutable):
    entries: dict[Any, Any]


class Step(NamedTuple):
    """One call on a builder."""

    line: int
    name: str
    arguments: tuple[Any, ...]


@dataclass(eq=False)
class Made(Mutable):
    """An object: its class, its constructor's arguments and the calls made on its builder."""

    line: int
    type: str
    arguments: tuple[Any, ...] = ()
    steps: list[Step] = field(default_factory=list)
    is_built: bool = False


@dataclass(eq=False)
class Builder(Made):
    settings: "tuple[Builder, int] | None" = None
    """For a list of layers: the builder that it came from, and how many steps that had."""
    is_used: bool = False


def unknown_among(*values: Any) -> Unknown | None:
    """What keeps `values` from being known, if anything does."""
    unknowns = [value for value in values if isinstance(value, Unknown)]
    needs = {need.name: need for unknown in unknowns for need in unknown.needs}
    return Unknown(tuple(needs.values())) if unknowns else None
