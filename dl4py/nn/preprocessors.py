"""The reshaping between layers of different kinds."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dl4py.config import preprocessors as configs
from dl4py.errors import ConfigError
from dl4py.nn.context import Context
from dl4py.nn.time_axes import time_back, time_first


def flattened(x: Tensor, config: Any, rows: int) -> Tensor:
    return x.flatten(1)


def as_images(x: Tensor, config: Any, rows: int) -> Tensor:
    return x.unflatten(1, tuple(config.image)) if x.ndim == 2 else x


def steps_as_rows(x: Tensor, config: Any, rows: int) -> Tensor:
    return x if x.ndim == 2 else time_first(x, config.rnn_data_format).flatten(0, 1)


def rows_as_steps(x: Tensor, config: Any, rows: int) -> Tensor:
    return x if x.ndim == 3 else time_back(x.unflatten(0, (-1, rows)), config.rnn_data_format)


STEPS: dict[str, tuple[Callable[[Tensor, Any, int], Tensor], ...]] = {
    "Cnn3DToFeedForward": (flattened,),
    "CnnToFeedForward": (flattened,),
    "CnnToRnn": (flattened, rows_as_steps),
    "FeedForwardToCnn": (as_images,),
    "FeedForwardToCnn3D": (as_images,),
    "FeedForwardToRnn": (rows_as_steps,),
    "RnnToCnn": (steps_as_rows, as_images),
    "RnnToFeedForward": (steps_as_rows,),
}


class Preprocessor(nn.Module):
    def __init__(self, config: configs.Preprocessor) -> None:
        super().__init__()
        self.config = config
        self.input_shape = config.input_shape

    def forward(self, x: Tensor, context: Context) -> tuple[Tensor, Context]:
        """The reshaped input, and the context with its mask reshaped alike."""
        before, mask = x.ndim, context.mask
        if not torch.compiler.is_compiling():
            self._check(x)
        for step in STEPS[self.config.type]:
            x = step(x, self.config, context.rows)
        if mask is None or x.ndim == before:
            return x, context
        if x.ndim == 3:
            mask = mask.reshape(-1, context.rows).T
        elif before > 3 and mask.numel() != x.shape[0]:
            raise ConfigError(
                f"A mask of shape {list(mask.shape)} cannot be flattened with its images; put a "
                "GlobalPooling layer before this one, or give no mask"
            )
        else:
            mask = (mask.T if before == 3 else mask).reshape(x.shape[0], *[1] * (x.ndim - 1))
        return x, context._replace(masks=[mask])

    def _check(self, x: Tensor) -> None:
        """In a loaded model, which stores no input type, only this knows the size of the images."""
        wanted = self.input_shape
        if x.ndim == 1 + len(wanted) and not wanted.admits(x.shape[1:]):
            raise ConfigError(
                f"{self.config.type} takes [rows, {wanted.spelled(', ')}], not {list(x.shape)}; "
                "give inputs of the size that the network was built for"
            )

    def extra_repr(self) -> str:
        return self.config.type
