"""Layers that decode with the transpose of their weights, and the denoising autoencoder."""

from torch import Generator, Tensor, nn

from dl4py.config import pretrainable as configs
from dl4py.nn.activations import Activation
from dl4py.nn.layers import Affine
from dl4py.nn.losses import Loss
from dl4py.nn.noise import coin_flips
from dl4py.nn.products import linear


class Tied(Affine):
    """As a layer of a network it encodes. `v` is [N, nIn] and `h` is [N, nOut]."""

    config: configs.Tied
    bias: nn.Parameter
    visible_bias: nn.Parameter

    def __init__(self, config: configs.Tied) -> None:
        super().__init__(config)
        assert config.loss_function, "resolving chooses the loss"
        self.loss = Loss(config.loss_function)
        self.visible_activation = Activation(config.visible_activation)

    def initialize(self, generator: Generator) -> None:
        super().initialize(generator)
        self.visible_bias.fill_(self.config.visible_bias_init)

    def center_visible_bias(self, mean: Tensor) -> None:
        """Make the visible bias alone reproduce `mean`, as far as the activation allows."""
        # Inputs that are always off would otherwise get a bias of minus infinity.
        inverses = {"SIGMOID": mean.logit(1e-3), "SOFTMAX": mean.clamp(min=1e-3).log()}
        self.visible_bias.data.copy_(inverses.get(self.visible_activation.name, mean))

    def hidden_input(self, v: Tensor) -> Tensor:
        return linear(v, self.weight, self.bias)

    def visible_input(self, h: Tensor) -> Tensor:
        if h.dtype != self.weight.dtype:
            # Autocast converts a parameter once, and a view of it every time.
            return self.visible_bias.addmm(h, self.weight)
        return linear(h, self.weight.T, self.visible_bias)

    def hidden_mean(self, v: Tensor) -> Tensor:
        return self.activation(self.hidden_input(v), overwrite=True)

    def visible_mean(self, h: Tensor) -> Tensor:
        return self.visible_activation(self.visible_input(h), overwrite=True)

    def reconstruct(self, v: Tensor) -> Tensor:
        """Up and down once, with no sampling."""
        return self.visible_mean(self.hidden_mean(v))

    def reconstruction_loss(self, v: Tensor, h: Tensor) -> Tensor:
        """The configured loss of decoding `h` against `v`, averaged over the rows."""
        return self.loss(self.visible_input(h), self.visible_activation, v) / len(v)


class AutoEncoder(Tied, translates=configs.AutoEncoder):
    config: configs.AutoEncoder

    def pretraining_loss(self, x: Tensor) -> Tensor:
        """The mean loss of recovering `x` from a copy with some inputs set to zero."""
        config = self.config
        corrupts = self.training and config.corruption_level
        code = self(x * coin_flips(x, 1 - config.corruption_level) if corrupts else x)
        loss = self.reconstruction_loss(x, code)
        if config.sparsity:
            loss = loss + config.sparsity_cost / 2 * (code.mean(0) - config.sparsity).square().sum()
        return loss
