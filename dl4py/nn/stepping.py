"""Going through sequences piece by piece, where a single step may come without its time axis."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from dl4py.nn.flow import Flow, each_of, one_or_all
from dl4py.nn.layers import Layer
from dl4py.nn.route import Route


def next_steps(
    route: Route, layers: Sequence[Layer], inputs: Sequence[Tensor], state: dict[str, Tensor]
) -> Any:
    """The outputs, going on from `state`. Inputs of shape [N, F] give outputs of that kind too."""
    route.check_count(inputs)
    steps = list(map(_with_time_axis, inputs, route.input_time_axes, route.input_shapes))
    outputs = Flow(route, layers, steps, None, state).results()
    if any(x.ndim != 2 for x in inputs):
        return outputs
    pairs = zip(each_of(outputs), route.output_time_axes, strict=True)
    return one_or_all([y.squeeze(axis) if axis else y for y, axis in pairs])


def _with_time_axis(x: Tensor, axis: int | None, shape: Sequence[int] | None) -> Tensor:
    if not (axis and shape):
        return x
    features = shape[-1] if axis == 1 else shape[0]
    return x.unsqueeze(axis) if x.shape[1:] == (features,) else x
