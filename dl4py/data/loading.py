"""From the `data` block to training, validation and test rows."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch.utils.data import DataLoader, IterableDataset

from dl4py.config.preprocessing import Preprocessing, Split
from dl4py.data.graph_sources import NetworkReader
from dl4py.data.known import known_data_set
from dl4py.data.labels import classifies, ignores_labels
from dl4py.data.ports import ports_of
from dl4py.data.preparation import require_labels
from dl4py.data.rows import CPU, Rows, Splits
from dl4py.data.settings import DEFAULT_BATCH_SIZE, DEFAULT_TEST_FRACTION, DataSettings
from dl4py.data.splitting import hold_out
from dl4py.data.streams import LoaderRows
from dl4py.errors import ConfigError, notice
from dl4py.nn import Network
from dl4py.optim.seeding import borrowed_generator, reseed

Part = Rows | LoaderRows
Parts = dict[str, Part | None]


def as_stream(
    source: Any, name: str, batch_size: int | None, reader: NetworkReader
) -> LoaderRows | None:
    """A source that can only be gone through from its start, if it is one."""
    if isinstance(source, IterableDataset):
        source = DataLoader(source, batch_size or DEFAULT_BATCH_SIZE)
    return LoaderRows(source, name, reader.batch) if isinstance(source, DataLoader) else None


def may_have_splits(source: Any) -> bool:
    """Whether a source is of a kind that can bring validation rows of its own."""
    if isinstance(source, dict):
        return any(map(may_have_splits, source.values()))
    path = Path(source).expanduser() if isinstance(source, str) else None
    return bool(path and (path.is_dir() or path.suffix.lower() == ".npz"))


def load_parts(settings: DataSettings, net: Network, only_testing: bool = False) -> Parts:
    """The "train", "validation" and "test" rows."""
    settings = settings.gathered()
    if only_testing and net.preprocessing:
        settings = _less_training(settings, net.preprocessing)
    reader = NetworkReader.of(net, settings, is_training=True)
    parts: Parts = dict.fromkeys(("train", "validation", "test"))
    if stream := as_stream(settings.source, "data.source", settings.batch_size, reader):
        parts["train"] = stream
    elif settings.source is not None:
        splits = reader.read(settings.source, settings.label_source, "data.source")
        parts.update(_without_unlabelled_test(net, splits)._asdict())
        reader = reader.following(splits.train)
    for name in ("validation", "test"):
        key, labels = f"{name}_source", getattr(settings, f"{name}_label_source")
        if (source := getattr(settings, key)) is not None:
            if stream := as_stream(source, f"data.{key}", settings.batch_size, reader):
                parts[name] = stream
            else:
                splits = reader.read(source, labels, f"data.{key}")
                parts[name] = rows = getattr(splits, name) or splits.test or splits.train
                require_labels(net, rows)  # before the training, and not after it
        if (part := parts[name]) and settings.holds_out(name):
            raise ConfigError(
                f"{part.source} supplies the {name} rows; remove data.{name}_fraction"
            )

    train = parts["train"]
    if isinstance(train, Rows):
        is_open = only_testing and not (parts["test"] or settings.holds_out("test"))
        if is_open:
            parts = _for_testing(settings, net, train)
        else:
            parts = _split(_without_leaks(settings, net, parts), net, parts)
    elif train and (settings.test_fraction or settings.validation_fraction):
        raise ConfigError(
            "A stream of batches cannot be split; give data.test_source or data.validation_source"
        )
    return _without_unused_labels(settings, net, parts)


def _without_unlabelled_test(net: Network, splits: Splits) -> Splits:
    """Competitions give test rows without their answers."""
    train, _, test = splits
    if not test or test.y is not None or train.y is None or ports_of(net).outputs[0].mirrors == 0:
        return splits
    notice(f"{test.source} has no labels, so it is left out; `dl4py predict` answers for it.")
    return splits._replace(test=None)


def _less_training(settings: DataSettings, saved: Preprocessing) -> DataSettings:
    """A run file without what concerned only the training of its model."""
    if settings.test_source is not None:
        if isinstance(settings.test_source, str) and settings.source is not None:
            notice(f"{settings.test_source} is tested; data.test_source chooses another file.")
        return settings.but(source=None, validation_source=None, test_fraction=None)
    if settings.test_fraction in (0, *(split.test_fraction for split in saved.splits or ())):
        return settings.but(test_fraction=None)
    return settings


def _for_testing(settings: DataSettings, net: Network, rows: Rows) -> Parts:
    """The rows that the model's training held out or, of data that it never saw, all of them."""
    parts: Parts = {"train": rows, "validation": None, "test": None}
    saved = (net.preprocessing and net.preprocessing.splits) or ()
    fingerprint = _fingerprint(rows)
    if split := next((each for each in saved[::-1] if each.fingerprint == fingerprint), None):
        notice(f"The model was trained on {rows.source}, so the rows held out then are tested.")
        return _split(settings.but(test_fraction=split.test_fraction, seed=split.seed), net, parts)
    if isinstance(settings.source, str) and known_data_set(settings.source):
        return _split(settings, net, parts)
    notice(f"All {len(rows):,} rows of {rows.source} are tested.")
    return parts | {"train": None, "test": rows}


