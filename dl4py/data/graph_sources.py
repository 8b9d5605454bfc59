"""Reading for a whole network: which part of the data goes to which input and output."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, permutations, zip_longest
from typing import Any, NamedTuple, Self

import torch
from torch.utils.data import Dataset, TensorDataset

from dl4py.data.arrays import is_archive
from dl4py.data.datasets import unzipped
from dl4py.data.images import mention_pairing
from dl4py.data.ports import Outlet, Port, Ports, ports_of
from dl4py.data.rows import NO_MASKS, Masks, Rows, Splits
from dl4py.data.settings import SHARED, Reading, Routing
from dl4py.data.sources import Reader
from dl4py.data.tables.frame import is_frame
from dl4py.data.tables.table import Table
from dl4py.errors import ConfigError, suggest
from dl4py.nn import Network

_NO_ROUTING = Routing.model_construct()


class _Read(NamedTuple):
    reader: Reader
    splits: Splits
    shared: Any
    """The shared source, if the input came from that."""


@dataclass(frozen=True)
class NetworkReader:
    """A Reader for each input. The outputs' labels are read through one of these too."""

    net: Network
    ports: Ports
    readers: Sequence[Reader]
    labels: Sequence[tuple[Any, ...]]
    """Each output's columns."""
    is_training: bool

    @classmethod
    def of(cls, net: Network, reading: Reading, is_training: bool) -> Self:
        ports = ports_of(net)
        routing = reading if isinstance(reading, Routing) else _NO_ROUTING
        _check_names(routing.inputs, ports.inputs, "data.inputs")
        _check_names(routing.outputs, ports.outputs, "data.outputs")
        if reading.sequence is not None and not any(each.is_sequence for each in ports.inputs):
            raise ConfigError("The network takes no sequences; remove data.sequence")
        if reading.label and len(ports.outputs) > 1:
            raise ConfigError("The network has several outputs; name their labels in data.outputs")
        labels = [routing.label_of(outlet.name) or reading.label for outlet in ports.outputs]
        make = Reader.for_training if is_training else Reader.for_prediction
        readers = [
            make(net, routing.reading_of(inlet.name, reading).but(label=labels[0]), position)
            for position, inlet in enumerate(ports.inputs)
        ]
        return cls(net, ports, readers, labels, is_training)

    def following(self, train: Rows) -> Self:
        """The reader of the rows that go with `train`."""
        readers = [each.following(train.slot(i)) for i, each in enumerate(self.readers)]
        return replace(self, readers=readers)

    def keeping(self, columns: Sequence[str]) -> Self:
        """For a table of predictions: every file of a folder, and the text of these columns."""
        readers = [replace(each, keep=columns, takes_whole_folders=True) for each in self.readers]
        return replace(self, readers=readers)

    def inputs(self, source: Any, mask: Any = None) -> Rows:
        """Every row of a source, or its own test rows if it has any."""
        splits = self.read(source, None, "The input", Masks(None, mask))
        return splits.test or splits.train

    def batch(self, name: str, x: Any, y: Any = None, *masks: Any) -> Rows:
        """One of a stream's."""
        if not self.is_training:
            return self.read(x, None, name, Masks(None, *masks[1:])).train
        return self.read(x, y, name, Masks(*masks)).train

    def read(self, source: Any, labels: Any, name: str, masks: Masks = NO_MASKS) -> Splits:
        """Where there are several inputs or outputs, each argument may have a part for each."""
        ports = self.ports
        if isinstance(source, Dataset) and ports.are_several:
            source, labels = self._parts_of(source, labels)
        sources = _for_each(source, ports.inputs, name, shares=True)
        labels = _for_each(labels, ports.outputs, f"The labels of {name}", shares=True)
        of_features = _for_each(masks.features, ports.inputs, "The feature mask")
        of_labels = _for_each(masks.labels, ports.outputs, "The label mask")
        for inlet, own in zip(ports.inputs, sources, strict=True):
            if own is None:
                raise ConfigError(f"{name} has nothing for the input {inlet.name!r}; add it")
        if not ports.are_several:
            reader = self.readers[0] if self.is_training else self.readers[0].without_labels()
            return reader.read(sources[0], labels[0], name, Masks(*of_labels, *of_features))

        shared = source.get(SHARED) if isinstance(source, Mapping) else source
        table = self.readers[0].table(shared, name) if _is_file(shared) else None
        inputs = []
        for position, (inlet, own) in enumerate(zip(ports.inputs, sources, strict=True)):
            reader = self._for_input(position, is_sharing=own is shared)
            own = (table or own) if own is shared else own
            called = f"{name}[{inlet.name!r}]" if inlet.is_one_of_several else name
            splits = reader.read(own, None, called, Masks(None, of_features[position]))
            inputs.append(_Read(reader, splits, own if sources[position] is shared else None))
        outputs = [
            self._labels(position, inputs, table or shared, labels[position], of_labels[position])
            for position in range(len(ports.outputs) if self.is_training else 0)
        ]
        features = [each.splits for each in inputs]
        for one, other in permutations(features, 2):
            mention_pairing(one.train, other.train.source)
        return Splits._make(_joined(features, outputs, split) for split in range(3))

    def _parts_of(self, dataset: Any, labels: Any) -> tuple[Any, Any]:
        if isinstance(dataset, TensorDataset):
            raise ConfigError("Give a graph the tensors themselves, in tuples, as x and y")
        x, y = unzipped(dataset, len(self.ports.inputs) > 1, len(self.ports.outputs) > 1)
        return x, y if self.is_training and labels is None else labels

    def _for_input(self, position: int, is_sharing: bool) -> Reader:
        """One that names no columns of the shared table takes those that nothing else claims."""
        reader = self.readers[position]
        reading = reader.reading.but(label=(), in_memory=True)
        if is_sharing and not reading.columns:
            claimed = chain(*(each.reading.columns for each in self.readers), *self.labels)
            reading = reading.but(ignore=(*reading.ignore, *claimed))
        keep = reader.keep if is_sharing else ()
        return replace(reader, reading=reading, keep=keep, label_names=(), outlet=Outlet())

    def _labels(
        self, position: int, inputs: Sequence[_Read], shared: Any, given: Any, mask: Any
    ) -> Splits | None:
        """An output's labels, on the rows of the input that they go with."""
        outlet, saved = self.ports.outputs[position], self.net.preprocessing
        sharing = next((each for each in inputs if each.shared is not None), inputs[0])
        reader, splits, own = sharing if outlet.follows is None else inputs[outlet.follows]
        reader = replace(
            reader,
            reading=reader.reading.but(label=self.labels[position]),
            label_names=(saved and saved.of_output(position).label_names) or (),
            outlet=outlet,
        )
        is_named = reader.reading.label or reader.label_names or is_archive(shared)
        if given is None and is_named and _is_file(shared):
            if own is not None:
                return reader.read(own)
            given = shared
        if given is None:
            return splits if outlet.mirrors is None else None
        return Splits(reader.unmasked(reader.labelled(splits.train, given), Masks(mask)))


