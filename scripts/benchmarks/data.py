"""The rows that jobs run on: MNIST, and tables drawn at random with something in them to learn."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from benchmarks.task import Array

TEST_ROWS = 1000
MNIST_ROWS = 60_000
FACTORS = 8


class Data(NamedTuple):
    x: Array
    y: Array | None
    test_x: Array
    test_y: Array | None


# Given a number of rows, the shape of one, and the number of outputs.
Source = Callable[[int, tuple[int, ...], int], Data]


def mnist(rows: int, shape: tuple[int, ...], outputs: int) -> Data:
    """As a sequence, an image has a step for each column. Other networks take it flat."""
    x, y, test_x, test_y = _all_of_mnist()
    shape = shape if len(shape) == 2 else (784,)
    test = test_x[:TEST_ROWS].reshape(-1, *shape), test_y[:TEST_ROWS]
    return Data(x[:rows].reshape(-1, *shape), y[:rows], *test)


@cache
def _all_of_mnist() -> tuple[Array, ...]:
    from dl4py.data.known import KNOWN

    train, _, test = KNOWN["mnist"]()
    assert test
    return tuple(np.asarray(part) for part in (train.x, train.y, test.x, test.y))


def _table(target: str, rows: int, shape: tuple[int, ...], outputs: int) -> Data:
    """Standardized columns, none of them ever zero, that mix a few hidden factors with noise."""
    random = np.random.default_rng(0)
    factors = random.standard_normal((rows + TEST_ROWS, FACTORS))
    x = factors @ random.standard_normal((FACTORS, *shape))
    x += random.standard_normal(x.shape)
    x /= x.std(0)
    y = np.tanh(factors) @ random.standard_normal((FACTORS, outputs))
    y = y.argmax(1) if target == "classes" else (y / y.std(0)).astype(np.float32)
    x = (1 / (1 + np.exp(-2 * x)) if target == "none" else x).astype(np.float32)
    return Data(x[:rows], y[:rows], x[rows:], y[rows:])


table_of_classes = partial(_table, "classes")
table_of_numbers = partial(_table, "numbers")
table_from_0_to_1 = partial(_table, "none")