def _fingerprint(rows: Rows) -> str:
    with borrowed_generator(CPU):
        reseed(CPU, 0)  # A Dataset's transforms may be random.
        first = rows.take(slice(100)).loaded().x.cpu().float().nan_to_num()
    return f"{len(rows)}:{zlib.crc32(first.numpy().tobytes()):08x}"


def _split(settings: DataSettings, net: Network, parts: Parts) -> Parts:
    train, validation, test = parts.values()
    assert isinstance(train, Rows)
    stratified = classifies(ports_of(net).outputs[0], train)
    if not test:
        share = DEFAULT_TEST_FRACTION if settings.test_fraction is None else settings.test_fraction
        if share:
            made = {
                "fingerprint": _fingerprint(train),
                "testFraction": share,
                "seed": settings.seed,
            }
            train = replace(train, split=Split.of(made))
        train, test = hold_out(train, share, stratified, settings.seed)
    if not validation:
        train, validation = hold_out(train, settings.validation_fraction, stratified, settings.seed)
    return {"train": train, "validation": validation, "test": test}


def _without_leaks(settings: DataSettings, net: Network, parts: Parts) -> DataSettings:
    """A model that was trained before may have seen any row but those that it held out then."""
    rows, earlier = parts["train"], net.preprocessing and net.preprocessing.splits
    if not (earlier and isinstance(rows, Rows)) or parts["test"] or settings.test_fraction == 0:
        return settings
    fingerprint = _fingerprint(rows)
    same = next((split for split in earlier[::-1] if split.fingerprint == fingerprint), None)
    if settings.test_fraction is None and same:
        return settings.but(test_fraction=same.test_fraction, seed=same.seed)
    if settings.test_fraction is None:
        notice(
            f"The model may have seen rows of {rows.source}, so none is held out for testing; "
            "give new rows in data.test_source, or set data.test_fraction if all these are new."
        )
        return settings.but(test_fraction=0.0)
    if not same or (same.test_fraction, same.seed) != (settings.test_fraction, settings.seed):
        notice(f"The test figures flatter the model if it has seen rows of {rows.source} before.")
    return settings


def _without_unused_labels(settings: DataSettings, net: Network, parts: Parts) -> Parts:
    first = next(filter(None, parts.values()))
    ports = ports_of(net)
    if ports.are_several or not isinstance(first, Rows):
        return parts
    if not ignores_labels(ports.outputs[0], first, net.preprocessing):
        return parts
    if settings.label and net.config.output_layer:
        notice("The network has as many outputs as inputs, so it learns them, and not the label.")
    return {
        name: replace(part, y=None, label_names=None, label_places=None)
        if isinstance(part, Rows)
        else part
        for name, part in parts.items()
    }
