"""Files that DL4J and its users published, and the data that they were run on."""

import functools
import gzip

import numpy as np
import torch

import dl4py
from tests.conformance.checker import as_array
from tests.shared import shared


def file(name):
    return shared(f"dl4j-files/{name}")


def array(name):
    return torch.tensor(dl4py.read_array(file(name)))


def error(ours, theirs):
    """The largest absolute difference."""
    ours, theirs = as_array(ours), as_array(theirs)
    assert ours.shape == theirs.shape
    return np.abs(ours - theirs).max()


def mnist(part, rows):
    def content(name, header_size):
        packed = shared(f"data/MNIST/raw/{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header_size)

    images = content("images-idx3", 16).reshape(-1, 784)
    return torch.tensor(images[rows]) / 255, torch.tensor(content("labels-idx1", 8)[rows]).long()


@functools.cache
def shuffled_mnist():
    """The first training rows, in the order of DL4J's iterator with the seed 12345."""
    order = _java_shuffle(60_000, 12345)[:960]
    assert order[:4] == [5310, 36545, 10388, 10768]
    return mnist("train", order)


def _java_shuffle(count, seed):
    """A backward Fisher-Yates pass, with the generator that java.util.Random specifies."""
    state, order = seed ^ 0x5DEECE66D, list(range(count))
    for bound in range(count, 1, -1):
        while True:
            state = (state * 0x5DEECE66D + 11) % 2**48
            bits = state >> 17
            drawn = bits % bound if bound & (bound - 1) else bound * bits >> 31
            if bits - bits % bound + bound <= 2**31:
                break
        order[bound - 1], order[drawn] = order[drawn], order[bound - 1]
    return order
