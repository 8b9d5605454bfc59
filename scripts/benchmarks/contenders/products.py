"""The matrix products that an epoch needs, and nothing else: the limit for dense arithmetic."""

import timeit
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional as F

from benchmarks.task import Clock, Task

# A product of [rows, inner] and [inner, columns].
Sizes = tuple[int, int, int]


def multiply(task: Task, clock: Clock) -> None:
    replace(task, updater=replace(task.updater, searches_line=False)).require_dense()
    clock.notes.append("each by the faster of `torch.mm` and oneDNN, in its fastest layout")
    if task.updater.searches_line:
        clock.notes.append("a line search counts as one more forward pass, its least")
    products = [_ways(*sizes)[_fastest(sizes)] for sizes in _needed(task)]
    steps = len(np.load(task.path("x.npy"), mmap_mode="r")) // task.batch
    for _ in clock.laps():
        for _ in range(steps):
            for product in products:
                product()


def _needed(task: Task) -> Iterator[Sizes]:
    batch = task.batch
    for index, layer in enumerate(task.layers):
        up, down = (batch, layer.n_in, layer.n_out), (batch, layer.n_out, layer.n_in)
        if task.is_rbm:
            yield from (up, down, up, (layer.n_out, 2 * batch, layer.n_in))
        else:
            yield from (up, (layer.n_out, batch, layer.n_in))
            # Nothing needs the gradient of the first layer's input.
            yield from [down] if index else ()
            yield from [up] if task.updater.searches_line else ()


@cache
def _fastest(sizes: Sizes) -> int:
    ways = _ways(*sizes)
    seconds = [[timeit.timeit(way, number=1) for way in ways] for _ in range(6)]
    return int(np.min(seconds, axis=0).argmin())


def _ways(rows: int, inner: int, columns: int) -> list[Callable[[], Any]]:
    left, out = torch.rand(rows, inner), torch.empty(rows, columns)
    rights = (torch.rand(inner, columns), torch.rand(columns, inner).T)
    ways: list[Callable[[], Any]] = [partial(torch.mm, left, right, out=out) for right in rights]
    if torch.backends.mkldnn.is_available():
        # oneDNN takes no output to write into.
        operands = (left.to_mkldnn(), rights[1].T.to_mkldnn())
        ways += [partial(F.linear, *operands), partial(F.linear, *operands[::-1])]
    return ways
