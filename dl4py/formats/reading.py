"""Any description of a network, recognised by its content, to a resolved config."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from dl4py.config import Mistakes, NetworkConfig, resolve
from dl4py.config.network import rule_set
from dl4py.config.transfer import Transferred, transferred
from dl4py.errors import ConfigError, notice
from dl4py.formats.builder import Unapplied, is_builder_source, read_builder
from dl4py.formats.checkpoint_file import is_checkpoint, read_checkpoint_config
from dl4py.formats.dl4j_json import is_dl4j_config, read_dl4j_config
from dl4py.formats.files import existing_file, read_small
from dl4py.formats.java_stream import JAVA_OBJECT
from dl4py.formats.model_parts import coefficients_beside, is_saved_model
from dl4py.formats.model_zip import read_saved_config
from dl4py.formats.normalizer_bin import HEADER as NORMALIZER_HEADER
from dl4py.formats.safetensors_file import is_safetensors, read_safetensors_config
from dl4py.formats.signature import start_of
from dl4py.formats.tree import parse_tree

Source = NetworkConfig | Mapping[str, Any] | str | os.PathLike[str]

RUN_BLOCKS = ("model", "data", "trainer")
_SOURCE_SUFFIXES = (".java", ".scala", ".kt", ".kts")

# How to recognise each kind of file that holds weights, and how to read its network.
MODEL_FORMATS: dict[str, tuple[Callable[[Path], bool], Callable[[Path], NetworkConfig]]] = {
    "checkpoint": (is_checkpoint, read_checkpoint_config),
    "dl4j": (is_saved_model, read_saved_config),
    "safetensors": (is_safetensors, read_safetensors_config),
}
_NO_NETWORKS = {
    NORMALIZER_HEADER: "is a normalizer; give the model that it belongs to",
    JAVA_OBJECT: "is a Java object, which is never opened; save the model with ModelSerializer",
}


@dataclass(frozen=True)
class Choices:
    """What a file may leave to its reader."""

    values: Mapping[str, object] = field(default_factory=dict)
    network: int | None = None
    dl4j: str | None = None

    @property
    def rules(self) -> str | None:
        """Builder source knows older releases too; every other file has just the two rule sets."""
        try:
            return None if self.dl4j is None else rule_set(self.dl4j)
        except ValueError as error:
            raise ConfigError(f"dl4j {error}") from None


class Reading(NamedTuple):
    config: NetworkConfig
    unapplied: Sequence[Unapplied] = ()
    """What builder source does besides describing the network."""
    model: Path | None = None
    """The file, if it holds weights too."""
    transfer: Transferred | None = None
    """How a run file makes `config` out of that model."""


def read_config(
    source: Source,
    values: Mapping[str, object] | None = None,
    *,
    network: int | None = None,
    dl4j: str | None = None,
) -> NetworkConfig:
    """The network in a dict, a run or network file, DL4J's JSON, builder source or a saved model.

    Args:
        values: What builder source leaves unknown, by name.
        network: Which of several networks in builder source, counting from 1.
        dl4j: "0.9" or "1.0": the rules to train by, in place of those that the source suggests.
    """
    reading = read_network(source, Choices(values or {}, network, dl4j))
    if reading.unapplied:
        notice(describe_unapplied(source, reading.unapplied))
    return reading.config


def read_untrained(source: Source) -> NetworkConfig:
    reading = read_network(source, Choices())
    if reading.model:
        raise ConfigError(
            f"{reading.model} is a saved model; dl4py.load opens it with its weights, and "
            "dl4py.translate(dl4py.read_config(path)) makes an untrained copy"
        )
    return reading.config


def read_network(source: Source, choices: Choices, mistakes: Mistakes | None = None) -> Reading:
    if isinstance(source, NetworkConfig):
        return Reading(source)
    if not isinstance(source, str | os.PathLike):
        return _read_tree(source, choices, mistakes or Mistakes())
    path = existing_file(source)
    if model_format := model_format_of(path):
        config = MODEL_FORMATS[model_format][1](path)
        if choices.values or choices.network or choices.rules not in (None, config.dl4j):
            raise ConfigError(f"{path} is a saved model; it takes no value, network or dl4j option")
        return Reading(config, model=path)
    data = read_small(path)
    if is_builder_source(data):
        found = read_builder(
            data, str(path), values=choices.values, network=choices.network, dl4j=choices.dl4j
        )
        return Reading(found.config, found.unapplied)
    if path.suffix.lower() in _SOURCE_SUFFIXES:
        remedy = "give the file that builds the network"
        if b"TransferLearning" in data:
            remedy = "for TransferLearning, give the saved model, and see docs/transfer-learning.md"
        raise ConfigError(f"{path} has no NeuralNetConfiguration.Builder; {remedy}")
    tree = parse_tree(data, str(path))
    if is_run_file(tree):
        return with_transfer(_read_run(tree, path, choices), tree["model"], Mistakes(str(path)))
    if is_dl4j_config(tree) and (weights := coefficients_beside(path)):
        notice(f"{path} holds no weights; open {weights} instead to have them too.")
    return _read_tree(tree, choices, Mistakes(str(path)))


def _read_run(tree: dict[str, Any], path: Path, choices: Choices) -> Reading:
    model = tree.get("model")
    network = model.get("network") if isinstance(model, dict) else None
    if network is None:
        raise ConfigError(f"{path}: model.network is missing; add the network, or its file's path")
    if not isinstance(network, str):
        return _read_tree(network, choices, Mistakes(str(path)).at("model", "network"))
    target = existing_file(found_from(path, network))
    if run_file_in(target):
        raise ConfigError(f"{path}: model.network names {target}, a run file; name a network file")
    return read_network(target, choices)


def with_transfer(reading: Reading, model: Mapping[str, Any], mistakes: Mistakes) -> Reading:
    """`model` is that block of a run file, and `reading` its network."""
    if model.get("transfer") is None:
        return reading
    here = mistakes.at("model", "transfer")
    if not (reading.model or model.get("weights")):
        here.add("needs trained weights; give a saved model as model.network")
    result = transferred(reading.config, model["transfer"], here)
    return reading._replace(config=result.config, transfer=result)


def _read_tree(tree: Any, choices: Choices, mistakes: Mistakes) -> Reading:
    if choices.values or choices.network not in (None, 1):
        raise ConfigError(f"{mistakes.source} is no builder source; it takes no value or network")
    if is_dl4j_config(tree):
        return Reading(read_dl4j_config(tree, mistakes.source, choices.rules))
    if not isinstance(tree, Mapping) and not mistakes.place:
        raise ConfigError(f"{mistakes.source} describes no network; it should list `layers`")
    if choices.rules and isinstance(tree, Mapping):
        tree = {**tree, "dl4j": choices.rules}
    return Reading(resolve(tree, mistakes))


def model_format_of(path: Path) -> str | None:
    if path.suffix.lower() == ".onnx":
        raise ConfigError(f"{path}: ONNX is written, not read; run it with onnxruntime")
    for signature, objection in _NO_NETWORKS.items():
        if start_of(path).startswith(signature):
            raise ConfigError(f"{path} {objection}")
    return next((name for name, (matches, _) in MODEL_FORMATS.items() if matches(path)), None)


def is_run_file(tree: Any) -> bool:
    return isinstance(tree, dict) and any(block in tree for block in RUN_BLOCKS)


def run_file_in(path: Path) -> dict[str, Any] | None:
    """The content of `path` if it is a run file, and not a network alone."""
    if path.suffix.lower() in _SOURCE_SUFFIXES or model_format_of(path):
        return None
    if is_builder_source(data := read_small(path)):
        return None
    tree = parse_tree(data, str(path))
    return tree if is_run_file(tree) else None


def found_from(run_file: Path, written: str) -> Path:
    """A path in a run file: from the working folder, or else from the run file's own."""
    path = Path(written).expanduser()
    beside = run_file.parent / path
    return beside if beside.exists() and not path.exists() else path


def describe_unapplied(source: object, unapplied: Sequence[Unapplied]) -> str:
    lines = (f"  line {line}: {code}  (use {key})" for line, code, key in unapplied)
    heading = f"dl4py takes the network from {source}, but does not run these calls:"
    return "\n".join([heading, *lines])
