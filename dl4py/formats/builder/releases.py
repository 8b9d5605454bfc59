"""Which releases of DL4J a network's source is written for, judged by the calls that it makes."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from dl4py.config.network import rule_set
from dl4py.errors import ConfigError
from dl4py.formats.builder.limits import Budget
from dl4py.formats.builder.values import Constant, Items, Made, Step
from dl4py.formats.builder.vocabulary import NETWORK, ONLY_IN_1_0, UPDATERS

# "0.5" stands for 0.5 and earlier, "0.9" for 0.6 to 0.9.
RELEASES = ("0.5", "0.9", "1.0")
OLD_DEFAULTS = {"pretrain": True, "backprop": False, "iterations": 5}

_ONLY_0_5 = ("0.5",)
_BEFORE_1_0 = ("0.5", "0.9")
_AFTER_0_5 = ("0.9", "1.0")
_ONLY_1_0 = ("1.0",)


def _table(releases: tuple[str, ...], names: str) -> dict[str, tuple[str, ...]]:
    return dict.fromkeys(names.split(), releases)


# `pretrain` and `backprop` are no signs: the first betas of 1.0 still had them.
_METHODS = {
    **_table(
        _BEFORE_1_0,
        "learningRate biasLearningRate learningRateSchedule learningRateDecayPolicy iterations "
        "learningRateScoreBasedDecayRate lrPolicyDecayRate lrPolicySteps lrPolicyPower momentum "
        "momentumAfter rho epsilon rmsDecay adamMeanDecay adamVarDecay regularization "
        "useDropConnect leakyreluAlpha cnnInputSize",
    ),
    **_table(
        _AFTER_0_5,
        "trainingWorkspaceMode inferenceWorkspaceMode cacheMode l1Bias l2Bias convolutionMode "
        "gateActivationFunction",
    ),
    **_table(
        _ONLY_1_0,
        "weightDecay weightDecayBias biasUpdater weightNoise dataType hasBias units "
        "hasLayerNorm gainInit constrainWeights constrainBias constrainAllParameters "
        "validateOutputLayerConfig validateTbpttConfig overrideNinUponBuild inputType appendLayer "
        "appendVertex allowDisconnected allowNoOutput dilation dataFormat rnnDataFormat useLogStd "
        "avgPoolIncludePadInDivisor constrainGamma constrainBeta constrainRecurrent "
        "constrainInputWeights weightInitRecurrent cudnnAllowFallback helperAllowFallback",
    ),
}
_CLASSES = {
    **_table(_AFTER_0_5, " ".join(UPDATERS)),
    **_table(
        _AFTER_0_5,
        "VariationalAutoencoder FrozenLayer LossLayer DropoutLayer GlobalPoolingLayer "
        "ZeroPaddingLayer Convolution1DLayer Subsampling1DLayer StackVertex UnstackVertex L2Vertex "
        "L2NormalizeVertex ScaleVertex ShiftVertex ReshapeVertex PoolHelperVertex",
    ),
    **_table(_BEFORE_1_0, "RBM"),
    **_table(_ONLY_1_0, " ".join(ONLY_IN_1_0)),
    **_table(
        _ONLY_1_0,
        "AMSGrad AdaBelief FixedSchedule FrozenLayerWithBackprop ActivationGELU ActivationMish "
        "ActivationReLU6 ActivationSwish ActivationThresholdedReLU LossSparseMCXENT "
        "LossWasserstein SimpleRnn Bidirectional LastTimeStep EmbeddingSequenceLayer RnnLossLayer "
        "CnnLossLayer Cnn3DLossLayer Convolution1D Convolution2D Convolution3D Deconvolution2D "
        "Deconvolution3D DepthwiseConvolution2D SeparableConvolution2D Pooling1D Pooling2D "
        "Subsampling3DLayer ZeroPadding1DLayer ZeroPadding3DLayer Cropping1D Cropping2D Cropping3D "
        "Upsampling1D Upsampling2D Upsampling3D ReverseTimeSeriesVertex InputType.convolutional3D "
        "Cnn3DToFeedForwardPreProcessor FeedForwardToCnn3DPreProcessor",
    ),
}
_CONSTANTS_OF_1_0 = re.compile(
    r"RELU6|SWISH|MISH|GELU|THRESHOLDEDRELU|AMSGRAD|SPARSE_MCXENT|WASSERSTEIN|ONES|NORMAL"
    r"|Causal|LECUN_\w+|VAR_SCALING_\w+"
)
_ENUMS_OF_1_0 = ("CNN2DFormat", "RNNFormat", "DataFormat")
_NEED_NO_BUILDER_IN_1_0 = (
    "ActivationLayer",
    "DropoutLayer",
    "GlobalPoolingLayer",
    "ZeroPaddingLayer",
)
_TAKE_A_RATE_IN_1_0 = ("Adam", "AdaMax", "Nadam", "AdaGrad")


class Sign(NamedTuple):
    line: int
    code: str
    releases: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.code} on line {self.line}"


class Inference(NamedTuple):
    fitting: tuple[str, ...]
    """The releases that have every call; the last is the one to use."""
    reason: str


def rules_of(release: str) -> str:
    return "0.9" if release == "0.5" else release


def release_named(name: object) -> str:
    if old := re.fullmatch(r"0\.([0-8])(\W.*)?", str(name)):
        return "0.5" if old[1] <= "5" else "0.9"
    try:
        return rule_set(name)
    except ValueError:
        raise ConfigError(f'dl4j should be "0.5", "0.9" or "1.0", not {name!r}') from None


def infer_release(network: Made, budget: Budget) -> Inference:
    signs = sorted(_signs(network, budget), key=lambda sign: (len(sign.releases), sign.line))
    fitting = tuple(one for one in RELEASES if all(one in sign.releases for sign in signs))
    if not signs:
        return Inference(fitting, "the latest, since no call belongs to one release")
    if fitting:
        return Inference(fitting, f"judging by {_telling(signs, fitting[-1])}")
    # No release compiles this. The newer rules accept the older calls, and not the other way.
    release = max(sign.releases[0] for sign in signs)
    newer = next(sign for sign in signs if sign.releases[0] == release)
    older = next(sign for sign in signs if release not in sign.releases)
    return Inference((release,), f"judging by {newer}, although {older} is older")


def _telling(signs: list[Sign], release: str) -> Sign:
    return next((sign for sign in signs if sign.releases[-1] == release), signs[0])


def _signs(network: Made, budget: Budget) -> Iterator[Sign]:
    waiting: list[tuple[int, Any]] = [(network.line, network)]
    seen = set()
    while waiting:
        line, value = waiting.pop()
        budget.spend(line)
        if isinstance(value, Constant):
            yield from _signs_of_constant(value, line)
        if not isinstance(value, Items | Made) or value in seen:
            continue
        seen.add(value)
        if isinstance(value, Items):
            waiting += [(line, item) for item in value.items]
            continue
        yield from _signs_of_object(value)
        waiting += [(value.line, argument) for argument in value.arguments]
        waiting += [(step.line, argument) for step in value.steps for argument in step.arguments]


def _signs_of_constant(constant: Constant, line: int) -> Iterator[Sign]:
    code = f"{constant.enum}.{constant.name}"
    is_new = constant.enum in _ENUMS_OF_1_0 or code in ("WeightInit.IDENTITY", "Op.Max")
    if is_new or (constant.enum and _CONSTANTS_OF_1_0.fullmatch(constant.name)):
        yield Sign(line, code, _ONLY_1_0)
    elif constant.enum == "Activation":
        yield Sign(line, code, _AFTER_0_5)


def _signs_of_object(made: Made) -> Iterator[Sign]:
    if made.type in _TAKE_A_RATE_IN_1_0 and len(made.arguments) == 1:
        yield Sign(made.line, f"{made.type}(rate)", _ONLY_1_0)
    elif made.type in _NEED_NO_BUILDER_IN_1_0 and made.arguments and not made.is_built:
        yield Sign(made.line, f"{made.type} without a builder", _ONLY_1_0)
    elif made.type.startswith("WeightInit"):
        yield Sign(made.line, made.type, _ONLY_1_0)
    elif made.type in _CLASSES:
        yield Sign(made.line, made.type, _CLASSES[made.type])
    if made.type == "OutputLayer":
        # Later releases keep the name, and throw when an output layer is given it.
        losses = [*made.arguments, *(one for step in made.steps for one in step.arguments)]
        if Constant("LossFunction", "RMSE_XENT") in losses:
            yield Sign(made.line, "RMSE_XENT", _ONLY_0_5)
    for step in made.steps if made.type not in UPDATERS else ():
        if sign := _sign_of_call(step, made.type):
            yield sign


def _sign_of_call(step: Step, receiver: str) -> Sign | None:
    match step:
        case Step(line, "list", (int(count),)):
            return Sign(line, f"list({count})", _ONLY_0_5)
        case Step(line, "activation", (str(name),)) if receiver != "ActivationLayer":
            return Sign(line, f'activation("{name}")', _BEFORE_1_0)
        case Step(line, "layer", (_,)) if receiver != "FrozenLayer":
            return Sign(line, "layer() without an index", _ONLY_1_0)
        case Step(line, "layer", (str(), *_) | (_, _, _, *_)):
            return Sign(line, "layer() in a graph", _ONLY_1_0)
        case Step(line, "cudnnAlgoMode", _) if receiver == NETWORK:
            return Sign(line, "cudnnAlgoMode()", _ONLY_1_0)
        case Step(line, "weightInit", (Made(),)):
            return Sign(line, "weightInit(distribution)", _ONLY_1_0)
        case Step(line, name, _) if name in _METHODS:
            return Sign(line, f"{name}()", _METHODS[name])
    return None
