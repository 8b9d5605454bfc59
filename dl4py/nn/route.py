"""What all passes through one network have in common, worked out once."""

from collections.abc import Sequence

import torch
from torch import Tensor

from dl4py.config import NetworkConfig
from dl4py.config.embeddings import Embedding, EmbeddingSequence
from dl4py.config.layers import Dense, DropoutLayer, LossLayer, Vertex
from dl4py.config.shapes import ANY, SEQUENCE, Shape
from dl4py.errors import ConfigError
from dl4py.nn.time_axes import time_axis_of

# As in DL4J, these give zeros for a masked row, such as a padded step between recurrent layers.
_ZERO_WHERE_MASKED = (Dense, DropoutLayer, Embedding, LossLayer)


class Route:
    """The order of the layers, what each one needs of a pass, and the inputs that are allowed."""

    def __init__(self, config: NetworkConfig) -> None:
        self.wiring = wiring = config.wiring
        self.input_names = config.inputs or ("input",)
        self.before_outputs = wiring.feeding(*wiring.outputs)
        needed = {*self.before_outputs, *wiring.outputs}
        self.to_outputs = tuple(index for index in wiring.order if index in needed)
        self.takes_list = [isinstance(each, Vertex) and not each.reshaper for each in config.layers]
        self.stops_gradient = [layer.frozen is True for layer in config.layers]
        self.zeroes_masked = [isinstance(layer, _ZERO_WHERE_MASKED) for layer in config.layers]
        self.widths = [(each.input_shape or Shape.of(ANY)).features for each in config.layers]
        self.backward_steps = config.tbptt_backward_length
        self.input_shapes = [shape and tuple(shape) for shape in config.input_shapes]
        self.input_time_axes = list(map(time_axis_of, config.input_shapes))
        self.output_time_axes = list(map(time_axis_of, config.output_shapes))
        # A preprocessor lets through what has its target's shape already.
        self.other_shapes: list[list[tuple[int, ...]]] = [[] for _ in self.input_shapes]
        for layer, (source, *_) in zip(config.layers, wiring.sources, strict=True):
            if source < wiring.input_count and layer.reshaper:
                arriving = layer.arriving([config.input_shapes[source]])
                self.other_shapes[source].append(tuple(arriving or ()))
            if source < wiring.input_count and isinstance(layer, EmbeddingSequence):
                self.other_shapes[source].append((ANY,))

    def check_count(self, inputs: Sequence[Tensor]) -> None:
        if len(inputs) != len(self.input_names):
            raise ConfigError(
                f"The network takes its inputs as arguments, in the order "
                f"{', '.join(self.input_names)}; it was given {len(inputs)}"
            )

    def check(self, inputs: Sequence[Tensor]) -> None:
        self.check_count(inputs)
        for position, shape in enumerate(self.input_shapes):
            given = inputs[position].shape
            name = "The input" if len(inputs) == 1 else f"Input {self.input_names[position]!r}"
            if not torch.compiler.is_compiling() and 0 in given[1:]:
                raise ConfigError(f"{name} has shape {list(given)}; give it no empty axis")
            if not shape or given[1:] == shape:
                continue
            if not any(_admits(each, given[1:]) for each in (shape, *self.other_shapes[position])):
                key = "setInputType" if len(shape) > SEQUENCE else "nIn"
                raise ConfigError(
                    f"{name} has shape {list(given)}, but the network takes "
                    f"[rows, {Shape(shape).spelled(', ')}]; reshape it, or change {key}"
                )


def _admits(shape: Sequence[int], sizes: Sequence[int]) -> bool:
    """As `Shape.admits`, but never looking at a free size, which an export keeps symbolic."""
    pairs = zip(shape, sizes, strict=False)
    return len(shape) == len(sizes) and all(not wanted or wanted == size for wanted, size in pairs)
