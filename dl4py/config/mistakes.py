"""Collecting all of a file's mistakes, so that they are reported together."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from dl4py.config.spec import Place, Spec, explain
from dl4py.errors import ConfigError, notice

S = TypeVar("S", bound=Spec)

MOST_LISTED = 20


def dotted(place: Place) -> str:
    """A place as people read it: `layers[2].nIn`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".")


@dataclass(frozen=True)
class Mistakes:
    """A view, from one place in a file, of the mistakes and notices found in all of it."""

    source: str = "The network"
    name_place: Callable[[Place], str] = dotted
    place: Place = ()
    found: list[tuple[Place, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def at(self, *steps: str | int) -> Self:
        return replace(self, place=self.place + steps)

    def add(self, text: str) -> None:
        self.found.append((self.place, text))

    @property
    def is_full(self) -> bool:
        """Whether more have been found than will be listed."""
        return len(self.found) > MOST_LISTED

    def note(self, text: str) -> None:
        """Keep a remark until the file is known to be sound. Layers may repeat it freely."""
        if text not in self.notices:
            self.notices.append(text)

    def validate(self, spec: type[S], written: Any) -> S | None:
        """Record what is wrong with `written`, and return what is sound in it, if that is enough.

        The remainder lets later checks find further mistakes in the same pass.
        """
        try:
            return spec.of(written)
        except ValidationError as error:
            details = error.errors()
        for detail in details:
            self.at(*detail["loc"]).add(explain(detail))
        wrong = {detail["loc"][0] for detail in details if detail["loc"]}
        if not wrong or not isinstance(written, dict):
            return None
        try:
            return spec.of({key: value for key, value in written.items() if key not in wrong})
        except ValidationError:
            return None

    def require(self, spec: type[S], written: Any) -> S:
        """Validate one block, and raise its mistakes at once."""
        valid = self.validate(spec, written)
        self.report()
        assert valid is not None
        return valid

    def report(self) -> None:
        """Raise the mistakes, or if there are none, give the notices."""
        lines = [
            f"{self.name_place(place)}: {text}" if place else text for place, text in self.found
        ]
        if len(lines) == 1:
            raise ConfigError(f"{self.source}: {lines[0]}")
        if lines:
            more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
            listing = "\n  ".join(lines[:MOST_LISTED] + more)
            raise ConfigError(f"{self.source} has {len(lines)} mistakes:\n  {listing}")
        for text in self.notices:
            notice(text)
