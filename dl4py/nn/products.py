"""Matrix products, each by the kernel that is fastest for its shape on this CPU.

The choice depends on shapes and hardware and never on timing, so a run repeats to the bit. Outside
`tuned_products` a layer calls `F.linear`, which every transform and exporter of torch knows.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_compiling
from torch.nn import functional as F

# oneDNN takes longer to set up than MKL does, which pays off from this many multiplications.
ONEDNN_FROM = 2_000_000
_NARROW = range(5, 16)
_LARGE = 50_000

_is_tuned = ContextVar("is_tuned", default=False)


def _prefers_onednn() -> bool:
    """MKL leaves AVX-512 unused on AMD's processors, where oneDNN does not."""
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    name = capabilities.get("cpu_name", "")
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_wide and "AMD" in name and hasattr(torch.ops.mkldnn, "_linear_pointwise")


PREFERS_ONEDNN = _prefers_onednn()


@contextmanager
def tuned_products() -> Iterator[None]:
    token = _is_tuned.set(True)
    try:
        yield
    finally:
        _is_tuned.reset(token)


def is_tuned() -> bool:
    return not is_compiling() and _is_tuned.get()


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x·weightᵀ + bias, as `F.linear`."""
    if is_compiling() or not (_is_tuned.get() and x.shape[0] > 1 and _is_plain(x, weight)):
        return F.linear(x, weight, bias)
    if torch.is_grad_enabled():
        return _Linear.apply(x, weight, bias)
    return _linear(x, weight, bias)


def _is_plain(x: Tensor, weight: Tensor) -> bool:
    is_float = x.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return x.ndim == 2 and x.is_cpu and is_float


def add_product(target: Tensor, left: Tensor, right: Tensor, factor: float) -> None:
    """target += factor · left·right"""
    if _is_plain(left, right) and _suits_onednn(len(left), len(right), right.shape[1]):
        target.add_(_linear(left, right.T), alpha=factor)
    else:
        target.addmm_(left, right, alpha=factor)


def _suits_onednn(rows: int, depth: int, columns: int) -> bool:
    return PREFERS_ONEDNN and min(rows, columns) > 1 and rows * depth * columns >= ONEDNN_FROM


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    (rows, depth), columns = x.shape, weight.shape[0]
    is_outer = bias is None and not x.is_contiguous()
    # MKL gives a narrow result one thread and a poor kernel. Halved, it gets two and a good one.
    if not _suits_onednn(rows, depth, columns):
        if columns in _NARROW and depth >= 128 and _has_halves(rows) and x.is_contiguous():
            return _plus(weight.expand(2, -1, -1).bmm(x.view(2, -1, depth).mT).mT, bias)
        if rows in _NARROW and columns >= 512 and _has_halves(depth) and is_outer:
            return x.T.unflatten(0, (2, -1)).mT.bmm(weight.T.unflatten(0, (2, -1))).sum(0)
    # Both libraries repack the second factor, which with few rows takes as long as the product.
    can_swap = rows <= 32 and weight.is_contiguous() if PREFERS_ONEDNN else rows <= 128
    has_few_rows = 4 <= rows <= min(depth, columns) // 4 and depth * columns >= _LARGE
    if can_swap and has_few_rows and x.is_contiguous():
        return _plus(_product(weight, x).T, bias)
    return _product(x, weight, bias)


def _has_halves(size: int) -> bool:
    return size >= 32 and not size % 2


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if _suits_onednn(x.shape[0], x.shape[1], weight.shape[0]):
        # It would misread a bias that has gaps.
        bias = None if bias is None else bias.contiguous()
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    # MKL clears a large result slowly before it adds to it, which shows if there is little to add.
    if bias is None and x.shape[0] * weight.shape[0] >= _LARGE:
        return x.new_zeros(x.shape[0], weight.shape[0]).addmm_(x, weight.T)
    return F.linear(x, weight, bias)


def _plus(parts: Tensor, bias: Tensor | None) -> Tensor:
    """The sum as one contiguous matrix. A view of one could not be overwritten by an activation."""
    result = parts.new_empty(parts.shape[:-1].numel(), parts.shape[-1])
    torch.add(parts, 0 if bias is None else bias, out=result.view(parts.shape))
    return result


class _Linear(torch.autograd.Function):
    """oneDNN's operator has no derivative, and the backward products need their own choices."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _linear(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), needed = ctx.saved_tensors, ctx.needs_input_grad
        # Gradients are enabled here if this pass is itself to be differentiated.
        product = F.linear if torch.is_grad_enabled() else _linear
        return (
            product(upstream, weight.T) if needed[0] else None,
            product(upstream.T, x.T) if needed[1] else None,
            upstream.sum(0) if needed[2] else None,
        )
