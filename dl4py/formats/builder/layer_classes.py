"""DL4J's layers and vertices, and what their constructors take.

A class that is named like a layer type, and whose constructor takes nothing, needs no entry.
That includes the layers that users register.
"""

from dl4py.config.layers import Layer

_OF_ARRAYS = (
    "kernelSize:array stride",
    "kernelSize:array stride padding",
    "kernelSize:array stride padding dilation",
)
_OF_NUMBERS = ("kernelSize", "kernelSize stride", "kernelSize stride padding")
_POOLED = tuple(f"poolingType:enum {keys}" for keys in ("", *_OF_NUMBERS))

_CONSTRUCTORS = {
    "Output Loss RnnOutput RnnLoss": ("", "lossFunction"),
    # Only DL4J's constructor without a loss makes the activation IDENTITY.
    "CnnLoss": ("", "lossFunction inheritsActivation=true"),
    "Activation": ("", "activation"),
    "Dropout": ("", "dropOut"),
    "RBM": ("", "hiddenUnit visibleUnit", "hiddenUnit visibleUnit k sparsity"),
    "AutoEncoder": ("", "corruptionLevel", "corruptionLevel sparsity"),
    "Convolution Convolution3D Deconvolution2D DepthwiseConvolution2D SeparableConvolution2D": (
        *("", *_OF_ARRAYS, "*kernelSize"),
    ),
    "Convolution1D": ("", *_OF_NUMBERS),
    "Subsampling Subsampling3D": ("", *_POOLED, *_OF_ARRAYS[:2], "*kernelSize"),
    "Subsampling1D": ("", *_POOLED, *_OF_NUMBERS),
    "GlobalPooling": ("", "poolingType"),
    "BatchNormalization": (
        *("", "lockGammaBeta", "decay minibatch:flag", "gamma beta", "gamma beta lockGammaBeta"),
    ),
    "LocalResponseNormalization": ("", "k alpha beta", "k n alpha beta"),
    "ZeroPadding ZeroPadding1D ZeroPadding3D": ("", "*padding"),
    "Cropping1D Cropping2D Cropping3D": ("", "dataFormat:enum *cropping", "*cropping"),
    "Upsampling1D Upsampling2D Upsampling3D": ("", "size", "dataFormat size"),
    "Cnn3DLoss": ("dataFormat",),
    "ElementWiseVertex": ("op",),
    "SubsetVertex": ("from to",),
    "UnstackVertex": ("from stackSize",),
    "ScaleVertex": ("scaleFactor",),
    "ShiftVertex": ("shiftFactor",),
    "L2NormalizeVertex": ("", "dimension eps"),
    "L2Vertex": ("", "eps"),
    "LastTimeStepVertex ReverseTimeSeriesVertex": ("", "maskArrayInputName"),
    "DuplicateToTimeSeriesVertex": ("inputName",),
    "PreprocessorVertex": ("preProcessor",),
    "ReshapeVertex": ("reshapeOrder:text newShape maskShape", "*newShape"),
}
CONSTRUCTORS = {name: keys for names, keys in _CONSTRUCTORS.items() for name in names.split()}

# What each wrapper's constructors take. Its builder has a method for each of these keys.
WRAPPERS = {
    "FrozenLayer": ("", "layer"),
    "FrozenLayerWithBackprop": ("layer",),
    "Bidirectional": ("", "layer", "mode layer"),
    "LastTimeStep": ("layer",),
}
FREEZERS = {"FrozenLayer": True, "FrozenLayerWithBackprop": "WITH_BACKPROP"}

_OTHER_NAMES = {
    "Convolution2D": "Convolution",
    "Pooling2D": "Subsampling",
    "Pooling1D": "Subsampling1D",
}


def layer_type(class_name: str) -> str | None:
    names = (_OTHER_NAMES.get(class_name, class_name), class_name.removesuffix("Layer"))
    return next((name for name in names if name in Layer.members), None)
