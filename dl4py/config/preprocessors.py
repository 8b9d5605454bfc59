"""DL4J's input preprocessors, which reshape what reaches a layer of another kind."""

import math
from typing import Any, ClassVar

from dl4py.config.shapes import (
    ANY,
    IMAGE,
    SEQUENCE,
    VECTOR,
    VOLUME,
    ImageFormat,
    SequenceFormat,
    Shape,
    VolumeFormat,
    is_channels_last,
)
from dl4py.config.spec import Count, Kind, Natural


class Preprocessor(Kind):
    suffix: ClassVar[str] = "PreProcessor"
    keeps_features: ClassVar[bool] = False

    @property
    def input_shape(self) -> Shape:
        """What it is meant for. An input that has the target's rank already passes through."""
        raise NotImplementedError

    def output_shape(self, shape: Shape) -> Shape:
        raise NotImplementedError


class _OfImages(Preprocessor):
    input_height: Natural = ANY
    input_width: Natural = ANY
    num_channels: Natural = ANY

    @property
    def image(self) -> Shape:
        return Shape.of(self.num_channels, self.input_height, self.input_width)


class CnnToFeedForward(_OfImages, names="CnnToFeedForward"):
    format: ImageFormat = "NCHW"

    @property
    def input_shape(self) -> Shape:
        return Shape.of(*self.image, channels_last=is_channels_last(self.format))

    def output_shape(self, shape: Shape) -> Shape:
        # DL4J opens a model whose images arrive in another size than this, and fails to run it.
        stated, arriving = math.prod(self.input_shape), math.prod(shape)
        is_alike = shape.extent and shape.features == self.num_channels
        return Shape.of((stated or arriving) if is_alike else (arriving or stated))


class Cnn3DToFeedForward(CnnToFeedForward, names="Cnn3DToFeedForward"):
    input_depth: Natural = ANY
    format: VolumeFormat = "NCDHW"

    @property
    def image(self) -> Shape:
        return Shape.of(self.num_channels, self.input_depth, self.input_height, self.input_width)


class _ToImages(_OfImages):
    """No input can tell these sizes."""

    input_height: Count
    input_width: Count
    num_channels: Count


class FeedForwardToCnn(_ToImages, names="FeedForwardToCnn"):
    @property
    def input_shape(self) -> Shape:
        return Shape.of(math.prod(self.image))

    def output_shape(self, shape: Shape) -> Shape:
        return self.image


class FeedForwardToCnn3D(FeedForwardToCnn, names="FeedForwardToCnn3D"):
    input_depth: Count
    format: VolumeFormat = "NCDHW"

    @property
    def image(self) -> Shape:
        extent = (self.input_depth, self.input_height, self.input_width)
        return Shape.of(self.num_channels, *extent, channels_last=is_channels_last(self.format))


class _OfSequences(Preprocessor):
    rnn_data_format: SequenceFormat = "NCW"

    def sequence(self, features: int) -> Shape:
        return Shape.sequence(features, self.rnn_data_format)


class RnnToFeedForward(_OfSequences, names="RnnToFeedForward"):
    """Makes a row of each step: row t·N + n is step t of example n."""

    keeps_features: ClassVar[bool] = True

    @property
    def input_shape(self) -> Shape:
        return self.sequence(ANY)

    def output_shape(self, shape: Shape) -> Shape:
        rows = Shape.of(shape.features)
        rows.steps_format = self.rnn_data_format
        return rows


class FeedForwardToRnn(_OfSequences, names="FeedForwardToRnn"):
    keeps_features: ClassVar[bool] = True

    @property
    def input_shape(self) -> Shape:
        return Shape.of(ANY)

    def output_shape(self, shape: Shape) -> Shape:
        return self.sequence(shape.features)


class CnnToRnn(_OfImages, _OfSequences, names="CnnToRnn"):
    @property
    def input_shape(self) -> Shape:
        return self.image

    def output_shape(self, shape: Shape) -> Shape:
        return self.sequence(math.prod(self.image))


class RnnToCnn(_ToImages, _OfSequences, names="RnnToCnn"):
    @property
    def input_shape(self) -> Shape:
        return self.sequence(math.prod(self.image))

    def output_shape(self, shape: Shape) -> Shape:
        return self.image


_BRIDGES = {
    (IMAGE, SEQUENCE): "CnnToRnn",
    (IMAGE, VECTOR): "CnnToFeedForward",
    (SEQUENCE, VECTOR): "RnnToFeedForward",
    (VECTOR, IMAGE): "FeedForwardToCnn",
    (VECTOR, SEQUENCE): "FeedForwardToRnn",
    (VOLUME, VECTOR): "Cnn3DToFeedForward",
}


def bridge(shape: Shape, wanted: Shape) -> Preprocessor | None:
    """What DL4J's setInputType puts between `shape` and a layer that wants another rank."""
    name = _BRIDGES.get((len(shape), len(wanted)))
    if name is None or (len(wanted) == IMAGE and shape.image is None):
        return None
    image = shape.image or shape
    sequence = shape if len(shape) == SEQUENCE else wanted
    sizes = zip(("inputWidth", "inputHeight", "inputDepth"), reversed(image.extent), strict=False)
    known: dict[str, Any] = {
        **dict(sizes),
        "numChannels": image.features,
        "format": image.data_format,
        "rnnDataFormat": shape.steps_format or sequence.data_format,
    }
    keys = Preprocessor.members[name].spellings().values()
    return Preprocessor.of({"type": name} | {key: known[key] for key in known if key in keys})
