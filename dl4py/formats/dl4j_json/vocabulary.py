"""DL4J's classes and fields for the objects that a layer holds."""

from typing import Any

from dl4py.config.activations import Activation
from dl4py.config.initializers import WeightInit
from dl4py.config.losses import Loss
from dl4py.config.pretrainable import Reconstruction
from dl4py.config.regularizers import Constraint, Noise, ParameterNoise
from dl4py.config.schedules import Schedule
from dl4py.config.updaters import Updater
from dl4py.formats.dl4j_json.family import Family, Field, same_names
from dl4py.formats.dl4j_json.node import Block, Node

CONF = "org.deeplearning4j.nn.conf"
ND4J = "org.nd4j.linalg"
FIXED_SCHEDULE = f"{ND4J}.schedule.FixedSchedule"


def _upper_case(names: str, prefix: str) -> dict[str, str]:
    return {name.upper(): prefix + name for name in names.split()}


def _camel_case(names: str, prefix: str) -> dict[str, str]:
    return {name: prefix + name.title().replace("_", "") for name in names.split()}


ACTIVATIONS = Family(
    "activation",
    Activation,
    f"{ND4J}.activations.impl",
    _upper_case(
        "Identity Sigmoid HardSigmoid TanH HardTanH RationalTanh RectifiedTanh Softmax SoftPlus "
        "SoftSign SELU ReLU6 Swish Mish Cube ReLU RReLU ThresholdedReLU ELU GELU",
        "Activation",
    )
    | {"LEAKYRELU": "ActivationLReLU"},
    affix="Activation",
    fields={"lower": Field("l"), "upper": Field("u")},
)


def _read_weights(node: Node) -> Any:
    return node.value if isinstance(node.value, list) else node["data"].value or node.value


def _write_weights(weights: list[float]) -> Block:
    return {"dataType": "DOUBLE", "shape": [1, len(weights)], "data": weights}


LOSSES = Family(
    "loss",
    Loss,
    f"{ND4J}.lossfunctions.impl",
    _upper_case("L1 L2 MSE MCXENT NegativeLogLikelihood Poisson Hinge Wasserstein", "Loss")
    | {
        "XENT": "LossBinaryXENT",
        "SPARSE_MCXENT": "LossSparseMCXENT",
        "KL_DIVERGENCE": "LossKLD",
        "RECONSTRUCTION_CROSSENTROPY": "LossKLD",
        "SQUARED_HINGE": "LossSquaredHinge",
        "COSINE_PROXIMITY": "LossCosineProximity",
        "MEAN_ABSOLUTE_ERROR": "LossMAE",
        "MEAN_ABSOLUTE_PERCENTAGE_ERROR": "LossMAPE",
        "MEAN_SQUARED_LOGARITHMIC_ERROR": "LossMSLE",
    },
    affix="Loss",
    fields={"weights": Field("weights", _read_weights, _write_weights)},
    derived=("configProperties", "numOutputs"),
)

SCHEDULES = Family(
    "schedule",
    Schedule,
    f"{ND4J}.schedule",
    same_names("Exponential Inverse Step Sigmoid Poly Map Cycle", "{}Schedule"),
    derived=("allKeysSorted", "stepSize", "increment"),
)


def read_schedule(node: Node) -> Any:
    tag, body = node.typed()
    if tag == f"{ND4J}.schedule.RampSchedule":
        node.refuse("DL4J saves no settings for a RampSchedule; read the builder source instead")
    return body["value"].value if tag == FIXED_SCHEDULE else SCHEDULES.read(node)


def _schedules(**fields: str) -> dict[str, Field]:
    return {ours: Field(theirs, read_schedule, SCHEDULES.write) for ours, theirs in fields.items()}


UPDATERS = Family(
    "updater",
    Updater,
    f"{ND4J}.learning.config",
    same_names("NoOp Sgd Nesterovs AdaGrad RmsProp AdaDelta Adam AdaMax Nadam AMSGrad AdaBelief"),
    scheduled=_schedules(learningRate="learningRateSchedule", momentum="momentumISchedule"),
    # 0.9's map of momentums is read with the layer's other settings.
    derived=("momentumSchedule",),
)

DISTRIBUTIONS = Family(
    "distribution",
    WeightInit,
    f"{CONF}.distribution",
    same_names(
        "NormalDistribution LogNormalDistribution TruncatedNormalDistribution UniformDistribution "
        "BinomialDistribution ConstantDistribution OrthogonalDistribution"
    ),
    affix="Distribution",
    old_tags=dict.fromkeys(
        ("gaussian", f"{CONF}.distribution.GaussianDistribution"), "NormalDistribution"
    ),
    tag_key="type",
)

