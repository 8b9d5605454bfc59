"""The vertices of a ComputationGraph."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from dl4py.config import vertices as configs
from dl4py.config.shapes import SEQUENCE, VECTOR, is_channels_last
from dl4py.errors import ConfigError
from dl4py.nn.context import ALONE, Context
from dl4py.nn.layers import Layer, Vertex
from dl4py.nn.preprocessors import Preprocessor
from dl4py.nn.spatial import pad
from dl4py.nn.time_axes import time_axis, time_axis_in

_OPERATIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "Add": torch.add,
    "Average": torch.add,
    "Subtract": torch.sub,
    "Product": torch.mul,
    # DL4J gives a tie's gradient to the first input, where torch.maximum would share it.
    "Max": lambda first, second: torch.where(second > first, second, first),
}


def _example_axes(x: Tensor) -> tuple[int, ...]:
    return tuple(range(1, x.ndim))


class Joining(Vertex):
    def mask_after(self, context: Context) -> Tensor | None:
        """A step counts if it does in any input, and all steps of an unmasked input do."""
        masks = [mask for mask in context.masks if mask is not None]
        return functools.reduce(torch.maximum, masks) if len(masks) == len(context.masks) else None


class MergeVertex(Joining, translates=configs.MergeVertex):
    config: configs.MergeVertex

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return torch.cat(x, self.config.merge_axis or 1)


class ElementWiseVertex(Joining, translates=configs.ElementWiseVertex):
    config: configs.ElementWiseVertex

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        result = functools.reduce(_OPERATIONS[self.config.op], x)
        return result / len(x) if self.config.op == "Average" else result


def _stacked(arrays: Sequence[Tensor]) -> Tensor:
    """Sequences, or their masks, padded with zeros to the longest."""
    axes = _example_axes(arrays[0])
    larger: Callable[..., Any] = torch.sym_max
    longest = {axis: functools.reduce(larger, [x.shape[axis] for x in arrays]) for axis in axes}
    return torch.cat(
        [pad(x, [(0, longest[axis] - x.shape[axis]) for axis in axes]) for x in arrays]
    )


class StackVertex(Vertex, translates=configs.StackVertex):
    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return _stacked(x) if x[0].ndim == 1 + SEQUENCE else torch.cat(x)

    def mask_after(self, context: Context) -> Tensor | None:
        """All steps of an unmasked input count, but not the padding that it gains here."""
        pairs = list(zip(context.vertex_inputs, context.masks, strict=True))
        masked = [(x, mask) for x, mask in pairs if mask is not None]
        if not masked:
            return None
        return _stacked([_full_mask(x, *masked[0]) if mask is None else mask for x, mask in pairs])


def _full_mask(x: Tensor, other: Tensor, mask_of_other: Tensor) -> Tensor:
    if x.ndim != 1 + SEQUENCE:
        return torch.ones_like(mask_of_other)
    # In either layout, the two differ in their length alone.
    extra_steps = sum(x.shape[1:]) - sum(other.shape[1:])
    return mask_of_other.new_ones(x.shape[0], mask_of_other.shape[1] + extra_steps)


class UnstackVertex(Vertex, translates=configs.UnstackVertex):
    config: configs.UnstackVertex

    def _part(self, x: Tensor) -> Tensor:
        rows = x.shape[0] // self.config.stack_size
        return x.narrow(0, self.config.part * rows, rows)

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return self._part(x[0])

    def mask_after(self, context: Context) -> Tensor | None:
        return None if context.mask is None else self._part(context.mask)


class SubsetVertex(Vertex, translates=configs.SubsetVertex):
    config: configs.SubsetVertex

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return x[0].narrow(1, self.config.first, self.config.last - self.config.first + 1)


class ScaleVertex(Vertex, translates=configs.ScaleVertex):
    config: configs.ScaleVertex

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return x[0] * self.config.scale_factor


class ShiftVertex(Vertex, translates=configs.ShiftVertex):
    config: configs.ShiftVertex

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return x[0] + self.config.shift_factor


class L2NormalizeVertex(Vertex, translates=configs.L2NormalizeVertex):
    config: configs.L2NormalizeVertex

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        axes = self.config.dimension or _example_axes(x[0])
        norm = torch.linalg.vector_norm(x[0], dim=axes, keepdim=True)
        return x[0] / norm.clamp_min(self.config.eps)


class L2Vertex(Vertex, translates=configs.L2Vertex):
    config: configs.L2Vertex

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        distance = torch.linalg.vector_norm((x[0] - x[1]).flatten(1), dim=1, keepdim=True)
        # The value is the distance's, and the slope this one's: difference / max(distance, eps).
        rounded = F.smooth_l1_loss(
            distance, torch.zeros_like(distance), reduction="none", beta=self.config.eps
        )
        return distance.detach() + (rounded - rounded.detach())

    def mask_after(self, context: Context) -> Tensor | None:
        """A mask of steps or cells means nothing for one number."""
        return context.mask if context.vertex_inputs[0].ndim == 1 + VECTOR else None


class PreprocessorVertex(Layer, translates=configs.PreprocessorVertex):
    """The network applies its preprocessor, as it does any layer's."""

    def __init__(self, config: configs.PreprocessorVertex) -> None:
        super().__init__(config)
        self.preprocessor = Preprocessor(config.pre_processor)


