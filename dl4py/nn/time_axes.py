"""Where time lies in a batch of sequences: [N, F, T], or [N, T, F] under NWC."""

from torch import Tensor

from dl4py.config.shapes import SEQUENCE, Shape


def time_axis(data_format: str | None) -> int:
    return 1 if data_format == "NWC" else 2


def time_axis_of(shape: Shape | None) -> int | None:
    return time_axis(shape.data_format) if shape and len(shape) == SEQUENCE else None


def time_axis_in(tensor: Tensor, axis: int) -> int:
    """Masks and indices may lack the axis of features, and are then [N, T] in either layout."""
    return min(axis, tensor.ndim - 1)


def time_first(sequences: Tensor, data_format: str | None) -> Tensor:
    """[T, N, F]."""
    return sequences.movedim(time_axis(data_format), 0)


def time_back(steps: Tensor, data_format: str | None) -> Tensor:
    return steps.movedim(0, time_axis(data_format))
