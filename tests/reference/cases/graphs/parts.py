"""What the cases of graphs are put together from."""

from tests.reference.batches import Data, T
from tests.reference.cases.builder import (
    SOFTMAX,
    activation,
    add_layer,
    dense,
    layer,
    loss,
    output,
)

REGRESSION = activation("IDENTITY") + loss("MSE")
SERIES = Data((2, T), mask="after")


def case(name, *layers, **options):
    return name, list(layers), options


def hidden(name, sizes, *inputs, calls=""):
    return add_layer(name, dense(calls, sizes), *inputs)


def classifier(width, *inputs, preprocessor=None):
    return add_layer("out", output(sizes=(width, 3)), *inputs, preprocessor=preprocessor)


def lstm(name, sizes, *inputs):
    return add_layer(name, layer("LSTM", sizes=sizes), *inputs)


def at_each_step(old, width, *inputs):
    """Without an input type, M2.1 leaves the format unset, and then fails."""
    calls = SOFTMAX if old else SOFTMAX + ".dataFormat(RNNFormat.NCW)"
    return add_layer("out", layer("RnnOutputLayer", calls, (width, 3)), *inputs)


def convolution(name, channels, *inputs, kernel="2, 2", calls=""):
    built = layer("ConvolutionLayer", calls, channels, kernel)
    return add_layer(name, built, *inputs)


def flatten(*image):
    return "new CnnToFeedForwardPreProcessor({}, {}, {})".format(*image)


def element_wise(op):
    return f"ElementWiseVertex(ElementWiseVertex.Op.{op})"
