"""Sources that can only be gone through from their start, such as a DataLoader."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

from dl4py.data.rows import CPU, Rows
from dl4py.errors import ConfigError
from dl4py.optim.batch import Batch
from dl4py.optim.seeding import borrowed_generator, reseed, seed_for

MOST_VALUES_HELD = 2**24


class LoaderRows:
    """A DataLoader, or any collection of batches, seen as raw rows.

    Iterating is for inspection. What that reads is held for the epoch of the same `seed`, since
    a stream may be unable to give it again.
    """

    def __init__(self, loader: Iterable[Any], source: str, read: Callable[..., Rows]) -> None:
        self.loader = loader
        self.source = source
        self.read = read
        self.seed = 0
        self._held: list[Rows] = []
        self._rest: Iterator[Rows] | None = None

    def __iter__(self) -> Iterator[Rows]:
        rest = self._rest = self._rest or self._pass(self.seed)
        yield from self._held
        values = sum(rows.x.numel() for rows in self._held)
        for rows in rest:
            values += rows.x.numel()
            if values > MOST_VALUES_HELD and self._held:
                self._held, self._rest = [], None
            elif self._rest:
                self._held.append(rows)
            yield rows

    def epoch(self, seed: int) -> Iterator[Rows]:
        held, rest = self._held, self._rest
        self._held, self._rest = [], None
        return itertools.chain(held, rest) if rest and seed == self.seed else self._pass(seed)

    def _pass(self, seed: int) -> Iterator[Rows]:
        # A DataLoader draws its order, and its transforms their noise, from the global generator.
        parts = self._all_rows()
        for index in itertools.count():
            with borrowed_generator(CPU):
                reseed(CPU, seed_for(seed, index))
                rows = next(parts, None)
            if rows is None:
                break
            yield rows
        if not index:
            raise ConfigError(
                f"{self.source} gave no batch; a stream must start again for each pass"
            )

    def _all_rows(self) -> Iterator[Rows]:
        for batch in self.loader:
            parts = batch if isinstance(batch, tuple | list) else [batch]
            if len(parts) > len(Batch._fields):
                raise ConfigError(
                    f"{self.source}: each batch should be x, (x, y) or (x, y, mask, feature_mask)"
                )
            yield self.read(self.source, *parts)


class LoaderBatches:
    def __init__(self, rows: LoaderRows, prepare: Callable[[Rows], Batch]) -> None:
        self.rows = rows
        self.prepare = prepare
        try:
            self.count = len(rows.loader) if isinstance(rows.loader, Sized) else None
        except TypeError:  # A DataLoader has __len__ even over a stream.
            self.count = None

    def epoch(self, seed: int) -> Iterator[Batch]:
        return map(self.prepare, self.rows.epoch(seed))