def _is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike | Table) or is_frame(source)


def _check_names(given: Mapping[Any, Any], ports: Sequence[Port], what: str) -> None:
    names = [port.name for port in ports]
    for key in given:
        if key is not SHARED and key not in names:
            raise ConfigError(f"{what}: the network has no {key!r}; {suggest(str(key), names)}")


def _for_each(given: Any, ports: Sequence[Port], what: str, shares: bool = False) -> list[Any]:
    """From a dict by name, a tuple in order, or with `shares`, one file or table for all."""
    if isinstance(given, Mapping):
        _check_names(given, ports, what)
        return [given.get(port.name, given.get(SHARED)) for port in ports]
    if given is None or len(ports) == 1 or (shares and _is_file(given)):
        return [given] * len(ports)
    if not isinstance(given, tuple | list) or len(given) != len(ports):
        names = ", ".join(port.name for port in ports)
        raise ConfigError(f"{what} should have a part for each of {names}; give a tuple or a dict")
    return list(given)


def _joined(inputs: Sequence[Splits], outputs: Sequence[Splits | None], split: int) -> Rows | None:
    """Each input's features, with the labels of the output of the same position."""
    first = next(filter(None, (splits[split] for splits in inputs)), None)
    if first is None:
        return None
    for splits in filter(None, [*inputs, *outputs]):
        if (count := len(splits[split] or ())) != len(first):
            raise ConfigError(
                f"{splits.train.source} has {count} {Splits._fields[split]} rows, and "
                f"{first.source} has {len(first)}; give each input and output the same rows"
            )
    empty = Rows(first.source, torch.empty(len(first), 0))
    x, y = ([(each and each[split]) or empty for each in side] for side in (inputs, outputs))
    slots = [rows.with_labels_of(other) for rows, other in zip_longest(x, y, fillvalue=empty)]
    return replace(slots[0], others=tuple(slots[1:]))
