"""Small networks around the layers under test, for the tables of convolutions and their kin."""

from tests.reference.batches import Data, T
from tests.reference.cases.builder import SOFTMAX, TANH, Case, input_type, layer, output, updater

LAST = output(".nOut(3)" + SOFTMAX, sizes=None)
POOLED = layer("GlobalPoolingLayer", arguments="PoolingType.AVG")


def settings(old):
    return updater(old, "Adam", 0.05) + TANH


def mode(name):
    return f".convolutionMode(ConvolutionMode.{name})"


def convolution(calls=""):
    """By default of one cell. Put first, its gradient checks the next layer's backward pass."""
    return layer("ConvolutionLayer", ".nOut(2).kernelSize(1, 1)" + calls)


def convolution_1d(calls=""):
    return layer("Convolution1DLayer", ".nOut(3).kernelSize(1)" + calls)


def convolution_3d(calls=""):
    return layer("Convolution3D", ".nOut(2).kernelSize(1, 1, 1)" + calls)


def _classifier(name, old, layers, kind, features, shared=None, **options):
    tail = options.pop("tail", "") + input_type(kind)
    shared = shared or settings(old)
    return Case(name, shared, [*layers, LAST], tail=tail, features=features, **options)


def on_images(name, old, layers, size=(5, 6), channels_last=False, mask=None, **options):
    layout = ", CNN2DFormat.NHWC" * channels_last
    features = Data((*size, 2) if channels_last else (2, *size), mask=mask)
    kind = f"convolutional({size[0]}, {size[1]}, 2{layout})"
    return _classifier(name, old, layers, kind, features, **options)


def on_sequences(name, old, layers, mask=None, pooled=POOLED, **options):
    features = Data((2, T), mask=mask, lengths=(7, 6, 5, 8))
    return _classifier(name, old, [*layers, pooled], "recurrent(2)", features, **options)


def on_volumes(name, layers, size=(3, 3, 4), channels_last=False, flattened=None, **options):
    """Unless the last window is Same, M2.1 takes the result for channels last, and fails to
    flatten it. `flattened` is then its depth, height, width and channels."""
    if flattened:
        preprocessor = f"Cnn3DToFeedForwardPreProcessor({', '.join(map(str, flattened))}, true)"
        options["tail"] = f".inputPreProcessor({len(layers)}, new {preprocessor})"
    layout = "NDHWC" if channels_last else "NCDHW"
    features = Data((*size, 1) if channels_last else (1, *size))
    kind = f"convolutional3D(Convolution3D.DataFormat.{layout}, {', '.join(map(str, size))}, 1)"
    return _classifier(name, False, layers, kind, features, **options)
