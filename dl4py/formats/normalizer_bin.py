"""DL4J's normalizers, as its NormalizerSerializer saves them."""

import struct
from collections.abc import Sequence
from itertools import repeat
from typing import IO, Any

import numpy as np

from dl4py.config import Mistakes, NetworkConfig
from dl4py.config.preprocessing import ImageScaler, MinMax, Normalizer, Preprocessing, Standardize
from dl4py.config.shapes import Shape
from dl4py.config.spec import shown
from dl4py.errors import ConfigError, notice
from dl4py.formats.java_stream import JavaStream, java_text
from dl4py.formats.nd4j import next_array, write_array

HEADER = java_text("NORMALIZER") + struct.pack(">i", 1)
MOST_FEATURES = 2_000_000
MOST_INPUTS = 1000
# The type and the statistics of each kind. A graph's normalizer has MULTI_ before its name.
_KINDS = {"STANDARDIZE": ("standardize", ("mean", "std")), "MIN_MAX": ("minmax", ("min", "max"))}


def read_normalizer(stream: JavaStream) -> Preprocessing:
    if stream.take(len(HEADER)) != HEADER:
        stream.refuse("is not a normalizer that DL4J's NormalizerSerializer saved")
    kind, mistakes = stream.text(), Mistakes(stream.name)
    if kind == "IMAGE_MIN_MAX":
        scaler = {"type": "image", **_range(stream), "maxPixel": stream.number("d")}
        return mistakes.require(Preprocessing, {"features": scaler})
    if kind.removeprefix("MULTI_") not in _KINDS:
        stream.refuse(f"is a {shown(kind)} normalizer, which is not supported")
    name, statistics = _KINDS[kind.removeprefix("MULTI_")]
    has_labels = stream.number("?")
    counts = [stream.number("i"), stream.number("i")] if kind not in _KINDS else [1, 1]
    common = {"type": name, **(_range(stream) if name == "minmax" else {})}
    block: dict[str, Any] = {}
    sides = zip(("inputs", "outputs"), ("features", "labels"), counts, strict=True)
    for side, key, count in list(sides)[: 1 + has_labels]:
        if not 0 < count <= MOST_INPUTS:
            stream.refuse(f"is damaged: it claims {count:,} {side}")
        each = [{key: common | _read_statistics(stream, statistics)} for _ in range(count)]
        block |= each[0] if count == 1 else {side: each}
    return mistakes.require(Preprocessing, block)


def laid_out_for(config: NetworkConfig, saved: Preprocessing) -> Preprocessing:
    """The file does not say which axis its statistics are of, so each follows the features."""

    def follow(block: Preprocessing, key: str, shape: Shape | None) -> Preprocessing:
        normalizer = getattr(block, key)
        if normalizer and shape and shape.channels_last and len(normalizer.origin) == shape[-1]:
            return block.but(**{key: normalizer.but(channels_last=True)})
        return block

    for side, key, shapes in (
        ("inputs", "features", config.input_shapes),
        ("outputs", "labels", config.output_shapes),
    ):
        if not (blocks := getattr(saved, side)):
            saved = follow(saved, key, shapes[0])
        elif len(blocks) == len(shapes):
            saved = saved.but(**{side: tuple(map(follow, blocks, repeat(key), shapes))})
    return saved


def _range(stream: JavaStream) -> dict[str, Any]:
    low, high = stream.number("d"), stream.number("d")
    if low == high:
        stream.refuse(f"scales every value to {low}; fit it again with a wider range")
    return {"low": low, "high": high}


def _read_statistics(stream: JavaStream, names: Sequence[str]) -> dict[str, Any]:
    statistics = {name: _statistic(stream) for name in names}
    if len(set(map(len, statistics.values()))) > 1:
        stream.refuse(f"is damaged: its {' and '.join(names)} differ in length")
    return statistics


def _statistic(stream: JavaStream) -> list[float]:
    def check_size(count: int) -> None:
        if count > MOST_FEATURES:
            stream.refuse(f"has {count:,} features, and the limit is {MOST_FEATURES:,}")

    return next_array(stream, check_size).ravel().tolist()


def write_normalizer(
    saved: Preprocessing, dtype: Any, file: IO[bytes], config: NetworkConfig | None = None
) -> None:
    """DL4J has one object for all features and labels, so they must be of one kind.

    A graph with several inputs or outputs needs its `config`.
    """
    features = [block.features for block in saved.inputs or [saved]]
    labels = [block.labels for block in saved.outputs or [saved]]
    first, is_multi = saved.normalizers[0], bool(saved.inputs or saved.outputs)
    if len(set(map(_settings, saved.normalizers))) > 1 or not (is_multi or features[0]):
        raise ConfigError("DL4J cannot scale labels otherwise than features; save as .ckpt")
    if any(normalizer.channels_last for normalizer in saved.normalizers):
        notice("DL4J's normalizers scale axis 1: apply this one before moving the channels last.")
    if isinstance(first, ImageScaler):
        if is_multi:
            raise ConfigError("DL4J has no image scaler for a graph's inputs; save as .ckpt")
        if any(labels):
            notice("DL4J saves an image scaler for inputs only, so outputs come back still scaled.")
        bounds = struct.pack(">3d", first.low, first.high, first.max_pixel)
        file.write(HEADER + java_text("IMAGE_MIN_MAX") + bounds)
        return
    kind = "MIN_MAX" if isinstance(first, MinMax) else "STANDARDIZE"
    file.write(HEADER + java_text("MULTI_" * is_multi + kind) + struct.pack("?", any(labels)))
    normalizers = features + (labels if any(labels) else [])
    if is_multi:
        assert config
        file.write(struct.pack(">2i", len(features), len(labels) if any(labels) else -1))
        pairs = zip(normalizers, config.input_shapes + config.output_shapes, strict=False)
        normalizers = [own or _leaving_alone(first, shape) for own, shape in pairs]
    if isinstance(first, MinMax):
        file.write(struct.pack(">2d", first.low, first.high))
    for normalizer in normalizers:
        for values in _statistics(normalizer):
            write_array(np.array([values], dtype), file)


def _leaving_alone(like: Normalizer, shape: Shape | None) -> Normalizer:
    """For indices and classes, since DL4J scales all of a graph's inputs, or all its outputs."""
    width = max(shape.features, 1) if shape else 1
    if isinstance(like, MinMax):
        return like.but(min=(like.low,) * width, max=(like.high,) * width)
    return like.but(mean=(0.0,) * width, std=(1.0,) * width)


def _settings(normalizer: Normalizer) -> tuple[Any, ...]:
    return normalizer.type, *(getattr(normalizer, key, None) for key in ("low", "high"))


def _statistics(normalizer: Normalizer | None) -> Sequence[Sequence[float]]:
    if isinstance(normalizer, Standardize):
        return normalizer.mean, normalizer.spread
    return (normalizer.min, normalizer.max) if isinstance(normalizer, MinMax) else ()
