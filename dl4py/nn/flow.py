"""One forward pass: activations and masks, handed on along a network's wiring."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import torch
from torch import Tensor

from dl4py.config import Mistakes
from dl4py.config.shapes import Shape
from dl4py.config.vertices import Joining
from dl4py.errors import ConfigError
from dl4py.nn.context import Context
from dl4py.nn.layers import Layer
from dl4py.nn.route import Route
from dl4py.nn.spatial import spreads_over
from dl4py.nn.time_axes import time_axis_in

# One tensor, or one for each of a graph's inputs or outputs.
Tensors = Tensor | Sequence[Tensor]
Masks = Tensor | Sequence[Tensor | None] | None


def each_of(given: Any, count: int | None = None, what: str = "") -> Sequence[Any]:
    """A list of what may be given alone, or left out altogether."""
    if given is None:
        return [None] * (count or 1)
    listed = given if isinstance(given, tuple | list) else [given]
    if count is not None and len(listed) != count:
        raise ConfigError(f"The network takes {count} {what}, not {len(listed)}; give a tuple")
    return listed


def one_or_all(results: Sequence[Tensor]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def _fitted(mask: Tensor, x: Tensor, axis: int | None, dtype: torch.dtype) -> Tensor:
    """An input's mask, as numbers of the network's type."""
    if axis and mask.shape != (wanted := (x.shape[0], x.shape[time_axis_in(x, axis)])):
        raise ConfigError(
            f"The mask has shape {list(mask.shape)} and the input {list(x.shape)}; give a mask of "
            f"shape {list(wanted)}, with 1 for each real step and 0 for padding"
        )
    if mask.ndim == x.ndim > 3 and not spreads_over(mask, x):
        raise ConfigError(
            f"The mask has shape {list(mask.shape)} and the input {list(x.shape)}; give it "
            "that shape, with 1 for any axis along which it does not vary"
        )
    return (mask[:, None] if mask.ndim == 1 else mask).to(dtype)


class Flow:
    """One pass. It keeps each activation, so that any later layer can take it."""

    def __init__(
        self,
        route: Route,
        layers: Sequence[Layer],
        inputs: Sequence[Tensor],
        masks: Masks,
        state: dict[str, Tensor] | None,
    ) -> None:
        route.check(inputs)
        self.route = route
        self.layers = layers
        pending: list[Any] = [None] * len(layers)
        input_masks = each_of(masks, len(inputs), "masks")
        if masks is not None:
            dtype = next((w for layer in layers for w in layer.parameters()), inputs[0]).dtype
            input_masks = [
                mask if mask is None else _fitted(mask, x, axis, dtype)
                for mask, x, axis in zip(input_masks, inputs, route.input_time_axes, strict=True)
            ]
        self.context = Context(route.input_names, inputs, input_masks, state)
        # Both by position: `[*inputs, each layer's output]`.
        self.activations: list[Tensor] = [*inputs, *pending]
        self.masks = None if masks is None else [*input_masks, *pending]

    def arriving(self, index: int) -> tuple[Any, Context]:
        """What to call a layer with, once those that feed it have run."""
        sources, context = self.route.wiring.sources[index], self.context
        if self.masks:
            context = context._replace(masks=[self.masks[source] for source in sources])
        if context.state is not None:
            context = context._replace(layer_index=index, backward_steps=self.route.backward_steps)
        if self.route.takes_list[index]:
            inputs = [self.activations[source] for source in sources]
            return inputs, context._replace(vertex_inputs=inputs) if self.masks else context
        x, preprocessor = self.activations[sources[0]], self.layers[index].preprocessor
        if preprocessor is None:
            return x, context
        try:
            x, context = preprocessor(x, context)
        except ConfigError as error:
            raise self._placed(error, index) from None
        if x.ndim == 2 and (width := self.route.widths[index]) and x.shape[1] != width:
            raise self._placed(
                f"takes {width} values, but {x.shape[1]} reach it; give inputs of the size that "
                "the network was built for",
                index,
            )
        return x, context

    def _placed(self, error: object, index: int) -> ConfigError:
        name = self.layers[index].config.name
        return ConfigError(f"layers[{index}]{f' ({name})' if name else ''}: {error}")

    def _explain_clash(self, index: int, x: Any) -> None:
        """Sizes that are free to vary, such as lengths, can be compared only now."""
        vertex, mistakes = self.layers[index].config, Mistakes()
        if isinstance(vertex, Joining):
            vertex.check([Shape(each.shape[1:]) for each in x], mistakes)
        if mistakes.found:
            _, text = mistakes.found[0]
            raise self._placed(f"its inputs {text}", index) from None

    def _zeroed(self, output: Tensor, mask: Tensor, index: int) -> Tensor:
        if not spreads_over(mask, output):
            raise self._placed(
                f"a mask of shape {list(mask.shape)} reaches this layer, whose output has shape "
                f"{list(output.shape)}; give vectors a mask with one value for each row",
                index,
            )
        return output * mask

    def run(self, indices: Iterable[int]) -> Self:
        route = self.route
        for index in indices:
            layer, position = self.layers[index], route.wiring.input_count + index
            x, context = self.arriving(index)
            try:
                output = layer(x, context)
            except ConfigError as error:
                raise self._placed(error, index) from None
            except RuntimeError:
                self._explain_clash(index, x)
                raise
            if context.mask is not None and route.zeroes_masked[index] and output.ndim == 2:
                output = self._zeroed(output, context.mask, index)
            self.activations[position] = output.detach() if route.stops_gradient[index] else output
            if self.masks:
                self.masks[position] = layer.mask_after(context)
        return self

    def results(self) -> Any:
        """The network's output, or a tuple of several."""
        wiring = self.run(self.route.to_outputs).route.wiring
        outputs = [self.activations[wiring.position(index)] for index in wiring.outputs]
        # Inside the network, sequences and images lie in memory as their kernels like them.
        return one_or_all([output.contiguous() for output in outputs])

    def ends(self) -> list[tuple[Layer, Any, Context]]:
        """Each output's layer, with what reaches it."""
        self.run(self.route.before_outputs)
        return [(self.layers[index], *self.arriving(index)) for index in self.route.wiring.outputs]
