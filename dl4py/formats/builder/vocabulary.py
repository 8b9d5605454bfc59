"""DL4J's builder methods and its classes other than layers, as a network block calls them.

A builder method that takes one argument and is named like a key needs no entry.
"""

from typing import NamedTuple

from dl4py.config.activations import Activation
from dl4py.config.initializers import WeightInit
from dl4py.config.losses import Loss
from dl4py.config.spec import Kind
from dl4py.formats.builder.layer_classes import WRAPPERS, layer_type


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())


NETWORK = "NeuralNetConfiguration"
STARTS_LAYERS = ("list", "graphBuilder")
ADDS_LAYERS = ("layer", "addLayer", "appendLayer", "addVertex", "appendVertex")

ENUMS = words(
    "Activation WeightInit Updater LossFunction OptimizationAlgorithm GradientNormalization "
    "LearningRatePolicy HiddenUnit VisibleUnit ScheduleType DataType BackpropType WorkspaceMode "
    "CacheMode ConvolutionMode AlgoMode PoolingType CNN2DFormat RNNFormat DataFormat Op Mode"
)


class Class(NamedTuple):
    type: str
    constructors: tuple[str, ...] = ("",)
    """The keys that each constructor's arguments set. The first that fits is taken.

    `*key` takes all that remain, `key:sort` only an argument of that sort, and `key=value` none.
    """


def _classes(types: str, *constructors: str, suffix: str = "") -> dict[str, Class]:
    return {name + suffix: Class(name, constructors) for name in types.split()}


UPDATERS = {
    **_classes("NoOp", ""),
    **_classes("Sgd", "", "learningRate"),
    **_classes(
        "Adam AdaMax Nadam AMSGrad AdaBelief",
        *("", "learningRate", "learningRate beta1 beta2 epsilon"),
    ),
    **_classes("AdaGrad", "", "learningRate", "learningRate epsilon"),
    **_classes("AdaDelta", "", "rho epsilon"),
    **_classes("RmsProp", "", "learningRate", "learningRate rmsDecay epsilon"),
    **_classes(
        "Nesterovs",
        *("", "learningRate:object", "momentum"),
        *("learningRate momentum", "learningRate momentum momentumAfter"),
    ),
}
UPDATERS_IN_0_9 = _classes("RmsProp", "", "rmsDecay", "learningRate rmsDecay epsilon")
BUILDER_DEFAULTS_IN_0_9 = {"Nesterovs": {"momentum": 0.1}}

_SCHEDULES = {
    "Exponential": ("initialValue gamma",),
    "Inverse": ("initialValue gamma power",),
    "Step": ("initialValue decayRate step",),
    "Sigmoid": ("initialValue gamma stepSize",),
    "Poly": ("initialValue power maxIter",),
    "Map": ("values",),
    "Cycle": (
        "maxLearningRate cycleLength",
        "initialLearningRate maxLearningRate cycleLength annealingLength annealingDecay",
    ),
}
ONLY_IN_1_0 = {
    **{
        f"{name}Schedule": Class(name, tuple(f"scheduleType {keys}" for keys in constructors))
        for name, constructors in _SCHEDULES.items()
    },
    **_classes("Ramp", "baseSchedule numIter", suffix="Schedule"),
    **_classes("Dropout AlphaDropout SpatialDropout", "p"),
    **_classes("GaussianDropout", "rate"),
    **_classes("GaussianNoise", "stddev"),
    **_classes("DropConnect", "weightRetainProb", "weightRetainProb applyToBiases"),
    **_classes(
        "WeightNoise",
        *("distribution", "distribution additive", "distribution applyToBiases additive"),
    ),
    **_classes("NonNegative", "", suffix="Constraint"),
    **_classes("UnitNorm", "*dimensions", suffix="Constraint"),
    **_classes("MaxNorm", "maxNorm *dimensions", suffix="Constraint"),
    **_classes(
        "MinMaxNorm",
        "min max rate:fraction *dimensions",
        "min max *dimensions",
        suffix="Constraint",
    ),
    **_classes("LogNormalDistribution TruncatedNormalDistribution", "mean std"),
    **_classes("ConstantDistribution", "value"),
    **_classes("OrthogonalDistribution", "gain"),
    "WeightInitConstant": Class("ConstantDistribution", ("value",)),
}
_OTHERS = {
    **_classes("NormalDistribution GaussianDistribution", "mean std"),
    **_classes("UniformDistribution", "lower upper"),
    **_classes("BinomialDistribution", "numberOfTrials probabilityOfSuccess"),
    **_classes(
        "Gaussian Bernoulli Exponential", "", "activation", suffix="ReconstructionDistribution"
    ),
    **_classes("Composite", "", suffix="ReconstructionDistribution"),
    **_classes("LossFunctionWrapper", "activation lossFunction"),
    **_classes("NegativeDefaultStepFunction NegativeGradientStepFunction", ""),
    "ActivationLReLU": Class("LEAKYRELU", ("", "alpha")),
    "ActivationELU": Class("ELU", ("", "alpha")),
    "ActivationRReLU": Class("RRELU", ("", "lower upper")),
    "ActivationReLU": Class("RELU", ("", "max threshold negativeSlope")),
    "ActivationThresholdedReLU": Class("THRESHOLDEDRELU", ("", "theta")),
    "ActivationGELU": Class("GELU", ("", "precise")),
    "LossMCXENT": Class("MCXENT", ("", "weights", "softmaxClipEps weights")),
    "LossSparseMCXENT": Class("SPARSE_MCXENT", ("", "weights", "softmaxClipEps weights")),
    "LossBinaryXENT": Class("XENT", ("", "clipEps:fraction", "weights", "clipEps weights")),
}
_IMAGE, _VOLUME = "inputHeight inputWidth numChannels", "inputDepth inputHeight inputWidth"
_PREPROCESSORS = {
    **_classes(
        "CnnToFeedForward",
        *("", "inputHeight inputWidth numChannels=1", _IMAGE, f"{_IMAGE} format"),
        suffix="PreProcessor",
    ),
    **_classes(
        "FeedForwardToCnn", "inputWidth inputHeight numChannels=1", _IMAGE, suffix="PreProcessor"
    ),
    **_classes(
        "Cnn3DToFeedForward",
        *("", f"{_VOLUME} numChannels=1", f"{_VOLUME} numChannels isNCDHW:flag"),
        f"{_VOLUME} numChannels format",
        suffix="PreProcessor",
    ),
    **_classes(
        "FeedForwardToCnn3D",
        "inputDepth inputWidth inputHeight numChannels=1",
        f"{_VOLUME} numChannels isNCDHW",
        suffix="PreProcessor",
    ),
    **_classes("RnnToFeedForward FeedForwardToRnn", "", "rnnDataFormat", suffix="PreProcessor"),
    **_classes("CnnToRnn RnnToCnn", _IMAGE, f"{_IMAGE} rnnDataFormat", suffix="PreProcessor"),
}
INPUT_TYPES = {
    **_classes("feedForward", "size"),
    **_classes(
        "recurrent",
        *("size", "size format:enum", "size timeSeriesLength", "size timeSeriesLength format"),
    ),
    **_classes("convolutional", "height width channels", "height width channels format"),
    **_classes("convolutionalFlat", "height width channels"),
    **_classes(
        "convolutional3D",
        *("depth height width channels format=NDHWC", "format depth height width channels"),
    ),
}
# Classes named after a member of an enum: `ActivationTanH`, `LossMSE`, `WeightInitXavier`.
_FAMILIES: dict[str, tuple[type[Kind], tuple[str, ...]]] = {
    "Activation": (Activation, ("",)),
    "Loss": (Loss, ("", "weights")),
    "WeightInit": (WeightInit, ("",)),
}
# Classes that only pass on their argument.
TRANSPARENT = ("FixedSchedule", "WeightInitDistribution")

