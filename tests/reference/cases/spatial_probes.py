"""What is recorded of convolutions and their kin besides training: draws, and DL4J's faults."""

import numpy as np

from tests.reference import jobs
from tests.reference.batches import Data, T
from tests.reference.cases.builder import Case, activation, dense, input_type, layer
from tests.reference.cases.draws import COUNT, summary
from tests.reference.cases.faults import SLOPE
from tests.reference.cases.normalization import batch_norm, on_vectors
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

SIZES = ".nIn(40).nOut(70)"
WINDOW = ".kernelSize(3, 5).stride(2, 3)"
WINDOW_3D = ".kernelSize(2, 3, 2).stride(1, 2, 3)"
OLD_FILTERS = {
    "Convolution1DLayer": SIZES + ".kernelSize(7).stride(3)",
    "ConvolutionLayer": SIZES + WINDOW,
}
NEW_FILTERS = {
    "Convolution3D": SIZES + WINDOW_3D,
    "Deconvolution2D": SIZES + WINDOW,
    "Deconvolution3D": SIZES + WINDOW_3D,
    "DepthwiseConvolution2D": ".nIn(40).depthMultiplier(30)" + WINDOW,
    "SeparableConvolution2D": ".nIn(40).nOut(12).depthMultiplier(30)" + WINDOW,
}


def other_jobs(old):
    yield from filters(old)
    yield from noise(old)
    for case in [*wrong_outputs(old), *([] if old else [*wrong_numbers(), *failures()])]:
        yield jobs.training("faults", case, old, may_fail=True)


def filters(old):
    """The first weights. Between them, the three schemes depend on both fans and on the shape."""

    def job(name, kind, calls, whole=False):
        source = Case(name, "", [layer(kind, calls + ".hasBias(false)" * (not old))]).source(old)

        def finish(result):
            # 0.9.1 always has biases, and they come first.
            weights = result.params[70 * old :]
            facts = {"weights": weights} if whole else {"sample": summary(weights)}
            return facts | {"source": source, "json": result.json}

        group = "whole_filters" if whole else "filters"
        return jobs.Job(group, name, {"kind": "train", "source": source}, finish)

    for kind, calls in (OLD_FILTERS if old else OLD_FILTERS | NEW_FILTERS).items():
        for scheme in ("RELU_UNIFORM", "XAVIER_UNIFORM", "XAVIER_LEGACY"):
            yield job(f"{kind}/{scheme}", kind, f"{calls}.weightInit(WeightInit.{scheme})")
    small = ".nIn(2).nOut(2).kernelSize(3, 5).weightInit"
    schemes = {"identity": "WeightInit.IDENTITY", "orthogonal": "new OrthogonalDistribution(1.5)"}
    for name, scheme in {} if old else schemes.items():
        yield job(name, "ConvolutionLayer", f"{small}({scheme})", whole=True)


