"""One minibatch."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from torch import Tensor


class Batch(NamedTuple):
    """Features, labels, and the masks of both. An autoencoder's labels are its features.

    Each is a tensor, or for a graph with several inputs or outputs, a tuple with one for each.
    """

    x: Any
    y: Any = None
    mask: Any = None
    feature_mask: Any = None

    @property
    def first(self) -> Tensor:
        return self.x if isinstance(self.x, Tensor) else self.x[0]

    @property
    def rows(self) -> int:
        return self.first.shape[0]

    def map(self, change: Callable[[Tensor], Any]) -> "Batch":
        return Batch._make([_mapped(part, change) for part in self])

    def tensors(self) -> list[Tensor]:
        parts = [(part,) if isinstance(part, Tensor) else part or () for part in self]
        return [each for part in parts for each in part if each is not None]

    @property
    def layout(self) -> Hashable:
        """All that there is to it but the values."""
        return tuple([_mapped(part, _layout) for part in self])


class Refilled(Batch):
    """A batch that comes again as the same object, with the next rows in the same tensors."""

    __slots__ = ()


def _layout(tensor: Tensor) -> Hashable:
    return tensor.shape, tensor.stride(), tensor.dtype


def _mapped(part: Any, change: Callable[[Tensor], Any]) -> Any:
    if isinstance(part, Tensor):
        return change(part)
    return part and tuple(_mapped(each, change) for each in part)
