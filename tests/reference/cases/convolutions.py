"""Convolutions, and with them the other layers for images, volumes and their 1D forms."""

from dataclasses import replace

from tests.reference.batches import Data, T
from tests.reference.cases import normalization, pooling, resizing, spatial_probes
from tests.reference.cases.builder import Case, input_type, layer, penalties, sgd
from tests.reference.cases.layers import frozen
from tests.reference.cases.spatial import (
    LAST,
    POOLED,
    convolution,
    convolution_1d,
    convolution_3d,
    mode,
    on_images,
    on_sequences,
    on_volumes,
    settings,
)

other_jobs = spatial_probes.other_jobs


def cases(old):
    yield from images(old)
    yield from sequences(old)
    yield from learning(old)
    if not old:
        yield from volumes()
        yield from special()
        yield from cell_losses()
    for family in (pooling, normalization, resizing):
        yield from family.cases(old)


def images(old):
    first, pool = convolution(), layer("SubsamplingLayer", ".kernelSize(2, 2).stride(2, 2)")
    yield on_images("lenet", old, [convolution(".kernelSize(2, 3)"), pool], saved=True)
    yield Case(
        "flat_images",
        settings(old),
        [convolution(".kernelSize(2, 3)"), pool, LAST],
        tail=input_type("convolutionalFlat(5, 6, 2)"),
        features=Data((60,)),
    )
    plain = layer("ConvolutionLayer", ".nOut(2)")
    yield on_images("defaults", old, [plain], shared=sgd(old), scale=None)
    windows = {
        "truncate": ".kernelSize(3, 2).stride(2, 3).padding(1, 0)",
        "strict": ".kernelSize(3, 2).stride(2, 3).padding(0, 1)" + mode("Strict"),
        "same": ".kernelSize(2, 3).stride(2, 2)" + mode("Same"),
        "same_with_gaps": ".kernelSize(1, 2).stride(3, 4)" + mode("Same"),
    }
    if old:
        windows["same_far_apart"] = ".kernelSize(2, 1).stride(5, 3)" + mode("Same")
        windows["same_padded"] = ".kernelSize(3, 3).stride(2, 2).padding(2, 2)" + mode("Same")
    else:
        windows["dilated"] = ".kernelSize(2, 2).dilation(3, 2).stride(1, 2).hasBias(false)"
        windows["dilated_same"] = ".kernelSize(2, 2).dilation(3, 2).stride(2, 3)" + mode("Same")
    for name, calls in windows.items():
        yield on_images(name, old, [first, convolution(calls)])
    shared = settings(old) + mode("Same")
    yield on_images("inherited_mode", old, [convolution(".kernelSize(2, 2)"), pool], shared=shared)
    after_dense = [layer("DenseLayer", "", (4, 12)), convolution(".nIn(2).kernelSize(2, 2)"), LAST]
    yield Case(
        "dense_to_images",
        settings(old),
        after_dense,
        tail=".inputPreProcessor(1, new FeedForwardToCnnPreProcessor(2, 3, 2))"
        + input_type("feedForward(4)"),
    )
    if not old:
        layers = [first, convolution(".kernelSize(2, 3)"), pool]
        yield on_images("channels_last", old, layers, channels_last=True)


def sequences(old):
    first = convolution_1d()
    windows = {
        "truncate": convolution_1d(".kernelSize(3).stride(2).padding(1)"),
        "strict": convolution_1d(".kernelSize(3).padding(1)" + mode("Strict")),
        "same": convolution_1d(".kernelSize(4).stride(2)" + mode("Same")),
    }
    if not old:
        windows["causal"] = convolution_1d(".kernelSize(3).stride(2).dilation(3)" + mode("Causal"))
        windows["dilated"] = convolution_1d(".kernelSize(2).dilation(2).hasBias(false)")
    for name, second in windows.items():
        yield on_sequences(f"1d/{name}", old, [first, second])
        if not old:
            yield on_sequences(f"1d/{name}_masked", old, [first, second], mask="around")
    same = convolution_1d(".kernelSize(3)" + mode("Same"))
    yield on_sequences("1d/stacked_masked", old, [same, same], mask="after")
    if not old:
        # M2.1 fails in the backward pass.
        layers = [frozen(convolution_1d(".kernelSize(2)")), frozen(layer("Subsampling1DLayer"))]
        yield Case(
            "1d/channels_last",
            settings(old),
            [*layers, layer("GlobalPoolingLayer", ".poolingDimensions(1)"), LAST],
            tail=input_type("recurrent(2, RNNFormat.NWC)"),
            features=Data((T, 2)),
        )


