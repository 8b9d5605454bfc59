"""Small seeded minibatches, in any shape and in kinds that suit each loss."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

BATCH_ROWS = (6, 6, 6, 4)
PARTS = ("features", "labels", "mask", "feature_mask")
T = "T"  # the time axis in the shape of a Data

KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "large": lambda rng, shape: rng.normal(scale=12, size=shape),
    "zeros": lambda rng, shape: np.zeros(shape),
    "unit": lambda rng, shape: rng.uniform(0.05, 0.95, shape),
    "positive": lambda rng, shape: rng.uniform(0.5, 2, shape),
    "binary": lambda rng, shape: rng.randint(2, size=shape),
    "signs": lambda rng, shape: rng.choice([-1, 1], shape),
    "one_hot": lambda rng, shape: np.eye(shape[1])[rng.randint(shape[1], size=shape[0])],
    "indices": lambda rng, shape: rng.randint(shape[1], size=(shape[0], 1)),
    "simplex": lambda rng, shape: rng.dirichlet(np.ones(shape[1]), shape[0]),
    "rows": lambda rng, shape: rng.permutation(shape[0])[:, None] >= 2,
    "row_weights": lambda rng, shape: rng.uniform(0, 2, (shape[0], 1)),
    "entries": lambda rng, shape: rng.uniform(size=shape) < 0.7,
}


def draw(kind, rng, shape):
    return KINDS[kind](rng, shape).astype(float)


def _padded_after(rng, shape):
    """The first row is whole, the second has a single step, and the rest are in between."""
    rows, steps = shape
    lengths = np.r_[steps, 1, rng.randint(1, steps + 1, rows - 2)]
    return np.arange(steps) < lengths[:, None]


def _padded_around(rng, shape):
    rows = _padded_after(rng, shape)
    return np.array([np.roll(row, (~row).sum() // 2) for row in rows])


def _with_gaps(rng, shape):
    return (rng.uniform(size=shape) < 0.5) | np.eye(shape[1], dtype=bool)[np.arange(shape[0]) % 2]


# Masks of shape [N, T], named by where the padding is. No row is wholly masked.
TIME_MASKS = {
    "after": _padded_after,
    "before": lambda rng, shape: _padded_after(rng, shape)[:, ::-1],
    "around": _padded_around,
    "gaps": _with_gaps,
    "last_step": lambda rng, shape: np.diff(_padded_after(rng, shape), append=False),
}


@dataclass(frozen=True)
class Data:
    """One input or output of any rank, such as `Data((3, T), mask="after")`."""

    shape: tuple  # of one example
    kind: str | Callable = "normal"  # in KINDS, or a function of (rng, the batch's shape)
    # In TIME_MASKS, where two Data of one length get the same padding; or like `kind`.
    mask: str | Callable | None = None
    axis: int = 1  # of the batch, along which the classes of one_hot and simplex lie
    lengths: tuple = (5, 5, 3, 6)  # T in each minibatch of an epoch
    stacked: int = 1  # a factor on the number of rows

    def batch(self, number, rng, seed):
        """The values and the mask for one minibatch of the epoch."""
        rows, steps = BATCH_ROWS[number] * self.stacked, self.lengths[number]
        shape = (rows, *(steps if size == T else size for size in self.shape))
        values = self._draw(self.kind, rng, shape)
        if self.mask in TIME_MASKS:
            shared = np.random.RandomState([seed, number])
            return values, TIME_MASKS[self.mask](shared, (rows, steps)).astype(float)
        return values, self.mask and self._draw(self.mask, rng, shape)

    def _draw(self, kind, rng, shape):
        if callable(kind):
            return np.asarray(kind(rng, shape), float)
        if kind not in ("one_hot", "simplex"):
            return draw(kind, rng, shape)
        others = np.delete(shape, self.axis)
        rows = draw(kind, rng, (others.prod(), shape[self.axis]))
        return np.moveaxis(rows.reshape(*others, -1), -1, self.axis)


def tokens(count):
    """A kind: indices below `count`, for an embedding."""
    return lambda rng, shape: rng.randint(count, size=shape)


def _described(case):
    """A list of Data for the inputs, and one for the outputs."""
    parts = [(case.features, case.shape[0], None), (case.labels, case.shape[1], case.mask)]
    for part, columns, mask in parts:
        if isinstance(part, str):
            yield [Data((columns,), part, mask)]
        else:
            yield [part] if isinstance(part, Data) else part


def _packed(arrays):
    """One array as itself, several as a list, and None if there is nothing."""
    if all(array is None for array in arrays):
        return None
    return arrays[0] if len(arrays) == 1 else list(arrays)


def batches(case):
    """The same four minibatches, the last one short, for each of the case's epochs."""
    rng, epoch = np.random.RandomState(case.seed), []
    for number in range(len(BATCH_ROWS)):
        (x, feature_mask), (y, mask) = (
            zip(*(data.batch(number, rng, case.seed) for data in side), strict=True)
            for side in _described(case)
        )
        epoch.append(dict(zip(PARTS, map(_packed, (x, y, mask, feature_mask)), strict=True)))
    return [
        # Pretraining does not advance the network's epoch count.
        batch | {"epoch": case.phases[:i].count(None), "pretrain_layer": phase}
        for i, phase in enumerate(case.phases)
        for batch in epoch
    ]


def time_steps(case):
    """Pieces for rnnTimeStep, and then the first of them again, after the state is cleared."""
    rng, pieces = np.random.RandomState(case.seed), []
    inputs, _ = _described(case)
    for length in case.time_steps:
        xs = [replace(data, lengths=[length or 1]).batch(0, rng, 0)[0] for data in inputs]
        if length is None:
            pairs = zip(xs, inputs, strict=True)
            xs = [x.reshape(len(x), -1) if T in data.shape else x for x, data in pairs]
        pieces.append({"features": _packed(xs), "clear": False})
    return [*pieces, pieces[0] | {"clear": True}]
