"""The Lightning CLI, set up for dl4py's module and data module."""

import json
from argparse import ArgumentError
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.cli import LightningCLI, SaveConfigCallback
from pytorch_lightning.utilities import rank_zero_only
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from dl4py.cli.run_request import RunRequest
from dl4py.data.known import known_data_set
from dl4py.data.settings import with_paths
from dl4py.errors import ConfigError, notice
from dl4py.training.datamodule import DataModule
from dl4py.training.module import NetworkModule
from dl4py.training.options import check_options
from dl4py.training.quiet import quiet_lightning
from dl4py.training.safety import Interrupted
from dl4py.training.scoring import OutputScorer

TRAINER_DEFAULTS = {
    # Lightning would also pick Apple's GPUs, which lack float64.
    "accelerator": "cuda" if torch.cuda.is_available() else "cpu",
    "devices": 1,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
}


class _SaveConfigBesideLogs(SaveConfigCallback):
    """With no logger Lightning would write to the working folder, and fail on a second run."""

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        if trainer.loggers and stage == "fit":
            super().setup(trainer, pl_module, stage)


class CLI(LightningCLI):
    """Parses Lightning's options, and makes the module, the data module and the Trainer."""

    model: NetworkModule
    datamodule: DataModule

    def __init__(self, request: RunRequest, command: str, **trainer_defaults: Any) -> None:
        self.is_training = command in ("train", "fit")
        blocks = {name: request.blocks.get(name) or {} for name in ("model", "data", "trainer")}
        for key in ("label", "columns", "ignore", "categorical", "sequence"):
            # Outside a list, jsonargparse would read the column name "3" as the position 3.
            if isinstance(column := blocks["data"].get(key), str):
                blocks["data"][key] = [column]
        blocks["data"] = with_paths(blocks["data"], _absolute)
        # Lightning warns if it is given arguments while the process has some too.
        with patch("sys.argv", ["dl4py"]):
            super().__init__(
                NetworkModule,
                DataModule,
                save_config_callback=_SaveConfigBesideLogs if command == "fit" else None,
                trainer_defaults=TRAINER_DEFAULTS | trainer_defaults,
                seed_everything_default=False,
                parser_kwargs={"exit_on_error": False, "prog": f"dl4py {command}"},
                args=["--config", json.dumps(blocks), *request.lightning_options],
                run=False,
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
            )

    def before_instantiate_classes(self) -> None:
        options = self.config.trainer.as_dict()
        check_options(options)
        is_limited = options["max_epochs"] is not None or options["max_steps"] >= 0
        if self.is_training and not (is_limited or options["max_time"] or options["fast_dev_run"]):
            raise ConfigError("trainer.max_epochs is missing; set it, or trainer.max_steps")

    def is_turned_off(self, split: str) -> bool:
        trainer = self.trainer
        return not (trainer.limit_test_batches if split == "test" else trainer.limit_val_batches)

    def evaluate(self, split: str) -> OutputScorer:
        if self.is_turned_off(split):
            raise ConfigError(f"The Trainer's limit on {split} batches is 0; remove it")
        run = self.trainer.test if split == "test" else self.trainer.validate
        run(self.model, datamodule=self.datamodule, verbose=False)
        assert isinstance(self.model.scorer, OutputScorer)
        return self.model.scorer

    def say(self, text: str) -> None:
        if self.trainer.is_global_zero:
            print(text)


def _absolute(source: str) -> str:
    path = Path(source).expanduser()
    return source if known_data_set(source) else str(path.resolve() if path.exists() else path)


@contextmanager
def lightning_at_work() -> Iterator[None]:
    """Lightning's complaints about options become dl4py's one-line errors."""
    try:
        with quiet_lightning():
            yield
    except (ArgumentError, MisconfigurationException) as error:
        raise ConfigError(" ".join(str(error).split())) from None
    except Interrupted as stop:
        rank_zero_only(notice)(stop.message)
        raise