def volumes():
    first = convolution_3d()
    window = ".kernelSize(2, 1, 3).stride(1, 2, 2)"
    yield on_volumes("3d/defaults", [layer("Convolution3D", ".nOut(1)")], flattened=(2, 2, 3, 1))
    layers = [first, convolution_3d(window + ".padding(0, 0, 1)")]
    yield on_volumes("3d/truncate", layers, flattened=(2, 2, 2, 2))
    layers = [first, convolution_3d(".kernelSize(1, 3, 1).stride(2, 2, 2)" + mode("Strict"))]
    yield on_volumes("3d/strict", layers, (3, 3, 3), flattened=(2, 1, 2, 2))
    dilated = ".kernelSize(2, 2, 2).dilation(1, 2, 3).stride(2, 3, 2).hasBias(false)"
    yield on_volumes("3d/same", [first, convolution_3d(dilated + mode("Same"))])
    apart = convolution_3d(".stride(3, 2, 4)" + mode("Same"))
    yield on_volumes("3d/same_far_apart", [first, apart, POOLED])
    last = ".dataFormat(Convolution3D.DataFormat.NDHWC)"
    layers = [convolution_3d(last), convolution_3d(window + last)]
    yield on_volumes("3d/channels_last", layers, channels_last=True)
    for name, layout in {"from_vectors": "", "from_vectors_channels_last": last}.items():
        second = convolution_3d(".nIn(2).kernelSize(1, 2, 2)" + mode("Same") + layout)
        reshaping = f"FeedForwardToCnn3DPreProcessor(1, 2, 3, 2, {str(not layout).lower()})"
        tail = f".inputPreProcessor(1, new {reshaping})" + input_type("feedForward(4)")
        layers = [layer("DenseLayer", "", (4, 12)), second, LAST]
        yield Case(f"3d/{name}", settings(False), layers, tail=tail)


def special():
    windows = {
        "truncate": ".kernelSize(3, 2).stride(2, 3).padding(1, 0)",
        "strict": ".kernelSize(3, 3).stride(2, 3)" + mode("Strict"),
        "same": ".kernelSize(2, 2).stride(3, 2).dilation(1, 3).hasBias(false)" + mode("Same"),
    }
    kinds = {
        "depthwise": ("DepthwiseConvolution2D", ".depthMultiplier(3)"),
        "separable": ("SeparableConvolution2D", ".depthMultiplier(3).nOut(2)"),
    }
    for family, (kind, calls) in kinds.items():
        for name, window in windows.items():
            yield on_images(f"{family}/{name}", False, [convolution(), layer(kind, calls + window)])
        layers = [convolution(), layer(kind, calls + ".kernelSize(4, 5)")]
        yield on_images(f"{family}/channels_last", False, layers, channels_last=True)

    windows = {
        "truncate": ".kernelSize(3, 2).stride(2, 1).padding(1, 0).dilation(1, 2)",
        "strict": ".kernelSize(2, 3).stride(3, 2)" + mode("Strict"),
        "same": ".kernelSize(3, 4).stride(2, 2).hasBias(false)" + mode("Same"),
        "same_dilated": ".kernelSize(2, 3).stride(1, 2).dilation(3, 2)" + mode("Same"),
        "same_with_gaps": ".kernelSize(1, 1).stride(3, 4)" + mode("Same"),
    }
    for name, window in windows.items():
        layers = [convolution(), layer("Deconvolution2D", ".nOut(1)" + window)]
        yield on_images(f"transposed/{name}", False, layers, size=(2, 2))
    layers = [convolution(), layer("Deconvolution2D", ".nOut(3).kernelSize(2, 3)")]
    yield on_images("transposed/channels_last", False, layers, size=(2, 1), channels_last=True)
    windows = {
        "truncate": ".kernelSize(2, 1, 3).stride(1, 2, 1).padding(0, 0, 1).dilation(2, 1, 1)",
        "same": ".kernelSize(3, 2, 1).stride(2, 1, 1).hasBias(false)" + mode("Same"),
    }
    for name, window in windows.items():
        layers = [convolution_3d(), layer("Deconvolution3D", ".nOut(3)" + window), POOLED]
        yield on_volumes(f"transposed_3d/{name}", layers, size=(2, 2, 3))
    last = ".dataFormat(Convolution3D.DataFormat.NDHWC)"
    layers = [convolution_3d(last), layer("Deconvolution3D", ".nOut(1)" + last)]
    yield on_volumes("transposed_3d/channels_last", layers, size=(1, 2, 2), channels_last=True)


