"""What must hold of a run before anything is loaded or trained."""

import inspect
from pathlib import Path
from typing import Any

from dl4py.config import Mistakes, NetworkConfig
from dl4py.data.settings import DataSettings
from dl4py.errors import ConfigError, notice, suggest
from dl4py.formats.checkpoint_file import is_checkpoint, read_checkpoint_config
from dl4py.formats.reading import RUN_BLOCKS, Reading, describe_unapplied

_TOP_KEYS = (
    *RUN_BLOCKS,
    "seed_everything",
    "ckpt_path",
    "verbose",
    "return_predictions",
    "weights_only",
)


def check_blocks(blocks: dict[str, Any], mistakes: Mistakes) -> None:
    from pytorch_lightning import Trainer

    known_keys = {
        "model": ["network", "weights", "transfer", "early_stopping"],
        "trainer": list(inspect.signature(Trainer).parameters),
    }
    for name, block in blocks.items():
        if name not in _TOP_KEYS:
            mistakes.at(name).add(f"unknown key; {suggest(str(name), _TOP_KEYS)}")
        elif name in known_keys and not isinstance(block, dict | None):
            mistakes.at(name).add("should be a block of `key: value` settings")
        elif name in known_keys:
            for key in [key for key in block or () if key not in known_keys[name]]:
                remedy = suggest(str(key), known_keys[name])
                mistakes.at(name, key).add(f"unknown key; {remedy}")
    mistakes.at("data").validate(DataSettings, blocks.get("data") or {})


def require_normalize(reading: Reading, data: dict[str, Any], source: str) -> None:
    """A program that scales its data elsewhere would train to other numbers here."""
    if reading.unapplied:
        listing = describe_unapplied(source, reading.unapplied)
        if data.get("normalize") is None:
            raise ConfigError(
                f"{listing}\nSay how to scale it: --data.normalize none, standardize or minmax"
            )
        notice(listing)


def resumed_config(configured: NetworkConfig, checkpoint: Path) -> NetworkConfig:
    """The checkpoint's network, which has to be the configured one but for a drawn seed."""
    if not is_checkpoint(checkpoint):
        raise ConfigError(f"{checkpoint} is no checkpoint; to train it, give it as --model.network")
    saved = read_checkpoint_config(checkpoint)
    seed = saved.seed if configured.seed is None else configured.seed
    if configured.but(seed=seed, data_type=saved.data_type) != saved:
        raise ConfigError(
            f"{checkpoint} holds another network than the one configured; resume with the "
            "config.yaml of its own run, or start a new run from it with --model.weights"
        )
    return saved