def noise(old):
    """As for dense layers: every input is -2 and every parameter 0.5."""
    reshaping = {1: "FeedForwardToRnnPreProcessor()", 2: "FeedForwardToCnnPreProcessor(1, 1, 1)"}
    reshaping[3] = "FeedForwardToCnn3DPreProcessor(1, 1, 1, 1, true)"

    def job(name, axes, *layers):
        tail = f".inputPreProcessor(1, new {reshaping[axes]})"
        case = Case(name, activation("IDENTITY"), [dense(sizes=(1, 1)), *layers], tail)
        source = case.source(old)
        fields = {"kind": "train", "source": source, "want": ["forward", "training_activations"]}
        fields["params"] = np.full(4 if name == "convolution" else 2, 0.5)
        fields["batches"] = [{"features": np.full((COUNT // 4, 1), -2.0)}]

        def finish(result):
            samples = {"sample": result.training_activations[-1], "inference": result.output}
            facts = {"source": source, "json": result.json, "rows": COUNT // 4, "iteration": 0}
            return facts | {key: summary(values) for key, values in samples.items()}

        return jobs.Job("noise", name, fields, finish)

    keep = ".dropOut(0.7)"
    yield job("convolution", 2, convolution(".nIn(1).nOut(1)" + keep))
    yield job("subsampling", 2, layer("SubsamplingLayer", keep))
    yield job("subsampling_1d", 1, layer("Subsampling1DLayer", ".kernelSize(1)" + keep))
    if old:
        return
    yield job("subsampling_3d", 3, layer("Subsampling3DLayer", keep))
    for axes in (1, 2, 3):
        yield job(f"upsampling_{axes}d", axes, layer(f"Upsampling{axes}D", keep, arguments="1"))
    whole_channels = layer("DropoutLayer", arguments="new SpatialDropout(0.7)")
    yield job("spatial_dropout", 2, layer("Upsampling2D", arguments="2"), whole_channels, POOLED)


def wrong_outputs(old):
    forward = {"extra": {"want": ["forward"]}}
    if old:
        one_step = {"tail": input_type("recurrent(2)"), "features": Data((2, 1))}
        layers = [layer("GravesLSTM", ".nOut(3)"), POOLED, LAST]
        yield Case("one_step", settings(old), layers, **one_step, **forward)
        return
    softmax = activation("SOFTMAX")
    yield on_images("softmax/2d", old, [convolution(softmax)], (3, 4), **forward)
    yield on_sequences("softmax/1d", old, [convolution_1d(softmax)], **forward)
    yield on_volumes("softmax/3d", [convolution_3d(softmax + mode("Same"))], **forward)


def wrong_numbers():
    layers = [convolution(activation("SOFTMAX"))]
    yield on_images("softmax_channels_last", False, layers, (3, 4), channels_last=True, **SLOPE)
    noisy = ".dropOut(0.5)"
    yield on_images("dropout_2d", False, [convolution(), convolution(noisy)], (2, 2), **SLOPE)
    yield on_sequences("dropout_1d", False, [convolution_1d(), convolution_1d(noisy)], **SLOPE)
    layers = [convolution_3d(mode("Same")), convolution_3d(noisy + mode("Same"))]
    yield on_volumes("dropout_3d", layers, (1, 2, 2), **SLOPE)
    layers = [convolution(), layer("Deconvolution2D", ".nOut(1).kernelSize(1, 1)" + noisy)]
    yield on_images("dropout_transposed", False, layers, (2, 2), **SLOPE)
    shifted = convolution_1d(".weightNoise(new WeightNoise(new ConstantDistribution(0.1)))")
    extra = {"want": ["forward", "training_activations"]}
    yield on_sequences("weight_noise_1d", False, [shifted], extra=extra)
    limits = ".constrainGamma(new MaxNormConstraint(0.2, 0))"
    limits += ".constrainBeta(new NonNegativeConstraint())"
    yield on_vectors("constrained", False, batch_norm(limits))


def failures():
    def along_time_last(name, second):
        layers = [convolution_1d(), second, layer("GlobalPoolingLayer", ".poolingDimensions(1)")]
        options = {"tail": input_type("recurrent(2, RNNFormat.NWC)"), "features": Data((T, 2))}
        return Case(name, settings(False), [*layers, LAST], **options)

    yield along_time_last("crash/convolution_nwc", convolution_1d())
    yield along_time_last("crash/subsampling_nwc", layer("Subsampling1DLayer"))
    padded = layer("Subsampling1DLayer", ".kernelSize(3).padding(1)")
    yield on_sequences("crash/subsampling_1d_padded", False, [convolution_1d(), padded])
    yield on_volumes("crash/flattened_volumes", [convolution_3d()])
    strict = convolution_3d(".kernelSize(1, 3, 2).stride(2, 1, 2)" + mode("Strict"))
    yield on_volumes("crash/strict_volumes", [strict], flattened=(2, 1, 2, 2))
    yield on_sequences("crash/batch_norm_sequences", False, [convolution_1d(), batch_norm()])
    layers = [convolution_3d(mode("Same")), batch_norm(), POOLED]
    yield on_volumes("crash/batch_norm_volumes", layers)
    layers = [convolution(), batch_norm(".lockGammaBeta(true)")]
    yield on_images("crash/batch_norm_locked_channels_last", False, layers, channels_last=True)
    yield on_images("crash/same_far_apart", False, [convolution(".stride(5, 3)" + mode("Same"))])
    frozen = on_vectors("", False, f"new FrozenLayerWithBackprop({batch_norm()})")
    frozen.name = "crash/batch_norm_frozen_with_backprop"
    yield frozen
    longer = layer("ZeroPadding1DLayer", arguments="1")
    yield on_sequences("crash/resized_mask", False, [convolution_1d(), longer], mask="after")
