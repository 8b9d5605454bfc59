"""Models as DL4J's ModelSerializer saves them, and the loose pair of files that came before it."""

import json
import math
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dl4py.config import NetworkConfig
from dl4py.config.preprocessing import Preprocessing
from dl4py.errors import ConfigError, notice
from dl4py.formats.dl4j_json import read_dl4j_config
from dl4py.formats.dl4j_json.history import read_history
from dl4py.formats.dl4j_json.writing import as_dl4j_config
from dl4py.formats.files import atomic_write, existing_file
from dl4py.formats.java_stream import JAVA_OBJECT, JavaStream
from dl4py.formats.model_parts import (
    COEFFICIENTS,
    CONFIGURATION,
    NORMALIZER,
    UPDATER_STATE,
    Parts,
    opened,
)
from dl4py.formats.nd4j import Array, next_array, write_array
from dl4py.formats.normalizer_bin import HEADER, laid_out_for, read_normalizer, write_normalizer
from dl4py.formats.signature import start_of
from dl4py.formats.tree import parse_tree
from dl4py.formats.updater_state import Layout, State


@dataclass
class SavedModel:
    config: NetworkConfig
    parameters: Array
    """DL4J's flat vector."""
    updater_state: State = field(default_factory=dict)
    iteration: int = 0
    epoch: int = 0
    preprocessing: Preprocessing | None = None
    rates: dict[str, float] = field(default_factory=dict)


def read_saved_config(path: Path) -> NetworkConfig:
    with opened(path) as parts:
        return read_dl4j_config(parse_tree(parts.configuration(), parts.source), parts.source)


def read_saved_model(path: Path, normalizer: Path | None = None) -> SavedModel:
    """`normalizer` is one that was saved as a file of its own. It replaces the model's."""
    with opened(path) as parts:
        model = _read_parts(parts)
    if normalizer:
        with existing_file(normalizer).open("rb") as file:
            model.preprocessing = read_normalizer(JavaStream(file, str(normalizer)))
    elif not model.preprocessing:
        _mention_normalizer_beside(path)
    model.preprocessing = model.preprocessing and laid_out_for(model.config, model.preprocessing)
    _check_normalizer(model, str(normalizer or path))
    return model


def _read_parts(parts: Parts) -> SavedModel:
    tree = parse_tree(parts.configuration(), parts.source)
    config = read_dl4j_config(tree, parts.source)
    iteration, epoch, rates, block_marks = read_history(tree, config, parts.source)
    model = SavedModel(config, np.empty(0, np.float32), {}, iteration, epoch, rates=rates)
    if config.parameter_count:
        with parts.stream(COEFFICIENTS) as stream:
            model.parameters = _parameters(stream, config)
    if UPDATER_STATE in parts:
        layout = Layout(config, block_marks)
        layouts = layout.variants()
        with parts.stream(UPDATER_STATE) as stream:
            flat = _vector(stream, [layout.size, *layouts], "updater values")
        model.updater_state = layouts[len(flat)].split(flat)
    skipped = [name for name in ("updater.bin", "preprocessor.bin") if name in parts]
    if NORMALIZER in parts and _is_java_object(parts, NORMALIZER):
        skipped.append(NORMALIZER)
    elif NORMALIZER in parts:
        with parts.stream(NORMALIZER) as stream:
            model.preprocessing = read_normalizer(stream)
    for name in skipped:
        notice(f"{parts.source}: {name} is a Java object, and is not applied.")
    return model


def _is_java_object(parts: Parts, name: str) -> bool:
    with parts.stream(name) as stream:
        return stream.file.read(len(JAVA_OBJECT)) == JAVA_OBJECT


def _mention_normalizer_beside(path: Path) -> None:
    """It may be another model's, so it is not applied unasked."""
    for other in sorted(path.parent.glob("*[Nn]ormali[sz]*")):
        if other.is_file() and start_of(other).startswith(HEADER):
            notice(
                f"{other} is not applied; if it is this model's, give it to dl4py.load as "
                "`normalizer`, or to dl4py convert as --normalizer."
            )
            return


def _vector(stream: JavaStream, sizes: list[int], what: str) -> Array:
    def check_size(count: int) -> None:
        if count not in sizes:
            stream.refuse(
                f"holds {count:,} {what}, but its network needs {sizes[0]:,}; "
                "the two do not belong together"
            )

    array = next_array(stream, check_size)
    check_size(array.size)
    if array.dtype.kind != "f":
        stream.refuse(f"holds whole numbers, not {what}")
    return array.ravel()


def _parameters(stream: JavaStream, config: NetworkConfig) -> Array:
    """0.5 kept visible biases out of the flat vector, and so out of the file. They become zero."""
    pieces = [piece for _, piece in config.pieces()]
    is_stored = [piece.name != "visible_bias" for piece in pieces]
    sizes = [math.prod(piece.shape) for piece in pieces]
    without_visible = sum(size for size, stored in zip(sizes, is_stored, strict=True) if stored)
    flat = _vector(stream, [sum(sizes), without_visible], "parameters")
    if len(flat) == sum(sizes):
        return flat
    notice(f"{stream.name} has no visible biases, so reconstructions use zeros in their place.")
    whole = np.zeros(sum(sizes), flat.dtype)
    whole[np.repeat(is_stored, sizes)] = flat
    return whole


def _check_normalizer(model: SavedModel, source: str) -> None:
    saved, config = model.preprocessing, model.config
    if saved is None:
        return
    inputs = [block.features for block in saved.inputs or [saved]]
    outputs = [block.labels for block in saved.outputs or [saved]]
    remedy = "use the normalizer that was fitted for this model"
    for what, normalizers, shapes in (
        ("inputs", inputs, config.input_shapes),
        ("outputs", outputs, config.output_shapes),
    ):
        if any(normalizers) and len(normalizers) != len(shapes):
            raise ConfigError(
                f"{source}: the normalizer has {len(normalizers)} {what} and the network "
                f"{len(shapes)}; {remedy}"
            )
        for normalizer, shape in zip(normalizers, shapes, strict=False):
            if not (normalizer and shape) or normalizer.type == "image":
                continue
            width = shape[-1 if normalizer.channels_last else 0]
            if width and len(normalizer.origin) != width:
                raise ConfigError(
                    f"{source}: the normalizer has {len(normalizer.origin)} columns and the "
                    f"network {width}; {remedy}"
                )


def write_saved_model(model: SavedModel, path: Path) -> None:
    """`model.config` is one that DL4J 1.0.0 can hold: see `nearest_in_1_0`."""
    configuration = as_dl4j_config(model.config, model.iteration, model.epoch)
    dtype, saved = model.parameters.dtype, model.preprocessing
    writers: dict[str, Callable[[Any], object]] = {
        CONFIGURATION: lambda file: file.write(json.dumps(configuration, indent=2).encode()),
        COEFFICIENTS: lambda file: write_array(model.parameters[None], file),
    }
    if not model.parameters.size:
        writers |= dict.fromkeys((COEFFICIENTS, "noParams.marker"), lambda file: None)
    if model.updater_state:
        state = Layout(model.config).join(model.updater_state)
        writers[UPDATER_STATE] = lambda file: write_array(state[None], file)
    if saved and saved.normalizers:
        writers[NORMALIZER] = lambda file: write_normalizer(saved, dtype, file, model.config)
    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, write in writers.items():
            with archive.open(name, "w", force_zip64=model.parameters.nbytes > 2**29) as entry:
                write(entry)