def cell_losses():
    def cells(*shape):
        return lambda rng, batch: rng.uniform(size=(batch[0], *shape)) < 0.7

    def case(name, calls, labels, tail="convolutional(3, 4, 2)", features=(2, 3, 4)):
        layers = [convolution(".nOut(3)"), layer("CnnLossLayer", calls)]
        options = {"tail": input_type(tail), "features": Data(features), "labels": labels}
        return Case(f"loss/{name}", settings(False), layers, **options)

    softmax, squared = ".activation(Activation.SOFTMAX)", ".lossFunction(new LossMSE())"
    yield case("softmax", softmax, Data((3, 3, 4), "one_hot"))
    for name, shape in {"rows": (1,), "cells": (3, 4), "one_channel": (1, 3, 4)}.items():
        yield case(f"mask_of_{name}", softmax, Data((3, 3, 4), "one_hot", cells(*shape)))
    yield case("mask_of_entries", squared, Data((3, 3, 4), mask="entries"))
    last = {"tail": "convolutional(3, 4, 2, CNN2DFormat.NHWC)", "features": (3, 4, 2)}
    by_channels = case("channels_last", softmax, Data((3, 4, 3), "one_hot", axis=-1), **last)
    yield replace(by_channels, differs=("channels_last_score",))
    for name, shape in {"NCDHW": (2, 2, 1, 3), "NDHWC": (2, 1, 3, 2)}.items():
        layout = f"Convolution3D.DataFormat.{name}"
        loss = layer("Cnn3DLossLayer", softmax + ".lossFunction(new LossL2())", arguments=layout)
        yield Case(
            f"loss/{name.lower()}",
            settings(False),
            [convolution_3d(f".dataFormat({layout})"), loss],
            tail=input_type(f"convolutional3D({layout}, 2, 1, 3, 2)"),
            features=Data(shape),
            labels=Data(shape, "unit"),
        )


def learning(old):
    """What acts on the parameters, whose order and shapes differ from a Dense layer's."""
    window = ".kernelSize(3, 3).stride(2, 2)"
    layers = [convolution(), convolution(window)]
    shrinking = penalties(old, ".l1(0.01).l2(0.1).l2Bias(0.05)")
    yield on_images("penalties", old, layers, shared=settings(old) + shrinking)
    for name in ("RenormalizeL2PerLayer", "ClipL2PerParamType"):
        calls = f".gradientNormalization(GradientNormalization.{name})"
        calls += ".gradientNormalizationThreshold(0.1)"
        yield on_images(f"normalized/{name}", old, layers, shared=sgd(old) + calls)
    if old:
        return
    calls = ".biasUpdater(new Nesterovs(0.1, 0.5)).weightDecay(0.1).biasInit(0.2)"
    yield on_images("bias_updater", old, [convolution(window + calls)], scale=None)
    for name, kind in {"depthwise": "Depthwise", "separable": "Separable"}.items():
        layers = [layer(f"{kind}Convolution2D", ".nOut(2)" + window + ".biasUpdater(new NoOp())")]
        options = {"shared": sgd(old), "differs": ("misplaced_bias_updater",)}
        yield on_images(f"{name}/bias_updater", old, layers, **options)
        layers = [layer(f"{kind}Convolution2D", ".nOut(2)" + window + ".l2(0.5)")]
        yield on_images(f"{name}/penalty", old, layers, **options)
    limits = {
        "filters": ".constrainWeights(new MaxNormConstraint(0.8, 1, 2, 3))",
        "kernels": ".constrainWeights(new UnitNormConstraint(2, 3))"
        ".constrainBias(new NonNegativeConstraint())",
    }
    for name, calls in limits.items():
        yield on_images(f"constrained/{name}", old, [convolution(), convolution(window + calls)])
    separable = layer("SeparableConvolution2D", ".nOut(2)" + window + limits["filters"])
    yield on_images("constrained/separable", old, [separable])
    layers = [convolution_1d(".kernelSize(2).constrainWeights(new MaxNormConstraint(0.5, 1, 2))")]
    yield on_sequences("constrained/1d", old, layers)
    # Noise without spread is the same in both, and shows which arrays it reaches.
    noise = ".weightNoise(new WeightNoise(new ConstantDistribution(0.1)))"
    layers = [convolution(noise), layer("SeparableConvolution2D", ".nOut(2)" + window + noise)]
    yield on_images("weight_noise", old, layers)