WEIGHT_INITS = Family(
    "weight initializer",
    WeightInit,
    "org.deeplearning4j.nn.weights",
    _camel_case(
        "XAVIER XAVIER_UNIFORM XAVIER_LEGACY RELU RELU_UNIFORM SIGMOID_UNIFORM UNIFORM NORMAL "
        "LECUN_UNIFORM IDENTITY DISTRIBUTION VAR_SCALING_NORMAL_FAN_IN VAR_SCALING_NORMAL_FAN_OUT "
        "VAR_SCALING_NORMAL_FAN_AVG VAR_SCALING_UNIFORM_FAN_IN VAR_SCALING_UNIFORM_FAN_OUT "
        "VAR_SCALING_UNIFORM_FAN_AVG",
        "WeightInit",
    )
    | dict.fromkeys(("ConstantDistribution", "ZERO", "ONES"), "WeightInitConstant"),
)
_CONSTANTS = {"ZERO": 0.0, "ONES": 1.0}


def read_weight_init(node: Node) -> Any:
    type_, body = WEIGHT_INITS.identify(node)
    if type_ == "DISTRIBUTION":
        return DISTRIBUTIONS.read(body["distribution"])
    block = WEIGHT_INITS.read(node)
    return next((name for name, value in _CONSTANTS.items() if block.get("value") == value), block)


def write_weight_init(written: Block | str) -> Block:
    if isinstance(written, dict):
        name = WEIGHT_INITS.class_name("DISTRIBUTION")
        return {"@class": name, "distribution": DISTRIBUTIONS.write(written)}
    constant = {"value": _CONSTANTS[written]} if written in _CONSTANTS else {}
    return WEIGHT_INITS.write(written) | constant


DROPOUTS = Family(
    "dropout",
    Noise,
    f"{CONF}.dropout",
    same_names("Dropout AlphaDropout SpatialDropout GaussianDropout GaussianNoise"),
    scheduled=_schedules(p="pschedule", rate="rateSchedule", stddev="stddevSchedule"),
    fixed={"alpha": 1.6732632423543772, "lambda": 1.0507009873554805},
    derived=("helperAllowFallback", "initializedHelper", "helperCountFail", "alphaPrime", "a", "b"),
)

WEIGHT_NOISES = Family(
    "weight noise",
    ParameterNoise,
    f"{CONF}.weightnoise",
    same_names("DropConnect WeightNoise"),
    fields={
        "distribution": DISTRIBUTIONS.held_in("distribution"),
        "WeightNoise.applyToBiases": Field("applyToBias"),
    },
    scheduled=_schedules(weightRetainProb="weightRetainProbSchedule"),
)

CONSTRAINTS = Family(
    "constraint",
    Constraint,
    f"{CONF}.constraint",
    same_names("NonNegative UnitNorm MaxNorm MinMaxNorm", "{}Constraint"),
    fixed={"epsilon": 1e-6},
    derived=("params", "dimensions"),
)

RECONSTRUCTIONS = Family(
    "reconstruction distribution",
    Reconstruction,
    f"{CONF}.layers.variational",
    same_names("Gaussian Bernoulli Exponential Composite", "{}ReconstructionDistribution")
    | same_names("LossFunctionWrapper"),
    affix="ReconstructionDistribution",
    old_tags={"LossWrapper": "LossFunctionWrapper"},
    fields={
        "activation": ACTIVATIONS.held_in("activationFn"),
        "lossFunction": LOSSES.held_in("lossFunction"),
    },
)


def read_reconstruction(node: Node) -> Block:
    type_, body = RECONSTRUCTIONS.identify(node)
    if type_ != "Composite":
        return RECONSTRUCTIONS.read(node)
    pairs = zip(
        body["distributionSizes"].items, body["reconstructionDistributions"].items, strict=False
    )
    parts = [{"size": size.value, "distribution": read_reconstruction(of)} for size, of in pairs]
    return {"type": type_, "parts": parts}


def write_reconstruction(block: Block) -> Block:
    if block["type"] != "Composite":
        return RECONSTRUCTIONS.write(block)
    sizes = [part["size"] for part in block["parts"]]
    return {
        "@class": RECONSTRUCTIONS.class_name("Composite"),
        "distributionSizes": sizes,
        "reconstructionDistributions": [
            write_reconstruction(part["distribution"]) for part in block["parts"]
        ],
        "totalSize": sum(sizes),
    }
