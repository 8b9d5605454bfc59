"""What one contender did in one job."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from benchmarks.process import ContenderError
from benchmarks.task import UnsupportedError


@dataclass
class Result:
    label: str
    seconds: list[float] = field(default_factory=list)
    """For an epoch, a call or a command, in each round."""
    error: float | None = None
    peak: float | None = None
    """In megabytes, if the process has done no other job."""
    notes: list[str] = field(default_factory=list)
    skipped: str | None = None
    failure: str | None = None

    @property
    def is_sound(self) -> bool:
        return not (self.skipped or self.failure)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def spread(self) -> float:
        """How far a typical round lies from the median, as a share of it."""
        return statistics.median(abs(each / self.median - 1) for each in self.seconds)

    @contextmanager
    def recording_trouble(self) -> Iterator[None]:
        """One contender's trouble does not end the run."""
        try:
            yield
        except UnsupportedError as reason:
            self.skipped = str(reason)
        except ContenderError as reason:
            self.failure = str(reason)


Results = dict[str, Result]
