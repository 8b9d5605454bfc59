"""The variational autoencoder (Kingma and Welling, 2013), as DL4J defines it."""

import math
from collections.abc import Iterator

import torch
from torch import Generator, Tensor, nn

from dl4py.config import pretrainable as configs
from dl4py.config.losses import UNCLIPPED_XENT
from dl4py.nn.activations import Activation
from dl4py.nn.initializers import initialize_linear
from dl4py.nn.layers import Layer
from dl4py.nn.losses import Loss
from dl4py.nn.noise import ParameterNoise
from dl4py.nn.products import linear


class Reconstruction(nn.Module):
    """p(x|z). Called with the decoder's output and x, it gives -log p summed over the batch."""

    def __init__(self, config: configs.SimpleReconstruction) -> None:
        super().__init__()
        self.activation = Activation(config.activation)

    def mean(self, decoded: Tensor) -> Tensor:
        return self.activation(decoded)


class Gaussian(Reconstruction):
    def forward(self, decoded: Tensor, x: Tensor) -> Tensor:
        mean, log_variance = self.activation(decoded).chunk(2, dim=1)
        squares = (x - mean).square() / log_variance.exp()
        return (math.log(2 * math.pi) + log_variance + squares).sum() / 2

    def mean(self, decoded: Tensor) -> Tensor:
        return self.activation(decoded).chunk(2, dim=1)[0]


class Exponential(Reconstruction):
    def forward(self, decoded: Tensor, x: Tensor) -> Tensor:
        log_rate = self.activation(decoded)
        return (log_rate.exp() * x - log_rate).sum()

    def mean(self, decoded: Tensor) -> Tensor:
        return (-self.activation(decoded)).exp()


class ByLoss(Reconstruction):
    """An ordinary loss. Binary cross-entropy makes it the Bernoulli distribution."""

    def __init__(self, config: configs.SimpleReconstruction) -> None:
        super().__init__(config)
        self.loss = Loss(getattr(config, "loss_function", UNCLIPPED_XENT))

    def forward(self, decoded: Tensor, x: Tensor) -> Tensor:
        return self.loss(decoded, self.activation, x)


RECONSTRUCTIONS = {
    "Bernoulli": ByLoss,
    "Exponential": Exponential,
    "Gaussian": Gaussian,
    "LossFunctionWrapper": ByLoss,
}


def _flatten(
    config: configs.Reconstruction, size: int
) -> Iterator[tuple[configs.SimpleReconstruction, int]]:
    if isinstance(config, configs.Composite):
        for part in config.parts:
            yield from _flatten(part.distribution, part.size)
    elif isinstance(config, configs.SimpleReconstruction):
        yield config, size


class VariationalAutoencoder(Layer, translates=configs.VariationalAutoencoder):
    """Called as a layer, it gives the mean of the latent variables."""

    config: configs.VariationalAutoencoder
    encoder: nn.Module
    latent_mean: nn.Module
    latent_log_variance: nn.Module
    decoder: nn.Module
    decoded: nn.Module

    def __init__(self, config: configs.VariationalAutoencoder) -> None:
        super().__init__(config)
        self.hidden_activation = self.activation
        self.activation = Activation(config.pzx_activation_function)
        self.weight_noise = ParameterNoise(config.weight_noise) if config.weight_noise else None
        parts = list(_flatten(config.reconstruction_distribution, config.fan_in))
        self.distributions = nn.ModuleList(RECONSTRUCTIONS[part.type](part) for part, _ in parts)
        self.column_counts = [size for _, size in parts]
        self.decoded_counts = [part.parameter_count(size) for part, size in parts]

    def initialize(self, generator: Generator) -> None:
        arrays = [self.get_parameter(piece.name) for piece in self.config.pieces()]
        for weight, bias in zip(arrays[::2], arrays[1::2], strict=True):
            initialize_linear(weight, bias, self.config.weight_init, 0.0, generator)

    def transform(self, x: Tensor) -> Tensor:
        return self._linear(self.latent_mean, self._through(self.encoder, x))

    def visible_mean(self, z: Tensor) -> Tensor:
        """The mean of p(x|z)."""
        parts = zip(self.distributions, self._decode(z), strict=True)
        return torch.cat([part.mean(decoded) for part, decoded in parts], dim=1)  # type: ignore[operator]

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.visible_mean(self(x))

    def pretraining_loss(self, x: Tensor) -> Tensor:
        """The negative evidence lower bound, averaged over the rows."""
        encoded = self._through(self.encoder, x if self.dropout is None else self.dropout(x))
        mean = self.activation(self._linear(self.latent_mean, encoded))
        log_variance = self.activation(self._linear(self.latent_log_variance, encoded))
        loss = (mean.square() + log_variance.exp() - 1 - log_variance).sum() / 2
        columns = x.split(self.column_counts, dim=1)
        for _ in range(self.config.num_samples):
            z = mean + (log_variance / 2).exp() * torch.randn_like(mean)
            parts = zip(self.distributions, self._decode(z), columns, strict=True)
            surprise = sum(part(decoded, target) for part, decoded, target in parts)
            loss = loss + surprise / self.config.num_samples
        return loss / len(x)

    def _decode(self, z: Tensor) -> tuple[Tensor, ...]:
        decoded = self._linear(self.decoded, self._through(self.decoder, z))
        return decoded.split(self.decoded_counts, dim=1)

    def _through(self, stack: nn.Module, x: Tensor) -> Tensor:
        for stage in stack.children():
            x = self.hidden_activation(self._linear(stage, x))
        return x

    def _linear(self, stage: nn.Module, x: Tensor) -> Tensor:
        parameters = (stage.get_parameter("weight"), stage.get_parameter("bias"))
        return linear(x, *(self.weight_noise(*parameters) if self.weight_noise else parameters))
