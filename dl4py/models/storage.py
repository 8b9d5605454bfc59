"""`load` and `save`: one call for each direction, whatever the format."""

import os
from collections.abc import Callable
from pathlib import Path

from dl4py.errors import ConfigError, notice
from dl4py.formats.checkpoint_file import check_intact, damaged
from dl4py.formats.files import existing_file, unknown_suffix
from dl4py.formats.reading import model_format_of
from dl4py.models.checkpoint import load_checkpoint, save_checkpoint
from dl4py.models.dl4j_zip import load_dl4j, save_dl4j
from dl4py.models.onnx_export import save_onnx
from dl4py.models.safetensors_model import load_safetensors, save_safetensors
from dl4py.nn import Network


def _load_checkpoint(path: Path) -> Network:
    check_intact(path)
    try:
        return load_checkpoint(path)
    except ConfigError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, RuntimeError) as error:
        # Sound as a file, but not laid out as dl4py writes one.
        raise damaged(path) from error


LOADERS: dict[str, Callable[[Path], Network]] = {
    "checkpoint": _load_checkpoint,
    "dl4j": load_dl4j,
    "safetensors": load_safetensors,
}
SAVERS: dict[str, Callable[[Network, Path], None]] = {
    ".ckpt": save_checkpoint,
    ".zip": save_dl4j,
    ".onnx": save_onnx,
    ".safetensors": save_safetensors,
}

FilePath = str | os.PathLike[str]


def load(path: FilePath, normalizer: FilePath | None = None) -> Network:
    """A saved model with its weights and history, on the CPU and in eval mode.

    `path` may also be either file of DL4J's loose `conf.json` and `coefficients.bin`.
    `normalizer` is the file of a DL4J model's normalizer, if that was saved apart.
    """
    net = load_quietly(path, normalizer)
    saved = net.preprocessing
    blocks = (saved.inputs or [saved]) if saved else ()
    if types := ", ".join(dict.fromkeys(each.features.type for each in blocks if each.features)):
        notice(f"{path} scales its inputs ({types}): dl4py.predict does so, net(x) not.")
    return net


def load_quietly(path: FilePath, normalizer: FilePath | None = None) -> Network:
    path = existing_file(path)
    # What is no model may be the configuration of DL4J's loose pair.
    model_format = model_format_of(path) or "dl4j"
    if normalizer is None:
        return LOADERS[model_format](path).eval()
    if model_format != "dl4j":
        raise ConfigError(f"{path} carries its own preprocessing; leave out the normalizer")
    return load_dl4j(path, Path(normalizer)).eval()


def save(net: Network, path: FilePath, masks: bool = False) -> None:
    """Write the model, atomically, in the format that the suffix names.

    With `masks`, an ONNX file takes a mask beside each sequence, so that a batch can be padded.
    """
    if not isinstance(net, Network):
        raise ConfigError("dl4py.save takes the network first, and then the path")
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix not in SAVERS:
        raise unknown_suffix(path, SAVERS)
    if not masks:
        SAVERS[suffix](net, path)
    elif suffix == ".onnx":
        save_onnx(net, path, masks=True)
    else:
        raise ConfigError(
            f"{path}: only an .onnx file fixes whether it takes masks; leave them out"
        )
