"""Truncated backpropagation through time: a full update for each segment of a minibatch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from torch import Tensor

from dl4py.config import NetworkConfig
from dl4py.errors import ConfigError
from dl4py.nn.flow import each_of
from dl4py.nn.time_axes import time_axis_in, time_axis_of
from dl4py.optim.batch import Batch
from dl4py.optim.objective import Objective, Solver


class Truncated:
    """Runs a solver on each segment, from the recurrent state that the last one ended in."""

    def __init__(self, solver: Solver, objective: Objective) -> None:
        self.solver = solver
        self.objective = objective
        self.is_finished = False
        self.segments = Segments(objective.descent.config)

    def updates(self, batch: Batch) -> Iterator[Tensor | None]:
        objective = self.objective
        objective.carried = {}
        try:
            for segment in self.segments.of(batch):
                yield from self.solver.updates(segment)
                self.is_finished = self.solver.is_finished
                objective.carried = objective.reached
        finally:
            objective.carried = None


class Segments:
    """Cuts a minibatch along time. In a graph, what is no sequence goes whole into each segment."""

    def __init__(self, config: NetworkConfig) -> None:
        assert config.tbptt_forward_length
        self.length = config.tbptt_forward_length
        inputs = list(map(time_axis_of, config.input_shapes))
        outputs = list(map(time_axis_of, config.output_shapes))
        self.time_axes = Batch(x=inputs, y=outputs, mask=outputs, feature_mask=inputs)

    def of(self, batch: Batch) -> Iterator[Batch]:
        if not any(self.time_axes.y):
            raise ConfigError(
                "TruncatedBPTT needs a label for each step; end the network with RnnOutput or "
                "RnnLoss, or leave backpropType out"
            )
        lengths: set[int] = set()
        self._map(batch, lambda tensor, axis: lengths.add(tensor.shape[axis]))
        if len(lengths) != 1:
            raise ConfigError(
                f"TruncatedBPTT needs features, labels and masks of one length, not "
                f"{sorted(lengths)}; pad them to the same number of steps"
            )
        (total,) = lengths
        for start in range(0, total, self.length):
            yield self._steps(batch, start, min(self.length, total - start))

    def _steps(self, batch: Batch, start: int, count: int) -> Batch:
        return self._map(batch, lambda tensor, axis: tensor.narrow(axis, start, count).contiguous())

    def _map(self, batch: Batch, change: Callable[[Tensor, int], Any]) -> Batch:
        """`change` is given each sequence with its time axis."""

        def changed(part: Any, axes: Sequence[int | None]) -> Any:
            each = [
                change(tensor, time_axis_in(tensor, axis))
                if axis and tensor is not None
                else tensor
                for tensor, axis in zip(each_of(part, len(axes), "arrays"), axes, strict=True)
            ]
            return tuple(each) if isinstance(part, tuple | list) else each[0]

        return Batch._make(map(changed, batch, self.time_axes))
