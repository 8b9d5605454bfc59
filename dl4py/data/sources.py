"""Reading whatever a source is: a name, a path or a Python object."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch.utils.data import Dataset, TensorDataset

from dl4py.config.preprocessing import Column, Preprocessing
from dl4py.config.shapes import IMAGE
from dl4py.data.arrays import array_rows, array_splits, holds_arrays, read_array_file
from dl4py.data.datasets import TORCHVISION, dataset_splits, torchvision_splits, unzipped
from dl4py.data.folders import are_files, classes_by_folder, folder_splits, subfolders
from dl4py.data.images import as_pictures, image_rows, image_splits, mention_pairing
from dl4py.data.known import KNOWN, known_data_set
from dl4py.data.ports import Inlet, Outlet, ports_of
from dl4py.data.rows import NO_MASKS, Masks, Rows, Splits, from_arrays, with_labels
from dl4py.data.sequence_files import Files, with_label_files
from dl4py.data.sequences import (
    as_list,
    listed_rows,
    with_any_labels,
    with_placed_labels,
    without_padding,
)
from dl4py.data.settings import DataSettings, Reading
from dl4py.data.table_reader import TableReader
from dl4py.data.tables.roles import labels_of
from dl4py.errors import ConfigError, nearest, notice
from dl4py.formats.files import existing_file
from dl4py.nn import Network


def rows_to_predict(settings: DataSettings, saved: Preprocessing | None) -> Rows:
    splits = Reader.for_model(saved, settings).without_labels().read(settings.source)
    return splits.test or splits.train


def table_rows(path: Path) -> Rows:
    """A file of numbers, without labels."""
    table = Reader().table(path, str(path))
    if table is None:
        splits = Reader().read(path)
        return (splits.test or splits.train).loaded()
    return from_arrays(str(path), table.numbers(range(table.width)))


@dataclass(frozen=True)
class Reader(TableReader):
    """Reads for one input, and one output."""

    takes_whole_folders: bool = False
    """Whether a folder is just its files, whatever classes and splits its subfolders are."""

    @classmethod
    def for_model(cls, saved: Preprocessing | None, reading: Reading, width: int = 0) -> Self:
        """A model that names no columns takes `width` numbers, in order."""
        names = (saved and saved.feature_names) or (None,) * width
        columns = (saved and saved.columns) or _numeric_columns(names)
        if saved and saved.image_shape and not reading.image_shape:
            reading = reading.but(image_shape=saved.image_shape)
        if saved and saved.bgr:
            reading = reading.but(bgr=True)
        return cls(reading, columns or None, sequence_name=saved.sequence if saved else None)

    @classmethod
    def for_prediction(cls, net: Network, reading: Reading, position: int = 0) -> Self:
        inlet, saved = ports_of(net).inputs[position], net.preprocessing
        width = math.prod(inlet.shape or [0])
        reader = cls.for_model(saved and saved.of_input(position), _sized(reading, inlet), width)
        return replace(reader, inlet=inlet)

    @classmethod
    def for_training(cls, net: Network, reading: Reading, position: int = 0) -> Self:
        ports, saved = ports_of(net), net.preprocessing
        inlet, is_new = ports.inputs[position], not (saved or net.progress.fine_tuning.iteration)
        return replace(
            cls(_sized(reading, inlet)) if is_new else cls.for_prediction(net, reading, position),
            label_names=(saved and saved.label_names) or (),
            inlet=inlet,
            outlet=ports.outputs[0],
        )

    def following(self, train: Rows) -> Self:
        """The reader of the rows that go with `train`."""
        is_settled = self.columns and all(column.name for column in self.columns)
        return self if is_settled else replace(self, columns=train.columns or self.columns)

    def without_labels(self) -> Self:
        """A label, which the rows need not have, becomes one more column to leave out."""
        reading = self.reading.but(label=(), ignore=self.reading.ignore + self.reading.label)
        return replace(self, reading=reading, label_names=(), outlet=Outlet())

    def read(
        self, source: Any, labels: Any = None, name: str = "The data", masks: Masks = NO_MASKS
    ) -> Splits:
        """`labels` are an array, or the path of one. `name` is for a source that has none."""
        unlabelled = replace(self, reading=self.reading.but(label=()), label_names=())
        train, *others = (self if labels is None else unlabelled)._read(source, name)
        if labels is not None and (files := self._label_files(labels)):
            train = self._with_label_files(train, Path(source).expanduser(), files)
        elif labels is not None:
            train = self.labelled(train, labels)
        if self.reading.sequence is not None and self.inlet.is_sequence and not train.columns:
            raise ConfigError(f"{train.source} is no table, so name no column as its sequence")
        if self.inlet.image or not self.inlet.is_one_of_several:
            self._check_picture_settings(train)
        splits = (self.unmasked(train, masks), *others)
        return Splits._make(rows and replace(rows, white=self.reading.white) for rows in splits)

    def _check_picture_settings(self, rows: Rows) -> None:
        reading, image = self.reading, self.inlet.image
        if reading.white and not rows.image_shape:
            raise ConfigError(f"{rows.source} goes in as it is; `white` is for pictures only")
        if reading.bgr and image and not rows.bgr:
            notice(f"{rows.source} is no picture file, so it should be blue, green, red already.")
        if image and rows.image_shape and not (reading.image_shape or self.outlet.layer):
            notice(
                "The model takes pictures of any size, so they keep theirs. If it was trained "
                "on one size, pass that as --image-shape C,H,W (or set data.image_shape)."
            )

    def unmasked(self, rows: Rows, masks: Masks = NO_MASKS) -> Rows:
        """With only the steps, and the labels of steps or pixels, that count."""
        if masks.features is not None:
            rows = without_padding(rows, masks.features, self.inlet)
        return with_placed_labels(rows, self.inlet, self.outlet, masks.labels)

    def labelled(self, rows: Rows, labels: Any) -> Rows:
        """`labels` are an array, a table or the path of either."""
        rows = replace(rows, y=None, label_places=None)
        is_path, label = isinstance(labels, str | os.PathLike), self.reading.label
        header = Reading.model_construct(label=label)
        mention_pairing(rows, str(labels) if is_path else "the labels")
        if (is_path or label) and (table := TableReader(header).table(labels, "The labels")):
            named = self.label_names if all(map(table.named, self.label_names)) else ()
            y, names = labels_of(table, label or named, self.outlet.width)
            return replace(with_labels(rows, y), label_names=names if label or named else None)
        if label:
            raise ConfigError("The labels are given twice; remove data.label")
        if is_path and not holds_arrays(path := existing_file(labels)):
            raise ConfigError(f"{path} holds no labels; give a table, or a .npy or IDX file")
        labels = np.array(read_array_file(path)) if is_path else labels
        return with_any_labels(rows, labels, self.outlet)

    def _label_files(self, labels: Any) -> Files | None:
        path = Path(labels).expanduser() if isinstance(labels, str | os.PathLike) else None
        return Files.at(path) if path and self.inlet.is_sequence and are_files(path) else None

    def _with_label_files(self, rows: Rows, source: Path, labels: Files) -> Rows:
        paired = Files.at(source).partners_in(labels) if are_files(source) else labels
        return with_label_files(rows, paired, self.reading.label, self.outlet)

    def _read(self, source: Any, name: str) -> Splits:
        reading = self.reading
        if (table := self.table(source, name)) is not None:
            return Splits(self.rows_of(table))
        if self.keep and not (self.inlet.is_sequence and isinstance(source, str | os.PathLike)):
            raise ConfigError(f"{source} is no table, so it has no column to keep; remove --keep")
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            if holds_arrays(path) and not path.is_dir():
                ports = (self.inlet, self.outlet)
                return array_splits(existing_file(path), reading, ports, self.unmasked)
            if self.inlet.is_sequence and are_files(path) and not known_data_set(str(source)):
                if path.is_dir() and not self.takes_whole_folders:
                    return folder_splits(path, self._sequences)
                return Splits(self._sequences(path))
            load, name = self._loader(os.fspath(source)), os.fspath(source)
        elif isinstance(source, Dataset):
            load = partial(self._dataset, source, name)
        elif pictures := as_pictures(source):
            load = partial(self._listed_pictures, pictures, name)
        elif self.inlet.is_sequence and (items := as_list(source)):
            load = partial(self._listed, items, name)
        elif isinstance(source, np.memmap) or reading.picks_columns:
            return Splits(array_rows(name, np.asarray(source), None, reading))
        else:
            return Splits(from_arrays(name, self.inlet.as_rows(source)))
        if reading.picks_columns:
            raise ConfigError(
                f"{name} has labels of its own, and no columns to choose; "
                "remove data.label, data.ignore and data.categorical"
            )
        return load()

    def _listed(self, items: list[Any], name: str) -> Splits:
        return Splits(listed_rows(name, items, self.inlet))

    def _listed_pictures(self, pictures: list[Any], name: str) -> Splits:
        return Splits(image_rows(name, pictures, None, self.reading))

    def _dataset(self, dataset: Any, name: str) -> Splits:
        if self.inlet.is_sequence and not isinstance(dataset, TensorDataset):
            x, y = unzipped(dataset)
            if isinstance(x, list):
                return Splits(with_any_labels(listed_rows(name, x, self.inlet), y, self.outlet))
        return dataset_splits(name, dataset, self.reading)

    def _sequences(self, path: Path) -> Rows:
        inside = subfolders(path) if path.is_dir() else {}
        if inside.keys() == {"features", "labels"}:
            has_labels = self.outlet.layer is not None
            return self.read(inside["features"], inside["labels"] if has_labels else None).train
        files = Files.at(path)
        table = files.table(self.reading.header, self.expected_names)
        rows = self.rows_of(table)
        if rows.places and not rows.sequence:
            names = np.array(files.names)[table.part_of_row]
            rows = replace(rows, kept={"file": names, **(rows.kept or {})})
        if rows.y is None and self.outlet.layer:
            rows = with_labels(rows, classes_by_folder(files.folder, files.paths))
        return rows

    def _loader(self, source: str) -> Callable[[], Splits]:
        path = Path(source).expanduser()
        if load := known_data_set(source):
            return load
        if path.is_dir():
            return partial(image_splits, path, self.reading, not self.takes_whole_folders)
        if pictures := as_pictures(path):
            return partial(self._listed_pictures, pictures, source)
        if path.as_posix().startswith(TORCHVISION):
            return partial(torchvision_splits, path.as_posix(), self.reading)
        if are_files(path):
            raise ConfigError(f"{source} names sequences, which the network does not take")
        match = nearest(source, KNOWN)
        remedy = f"did you mean {match}?" if match else f"the data sets are {', '.join(KNOWN)}"
        raise ConfigError(f"{source} is neither a file nor a data set; {remedy}")


@lru_cache(maxsize=8)
def _numeric_columns(names: tuple[str | None, ...]) -> tuple[Column, ...]:
    return tuple(Column.model_construct(name=name) for name in names)


def _sized(reading: Reading, inlet: Inlet) -> Reading:
    """Pictures are brought to the size that the network takes, if it has one."""
    image = inlet.image
    if reading.image_shape or not (image and len(image) == IMAGE and all(image)):
        return reading
    shape = (image.features, *image.extent)
    return reading.but(image_shape=shape) if image.features in (1, 3) else reading
