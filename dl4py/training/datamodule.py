"""The Lightning data module."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from pytorch_lightning import LightningDataModule

from dl4py.config import Mistakes
from dl4py.config.solvers import Traingdx
from dl4py.data.batches import Batches, SlicedBatches, StoredBatches, on_device
from dl4py.data.graph_sources import NetworkReader
from dl4py.data.loading import Part, Parts, as_stream, load_parts, may_have_splits
from dl4py.data.padding import PaddedBatches, Prepared
from dl4py.data.prediction import rows_at_once
from dl4py.data.preparation import UNPROCESSED, prepared, prepared_inputs, require_labels
from dl4py.data.rows import Rows
from dl4py.data.scaling import fit_preprocessing
from dl4py.data.settings import DEFAULT_BATCH_SIZE, DataSettings, Feeding, Routing
from dl4py.data.streams import LoaderBatches, LoaderRows
from dl4py.errors import ConfigError
from dl4py.nn import Network
from dl4py.optim.batch import Batch
from dl4py.optim.phases import FineTuning
from dl4py.optim.seeding import borrowed_generator
from dl4py.training.blocks import Steps, block_size, is_everything
from dl4py.training.module import NetworkModule

EVALUATION_BATCH_SIZE = 1000
# Data that takes more of a GPU's memory than this share goes over batch by batch.
GPU_SHARE = 0.25


class Feeder(LightningDataModule):
    """Serves rows to the Trainer's NetworkModule, through the preprocessing of its network.

    It waits until rows are asked for, because only then has a checkpoint been restored.
    """

    def __init__(
        self, feeding: Feeding, routing: Routing, train: Part | None, validation: Part | None
    ) -> None:
        super().__init__()
        self.feeding, self.routing = feeding, routing
        self._parts = {"train": train, "validation": validation}
        self._prepared_for: Network | None = None

    @property
    def module(self) -> NetworkModule:
        module = self.trainer and self.trainer.lightning_module
        if not isinstance(module, NetworkModule):
            raise ConfigError(
                "This data module serves a dl4py.NetworkModule; give both to a Trainer"
            )
        return module

    def part(self, name: str) -> Part | None:
        return self._parts.get(name)

    def train_dataloader(self) -> Steps:
        module, rows = self.module, self.part("train")
        size = self.feeding.batch_size
        if isinstance(module.net.config.optimization_algo, Traingdx) and isinstance(rows, Rows):
            if size and size < len(rows):
                raise ConfigError("TRAINGDX trains on all rows at once; remove the batch_size")
            size = len(rows)
        batches = self._batches("train", size or DEFAULT_BATCH_SIZE, self.feeding.shuffle)
        # Lightning would compare the number of blocks with an interval that counts updates.
        warnings.filterwarnings("ignore", "The number of training batches .* is smaller than")
        return Steps(batches, block_size(module.trainer), lambda: module.run.phase.shuffling_seed())

    def val_dataloader(self) -> Steps:
        trainer = self.module.trainer
        return self._for_evaluation("validation", trainer.limit_val_batches)

    def setup(self, stage: str) -> None:
        trainer = self.module.trainer
        self._prepared_for = None
        self._validation_limit = trainer.limit_val_batches
        if stage == "fit" and not self.has_validation:
            # The one way to have no validation loader that Lightning does not warn about.
            trainer.limit_val_batches = 0

    def teardown(self, stage: str) -> None:
        self.module.trainer.limit_val_batches = self._validation_limit

    @property
    def has_validation(self) -> bool:
        return self._parts["validation"] is not None

    def _for_evaluation(self, name: str, limit: object) -> Steps:
        """Large batches are quicker, unless somebody counts them."""
        size, rows = self.feeding.batch_size or DEFAULT_BATCH_SIZE, self.part(name)
        if isinstance(rows, Rows) and is_everything(limit):
            size = max(size, rows_at_once(rows, EVALUATION_BATCH_SIZE))
        return Steps(self._batches(name, size, shuffle=False), 1, lambda: 0)

    def _batches(self, name: str, size: int, shuffle: bool) -> Batches:
        net, rows = self.module.net, self.part(name)
        if rows is None:
            key = "source" if name == "train" else f"{name}_fraction or data.{name}_source"
            raise ConfigError(f"There are no {name} rows; set data.{key}")
        if isinstance(rows, Rows):
            require_labels(net, rows)
        if self._prepared_for is not net:
            self._fit_preprocessing(net, rows)
            self._prepared_for = net
        return _cut(rows, partial(prepared, net), size, shuffle, self.module.device)

    def _fit_preprocessing(self, net: Network, fallback: Part) -> None:
        """With no training rows no scaling can be fitted, but the classes may still need names."""
        rows, wanted = self.part("train"), self.feeding.normalize
        if rows is None and net.preprocessing is None:
            if wanted and wanted.type != "none":
                raise ConfigError(
                    "The model has no scaling, and there are no training rows to fit one on; "
                    "give them in data.source and the others in data.test_source"
                )
            net.preprocessing = UNPROCESSED
        rows = rows or fallback
        if isinstance(rows, LoaderRows) and rows is self.part("train"):
            rows.seed = FineTuning(net).shuffling_seed()
        with borrowed_generator(torch.device("cpu")):
            parts = [rows] if isinstance(rows, Rows) else rows
            fit_preprocessing(net, parts, wanted, self.routing.scalings)


def _cut(
    rows: Part, prepare: Callable[[Rows], Prepared], size: int, shuffle: bool, device: torch.device
) -> Batches:
    def as_batch(part: Rows) -> Batch:
        return prepare(part).batch()

    if isinstance(rows, LoaderRows):
        return LoaderBatches(rows, as_batch)
    if rows.store:
        return StoredBatches(rows, as_batch, size, shuffle)
    if (everything := prepare(rows)).is_ragged:
        return PaddedBatches(everything, size, shuffle)
    return SlicedBatches(_near(everything.batch(), device), size, shuffle)


def _near(batch: Batch, device: torch.device) -> Batch:
    if device.type == "cuda":
        room = GPU_SHARE * torch.cuda.get_device_properties(device).total_memory
        size = sum(tensor.nbytes for tensor in batch.tensors())
        return on_device(batch, device) if size < room else batch
    return batch


class DataModule(Feeder):
    """Data from any source: split, encoded, scaled, and cut into batches.

    Args:
        source: mnist, fashion-mnist, digits, iris or torchvision/NAME; the path of a table, an
            array file, or a folder of pictures or sequences; or a pandas table, a Dataset or a
            DataLoader.
        label: A table's label column, by name or position from 0; or a list of target columns.
        header: Whether a table's first row names its columns. By default its content decides.
        test_source: Separate test rows.
        test_fraction: The share of rows held out for testing: 0.2 unless there are test rows.
        validation_fraction: The share of the remaining rows held out for validation.
        seed: Decides which rows are held out.
        normalize: none, standardize or minmax, fitted on the training rows.
        batch_size: Rows for each update: 100, or all of them for TRAINGDX.
        shuffle: Whether each epoch takes the rows in a new order.
        validation_source: Separate validation rows.
        ignore: Columns that are no input.
        categorical: Columns to take for categories, beside those that hold text.
        missing: mean fills a missing number with the training rows' mean; refuse stops at it.
        label_source: A file with the labels of source.
        validation_label_source: A file with the labels of validation_source.
        test_label_source: A file with the labels of test_source.
        image_shape: The [channels, height, width] that pictures are brought to.
        in_memory: Whether arrays and pictures are loaded whole. By default they are, up to 1 GB.
        columns: The input columns, if they are not all that remain.
        sequence: The column that says which sequence each row of a table is a step of.
        bgr: Whether pictures go in as blue, green, red, as DL4J's image loader has them.
        white: What a picture's white becomes before any scaling; the model's own, or else 1.
        inputs: For each of a graph's inputs, its columns, or a block with keys of its own.
        outputs: For each of a graph's outputs, its label column, or a block.
    """

    def __init__(
        self,
        source: Any = None,
        label: Any = None,
        header: bool | None = None,
        test_source: Any = None,
        test_fraction: float | None = None,
        validation_fraction: float = 0.0,
        seed: int = 0,
        normalize: Any = None,
        batch_size: int | None = None,
        shuffle: bool = True,
        validation_source: Any = None,
        ignore: Any = None,
        categorical: Any = None,
        missing: str = "mean",
        label_source: Any = None,
        validation_label_source: Any = None,
        test_label_source: Any = None,
        image_shape: Any = None,
        in_memory: bool | None = None,
        columns: Any = None,
        sequence: Any = None,
        bgr: bool = False,
        white: float | None = None,
        inputs: Any = None,
        outputs: Any = None,
    ) -> None:
        given = {key: value for key, value in locals().items() if key in DataSettings.model_fields}
        self.settings = Mistakes("The data").require(DataSettings, given)
        super().__init__(self.settings, self.settings, None, None)
        self._loaded: Parts | None = None
        self._is_only_testing = False
        self.predicted_rows: Rows | None = None

    def setup(self, stage: str) -> None:
        self._is_only_testing = stage == "test"
        if stage != "test" and self._loaded and not self._loaded["train"]:
            self._loaded = None
        super().setup(stage)

    def part(self, name: str) -> Part | None:
        if self._loaded is None:
            self._loaded = load_parts(self.settings, self.module.net, self._is_only_testing)
        return self._loaded[name]

    @property
    def has_validation(self) -> bool:
        """Answered without reading, if possible: a checkpoint may yet say how to read."""
        settings = self.settings.gathered()
        if settings.validation_fraction or settings.validation_source is not None:
            return True
        return may_have_splits(settings.source) and self.part("validation") is not None

    def test_dataloader(self) -> Steps:
        return self._for_evaluation("test", self.module.trainer.limit_test_batches)

    def predict_dataloader(self) -> Steps:
        module, settings = self.module, self.settings.gathered()
        source = settings.test_source if settings.source is None else settings.source
        reader = NetworkReader.of(module.net, settings, is_training=False)
        rows = as_stream(source, "The input", None, reader) or reader.inputs(source)
        self.predicted_rows = rows if isinstance(rows, Rows) else None
        size = rows_at_once(rows, EVALUATION_BATCH_SIZE) if isinstance(rows, Rows) else 0
        features = partial(prepared_inputs, module.net)
        return Steps(_cut(rows, features, size, False, module.device), 1, lambda: 0)