# The key that a method sets, where that is not simply the method's name.
METHODS = {
    "units": "nOut",
    "pzxActivationFn": "pzxActivationFunction",
    **dict.fromkeys(("format", "rnnDataFormat", "outputDataFormat"), "dataFormat"),
    "setIUpdater": "updater",
    "setActivationFn": "activation",
    "setWeightInitFn": "weightInit",
    "setUseRegularization": "regularization",
    "setNumIterations": "iterations",
    "setInputType": "setInputType",
    "setInputTypes": "setInputTypes",
    "setOutputs": "outputs",
}
# Methods whose arguments together make one value: the key, and the value's class.
COMPOUND_METHODS = {
    ("weightDecay", 2): ("weightDecay", Class("", ("coeff applyLR",))),
    ("weightDecayBias", 2): ("weightDecayBias", Class("", ("coeff applyLR",))),
    ("lossFunction", 2): ("reconstructionDistribution", _OTHERS["LossFunctionWrapper"]),
    ("cnnInputSize", 3): ("setInputType", INPUT_TYPES["convolutionalFlat"]),
}
# In DL4J 1.0, setting the first to anything but zero removes the second from the same builder.
DISPLACES = {
    "l2": "weightDecay",
    "weightDecay": "l2",
    "l2Bias": "weightDecayBias",
    "weightDecayBias": "l2Bias",
}
# Accepted whatever they are given, because they cannot change a result.
INERT_METHODS = words(
    "trainingWorkspaceMode inferenceWorkspaceMode cacheMode cudnnAlgoMode preTrainIterations "
    "validateTbpttConfig allowDisconnected allowNoOutput"
)
# Accepted with a notice, on the network and on a layer, because DL4J never reads them.
IGNORED_ON_NETWORK = ("learningRateScoreBasedDecayRate",)
IGNORED_ON_LAYER = ("learningRateDecayPolicy", "constrainInputWeights")
UNSUPPORTED_METHODS = ("constrainPointWise", "removeVertex", "confs")


def find_class(name: str, rules: str = "1.0") -> Class | None:
    """What an object other than a layer is called in a network block."""
    if name.startswith("InputType."):
        return INPUT_TYPES.get(name.removeprefix("InputType."))
    older = UPDATERS_IN_0_9 if rules == "0.9" else {}
    for table in (older, UPDATERS, ONLY_IN_1_0, _OTHERS, _PREPROCESSORS):
        if name in table:
            return table[name]
    for prefix, (family, constructors) in _FAMILIES.items():
        if name.startswith(prefix) and (member := family.canonical(name.removeprefix(prefix))):
            return Class(member, constructors)
    return None


def is_dl4j_class(name: str) -> bool:
    return name in WRAPPERS or name in TRANSPARENT or bool(layer_type(name) or find_class(name))
