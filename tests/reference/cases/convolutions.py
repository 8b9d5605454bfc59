"""Convolution, pooling, normalization, and the layers that pad, crop and upsample."""

from tests.reference.batches import Data
from tests.reference.cases.builder import SOFTMAX, TANH, Case, input_type, layer, output, updater


def cases(old):
    adam = updater(old, "Adam", 0.05) + TANH
    convolution = layer("ConvolutionLayer", ".nOut(2).kernelSize(2, 3)")
    pooling = layer("SubsamplingLayer", ".kernelSize(2, 2).stride(2, 2)")
    last = output(".nOut(3)" + SOFTMAX, sizes=None)
    images = {"tail": input_type("convolutional(5, 6, 2)"), "features": Data((2, 5, 6))}
    yield Case("lenet", adam, [convolution, pooling, last], saved=True, **images)
    yield Case("batch_norm", adam, [convolution, layer("BatchNormalization"), last], **images)
    if not old:
        yield Case(
            "channels_last",
            adam,
            [convolution, pooling, last],
            tail=input_type("convolutional(5, 6, 2, CNN2DFormat.NHWC)"),
            features=Data((5, 6, 2)),
        )
