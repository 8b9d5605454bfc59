"""The reshaping between layers of different kinds."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from dl4py.config import preprocessors as configs
from dl4py.nn.context import Context


def flattened(x: Tensor, config: Any, rows: int) -> Tensor:
    return x.flatten(1)


def as_images(x: Tensor, config: Any, rows: int) -> Tensor:
    return x.unflatten(1, tuple(config.image)) if x.ndim == 2 else x


def steps_as_rows(x: Tensor, config: Any, rows: int) -> Tensor:
    if x.ndim == 2:
        return x
    return x.permute((1, 0, 2) if config.rnn_data_format == "NWC" else (2, 0, 1)).flatten(0, 1)


def rows_as_steps(x: Tensor, config: Any, rows: int) -> Tensor:
    if x.ndim == 3:
        return x
    steps = x.unflatten(0, (-1, rows))
    return steps.permute((1, 0, 2) if config.rnn_data_format == "NWC" else (1, 2, 0))


STEPS: dict[str, tuple[Callable[[Tensor, Any, int], Tensor], ...]] = {
    "Cnn3DToFeedForward": (flattened,),
    "CnnToFeedForward": (flattened,),
    "CnnToRnn": (flattened, rows_as_steps),
    "FeedForwardToCnn": (as_images,),
    "FeedForwardToRnn": (rows_as_steps,),
    "RnnToCnn": (steps_as_rows, as_images),
    "RnnToFeedForward": (steps_as_rows,),
}


class Preprocessor(nn.Module):
    def __init__(self, config: configs.Preprocessor) -> None:
        super().__init__()
        self.config = config

    def forward(self, x: Tensor, context: Context) -> tuple[Tensor, Context]:
        """The reshaped input, and the context with its mask reshaped alike."""
        for step in STEPS[self.config.type]:
            x = step(x, self.config, context.rows)
        return x, context

    def extra_repr(self) -> str:
        return self.config.type
