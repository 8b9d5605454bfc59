"""Times the epochs of one running Lightning fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from pytorch_lightning import Callback

from benchmarks.task import Clock


class Laps(Callback):
    """A lap runs from one epoch's start to the next's, so it holds all the work between them.

    The Lightning CLI makes its own callbacks, which is why the class holds the clock.
    """

    clock: ClassVar[Clock]
    module: ClassVar[Any] = None

    @classmethod
    @contextmanager
    def reporting_to(cls, clock: Clock) -> Iterator[None]:
        cls.clock = clock
        yield
        cls.module = None

    def on_train_epoch_start(self, trainer: Any, module: Any) -> None:
        self.clock.lap()

    def on_train_end(self, trainer: Any, module: Any) -> None:
        self.clock.lap()
        Laps.module = module
