"""The stages of any layer: its preprocessor, its noise, and what its kind computes."""

from collections.abc import Callable
from typing import Any

from torch import nn

from dl4py.config.shapes import VECTOR, Shape
from dl4py.errors import notice
from dl4py.models.exporting import is_custom
from dl4py.models.plain_torch import dense, sequences, spatial
from dl4py.models.plain_torch.stages import NoEquivalentError, Stages
from dl4py.nn import convolutions, layers, pooling, preprocessors, resizing
from dl4py.nn.autoencoder import AutoEncoder
from dl4py.nn.context import Context
from dl4py.nn.embeddings import Lookup
from dl4py.nn.normalization import BatchNormalization, LocalResponseNormalization
from dl4py.nn.rbm import RBM
from dl4py.nn.recurrent import Recurrent
from dl4py.nn.sequence_outputs import ScoredSteps
from dl4py.nn.spatial import Laid
from dl4py.nn.time_axes import time_back, time_first
from dl4py.nn.variational import VariationalAutoencoder
from dl4py.nn.vertices import PreprocessorVertex, StackVertex

DROPOUTS: dict[str, Callable[[float], nn.Module]] = {
    "AlphaDropout": nn.AlphaDropout,
    "Dropout": nn.Dropout,
}
# The first class that fits is taken.
TRANSFORMS: dict[Any, Callable[[Any], Stages]] = {
    layers.Dense | AutoEncoder | RBM: dense.affine,
    VariationalAutoencoder: dense.encoder,
    layers.ActivationLayer | layers.DropoutLayer | layers.LossLayer: dense.activation_alone,
    convolutions.CnnLoss | PreprocessorVertex: dense.activation_alone,
    convolutions.Deconvolution2D: spatial.transposed,
    convolutions.Convolution: spatial.convolution,
    pooling.Subsampling: spatial.subsampling,
    LocalResponseNormalization: spatial.local_response,
    resizing.Bordered: spatial.bordered,
    resizing.Upsampling: spatial.upsampling,
    Recurrent: sequences.recurrent,
    ScoredSteps: sequences.scored_steps,
    Lookup: sequences.lookup,
}


def stages_of(layer: layers.Layer, shapes: list[Any], context: Context, place: str) -> Stages:
    """`shapes` are those of the layer's inputs."""
    if is_custom(layer):  # It may compute anything, whichever layer it extends.
        raise NoEquivalentError("a custom layer")
    arriving = layer.config.arriving(shapes)
    if isinstance(layer, StackVertex) and arriving and len(arriving) > VECTOR:
        raise NoEquivalentError("stacking anything but vectors")
    if isinstance(layer, layers.Vertex):
        yield lambda inputs: layer.forward(inputs, context)
        return
    if layer.preprocessor:
        yield from _reshaping(layer.preprocessor.config, shapes[0], context)
    yield from _noise(layer, place)
    if isinstance(layer, Laid):
        yield layer.channels_first
    yield from _transform(layer, len(arriving.extent) if arriving else 0)
    if isinstance(layer, Laid):
        yield layer.in_own_layout


def _transform(layer: layers.Layer, axes: int) -> Stages:
    if isinstance(layer, BatchNormalization):
        return spatial.batch_norm(layer, axes)
    if isinstance(layer, pooling.GlobalPooling):
        return spatial.global_pooling(layer, axes)
    for kind, make in TRANSFORMS.items():
        if isinstance(layer, kind):
            return make(layer)
    raise NoEquivalentError("this layer")


def _reshaping(config: Any, shape: Shape | None, context: Context) -> Stages:
    """A preprocessor lets through what has its target's rank already."""
    if shape and len(shape) == len(config.output_shape(config.input_shape)):
        return
    for step in preprocessors.STEPS[config.type]:
        if step is preprocessors.flattened:
            yield nn.Flatten()
        elif step is preprocessors.as_images:
            yield nn.Unflatten(1, tuple(config.image))
        elif step is preprocessors.steps_as_rows:
            yield lambda x: time_first(x, config.rnn_data_format).flatten(0, 1)
        else:
            yield lambda x: time_back(x.unflatten(0, (-1, context.rows)), config.rnn_data_format)


def _noise(layer: layers.Layer, place: str) -> Stages:
    if layer.config.frozen:
        return
    for noise in filter(None, (layer.dropout, getattr(layer, "weight_noise", None))):
        if noise.name in DROPOUTS:
            yield DROPOUTS[noise.name](1 - (noise.amount or 1))
        else:
            notice(f"{place}: {noise.name} is left out; it acts in training only.")