class ReshapeVertex(Vertex, translates=configs.ReshapeVertex):
    config: configs.ReshapeVertex

    def _reshaped(self, x: Tensor, sizes: Sequence[int]) -> Tensor:
        # DL4J's fixed number of rows would admit one size of minibatch only.
        sizes = sizes if -1 in sizes else (-1, *sizes[1:])
        if self.config.reshape_order != "f":
            return x.reshape(sizes)
        backwards = x.permute(_axes_reversed(x.ndim)).reshape(sizes[::-1])
        return backwards.permute(_axes_reversed(len(sizes)))

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return self._reshaped(x[0], self.config.new_shape)

    def mask_after(self, context: Context) -> Tensor | None:
        mask, sizes = context.mask, self.config.new_shape
        if mask is None:
            return None
        if self.config.mask_shape:
            return self._reshaped(mask, self.config.mask_shape)
        if len(sizes) != 1 + SEQUENCE:
            return self._reshaped(mask, (-1, 1))
        return self._reshaped(mask, sizes[::2]) if mask.shape[1] == 1 else mask


def _axes_reversed(rank: int) -> tuple[int, ...]:
    return tuple(reversed(range(rank)))


class PoolHelperVertex(Vertex, translates=configs.PoolHelperVertex):
    config: configs.PoolHelperVertex

    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        return x[0][:, 1:, 1:] if is_channels_last(self.config.data_format) else x[0][..., 1:, 1:]


class AlongTime(Vertex):
    def __init__(self, config: configs.LaidOut) -> None:
        super().__init__(config)
        self.named_input = config.named_input
        self.time_axis = time_axis(config.data_format)
        self.feature_axis = 3 - self.time_axis

    def _named_mask(self, context: Context) -> Tensor | None:
        if self.named_input not in context.input_names:
            return None
        return context.input_masks[context.input_names.index(self.named_input)]

    def _mask_of_steps(self, x: Tensor, context: Context) -> Tensor | None:
        """The named input's mask, by which to pick steps of `x`."""
        mask, steps = self._named_mask(context), x.shape[self.time_axis]
        # An export's sizes are symbols, which must not be compared.
        if mask is not None and not torch.compiler.is_compiling() and mask.shape[1] > steps:
            raise ConfigError(
                f"{self.config.type} follows the mask of {self.named_input!r}, which has "
                f"{mask.shape[1]} steps, but {steps} reach it; keep the length in the layers before"
            )
        return mask

    def _at_steps(self, x: Tensor, steps: Tensor) -> Tensor:
        """`steps` is [N, any], and picks among each row's own."""
        steps = steps.unsqueeze(self.feature_axis)
        sizes = [-1 if axis == self.time_axis else size for axis, size in enumerate(x.shape)]
        return x.gather(self.time_axis, steps.expand(sizes))


class LastTimeStepVertex(AlongTime, translates=configs.LastTimeStepVertex):
    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        mask = self._mask_of_steps(x[0], context)
        if mask is None:
            return x[0].select(self.time_axis, -1)
        numbers = torch.arange(mask.shape[1], device=mask.device)
        last = ((mask != 0) * numbers).amax(1, keepdim=True)
        return self._at_steps(x[0], last).squeeze(self.time_axis)

    def mask_after(self, context: Context) -> Tensor | None:
        return None


class ReverseTimeSeriesVertex(AlongTime, translates=configs.ReverseTimeSeriesVertex):
    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        mask = self._mask_of_steps(x[0], context)
        if mask is None:
            return x[0].flip(self.time_axis)
        is_step = mask != 0
        numbers = torch.arange(mask.shape[1], device=mask.device)
        # Each row's steps from the last to the first, with the masked ones after them.
        backwards = torch.where(is_step, numbers, -1).argsort(dim=1, descending=True)
        places = (is_step.long().cumsum(1) - 1).clamp_min(0)
        reversed_steps = self._at_steps(x[0], backwards.gather(1, places))
        return reversed_steps * is_step.unsqueeze(self.feature_axis)


class DuplicateToTimeSeriesVertex(AlongTime, translates=configs.DuplicateToTimeSeriesVertex):
    def forward(self, x: list[Tensor], context: Context = ALONE) -> Tensor:
        sequence = context.inputs[context.input_names.index(self.named_input)]
        steps = sequence.shape[time_axis_in(sequence, self.time_axis)]
        sizes = [steps if axis == self.time_axis else -1 for axis in range(3)]
        return x[0].unsqueeze(self.time_axis).expand(sizes)

    def mask_after(self, context: Context) -> Tensor | None:
        return self._named_mask(context)
