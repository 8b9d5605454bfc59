"""A layer's fields as releases before 1.0.0-beta4 wrote them. Newer fields take precedence."""

from dl4py.config.layers import Layer, Scored, WeightedLayer
from dl4py.config.updaters import Updater
from dl4py.formats.dl4j_json.node import Block, Node
from dl4py.formats.dl4j_json.vocabulary import DISTRIBUTIONS, UPDATERS

_UPDATER_FIELDS = {
    "momentum": "momentum",
    "rho": "rho",
    "rmsDecay": "rmsDecay",
    "epsilon": "epsilon",
    "beta1": "adamMeanDecay",
    "beta2": "adamVarDecay",
}
_SUCCESSORS_OF_INITS = {"VI": "XAVIER_UNIFORM", "SIZE": "SIGMOID_UNIFORM", "NORMALIZED": "UNIFORM"}


def predates_1_0(conf: Node) -> bool:
    """Whether DL4J 0.9 or earlier wrote this conf."""
    return "numIterations" in conf


def read(layer: Node, kind: type[Layer]) -> Block:
    keys = kind.spellings().values()
    block = layer.pick("dropOut", activation="activationFunction")
    block = {key: value for key, value in block.items() if key in keys}
    if issubclass(kind, Scored) and not layer["lossFn"]:
        block["lossFunction"] = _loss(layer)
    if issubclass(kind, WeightedLayer):
        block |= _weight_init(layer) | _penalties(layer)
        if "learningRate" in layer:
            block |= _updater(layer)
    return block


def _loss(layer: Node) -> str:
    name = layer["lossFunction"].text
    if name == "CUSTOM":
        layer.unsupported(f"the custom loss {layer['customLossFunction'].text[:200]}")
    if name == "RMSE_XENT" and layer["activationFunction"].value not in ("sigmoid", "softmax"):
        layer.mistakes.note("RMSE_XENT, which DL4J dropped, is read as MSE for this activation.")
        return "MSE"
    return name


def _weight_init(layer: Node) -> Block:
    if not layer["weightInit"]:
        return {}
    name = layer["weightInit"].text
    if name == "DISTRIBUTION" and layer["dist"]:
        return {"weightInit": DISTRIBUTIONS.read(layer["dist"])}
    if successor := _SUCCESSORS_OF_INITS.get(name):
        layer.mistakes.note(f"weightInit {name}, which DL4J dropped, is read as {successor}.")
    return {"weightInit": successor or name}


def _penalties(layer: Node) -> Block:
    block = layer.pick(l1Bias="biasL1", l2Bias="biasL2")
    return block | layer.pick("l1", "l2", "l1Bias", "l2Bias")


def _updater(layer: Node) -> Block:
    """0.9 trains by its updater object. The loose fields beside it can be out of date."""
    if layer["iupdater"]:
        updater = UPDATERS.read(layer["iupdater"])
        updater.pop("learningRate", None)
        momentum_after = layer["iupdater"]["momentumSchedule"]
    else:
        name = layer["updater"].text
        type_ = Updater.canonical(name) or layer.unsupported(f"the updater {name[:200]}")
        given = layer.pick(**_UPDATER_FIELDS)
        options = {key: given[key] for key in UPDATERS.options(type_) if key in given}
        updater = {"type": type_, **options}
        momentum_after = layer["momentumSchedule"]
    block = {"updater": updater, "momentumAfter": momentum_after.value or None}
    block |= layer.pick("learningRate", "learningRateSchedule")
    if layer["biasLearningRate"].value != layer["learningRate"].value:
        block |= layer.pick("biasLearningRate")
    return block
