"""`dl4py convert`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import dl4py
from dl4py.cli.arguments import Parser, choices_in
from dl4py.config import NetworkConfig
from dl4py.config.shorten import to_short_dict
from dl4py.errors import ConfigError, notice
from dl4py.formats.dl4j_json import write_dl4j_config
from dl4py.formats.files import existing_file, unknown_suffix, write_text
from dl4py.formats.model_parts import coefficients_beside
from dl4py.formats.reading import Reading, describe_unapplied, found_from, read_network, run_file_in
from dl4py.formats.yaml_text import dump_yaml


def _as_yaml(config: NetworkConfig) -> str:
    return dump_yaml(to_short_dict(config))


def _as_json(config: NetworkConfig) -> str:
    return json.dumps(write_dl4j_config(config), indent=2) + "\n"


_TEXT_WRITERS = {".yaml": _as_yaml, ".yml": _as_yaml, ".json": _as_json}
# As in `models.storage`, which imports torch.
_MODEL_SUFFIXES = (".ckpt", ".zip", ".onnx", ".safetensors")


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(
        command,
        "OUT's suffix chooses the format. Without weights: .yaml (dl4py), .json (DL4J 1.0). "
        "With weights: .ckpt (dl4py), .zip (DL4J 1.0), .onnx, .safetensors.",
    )
    parser.add_argument("source", metavar="IN", help="any file that describes a network")
    parser.add_argument("target", metavar="OUT", type=Path, help="the file to write")
    parser.add_argument("--normalizer", metavar="FILE", help="DL4J's normalizer, if saved apart")
    parser.add_argument("--masks", action="store_true", help="give ONNX an input for each mask")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    parser.add_reading_options()
    options = parser.parse_args(arguments)
    source, target = existing_file(options.source), options.target
    if target.exists() and not options.force:
        raise ConfigError(f"{target} exists; choose another name, or pass --force")

    suffix = target.suffix.lower()
    if suffix not in (*_TEXT_WRITERS, *_MODEL_SUFFIXES):
        raise unknown_suffix(target, (*_TEXT_WRITERS, *_MODEL_SUFFIXES))
    if options.masks and suffix != ".onnx":
        raise ConfigError("--masks is for an .onnx file; leave it out")

    if suffix in _MODEL_SUFFIXES and source.suffix == ".json" and coefficients_beside(source):
        _convert_loose_pair(source, options)
        return

    reading = read_network(source, choices_in(options))
    if reading.unapplied:
        notice(describe_unapplied(source, reading.unapplied))
    run_file = run_file_in(source)
    weights = run_file and run_file["model"].get("weights")
    if run_file:
        if target.exists() and target.samefile(source):
            raise ConfigError(f"{target} would lose all but its network; choose another name")
        notice(f"{source} is a run file; only its network is converted.")

    if run_file and weights and suffix in _MODEL_SUFFIXES:
        _convert_with_weights(source, run_file["model"], reading, options)
    elif reading.model and suffix in _MODEL_SUFFIXES:
        from dl4py.models.opening import load_read

        dl4py.save(load_read(reading, options.normalizer), target, options.masks)
    elif options.normalizer:
        raise ConfigError("--normalizer needs weights in both IN and OUT; leave it out")
    elif suffix in _MODEL_SUFFIXES:
        dl4py.save(dl4py.translate(reading.config), target, options.masks)
        notice(f"{target} holds untrained weights, since its source has none.")
    else:
        write_text(target, _TEXT_WRITERS[suffix](reading.config))
        if reading.model or weights:
            notice(f"{target} holds the network only; .ckpt, .zip and .safetensors keep weights.")


def _convert_with_weights(
    source: Path, model: dict[str, Any], reading: Reading, options: Namespace
) -> None:
    """The network that training would start from. `model` is that block of the run file."""
    from dl4py.models.opening import take_weights
    from dl4py.models.transfer import carried_over

    network = model["network"]
    network = found_from(source, network) if isinstance(network, str) else network
    net = dl4py.translate(read_network(network, choices_in(options)).config)
    take_weights(net, found_from(source, str(model["weights"])), options.normalizer)
    net = carried_over(net, reading.transfer) if reading.transfer else net
    dl4py.save(net, options.target, options.masks)


def _convert_loose_pair(source: Path, options: Namespace) -> None:
    from dl4py.models.storage import load_quietly, save

    save(load_quietly(source, options.normalizer), options.target, options.masks)
