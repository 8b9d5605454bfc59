"""DL4J's classes for convolution, pooling, normalization and resizing layers."""

from typing import Any

from dl4py.config.normalization import BatchNormalization
from dl4py.config.pooling import GlobalPooling
from dl4py.config.shapes import is_channels_last
from dl4py.errors import ConfigError
from dl4py.formats.dl4j_json.family import Field
from dl4py.formats.dl4j_json.layer_class import UNUSED_FIELDS, LayerClass, Stored, WriteInner
from dl4py.formats.dl4j_json.node import Block, Node
from dl4py.formats.dl4j_json.old_settings import predates_1_0


def _first(node: Node) -> Any:
    return node.value[:1] if isinstance(node.value, list) else node.value


def _first_of_two(theirs: str, second: int) -> Field:
    """DL4J's 1D layers are 2D ones underneath. The second number, as read, may be anything."""
    return Field(theirs, _first, lambda sizes: [*sizes, second])


def _as_image_format(data_format: str | None) -> str:
    return "NHWC" if is_channels_last(data_format) else "NCHW"


def _stored_in(theirs: str) -> dict[str, Field | None]:
    return {"dataFormat": Field(theirs)}


_WINDOW_1D: dict[str, Field | None] = {
    "kernelSize": _first_of_two("kernelSize", 1),
    "stride": _first_of_two("stride", 1),
    "padding": _first_of_two("padding", 0),
    "dilation": _first_of_two("dilation", 1),
}
_ON_IMAGES = _stored_in("cnn2dDataFormat")
_POOLING = {"pnorm": Field("pnorm", lambda node: node.value or None), "maxPoolIncludePad": None}
_AS_SEQUENCE_FORMAT = Field(
    "cnn2dDataFormat", lambda node: "NWC" if node.value == "NHWC" else "NCW", _as_image_format
)


def _read_subsampling(block: Block, stored: Stored) -> Block:
    """1.0 copies the network's dropOut onto these layers, which ignore it."""
    is_old = predates_1_0(stored.conf)
    block = {"avgPoolIncludePadInDivisor": True, "maxPoolIncludePad": is_old} | block
    return block if is_old else block | {"dropOut": None}


def _read_convolution_1d(block: Block, stored: Stored) -> Block:
    """`weightOrder` is no field of DL4J's, which ignores it."""
    is_recent = "rnnDataFormat" in stored.body
    if is_recent and "weightOrder" not in block:
        stored.body.mistakes.note(
            "Convolution1D weights are read as by DL4J 1.0.0-M1 and later. If 1.0.0-beta7 saved "
            'them, add "weightOrder": "OIK" to each such layer in configuration.json.'
        )
    return {"weightOrder": "KIO" if is_recent else "OIK"} | block


def _write_convolution_1d(theirs: Block, layer: Any, write_inner: WriteInner) -> Block:
    return theirs | {"cnn2dDataFormat": _as_image_format(layer.data_format)}


def _write_global_pooling(theirs: Block, layer: GlobalPooling, write_inner: WriteInner) -> Block:
    """DL4J knows the layout by these axes alone."""
    if shape := layer.input_shape:
        return theirs | {"poolingDimensions": list(layer.dimensions(len(shape.extent)))}
    return theirs


def _read_batch_normalization(block: Block, stored: Stored) -> Block:
    """DL4J copies all of the network's settings onto this layer, which uses few of them."""
    unused = {BatchNormalization.spellings()[name] for name in BatchNormalization.unused_settings()}
    body, variables = stored.body, [node.value for node in stored.conf["variables"].items]
    named = {"var", "log10stdev"}.intersection(variables)
    return {key: value for key, value in block.items() if key not in unused} | {
        "useLogStd": "log10stdev" in named if named else body["useLogStd"].value or False,
        "varianceHoldsEps": predates_1_0(stored.conf),
        # NCHW is recorded for vectors too.
        "dataFormat": "NHWC" if body["cnn2DFormat"].value == "NHWC" else None,
    }


def _write_batch_normalization(
    theirs: Block, layer: BatchNormalization, write_inner: WriteInner
) -> Block:
    if layer.data_format not in (None, "NCHW", "NHWC"):
        remedy = "save the model in another format"
        if layer.data_format in ("NCW", "NWC"):
            remedy = f"give it `inputPreProcessor: RnnToFeedForward`, or {remedy}"
        raise ConfigError(f"DL4J cannot run a BatchNormalization on {layer.data_format}; {remedy}")
    return theirs | {"cnn2DFormat": _as_image_format(layer.data_format)}


CLASSES = {
    "Convolution": LayerClass("ConvolutionLayer", ("Convolution2D",), _ON_IMAGES),
    "Convolution1D": LayerClass(
        "Convolution1DLayer",
        fields=_WINDOW_1D | _stored_in("rnnDataFormat"),
        read=_read_convolution_1d,
        write=_write_convolution_1d,
    ),
    "Convolution3D": LayerClass("Convolution3D"),
    "DepthwiseConvolution2D": LayerClass("DepthwiseConvolution2D", fields=_ON_IMAGES),
    "SeparableConvolution2D": LayerClass("SeparableConvolution2D", fields=_ON_IMAGES),
    "Deconvolution2D": LayerClass("Deconvolution2D", fields=_ON_IMAGES),
    "Deconvolution3D": LayerClass("Deconvolution3D"),
    "CnnLoss": LayerClass("CnnLossLayer", fields=_stored_in("format"), constants=UNUSED_FIELDS),
    "Cnn3DLoss": LayerClass("Cnn3DLossLayer", constants=UNUSED_FIELDS),
    "Subsampling": LayerClass(
        "SubsamplingLayer", fields=_ON_IMAGES | _POOLING, read=_read_subsampling
    ),
    "Subsampling1D": LayerClass(
        "Subsampling1DLayer",
        fields=_WINDOW_1D | _POOLING | {"dataFormat": _AS_SEQUENCE_FORMAT},
        read=_read_subsampling,
    ),
    "Subsampling3D": LayerClass("Subsampling3DLayer"),
    "GlobalPooling": LayerClass(
        "GlobalPoolingLayer", fields=_POOLING | {"dataFormat": None}, write=_write_global_pooling
    ),
    "BatchNormalization": LayerClass(
        "BatchNormalization",
        fields=dict.fromkeys(("dataFormat", "varianceHoldsEps", "constrainGamma", "constrainBeta")),
        read=_read_batch_normalization,
        write=_write_batch_normalization,
    ),
    "LocalResponseNormalization": LayerClass("LocalResponseNormalization"),
    "ZeroPadding": LayerClass("ZeroPaddingLayer"),
    "ZeroPadding1D": LayerClass("ZeroPadding1DLayer"),
    "ZeroPadding3D": LayerClass("ZeroPadding3DLayer"),
    "Cropping1D": LayerClass("convolutional.Cropping1D"),
    "Cropping2D": LayerClass("convolutional.Cropping2D"),
    "Cropping3D": LayerClass("convolutional.Cropping3D"),
    "Upsampling1D": LayerClass(
        "Upsampling1D", fields={"size": Field("size", _first, lambda size: [*size, *size])}
    ),
    "Upsampling2D": LayerClass("Upsampling2D", fields=_stored_in("format")),
    "Upsampling3D": LayerClass("Upsampling3D"),
}
