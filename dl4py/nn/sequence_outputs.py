"""Layers that compare each step of a sequence with its label. The loss is summed over time."""

from typing import Any

from torch import Tensor

from dl4py.config import sequence_outputs as configs
from dl4py.errors import ConfigError
from dl4py.nn.context import ALONE, Context
from dl4py.nn.layers import Affine, Scored
from dl4py.nn.time_axes import time_axis, time_back, time_first


class ScoredSteps(Scored):
    config: Any

    def pre_output(self, x: Tensor, context: Context = ALONE) -> Tensor:
        return self._as_steps(self._scores(x), like=x)

    def forward(self, x: Any, context: Context = ALONE) -> Tensor:
        return self._as_steps(self.activation(self._scores(x)), like=x)

    def summed_loss(
        self, x: Tensor, labels: Tensor, mask: Tensor | None, context: Context = ALONE
    ) -> Tensor:
        """Labels are shaped like the output, or are indices [N, T]. Likewise their mask."""
        z = self._scores(x)
        shape = list(self._as_steps(z, like=x).shape)
        labels = self._as_rows(labels, shape, "labels")
        mask = None if mask is None else self._as_rows(mask, shape, "label mask")
        if mask is not None and mask.shape == labels.shape and not labels.is_floating_point():
            # Padding is often labelled -1 or -100, which is no class.
            labels = labels * (mask != 0)
        return self.loss(z, self.activation, labels, mask)

    def mask_after(self, context: Context) -> Tensor | None:
        return None

    def _scores(self, x: Tensor) -> Tensor:
        """Before the activation, with a row for each step."""
        return super().pre_output(time_first(x, self.config.data_format).flatten(0, 1))

    def _as_steps(self, rows: Tensor, like: Tensor) -> Tensor:
        layout = self.config.data_format
        return time_back(rows.unflatten(0, time_first(like, layout).shape[:2]), layout)

    def _as_rows(self, given: Tensor, shape: list[int], what: str) -> Tensor:
        axis = time_axis(self.config.data_format)
        one_each = [shape[0], shape[axis]]
        if list(given.shape) == one_each:
            return given.T.reshape(-1, 1)
        columns = [size if at in (0, axis) else 1 for at, size in enumerate(shape)]
        if list(given.shape) not in (shape, columns):
            raise ConfigError(
                f"The shape of the {what} is {list(given.shape)} and that of the outputs {shape}; "
                f"give that shape, or {one_each} with one whole number for each step"
            )
        return time_first(given, self.config.data_format).flatten(0, 1)


class RnnOutput(ScoredSteps, Affine, translates=configs.RnnOutput):
    """As in DL4J, the mask of the features never stands in for that of the labels."""


class RnnLoss(ScoredSteps, translates=configs.RnnLoss):
    def summed_loss(
        self, x: Tensor, labels: Tensor, mask: Tensor | None, context: Context = ALONE
    ) -> Tensor:
        return super().summed_loss(x, labels, context.mask if mask is None else mask, context)
