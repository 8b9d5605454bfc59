"""What a layer may need to know about a forward pass, beyond its own input."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor


class Context(NamedTuple):
    input_names: Sequence[str] = ()
    inputs: Sequence[Tensor] = ()
    """The network's own."""
    input_masks: Sequence[Tensor | None] = ()
    state: dict[str, Tensor] | None = None
    """Where recurrent layers find and leave their state, if it is to be carried on."""
    masks: Sequence[Tensor | None] = (None,)
    """Those of the layer's inputs."""
    vertex_inputs: Sequence[Tensor] = ()
    """In a pass with masks, what reaches a vertex, whose mask may depend on its shape."""
    layer_index: int = 0
    """In a pass with state, that of the layer."""
    backward_steps: int | None = None
    """In a pass with state, the last steps of a recurrent layer that the gradient reaches."""

    @property
    def mask(self) -> Tensor | None:
        return self.masks[0]

    @property
    def rows(self) -> int:
        """Examples in the minibatch. A layer that acts at each step sees more rows than these."""
        return self.inputs[0].shape[0]


# For a layer that is called by itself.
ALONE = Context()
