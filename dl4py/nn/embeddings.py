"""Layers that look up a vector for each index. Column i of the weights is that of index i."""

from typing import Any

from torch import Generator, Tensor
from torch.compiler import is_compiling
from torch.nn import functional as F
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

from dl4py.config import embeddings as configs
from dl4py.errors import ConfigError
from dl4py.nn.context import ALONE, Context
from dl4py.nn.initializers import Draw, fill
from dl4py.nn.layers import Affine
from dl4py.nn.time_axes import time_back


class Lookup(Affine):
    config: configs.Lookup

    def initialize(self, generator: Generator) -> None:
        config = self.config
        fan_in = config.fan_in if config.vocabulary_is_fan_in else 1
        fill(Draw(self.weight, fan_in, config.n_out, generator), config.weight_init)
        if self.bias is not None:
            self.bias.fill_(config.bias_init)

    def look_up(self, indices: Tensor, mask: Tensor | None) -> Tensor:
        """A vector for each index, along a new last axis. Padding may hold any number."""
        if mask is not None:
            indices = indices.where(mask != 0, 0)
        count = self.config.fan_in
        whole = indices.long().clamp(0, count - 1)
        is_right = whole == indices
        # A GPU does not outlive a failed lookup, so check first, unless the pass is being recorded.
        if indices.is_cuda and not (is_compiling() or is_in_torch_dispatch_mode()):
            self._refuse_any(indices[~is_right])
        try:
            # Any wrong index is put out of range, so that replays and exports fail on it too.
            vectors = F.embedding(whole.where(is_right, count), self.weight.T)
        except (IndexError, RuntimeError):
            self._refuse_any(indices[~is_right])
            raise
        return vectors if self.bias is None else vectors + self.bias

    def _refuse_any(self, wrong: Tensor) -> None:
        if len(wrong):
            raise ConfigError(
                f"{self.config.type} takes whole numbers from 0 to {self.config.fan_in - 1}, but "
                f"got {wrong[0].item():.10g}; give it unscaled indices, or raise its nIn"
            ) from None

    def _wrong_shape(self, x: Tensor, wanted: str) -> ConfigError:
        return ConfigError(
            f"{self.config.type} takes indices of shape {wanted}, not {list(x.shape)}; "
            "give it the indices themselves, and not one-hot vectors"
        )


class Embedding(Lookup, translates=configs.Embedding):
    def pre_output(self, x: Tensor, context: Context = ALONE) -> Tensor:
        if x.shape[1:] != (1,):
            raise self._wrong_shape(x, "[rows, 1]")
        return self.look_up(x, context.mask)[:, 0]


class EmbeddingSequence(Lookup, translates=configs.EmbeddingSequence):
    config: configs.EmbeddingSequence

    def pre_output(self, x: Tensor, context: Context = ALONE) -> Tensor:
        return time_back(self._steps(x, context), self.config.data_format)

    def forward(self, x: Any, context: Context = ALONE) -> Tensor:
        steps = self._steps(x, context)
        steps = self.activation(steps.flatten(0, 1)).view_as(steps)
        if context.mask is not None:
            steps = steps * context.mask.T[..., None]
        return time_back(steps, self.config.data_format)

    def _steps(self, x: Tensor, context: Context) -> Tensor:
        if x.ndim != 2 and x.shape[1:-1] != (1,):
            raise self._wrong_shape(x, "[rows, steps] or [rows, 1, steps]")
        return self.look_up(x.flatten(1).T, None if context.mask is None else context.mask.T)
