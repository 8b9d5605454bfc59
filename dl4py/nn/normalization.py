"""Normalization over the minibatch, and over neighbouring channels."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Generator, Tensor, distributed, nn
from torch.nn import functional as F

from dl4py.config import normalization as configs
from dl4py.errors import ConfigError
from dl4py.nn.spatial import Laid


class BatchNormalization(Laid, translates=configs.BatchNormalization):
    """Unlike torch's, it keeps the population variance.

    The running statistics move only in a pass that takes gradients, so scoring a trial step of a
    line search leaves them alone.
    """

    config: configs.BatchNormalization
    gamma: nn.Parameter | None
    beta: nn.Parameter | None
    running_mean: Tensor
    running_var: Tensor
    running_log10_std: Tensor

    def __init__(self, config: configs.BatchNormalization) -> None:
        super().__init__(config)
        self.share_of_rows: Callable[[], float] | None = None
        """While processes share each minibatch, gives this one's part of the latest."""
        if config.lock_gamma_beta:
            self.register_parameter("gamma", None)
            self.register_parameter("beta", None)

    def initialize(self, generator: Generator) -> None:
        if self.gamma is not None and self.beta is not None:
            self.gamma.fill_(self.config.gamma)
            self.beta.fill_(self.config.beta)
        self.running_mean.zero_()
        self._keep_variance(torch.ones_like(self.running_mean))

    def transform(self, x: Tensor) -> Tensor:
        config = self.config
        if x.shape[1] != config.n_in:
            raise ConfigError(
                f"BatchNormalization takes {config.n_in} features or channels, not {x.shape[1]}; "
                "reshape the input"
            )
        if self.training:
            share = self.share_of_rows
            y, mean, variance = self._shared(x, share()) if share else self._own(x)
            if torch.is_grad_enabled():
                self._absorb(mean.detach(), variance.detach())
        else:
            y = F.batch_norm(
                x, self.running_mean, self.variance(), self.gamma, self.beta, eps=config.eps
            )
        is_scaled = config.lock_gamma_beta and config.gamma != 1
        return y * config.gamma + config.beta if is_scaled else y

    def variance(self) -> Tensor:
        """The running variance, without eps, however it is kept."""
        kept = self._kept_variance()
        return kept - self.config.eps if self.config.variance_holds_eps else kept

    def _kept_variance(self) -> Tensor:
        # The square of 10 to that power.
        return 100**self.running_log10_std if self.config.use_log_std else self.running_var

    def _keep_variance(self, kept: Tensor) -> None:
        if self.config.use_log_std:
            self.running_log10_std.copy_(kept.clamp(min=torch.finfo(kept.dtype).tiny).log10() / 2)
        else:
            self.running_var.copy_(kept)

    def _own(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The output, with the minibatch's mean and variance."""
        eps = self.config.eps
        y, mean, scale = torch.native_batch_norm(x, self.gamma, self.beta, None, None, True, 0, eps)
        return y, mean, (scale.detach() ** -2 - eps).clamp(min=0)

    def _shared(self, x: Tensor, share: float) -> tuple[Tensor, Tensor, Tensor]:
        cells = x.movedim(1, -1).to(self.running_mean.dtype)
        rows = cells.flatten(0, -2)
        mean = _MeanOfAll.apply(rows.mean(0), len(rows), share)
        variance = _MeanOfAll.apply((rows - mean).square().mean(0), len(rows), share)
        y = (cells - mean) * (variance + self.config.eps).rsqrt()
        if self.gamma is not None and self.beta is not None:
            y = y * self.gamma + self.beta
        return y.movedim(-1, 1).to(x.dtype), mean, variance

    def _absorb(self, mean: Tensor, variance: Tensor) -> None:
        config, dtype = self.config, self.running_mean.dtype
        kept = variance + config.eps if config.variance_holds_eps else variance
        self.running_mean.lerp_(mean.to(dtype), 1 - config.decay)
        self._keep_variance(self._kept_variance().lerp(kept.to(dtype), 1 - config.decay))

    def extra_repr(self) -> str:
        return f"{self.config.n_in}, decay={self.config.decay}, eps={self.config.eps}"


class _MeanOfAll(torch.autograd.Function):
    """From each process's mean over `count` values to the mean over all of them.

    The processes' losses and gradients are afterwards averaged by their `share`s.
    """

    @staticmethod
    def forward(ctx: Any, mean: Tensor, count: int, share: float) -> Tensor:
        sums = torch.cat([mean, mean.new_ones(1)]) * count
        distributed.all_reduce(sums)
        ctx.share, ctx.weight = share, count / sums[-1]
        return sums[:-1] / sums[-1]

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        total = upstream * ctx.share
        distributed.all_reduce(total)
        return total * ctx.weight / ctx.share, None, None


class LocalResponseNormalization(Laid, translates=configs.LocalResponseNormalization):
    config: configs.LocalResponseNormalization

    def transform(self, x: Tensor) -> Tensor:
        config, channels = self.config, torch.arange(x.shape[1], device=x.device)
        is_near = (channels[:, None] - channels).abs() <= math.floor(config.n / 2)
        # One product sums all the neighbourhoods, faster than a pool along the channels does.
        sums = F.linear(x.movedim(1, -1).square(), is_near.to(x.dtype)).movedim(-1, 1)
        return x * torch.exp(torch.log(config.k + config.alpha * sums) * -config.beta)
