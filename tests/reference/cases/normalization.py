"""Batch and local response normalization. They belong to the table of convolutions."""

from tests.reference.batches import Data
from tests.reference.cases.builder import Case, input_type, layer, penalties
from tests.reference.cases.layers import frozen
from tests.reference.cases.spatial import (
    LAST,
    convolution,
    convolution_1d,
    on_images,
    on_sequences,
    settings,
)
from tests.reference.jobs import PROBES

INEXACT = {"differs": ("local_response_gradient",), "extra": {"want": [*PROBES, "score_slope"]}}


def batch_norm(calls=""):
    return layer("BatchNormalization", calls)


def on_vectors(name, old, normalizing, shared="", **options):
    layers = [layer("DenseLayer", ".nOut(4)"), normalizing, LAST]
    tail = input_type("feedForward(4)")
    return Case(f"batch_norm/{name}", settings(old) + shared, layers, tail=tail, **options)


def cases(old):
    yield from batches(old)
    wide = convolution(".nOut(5)")
    tuned = layer("LocalResponseNormalization", ".k(1.5).n(2).alpha(0.7).beta(0.4)")
    yield on_images(
        "local_response/defaults", old, [wide, layer("LocalResponseNormalization")], (2, 2)
    )
    yield on_images("local_response/even", old, [wide, tuned], (2, 2), **INEXACT)
    # With nothing to learn below it, DL4J's inexact gradient has no effect.
    yield on_images("local_response/above_frozen", old, [frozen(wide), tuned], (2, 2))
    if not old:
        layers = [wide, layer("LocalResponseNormalization", ".n(3).alpha(0.5)")]
        name = "local_response/channels_last"
        yield on_images(name, old, layers, (2, 2), channels_last=True, **INEXACT)


def batches(old):
    yield on_images("batch_norm/images", old, [convolution(), batch_norm()], (2, 3), saved=True)
    yield on_vectors("vectors", old, batch_norm(), scale=None)
    options = ".decay(0.6).eps(0.01).gamma(1.5).beta(0.3)"
    yield on_vectors("options", old, batch_norm(options), scale=None)
    yield on_vectors("locked_scaled", old, batch_norm(options + ".lockGammaBeta(true)"))
    # Under seed 0 one gradient is near zero, where Adam magnifies float32's rounding to 2e-4.
    yield on_vectors("locked", old, batch_norm(".lockGammaBeta(true)"), seed=1)
    yield on_vectors("locked_half", old, batch_norm(".beta(0.3).lockGammaBeta(true)"), seed=1)
    for name, calls in {"locked_images": "", "locked_scaled_images": options}.items():
        layers = [convolution(), batch_norm(calls + ".lockGammaBeta(true)")]
        yield on_images(f"batch_norm/{name}", old, layers, (2, 3))
    yield on_vectors("whole_batch", old, batch_norm(".minibatch(false)"))
    ignored = penalties(old, ".l1(0.01).l2(0.1).l2Bias(0.1)")
    ignored += ".biasLearningRate(0.3)" if old else ".biasUpdater(new Sgd(0.3))"
    yield on_vectors("unused_settings", old, batch_norm(".activation(Activation.RELU)"), ignored)
    yield on_vectors("frozen", old, frozen(batch_norm()))
    for name in ("RenormalizeL2PerLayer", "ClipElementWiseAbsoluteValue"):
        calls = f".gradientNormalization(GradientNormalization.{name})"
        calls += ".gradientNormalizationThreshold(0.2)"
        differs = ("normalized_statistics",) * (not old and name.startswith("Renormalize"))
        yield on_vectors(name, old, batch_norm(calls), scale=None, differs=differs)
    steps = ".inputPreProcessor(1, new RnnToFeedForwardPreProcessor())"
    layers = [convolution_1d(), batch_norm(), convolution_1d()]
    yield on_sequences("batch_norm/steps", old, layers, tail=steps)
    if old:
        yield on_vectors("iterations", old, batch_norm(), ".iterations(2)")
        return
    yield on_vectors("variance", old, batch_norm(".useLogStd(false)"), scale=None)
    yield on_vectors("sums", old, batch_norm(), ".miniBatch(false)")
    layers = [convolution(), batch_norm()]
    yield on_images("batch_norm/channels_last", old, layers, (2, 3), channels_last=True)
    yield Case(
        "batch_norm/flat_images",
        settings(old),
        [batch_norm(), LAST],
        tail=input_type("convolutionalFlat(2, 3, 2)"),
        features=Data((12,)),
    )
