"""DL4J's loss functions. Each gives one term per label; an example's loss is the sum of its terms.

Notation: z is the output before the activation, a after it, y the label, K the number of columns.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dl4py.config import losses as configs
from dl4py.errors import ConfigError
from dl4py.nn.activations import Activation

# Nd4j.EPS_THRESHOLD
EPSILON = 1e-5


class Comparison(NamedTuple):
    z: Tensor
    a: Tensor
    y: Tensor
    activation: str
    weights: Tensor | None

    def weighted(self, terms: Tensor) -> Tensor:
        return terms if self.weights is None else terms * self.weights

    def averaged(self, terms: Tensor) -> Tensor:
        return self.weighted(terms) / terms.shape[1]


class _WithSlope(torch.autograd.Function):
    """`terms`, with `slope` as their derivative by `variable`.

    DL4J clips some scores and not their gradients, so autograd alone would give other steps.
    """

    @staticmethod
    def forward(ctx: Any, terms: Tensor, variable: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(slope)
        return terms.detach()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, Tensor, None]:
        return None, upstream * ctx.saved_tensors[0], None


def _with_slope(terms: Tensor, variable: Tensor, slope: Tensor) -> Tensor:
    return _WithSlope.apply(terms.detach(), variable, slope)


def cross_entropy(c: Comparison, softmax_clip_eps: float) -> Tensor:
    """-y·ln a. Under softmax the gradient is a - y, even where y does not sum to 1."""
    y = c.weighted(c.y)
    if c.activation != "SOFTMAX":
        return -torch.xlogy(y, c.a)
    clipped = c.a.detach().clamp(softmax_clip_eps, 1 - softmax_clip_eps)
    expected = c.a if c.weights is None else c.a * y.sum(1, keepdim=True)
    return _with_slope(-torch.xlogy(y, clipped), c.z, expected - y)


def binary_cross_entropy(c: Comparison, clip_eps: float) -> Tensor:
    """-y·ln a - (1-y)·ln(1-a). Unlike torch's BCELoss it is summed over the columns."""
    if c.activation == "SIGMOID" and not clip_eps:
        z = c.z.detach()
        terms = z.clamp(min=0).addcmul_(z, c.y, value=-1).add_(z.abs().neg_().exp_().log1p_())
        return c.weighted(_with_slope(terms, c.z, c.a - c.y))
    is_sigmoid = c.activation == "SIGMOID"
    # In float32, 1 - a has few digits left where a sigmoid saturates.
    rest = (-c.z).sigmoid() if is_sigmoid else 1 - c.a
    a, b = (each.clamp(clip_eps, 1 - clip_eps) for each in (c.a, rest))
    terms = -torch.xlogy(c.y, a) - torch.xlogy(1 - c.y, b)
    slope = ((1 - c.y) * a - c.y * b) / (a * b).clamp(min=torch.finfo(a.dtype).tiny)
    if is_sigmoid:
        return c.weighted(_with_slope(terms, c.z, slope * c.a * rest))
    return c.weighted(_with_slope(terms, c.a, slope))


def kl_divergence(c: Comparison) -> Tensor:
    """y·ln(y/a), with both clipped in the score and neither in the gradient."""
    a, y = c.a.clamp(EPSILON, 1), c.y.clamp(EPSILON, 1)
    slope = -c.y / c.a.clamp(min=torch.finfo(a.dtype).tiny).where(c.a >= 0, c.a)
    return _with_slope(y * (y / a).log(), c.a, slope)


def cosine_proximity(c: Comparison) -> Tensor:
    return -F.normalize(c.a, dim=1, eps=EPSILON) * F.normalize(c.y, dim=1, eps=EPSILON)


TERMS: dict[str, Callable[..., Tensor]] = {
    "COSINE_PROXIMITY": cosine_proximity,
    "HINGE": lambda c: (1 - c.y * c.a).relu(),
    "KL_DIVERGENCE": kl_divergence,
    "L1": lambda c: c.weighted((c.a - c.y).abs()),
    "L2": lambda c: c.weighted((c.a - c.y).square()),
    "MCXENT": cross_entropy,
    "MEAN_ABSOLUTE_ERROR": lambda c: c.averaged((c.a - c.y).abs()),
    "MEAN_ABSOLUTE_PERCENTAGE_ERROR": lambda c: c.averaged(100 * ((c.y - c.a) / c.y).abs()),
    "MEAN_SQUARED_LOGARITHMIC_ERROR": lambda c: c.averaged((c.a.log1p() - c.y.log1p()).square()),
    "MSE": lambda c: c.averaged((c.a - c.y).square()),
    "NEGATIVELOGLIKELIHOOD": cross_entropy,
    "RECONSTRUCTION_CROSSENTROPY": kl_divergence,
    "POISSON": lambda c: c.a - torch.xlogy(c.y, c.a),
    "SPARSE_MCXENT": cross_entropy,
    "SQUARED_HINGE": lambda c: (1 - c.y * c.a).relu().square(),
    "WASSERSTEIN": lambda c: c.averaged(c.y * c.a),
    "XENT": binary_cross_entropy,
}


class Loss(nn.Module):
    def __init__(self, config: configs.Loss) -> None:
        super().__init__()
        self.name = config.type
        self.options = config.options
        self.weights: tuple[float, ...] | None = self.options.pop("weights", None)

    def forward(
        self, z: Tensor, activation: Activation, labels: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        """The loss summed over the batch.

        `z` is [N, K]; `labels` is [N, K] or N class indices; `mask` is [N, 1] or [N, K].
        """
        # Mixed precision is for the products; logarithms need the full width.
        z = z.to(torch.promote_types(z.dtype, torch.float32))
        if mask is not None:
            mask = mask.reshape(len(z), -1)
            # DL4J masks z too, which under softmax reaches the other outputs.
            z = z * (mask != 0) if activation.name == "SOFTMAX" else z
        weights = None if self.weights is None else z.new_tensor(self.weights)
        compared = Comparison(z, activation(z), self.targets(labels, z), activation.name, weights)
        terms = TERMS[self.name](compared, **self.options)
        return (terms if mask is None else terms * mask).sum()

    def targets(self, labels: Tensor, z: Tensor) -> Tensor:
        """`labels` in the shape of `z`, with class indices spelled out as this loss needs them."""
        is_column = labels.shape in (z.shape[:1], (z.shape[0], 1))
        are_indices = self.name == "SPARSE_MCXENT" or not labels.is_floating_point()
        is_hinge = self.name.endswith("HINGE")
        if is_column and are_indices and z.shape[1] > 1:
            others = torch.full_like(z, -1.0 if is_hinge else 0.0)
            return others.scatter_(1, labels.reshape(-1, 1).long(), 1.0)
        if labels.shape != z.shape and not (is_column and z.shape[1] == 1):
            raise ConfigError(
                f"The labels have shape {list(labels.shape)} and the outputs {list(z.shape)}; "
                "give labels of that shape, or one integer class index for each row"
            )
        targets = labels.reshape(z.shape).to(z.dtype)
        return targets.masked_fill(targets == 0, -1) if is_hinge and are_indices else targets

    def extra_repr(self) -> str:
        return self.name
