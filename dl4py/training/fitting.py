"""`dl4py.fit`: a thin call into the Lightning module."""

import inspect
import os
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import Checkpoint
from torch.utils.data import DataLoader

from dl4py.config import Mistakes
from dl4py.data.folders import are_files
from dl4py.data.graph_sources import NetworkReader
from dl4py.data.loading import Part, as_stream
from dl4py.data.rows import Masks, Rows
from dl4py.data.settings import PATH_KEYS, Feeding, Routing
from dl4py.data.tables.frame import is_frame
from dl4py.errors import ConfigError, suggest
from dl4py.nn import Network
from dl4py.optim.batch import Batch
from dl4py.training.datamodule import Feeder
from dl4py.training.history import History
from dl4py.training.module import NetworkModule
from dl4py.training.options import check_options
from dl4py.training.quiet import quiet_lightning


def fit(
    net: Network,
    x: Any,
    y: Any = None,
    *,
    epochs: int | None = None,
    batch_size: int | None = None,
    shuffle: bool = True,
    normalize: Any = None,
    validation: Any = None,
    early_stopping: Any = None,
    ignore: Any = None,
    categorical: Any = None,
    missing: str = "mean",
    sequence: Any = None,
    mask: Any = None,
    feature_mask: Any = None,
    inputs: Any = None,
    outputs: Any = None,
    **trainer_options: Any,
) -> History:
    """Pretrain `net` if it is due, then fine-tune it, on its own device and in its own dtype.

    Args:
        x: Raw rows (a tensor, an array, a pandas table or a path), a Dataset or a DataLoader.
            Sequences may be a list of [steps, features]. A graph takes a tuple or a dict.
        y: Classes (text, numbers or one-hot rows) or regression targets, or for a table the name
            of their column or a list of such names. An autoencoder has none.
            Sequences may have a label for each step, and a folder of them a folder of labels.
        epochs: Epochs of fine-tuning; 1 unless `max_steps` or `max_time` limits the run.
        batch_size: Rows for each update: 100, or all of them for TRAINGDX.
        normalize: "standardize" or "minmax", fitted on `x` and kept in `net.preprocessing`.
        validation: `(x, y)`, or an `x` that has its labels in it or needs none.
        early_stopping: Epochs of patience on `validation`; the best model is then the one kept.
        mask, feature_mask: For padded arrays, [rows, steps] with 0 for padding: that of the
            labels, and that of `x`. `validation` takes them after its `x` and `y`.
        ignore, categorical, missing, sequence, inputs, outputs: As in a run file's `data` block.
        trainer_options: Passed to Lightning's Trainer.
    """
    if not isinstance(net, Network):
        raise ConfigError("dl4py.fit trains a network; make one with dl4py.translate or dl4py.load")
    if isinstance(x, DataLoader) and (y is not None or batch_size):
        raise ConfigError("A DataLoader brings its own labels and batch size; pass neither")
    feeding = Mistakes("dl4py.fit").require(
        Feeding, {"normalize": normalize, "batch_size": batch_size, "shuffle": shuffle}
    )
    choices = {"ignore": ignore, "categorical": categorical, "missing": missing}
    choices |= {"sequence": sequence, "inputs": inputs, "outputs": outputs}
    routing = Mistakes("dl4py.fit").require(Routing, choices)
    for name, block in (routing.inputs | routing.outputs).items():
        for key in filter(block.states, PATH_KEYS):
            raise ConfigError(f"dl4py.fit takes no {key} for {name!r}; give it as a part of x or y")
    train, held_out = _part("x", net, routing, feeding, Batch(x, y, mask, feature_mask)), None
    if isinstance(validation, float):
        raise ConfigError("validation takes rows, as (x, y), and not a share of them")
    if validation is not None:
        given = Batch(*validation) if isinstance(validation, tuple) else Batch(validation)
        if given.y is None and _names_columns(x, y):
            given = given._replace(y=y)
        held_out = _part("validation", net, routing, feeding, given, train)
    data = Feeder(feeding, routing, train, held_out)

    module, device, dtype = NetworkModule(net, early_stopping), net.device, net.dtype
    preprocessing = net.preprocessing
    with quiet_lightning():
        trainer = Trainer(**_options(device, epochs, trainer_options))
    try:
        with quiet_lightning():
            trainer.fit(module, datamodule=data)
    except BaseException as stop:
        if module.best:
            module.best.restore(net, announces=True)
        if not trainer.global_step:
            # A second try may well scale the data otherwise.
            net.preprocessing = preprocessing
        # Lightning turns Ctrl-C into an exit, which would end an interactive session.
        if isinstance(stop, SystemExit) and isinstance(stop.__context__, KeyboardInterrupt):
            raise stop.__context__ from None
        raise
    finally:
        net.to(device, dtype).eval()
    return module.history


def _part(
    name: str,
    net: Network,
    routing: Routing,
    feeding: Feeding,
    given: Batch,
    train: Part | None = None,
) -> Part:
    x, y, *masks = given
    if _names_columns(x, y):
        routing, y = routing.but(label=(y,) if isinstance(y, str) else tuple(y)), None
    reader = NetworkReader.of(net, routing, is_training=True)
    reader = reader.following(train) if isinstance(train, Rows) else reader
    if stream := as_stream(x, name, feeding.batch_size, reader):
        if any(each is not None for each in given[1:]):
            raise ConfigError(f"{name} is a stream, which brings its own labels; pass no y")
        return stream
    return reader.read(x, y, name, Masks(*masks)).train


def _names_columns(x: Any, y: Any) -> bool:
    """Whether `y` says where in `x` the labels are, and is not the labels or their files."""
    if all(isinstance(each, str | os.PathLike) and are_files(Path(each)) for each in (x, y)):
        return False
    if not (isinstance(y, list) and all(isinstance(name, str) for name in y)):
        return isinstance(y, str)
    if isinstance(x, str | os.PathLike):
        return len(set(y)) == len(y)
    table = x[0] if isinstance(x, list) and x else x
    return is_frame(table) and len(y) != len(x) and set(y) <= set(table.columns)


def _options(device: torch.device, epochs: int | None, given: dict[str, Any]) -> dict[str, Any]:
    known = inspect.signature(Trainer).parameters
    for name in given.keys() - known.keys():
        remedy = suggest(name, [*inspect.signature(fit).parameters, *known])
        raise ConfigError(f"dl4py.fit has no option {name}; {remedy}")
    check_options(given)
    if epochs is None:
        epochs = -1 if given.keys() & {"max_steps", "max_time"} else 1
    callbacks = given.get("callbacks") or []
    callbacks = callbacks if isinstance(callbacks, list) else [callbacks]
    defaults = {
        "accelerator": device.type,
        "devices": [device.index] if device.type == "cuda" else 1,
        "max_epochs": epochs,
        "logger": False,
        "enable_checkpointing": any(isinstance(each, Checkpoint) for each in callbacks),
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
    }
    return defaults | given
