"""The base of all layer modules, and the layers of plain feed-forward networks."""

from typing import Any, ClassVar, Self

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional as F

from dl4py.config import layers as configs
from dl4py.config.activations import IDENTITY
from dl4py.errors import ConfigError
from dl4py.nn.activations import Activation
from dl4py.nn.context import ALONE, Context
from dl4py.nn.initializers import initialize_linear
from dl4py.nn.losses import Loss
from dl4py.nn.noise import InputNoise, ParameterNoise
from dl4py.nn.preprocessors import Preprocessor
from dl4py.nn.products import linear


def is_hooked(module: nn.Module) -> bool:
    """If not, `forward` can be called directly. On one row, the usual way costs an activation."""
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or module._backward_hooks
        or module._backward_pre_hooks
        or nn.modules.module._global_forward_hooks
        or nn.modules.module._global_forward_pre_hooks
        or nn.modules.module._global_backward_hooks
        or nn.modules.module._global_backward_pre_hooks
    )


class Layer(nn.Module):
    """activation(transform(dropout(x))).

    A subclass says which config it translates: `class Dense(Layer, translates=configs.Dense)`.
    Its parameters are made, unfilled, from that config's pieces.
    """

    translations: ClassVar[dict[type[configs.Layer], type["Layer"]]] = {}
    # Whether `transform` makes a tensor that nothing else needs, for the activation to overwrite.
    _overwrites = False

    def __init_subclass__(
        cls, translates: type[configs.Layer] | None = None, **options: Any
    ) -> None:
        super().__init_subclass__(**options)
        if translates:
            cls.translations[translates] = cls

    def __init__(self, config: configs.Layer) -> None:
        super().__init__()
        self.config = config
        drop_out = getattr(config, "drop_out", None)
        preprocessor = config.input_pre_processor
        self.preprocessor = Preprocessor(preprocessor) if preprocessor else None
        self.dropout = InputNoise(drop_out) if drop_out else None
        self.activation = Activation(getattr(config, "activation", IDENTITY))
        for piece in config.pieces():
            self._add_piece(piece)

    def _add_piece(self, piece: configs.Piece) -> None:
        *path, name = piece.name.split(".")
        owner: nn.Module = self
        for step in path:
            if not hasattr(owner, step):
                owner.add_module(step, nn.Module())
            owner = owner.get_submodule(step)
        if piece.role == "statistic":
            owner.register_buffer(name, torch.empty(piece.shape))
            return
        # Backprop never reaches a pretraining-only piece, and DDP refuses unused parameters.
        learns = not (piece.pretraining_only or self.config.frozen)
        owner.register_parameter(name, nn.Parameter(torch.empty(piece.shape), learns))

    def array(self, piece: configs.Piece) -> Tensor:
        if piece.role == "statistic":
            return self.get_buffer(piece.name)
        try:
            return self.get_parameter(piece.name)
        except AttributeError:
            raise ConfigError(
                f"A {self.config.type} layer's {piece.name} is no longer a parameter; if it is "
                "pruned or parametrized, make that permanent with torch's prune.remove or "
                "remove_parametrizations, or train it with a torch optimizer"
            ) from None

    def initialize(self, generator: Generator) -> None:
        """Fill the parameters with their first values."""

    def transform(self, x: Tensor) -> Tensor:
        return x

    def pre_output(self, x: Tensor, context: Context = ALONE) -> Tensor:
        return self.transform(x if self.dropout is None else self.dropout(x))

    def forward(self, x: Any, context: Context = ALONE) -> Tensor:
        """`x` has been through the layer's preprocessor, which is the network's to apply."""
        activation = self.activation
        overwrite = self._overwrites and not is_hooked(activation)
        return activation(self.pre_output(x, context), overwrite)

    def mask_after(self, context: Context) -> Tensor | None:
        """The mask of this layer's output, in a pass that has masks."""
        return context.mask

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.config.frozen)


class Vertex(Layer):
    """A node of a graph. It is called with the list of its inputs."""

    def forward(self, x: Any, context: Context = ALONE) -> Tensor:
        raise NotImplementedError


class Affine(Layer):
    """x·Wᵀ + b, with W of shape [nOut, nIn] as in `torch.nn.Linear`."""

    config: configs.WeightedLayer
    weight: nn.Parameter
    bias: nn.Parameter | None

    def __init__(self, config: configs.WeightedLayer) -> None:
        super().__init__(config)
        self._overwrites = type(self).transform in (Affine.transform, Dense.transform)
        self.weight_noise = ParameterNoise(config.weight_noise) if config.weight_noise else None
        if not hasattr(self, "bias"):
            self.register_parameter("bias", None)

    def initialize(self, generator: Generator) -> None:
        config = self.config
        initialize_linear(self.weight, self.bias, config.weight_init, config.bias_init, generator)

    def noisy_parameters(self) -> tuple[Tensor, Tensor | None]:
        if self.weight_noise is None:
            return self.weight, self.bias
        return self.weight_noise(self.weight, self.bias)

    def transform(self, x: Tensor) -> Tensor:
        return linear(x, *self.noisy_parameters())

    def extra_repr(self) -> str:
        return f"nIn={self.config.n_in}, nOut={self.config.n_out}"


class Dense(Affine, translates=configs.Dense):
    config: configs.Dense
    gain: nn.Parameter

    def __init__(self, config: configs.Dense) -> None:
        super().__init__(config)
        self.has_layer_norm = config.has_layer_norm
        self._is_plain = type(self) in (Dense, Output) and not config.has_layer_norm

    def forward(self, x: Tensor, context: Context = ALONE) -> Tensor:
        activation: Any = self._modules["activation"]
        is_bare = self._is_plain and self.dropout is None and self.weight_noise is None
        if is_bare and not is_hooked(activation):
            return activation.forward(linear(x, self.weight, self.bias), True)
        return super().forward(x, context)

    def initialize(self, generator: Generator) -> None:
        super().initialize(generator)
        if self.has_layer_norm:
            self.gain.fill_(self.config.gain_init)

    def transform(self, x: Tensor) -> Tensor:
        if not self.has_layer_norm:
            return linear(x, *self.noisy_parameters())
        weight, bias = self.noisy_parameters()
        return F.layer_norm(linear(x, weight), self.gain.shape, self.gain, bias, eps=1e-12)


class Scored(Layer):
    """A layer that compares its output with labels."""

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.loss = Loss(config.loss_function)

    def summed_loss(
        self, x: Tensor, labels: Tensor, mask: Tensor | None, context: Context = ALONE
    ) -> Tensor:
        mask = context.mask if mask is None else mask
        return self.loss(self.pre_output(x, context), self.activation, labels, mask)


class Output(Scored, Dense, translates=configs.Output):
    pass


class LossLayer(Scored, translates=configs.LossLayer):
    pass


class ActivationLayer(Layer, translates=configs.ActivationLayer):
    pass


class DropoutLayer(Layer, translates=configs.DropoutLayer):
    pass
