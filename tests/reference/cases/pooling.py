"""Subsampling and global pooling. They belong to the table of convolutions."""

import numpy as np

from tests.reference.batches import TIME_MASKS, Data
from tests.reference.cases.builder import Case, layer, output
from tests.reference.cases.spatial import (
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

KINDS = {
    "max": "",
    "avg": ".poolingType(SubsamplingLayer.PoolingType.AVG)",
    "pnorm": ".poolingType(SubsamplingLayer.PoolingType.PNORM).pnorm(3)",
}
GLOBAL_KINDS = {"max": "", "avg": "", "sum": "", "pnorm": ".pnorm(3)"}


def cases(old):
    yield from images(old)
    yield from sequences(old)
    yield from whole(old)
    if not old:
        yield from volumes()


def images(old):
    def case(name, calls, **options):
        layers = [convolution(), layer("SubsamplingLayer", calls)]
        return on_images(f"pooling/{name}", old, layers, **options)

    yield case("defaults", "")
    yield case("strict", ".kernelSize(3, 2).stride(2, 2)" + mode("Strict"))
    windows = {
        "padded": ".kernelSize(3, 2).stride(2, 3).padding(1, 1)",
        "same": ".kernelSize(2, 3).stride(2, 2)" + mode("Same"),
    }
    if not old:
        windows["dilated"] = ".kernelSize(2, 2).dilation(3, 2).stride(2, 3)" + mode("Same")
    for name, window in windows.items():
        for kind, calls in KINDS.items():
            yield case(f"{kind}_{name}", calls + window)
    yield case("pnorm_eps", KINDS["pnorm"] + ".kernelSize(2, 2).eps(0.9)")
    if old:
        yield case("same_far_apart", ".kernelSize(1, 1).stride(5, 3)" + mode("Same"))
    else:
        counted = KINDS["avg"] + ".avgPoolIncludePadInDivisor(true)"
        yield case("avg_with_padding", counted + windows["padded"])
        yield case("avg_with_same_padding", counted + windows["same"])
        yield case("channels_last", KINDS["avg"] + windows["same"], channels_last=True)


def sequences(old):
    def case(name, calls, **options):
        layers = [convolution_1d(), layer("Subsampling1DLayer", calls)]
        return on_sequences(f"pooling_1d/{name}", old, layers, **options)

    yield case("defaults", "")
    yield case("same", KINDS["pnorm"] + ".kernelSize(3).stride(2)" + mode("Same"))
    if old:
        # M2.1's builder pads a second axis too, on which the layer then fails.
        yield case("padded", ".kernelSize(3).stride(2).padding(1)")
        yield case("pnorm_eps", KINDS["pnorm"] + ".eps(0.9)")
        return
    yield case("causal", ".kernelSize(3).stride(2)" + mode("Causal"))
    yield case("masked", ".kernelSize(2).stride(2)", mask="after")
    counted = ".avgPoolIncludePadInDivisor(true)" + mode("Same")
    yield case("avg_with_padding", KINDS["avg"] + ".kernelSize(3)" + counted)


def volumes():
    def case(name, calls, layout="", **options):
        layers = [convolution_3d(layout), layer("Subsampling3DLayer", calls + layout)]
        return on_volumes(f"pooling_3d/{name}", layers, **options)

    average = ".poolingType(Subsampling3DLayer.PoolingType.AVG)"
    yield case("defaults", "")
    padded = layer("Subsampling3DLayer", ".kernelSize(2, 3, 2).padding(0, 1, 0)" + mode("Truncate"))
    yield on_volumes("pooling_3d/padded", [convolution_3d(), padded], flattened=(1, 2, 2, 2))
    dilated = ".kernelSize(2, 2, 2).dilation(2, 1, 3)"
    yield case("dilated", average + dilated)
    apart = layer("Subsampling3DLayer", ".stride(3, 2, 4)")
    yield on_volumes("pooling_3d/same_far_apart", [convolution_3d(), apart, POOLED])
    yield case("avg_same", average + ".kernelSize(2, 2, 3).stride(2, 3, 2)")
    last = ".dataFormat(Convolution3D.DataFormat.NDHWC)"
    yield case("channels_last", ".kernelSize(2, 2, 2)", last, channels_last=True)


def _global(kind, calls=""):
    calls += GLOBAL_KINDS[kind]
    return layer("GlobalPoolingLayer", calls, arguments=f"PoolingType.{kind.upper()}")


def whole(old):
    same = convolution_1d(".kernelSize(3)" + mode("Same"))
    for kind in GLOBAL_KINDS:
        yield on_images(f"global/{kind}", old, [convolution(), _global(kind)], size=(2, 3))
        yield on_sequences(f"global/{kind}_masked", old, [same], "gaps", pooled=_global(kind))
    kept = _global("max", ".collapseDimensions(false)")
    yield on_images("global/uncollapsed", old, [convolution(), kept], size=(2, 3))

    # What is left of an image is a sequence along its width.
    columns = [convolution(".nIn(2)"), _global("max", ".poolingDimensions(2)"), _global("avg")]
    layers = [*columns, output(sizes=(2, 3))]
    yield Case("global/one_axis", settings(old), layers, features=Data((2, 3, 4)))

    def of_rows(rng, shape):
        mask = TIME_MASKS["after"](rng, (shape[0], shape[2]))
        return mask if old else mask[:, np.newaxis, :, np.newaxis]

    # A sentence as an image, with a word in each row.
    words = convolution(".kernelSize(2, 3).stride(1, 3)" + mode("Same"))
    yield on_images("global/sentences", old, [words, _global("max")], size=(4, 3), mask=of_rows)
    if old:
        return
    layers = [convolution(".kernelSize(3, 2).stride(2, 1)"), _global("max")]
    yield on_images("global/shrinking_mask", old, layers, size=(7, 3), mask=of_rows)
    options = {"size": (4, 3), "mask": of_rows, "differs": ("masked_average",)}
    yield on_images("global/masked_average", old, [convolution(), _global("avg")], **options)
    layers = [convolution(), _global("max")]
    yield on_images("global/channels_last", old, layers, size=(2, 3), channels_last=True)
    yield on_volumes("global/volumes", [convolution_3d(), _global("max")], size=(2, 2, 3))
    dense = layer("DenseLayer", ".nOut(4)")
    yield on_sequences("global/after_dense", old, [dense], "after")
