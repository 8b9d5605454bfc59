"""A DL4J network as an ordinary torch module."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from dl4py.config import NetworkConfig
from dl4py.config.preprocessing import Preprocessing
from dl4py.errors import ConfigError
from dl4py.nn.context import Context
from dl4py.nn.flow import Flow, Masks, Tensors, each_of, one_or_all
from dl4py.nn.layers import Layer, Scored, is_hooked
from dl4py.nn.products import tuned_products
from dl4py.nn.progress import Progress
from dl4py.nn.route import Route
from dl4py.nn.stepping import next_steps


class Network(nn.Module):
    """The layers of `config`, with the history that training leaves on them.

    `translate` and `load` make one; the constructor leaves the parameters unfilled.
    """

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.preprocessing: Preprocessing | None = None
        self.progress = Progress()
        self.layers: list[Layer] = nn.ModuleList(  # type: ignore[assignment]
            Layer.translations[type(layer)](layer) for layer in config.layers
        )
        self._route = Route(config)
        self._plain_input = _plain_input(config)
        self.rnn_state: dict[str, Tensor] = {}
        """What the recurrent layers remember between calls of `rnn_time_step`."""
        self.input_watchers: list[Callable[[Tensor], None]] = []
        """Each is shown the first input of every pass. A hook would miss `loss` and its like."""
        self.register_load_state_dict_post_hook(_count_as_pretrained)
        self.to(torch.float64 if config.data_type == "DOUBLE" else torch.float32).train()

    def forward(self, x: Tensor, *others: Tensor, mask: Masks = None) -> Any:
        """The output after the last activation, or a tuple of several. It follows train and eval.

        `mask` is [N, T], and 0 where a sequence is padding; several inputs take one each.
        """
        if (
            mask is None
            and not (others or self.input_watchers)
            and x.shape[1:] == self._plain_input
        ):
            for layer in self._modules["layers"]:  # type: ignore[union-attr]
                x = layer(x) if is_hooked(layer) else layer.forward(x)
            return x
        return self._flow((x, *others), mask).results()

    def feed_forward(self, *inputs: Tensor, mask: Masks = None) -> list[Tensor]:
        """`[*inputs, each layer's output]`."""
        return self._flow(inputs, mask).run(self._route.wiring.order).activations

    def input_of(self, index: int, *inputs: Tensor, mask: Masks = None) -> Tensor:
        """What reaches one layer, after its preprocessor."""
        return self._flow(inputs, mask).run(self._route.wiring.feeding(index)).arriving(index)[0]

    def pre_output(self, *inputs: Tensor, mask: Masks = None) -> Any:
        """The output before the last activation: the logits that torch's losses take."""
        ends = self._flow(inputs, mask).ends()
        return one_or_all([layer.pre_output(x, context) for layer, x, context in ends])

    def output(self, *inputs: Any, mask: Any = None) -> Any:
        """DL4J's `output()`: inference on tensors or arrays, whatever mode the network is in."""
        with self.inference():
            return self(*self._as_tensors(inputs), mask=self._as_tensors(mask, len(inputs)))

    def rnn_time_step(self, *inputs: Any) -> Any:
        """As `output`, with the recurrent layers going on from where the last call left them."""
        with self.inference():
            steps = self._as_tensors(inputs)
            return next_steps(self._route, list(self.layers), steps, self.rnn_state)

    def rnn_clear_previous_state(self) -> None:
        self.rnn_state.clear()

    def loss(
        self,
        x: Tensors,
        y: Tensors,
        mask: Masks = None,
        feature_mask: Masks = None,
        state: dict[str, Tensor] | None = None,
    ) -> Tensor:
        """The configured loss, averaged over the rows. l1 and l2 are the updater's to apply.

        `y` has the output's shape, or holds class indices. `mask` is [N, 1] or [N, nOut], and for
        sequences [N, T] or [N, nOut, T]. A graph takes a tuple wherever it has several of a thing.
        Recurrent layers start from `state`, and leave theirs in it.
        """
        return self.loss_at(self._flow(each_of(x), feature_mask, state).ends(), y, mask)

    def ends(self, x: Tensors, feature_mask: Masks = None) -> list[tuple[Layer, Any, Context]]:
        """Each output's layer with its arguments, so that one pass can give outputs and loss."""
        return self._flow(each_of(x), feature_mask).ends()

    def loss_at(self, ends: list[tuple[Layer, Any, Context]], y: Tensors, mask: Masks) -> Tensor:
        count = len(ends)
        labels, masks = each_of(y, count, "labels"), each_of(mask, count, "label masks")
        total = None
        for (layer, arriving, context), *targets in zip(ends, labels, masks, strict=True):
            if not isinstance(layer, Scored):
                raise ConfigError("The network has no loss; end it with an Output or Loss layer")
            loss = layer.summed_loss(arriving, targets[0], targets[1], context)
            total = loss if total is None else total + loss
        assert total is not None
        # A StackVertex can give the labels more rows than the inputs, and 1.0 counts those.
        by_labels = self.config.inputs and self.config.dl4j == "1.0"
        return total / (labels[0].shape[0] if by_labels else context.rows)

    def _flow(
        self, inputs: Sequence[Tensor], masks: Masks, state: dict[str, Tensor] | None = None
    ) -> Flow:
        flow = Flow(self._route, list(self.layers), inputs, masks, state)
        for watch in self.input_watchers:
            watch(inputs[0])
        return flow

    def _as_tensors(self, arrays: Any, count: int | None = None) -> Any:
        """`count` is how many there should be, where one may stand alone."""
        if arrays is None:
            return None
        like = self._any_parameter()
        return [
            each if each is None else torch.as_tensor(each, dtype=like.dtype, device=like.device)
            for each in ([arrays] if count == 1 else arrays)
        ]

    def inference(self) -> AbstractContextManager[None]:
        return inference(self)

    @torch.no_grad()
    def unroll(self, index: int) -> None:
        """Copy a layer's transposed weights and visible bias to the layers that mirror it."""
        for layer in self.layers:
            if getattr(layer.config, "mirror_of", None) == index:
                original = self.layers[index]
                layer.get_parameter("weight").copy_(original.get_parameter("weight").T)
                layer.get_parameter("bias").copy_(original.get_parameter("visible_bias"))

    def flat_params(self) -> Tensor:
        """A copy of all parameters as one vector, in DL4J's order."""
        pieces = [array.detach().flatten() for array in self.arrays()]
        return torch.cat(pieces) if pieces else torch.empty(0)

    def set_flat_params(self, vector: Any) -> None:
        flat = torch.as_tensor(vector, dtype=self.dtype).flatten()
        parameters = self.arrays()
        sizes = [parameter.numel() for parameter in parameters]
        if len(flat) != sum(sizes):
            raise ConfigError(
                f"The vector has {len(flat):,} values and the network {sum(sizes):,} parameters; "
                "take it from a network with the same layers"
            )
        with torch.no_grad():
            for parameter, values in zip(parameters, flat.split(sizes), strict=True):
                parameter.copy_(values.view_as(parameter))

    def arrays(self) -> list[Tensor]:
        """The parameters and running statistics themselves, in the order of the flat vector."""
        return [self.layers[index].array(piece) for index, piece in self.config.pieces()]

    @property
    def dtype(self) -> torch.dtype:
        return self._any_parameter().dtype

    @property
    def device(self) -> torch.device:
        return self._any_parameter().device

    def _any_parameter(self) -> Tensor:
        weight = next(iter(self.layers))._parameters.get("weight")
        return next(self.parameters(), torch.empty(0)) if weight is None else weight


def _plain_input(config: NetworkConfig) -> tuple[int, ...] | None:
    """The input's shape, if the network is no more than one layer called after another."""
    is_plain = not any(layer.reshaper or layer.frozen is True for layer in config.layers)
    shape = config.input_shape
    return tuple(shape) if is_plain and shape and len(shape) == 1 and not config.inputs else None


@contextmanager
def inference(root: nn.Module) -> Iterator[None]:
    """No gradients and no noise, after which each module is back in the mode that it had."""
    # `root.modules()` would take longer than a small network's whole pass.
    modules: list[Any] = [root]
    for module in modules:
        if module is not None:
            modules += module._modules.values()
    training = [module for module in modules if module is not None and module.training]
    for module in training:
        module.training = False
    try:
        with torch.no_grad(), tuned_products():
            yield
    finally:
        for module in training:
            module.training = True


def _count_as_pretrained(net: Network, incompatible_keys: Any) -> None:
    """Pretraining would undo what loaded weights have learned."""
    for index in net.config.pretrainable:
        prefix = f"layers.{index}."
        if not any(prefix in key for key in incompatible_keys.missing_keys):
            net.progress.pretrained.add(index)
