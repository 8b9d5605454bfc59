"""Padding, cropping and upsampling. They belong to the table of convolutions."""

from tests.reference.cases.builder import layer
from tests.reference.cases.spatial import (
    convolution,
    convolution_1d,
    convolution_3d,
    on_images,
    on_sequences,
    on_volumes,
)

_CROPPING = "org.deeplearning4j.nn.conf.layers.convolutional.Cropping"


def cases(old):
    padding = layer("ZeroPaddingLayer", arguments="1, 0, 0, 2")
    yield on_images("resizing/padding", old, [convolution(), padding], size=(2, 2))
    if old:
        return
    cropping = layer(f"{_CROPPING}2D", arguments="1, 2, 3, 0")
    upsampling = layer("Upsampling2D", ".size(new int[] {2, 2})")
    yield on_images("resizing/cropping", old, [convolution(), cropping])
    yield on_images("resizing/upsampling", old, [convolution(), upsampling], size=(1, 2))
    uneven = layer("Upsampling2D", ".size(new int[] {2, 3})")
    yield on_images("resizing/uneven_upsampling", old, [convolution(), uneven], size=(1, 2))
    layers = [convolution(), upsampling, padding, cropping]
    yield on_images("resizing/channels_last", old, layers, size=(2, 2), channels_last=True)

    along_time = {
        "padding": layer("ZeroPadding1DLayer", arguments="2, 1"),
        "cropping": layer(f"{_CROPPING}1D", arguments="2, 1"),
        "upsampling": layer("Upsampling1D", arguments="3"),
    }
    for name, resizing in along_time.items():
        layers = [convolution_1d(), resizing, convolution_1d(".kernelSize(2).stride(2)")]
        yield on_sequences(f"resizing/{name}_1d", old, layers)

    padding = layer("ZeroPadding3DLayer", arguments="1, 0, 0, 1, 0, 0")
    in_space = {
        "padding": (padding, (1, 1, 2), (2, 2, 2)),
        "cropping": (layer(f"{_CROPPING}3D", arguments="1, 0, 0, 1, 2, 0"), (3, 3, 4), (2, 2, 2)),
        "upsampling": (layer("Upsampling3D", ".size(new int[] {2, 1, 3})"), (1, 2, 1), (2, 2, 3)),
    }
    for name, (resizing, size, result) in in_space.items():
        layers = [convolution_3d(), resizing]
        yield on_volumes(f"resizing/{name}_3d", layers, size, flattened=(*result, 2))
    last = ".dataFormat(Convolution3D.DataFormat.NDHWC)"
    layers = [convolution_3d(last), layer("Upsampling3D", last, arguments="2")]
    yield on_volumes("resizing/channels_last_3d", layers, size=(1, 1, 2), channels_last=True)
