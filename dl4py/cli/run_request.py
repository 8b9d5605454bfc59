"""Gathering a run from config files and options, and checking all of it in one pass.

The Lightning CLI would corrupt overrides deep inside the network, and stop at the first mistake,
so it is handed the finished `model` and `data` blocks.
"""

import secrets
from argparse import Namespace
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from dl4py.cli.arguments import Parser, assignment, choices_in
from dl4py.cli.overrides import merged, with_value
from dl4py.cli.run_checks import check_blocks, require_normalize, resumed_config
from dl4py.config import Mistakes, NetworkConfig, to_dict
from dl4py.config.shorten import to_short_dict
from dl4py.data.settings import PATH_KEYS, with_paths
from dl4py.errors import ConfigError
from dl4py.formats.files import existing_file
from dl4py.formats.reading import (
    Choices,
    Reading,
    found_from,
    read_network,
    run_file_in,
    with_transfer,
)
from dl4py.formats.yaml_text import parse_yaml

_MODEL_PATHS = ("network", "weights")


@dataclass
class RunRequest:
    name: str
    blocks: dict[str, Any]
    """The run file, with the network resolved or else the path of a saved model."""
    lightning_options: list[str]
    ckpt_path: Path | None
    out: Path | None


def run_parser(command: str, out_help: str | None) -> Parser:
    parser = Parser(
        command,
        "Any key of the run file is an option too: --data.source mnist, --trainer.max_epochs 5.",
    )
    add = parser.add_argument
    add("-c", "--config", action="append", default=[], metavar="FILE", help="a run or network file")
    add("--set", action="append", default=[], metavar="PATH=VALUE", help="change any value")
    add("--ckpt_path", metavar="FILE", help="the checkpoint to resume, or the model to use")
    if out_help:
        add("--out", type=Path, metavar="PATH", help=out_help)
    parser.add_reading_options()
    return parser


def gather(command: str, options: Namespace, others: list[str]) -> RunRequest:
    files = [existing_file(path) for path in options.config or _own_config(command, options)]
    blocks: dict[str, Any] = reduce(merged, map(_blocks_in, files), {})
    changes, lightning_options = _own_options(others)
    changes += [assignment("--set", text) for text in options.set]
    if not options.config:
        blocks, changes = _with_other_data(command, blocks, changes)
    choices = choices_in(options)
    unapplied: Reading | None = None
    for path, text in changes:
        if path.startswith("model.network.") and isinstance(_network(blocks), str):
            unapplied = read_network(_network(blocks), choices)
            if unapplied.model:
                blocks = with_value(blocks, "model.weights", str(unapplied.model.resolve()))
            blocks = with_value(blocks, "model.network", to_short_dict(unapplied.config))
            choices = Choices()
        blocks = with_value(blocks, path, _value_of(path, text))

    written_ckpt = options.ckpt_path or blocks.pop("ckpt_path", None)
    ckpt_path = existing_file(written_ckpt) if written_ckpt else None
    is_training = command in ("train", "fit")
    if ckpt_path and not (is_training and _network(blocks)):
        blocks = with_value(blocks, "model.network", str(ckpt_path))
        for key in "weights", "transfer":
            blocks["model"].pop(key, None)
    if not blocks:
        raise ConfigError(f"Give a run file with --config; see `dl4py {command} --help`")

    mistakes = Mistakes(" + ".join(map(str, files)) or "The command line")
    check_blocks(blocks, mistakes)
    reading = _read_network(_network(blocks), choices, mistakes)
    if not (is_training or reading.model or blocks["model"].get("weights")):
        raise ConfigError(f"dl4py {command} needs a trained model; give it with --ckpt_path")
    require_normalize(unapplied or reading, blocks["data"], mistakes.source)
    resumed = ckpt_path if is_training else None
    to_train = with_transfer(reading, blocks["model"], Mistakes(mistakes.source)).config
    saved = resumed_config(to_train, resumed) if resumed else None
    blocks["model"]["network"] = _final_network(reading, saved, blocks.pop("seed_everything", None))
    name = (
        files[0].stem if options.config else ckpt_path.resolve().parent.name if ckpt_path else "run"
    )
    return RunRequest(name, blocks, lightning_options, resumed, getattr(options, "out", None))


def _own_config(command: str, options: Namespace) -> list[Path]:
    """A checkpoint in a run folder needs no --config."""
    if options.ckpt_path and command != "predict":
        return list(Path(options.ckpt_path).parent.glob("config.yaml"))
    return []


def _with_other_data(
    command: str, blocks: dict[str, Any], changes: list[tuple[str, str]]
) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """Data that is named for a checkpoint replaces what its run folder says of those rows."""
    if command == "validate":
        changes = [
            (path.replace("data.source", "data.validation_source"), to) for path, to in changes
        ]
    replaced = {
        "data.source": PATH_KEYS,
        "data.validation_source": ("validation_fraction", "validation_label_source"),
        "data.test_source": ("test_fraction", "test_label_source"),
    }
    dropped = {key for path, _ in changes for key in replaced.get(path, ())}
    if isinstance(data := blocks.get("data"), dict):
        blocks = blocks | {"data": {key: data[key] for key in data if key not in dropped}}
    return blocks, changes


def _blocks_in(path: Path) -> dict[str, Any]:
    blocks = run_file_in(path)
    if blocks is None:
        return {"model": {"network": str(path)}}
    model = blocks.get("model")
    for key in _MODEL_PATHS:
        if isinstance(model, dict) and isinstance(model.get(key), str):
            model[key] = str(found_from(path, model[key]))
    if "data" in blocks:
        blocks["data"] = with_paths(blocks["data"], lambda written: str(found_from(path, written)))
    return blocks


def _own_options(arguments: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Part the `--model.*` and `--data.*` options from those that Lightning is to read."""
    changes, others = [], []
    remaining = iter(arguments)
    for argument in remaining:
        path, equals, value = argument.removeprefix("--").partition("=")
        if argument.startswith("--") and path.split(".")[0] in ("model", "data", "seed_everything"):
            if not equals and (value := next(remaining, "--")).startswith("--"):
                raise ConfigError(f"{argument} needs a value")
            changes.append((path, value))
        else:
            others.append(argument)
    return changes, others


def _value_of(path: str, text: str) -> Any:
    block, _, key = path.rpartition(".")
    is_path = key in (_MODEL_PATHS if block == "model" else PATH_KEYS)
    return text if is_path and not text.startswith("{") else parse_yaml(text, path)


def _network(blocks: dict[str, Any]) -> Any:
    return blocks["model"].get("network") if isinstance(blocks.get("model"), dict) else None


def _read_network(written: Any, choices: Choices, mistakes: Mistakes) -> Reading:
    here = mistakes.at("model", "network")
    if written is None:
        here.add("is missing; add the network, or the path of its file")
    if written is None or isinstance(written, str):
        mistakes.report()
    return read_network(written, choices, here)


def _final_network(reading: Reading, saved: NetworkConfig | None, run_seed: Any) -> Any:
    """`saved` is the network of the run that is resumed."""
    if reading.model:
        return str(reading.model.resolve())
    config = reading.config
    if saved:
        config = config.but(seed=saved.seed, data_type=saved.data_type)
    if config.seed is None:
        config = config.but(seed=run_seed if type(run_seed) is int else secrets.randbits(31))
    return to_dict(config)
