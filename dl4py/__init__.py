"""Deeplearning4j on PyTorch.

Each name is imported when it is first used, so `import dl4py` itself loads nothing heavy.
"""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dl4py.errors import ConfigError, MissingValues

if TYPE_CHECKING:
    from dl4py.config import NetworkConfig
    from dl4py.data.coding import decode, encode, reconstruct, reconstruction_error
    from dl4py.data.prediction import predict, set_columns
    from dl4py.data.sampling import sample
    from dl4py.evaluation import ROC, Evaluation, RegressionEvaluation
    from dl4py.evaluation.likelihood import log_likelihood
    from dl4py.evaluation.search import search
    from dl4py.formats.nd4j import read_array
    from dl4py.formats.reading import read_config
    from dl4py.models.custom_layers import register_layer
    from dl4py.models.plain_torch import to_torch
    from dl4py.models.storage import load, save
    from dl4py.models.transfer import transfer
    from dl4py.nn import Network, translate
    from dl4py.nn.lone_rbm import RBM
    from dl4py.optim.updater import Updater
    from dl4py.training.datamodule import DataModule
    from dl4py.training.fitting import fit
    from dl4py.training.history import History
    from dl4py.training.module import NetworkModule
    from dl4py.training.pretraining import pretrain

_HOMES = {
    "DataModule": "training.datamodule",
    "Evaluation": "evaluation",
    "History": "training.history",
    "Network": "nn",
    "NetworkConfig": "config",
    "NetworkModule": "training.module",
    "RBM": "nn.lone_rbm",
    "ROC": "evaluation",
    "RegressionEvaluation": "evaluation",
    "Updater": "optim.updater",
    "decode": "data.coding",
    "encode": "data.coding",
    "fit": "training.fitting",
    "load": "models.storage",
    "log_likelihood": "evaluation.likelihood",
    "predict": "data.prediction",
    "pretrain": "training.pretraining",
    "read_array": "formats.nd4j",
    "read_config": "formats.reading",
    "reconstruct": "data.coding",
    "reconstruction_error": "data.coding",
    "register_layer": "models.custom_layers",
    "sample": "data.sampling",
    "save": "models.storage",
    "search": "evaluation.search",
    "set_columns": "data.prediction",
    "to_torch": "models.plain_torch",
    "transfer": "models.transfer",
    "translate": "nn",
}

__all__ = [
    "RBM",
    "ROC",
    "ConfigError",
    "DataModule",
    "Evaluation",
    "History",
    "MissingValues",
    "Network",
    "NetworkConfig",
    "NetworkModule",
    "RegressionEvaluation",
    "Updater",
    "decode",
    "encode",
    "fit",
    "load",
    "log_likelihood",
    "predict",
    "pretrain",
    "read_array",
    "read_config",
    "reconstruct",
    "reconstruction_error",
    "register_layer",
    "sample",
    "save",
    "search",
    "set_columns",
    "to_torch",
    "transfer",
    "translate",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dl4py' has no attribute {name!r}")
    # Importing torch makes many objects and little garbage, so collecting meanwhile is wasted.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        globals()[name] = getattr(import_module(f"dl4py.{_HOMES[name]}"), name)
    finally:
        if was_collecting:
            gc.enable()
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
