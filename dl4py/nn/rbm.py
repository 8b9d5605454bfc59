"""The restricted Boltzmann machine: its units, conditionals and free energy."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from dl4py.config import pretrainable as configs
from dl4py.errors import ConfigError
from dl4py.nn.autoencoder import Tied
from dl4py.nn.noise import coin_flips


class Unit(NamedTuple):
    """A kind of unit, whose total input is z."""

    sample: Callable[[Tensor, Tensor], Tensor]
    """A draw, given z and the mean."""
    log_partition: Callable[[Tensor], Tensor] | None = None
    """For each row, the logarithm of the sum over all states, up to a constant."""


def _one_hot_draw(z: Tensor, mean: Tensor) -> Tensor:
    return torch.zeros_like(mean).scatter_(1, torch.multinomial(mean, 1), 1.0)


def _noisy_rectified(z: Tensor, mean: Tensor) -> Tensor:
    """Nair and Hinton's (2010) approximation of a sum of shifted binary units."""
    return z.addcmul(torch.randn_like(z), z.sigmoid().sqrt_()).relu_()


_GAUSSIAN = Unit(lambda z, mean: z + torch.randn_like(z), lambda z: z.square().sum(1) / 2)

UNITS = {
    "BINARY": Unit(lambda z, mean: coin_flips(mean, mean), lambda z: F.softplus(z).sum(1)),
    "GAUSSIAN": _GAUSSIAN,
    "IDENTITY": Unit(lambda z, mean: mean),
    "LINEAR": _GAUSSIAN,
    "RECTIFIED": Unit(_noisy_rectified),
    "SOFTMAX": Unit(_one_hot_draw, lambda z: z.logsumexp(1)),
}


class RBM(Tied, translates=configs.RBM):
    """Called as a layer, it gives the hidden units' means."""

    config: configs.RBM

    def hidden_mean_and_sample(self, v: Tensor) -> tuple[Tensor, Tensor]:
        z = self.hidden_input(v)
        mean = self.activation(z)
        return mean, UNITS[self.config.hidden_unit].sample(z, mean)

    def sample_hidden(self, v: Tensor) -> Tensor:
        return self.hidden_mean_and_sample(v)[1]

    def sample_visible(self, h: Tensor) -> Tensor:
        z = self.visible_input(h)
        return UNITS[self.config.visible_unit].sample(z, self.visible_activation(z))

    def gibbs(self, v: Tensor, steps: int = 1) -> Tensor:
        """Visible samples after `steps` rounds of block Gibbs sampling from `v`."""
        for _ in range(steps):
            v = self.sample_visible(self.sample_hidden(v))
        return v

    @property
    def has_energy(self) -> bool:
        units = (self.config.hidden_unit, self.config.visible_unit)
        return all(UNITS[unit].log_partition for unit in units)

    def free_energy(self, v: Tensor, hidden_input: Tensor | None = None) -> Tensor:
        """F(v) for each row, where p(v) is proportional to exp(-F(v))."""
        log_partition = UNITS[self.config.hidden_unit].log_partition
        if log_partition is None or not self.has_energy:
            raise ConfigError("RECTIFIED and IDENTITY units have no energy; use the reconstruction")
        if UNITS[self.config.visible_unit] is _GAUSSIAN:
            visible_energy = (v - self.visible_bias).square().sum(1) / 2
        else:
            visible_energy = -(v @ self.visible_bias)
        z = self.hidden_input(v) if hidden_input is None else hidden_input
        return visible_energy - log_partition(z)

    def pretraining_loss(self, x: Tensor) -> Tensor:
        """The score. Contrastive divergence does not follow its gradient."""
        return self.reconstruction_loss(x, self.hidden_mean(x))
