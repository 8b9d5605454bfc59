"""Scaled data, and the minibatches made of it. Each is padded to its own longest sequence."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dl4py.data.batches import SlicedBatches
from dl4py.data.places import Places
from dl4py.data.ports import Outlet, Port
from dl4py.errors import ConfigError
from dl4py.optim.batch import Batch


class Values(NamedTuple):
    """Those of one input or output: in its layout, or with `places`, a row for each of these."""

    values: Tensor
    port: Port
    places: Places | None = None

    @property
    def needs_mask(self) -> bool:
        return not (self.places is None or self.places.are_full)

    def padded(self, picks: Any, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        """Some of the rows, or with None all of them, and their mask."""
        values, places = self.values, self.places
        if places is None:
            return values if picks is None else values[picks], None
        if picks is not None:
            places, positions = places.take(picks)
            values = values[positions]
        padded = places.padded(values)
        padded = self.port.from_places(padded).contiguous() if values.ndim > 1 else padded
        return padded, places.real.to(dtype) if self.needs_mask else None


class Prepared(NamedTuple):
    inputs: Sequence[Values]
    dtype: torch.dtype
    labels: Sequence[Values] = ()
    copies_input: bool = False
    """Whether the one input is the label too."""

    @property
    def rows(self) -> int:
        first = self.inputs[0]
        return len(first.places or first.values)

    @property
    def is_ragged(self) -> bool:
        """Whether minibatches may differ in length."""
        every = [each.places for each in self.inputs if each.places]
        return any(not (places.are_full or places.is_given) for places in every)

    def batch(self, picks: Any = None) -> Batch:
        x, feature_mask = self._padded(self.inputs, picks)
        y, mask = self._padded(self.labels, picks) if self.labels else (None, None)
        return Batch(x, y, feature_mask if self.copies_input else mask, feature_mask)

    def _padded(self, parts: Sequence[Values], picks: Any) -> tuple[Any, Any]:
        if len(parts) == 1:
            return parts[0].padded(picks, self.dtype)
        tensors, masks = zip(*(part.padded(picks, self.dtype) for part in parts), strict=True)
        return tensors, masks if any(mask is not None for mask in masks) else None


class PaddedBatches:
    def __init__(self, prepared: Prepared, size: int, shuffle: bool) -> None:
        self.prepared = prepared
        self._picks = SlicedBatches(Batch(torch.arange(prepared.rows)), size, shuffle)
        self.count = self._picks.count

    def epoch(self, seed: int) -> Iterator[Batch]:
        return (self.prepared.batch(picks.x) for picks in self._picks.epoch(seed))


def output_places(outlet: Outlet, inputs: Sequence[Values]) -> Places | None:
    """The real steps of an output that gives sequences."""
    if outlet.follows is None:
        return None
    x, inlet, places = inputs[outlet.follows]
    return steps_after(outlet, places or Places.filling(inlet.by_place(x).shape[:2]))


def steps_after(outlet: Outlet, arriving: Places) -> Places:
    """A window that reaches into the padding gives no real step."""
    if not outlet.resizers:
        return arriving
    real = arriving.real
    ends = arriving.last_only().real.byte().argmax(1) + 1
    lengths = outlet.lengths_for(torch.cat([ends, torch.tensor([real.shape[1]])]))
    if lengths.min() < 1:
        raise ConfigError(
            f"A sequence of {ends.min()} steps is too short for the network's windows; "
            "leave it out, or use convolutionMode: Same"
        )
    return Places(Places.of_lengths(lengths).real[:-1], arriving.is_given)
