"""DL4J's configuration, from any release since 0.5, to a resolved config."""

from collections.abc import Mapping
from typing import Any

from dl4py.config import Mistakes, NetworkConfig, resolve
from dl4py.config.spec import fold
from dl4py.formats.dl4j_json import previews
from dl4py.formats.dl4j_json.node import Block, Node
from dl4py.formats.dl4j_json.old_settings import predates_1_0
from dl4py.formats.dl4j_json.structure import layer_confs, network_conf, read_structure

_POLICY_NUMBERS = ("lrPolicyDecayRate", "lrPolicySteps", "lrPolicyPower")


def is_dl4j_config(tree: Any) -> bool:
    return isinstance(tree, Mapping) and ("confs" in tree or "vertexInputs" in tree)


def read_dl4j_config(tree: Any, source: str, dl4j: str | None = None) -> NetworkConfig:
    """`dl4j` names the rules to train by, in place of those of the release that wrote `tree`."""
    root = Node(tree, Mistakes(source))
    if not is_dl4j_config(tree):
        root.refuse("is not a DL4J configuration; it should have `confs` or `vertices`")
    rules, sign = _rule_set(root)
    if dl4j is None:
        root.mistakes.note(f"The network trains by DL4J {rules}'s rules, because {sign}.")
    block = read_structure(root) | _network_settings(root) | _shared_settings(root)
    layers = block["layers"]
    block["dl4j"] = dl4j or rules
    if not predates_1_0(network_conf(root)):
        block["regularization"] = True
        if block["dl4j"] == "0.9":
            layers = [previews.with_stated_rate(layer) for layer in layers]
        elif rules == "1.0" and "backprop" in root:
            layers = [previews.with_beta3_penalties(each, root.mistakes) for each in layers]
    # DL4J checks the pairing of activation and loss when it builds, and never when it loads.
    block["validateOutputLayerConfig"] = False
    return resolve(block | {"layers": layers}, root.mistakes)


def _rule_set(root: Node) -> tuple[str, str]:
    """The rules of the release that wrote the file, and how that shows."""
    if predates_1_0(network_conf(root)):
        return "0.9", "its file has numIterations, which 1.0 removed"
    if previews.sums_gradients(root):
        return "0.9", "the preview of 1.0.0 that wrote it still did"
    return "1.0", "its file lacks numIterations, which 1.0 removed"


def _network_settings(root: Node) -> Block:
    block: Block = {"pretrain": False}
    block |= root.pick("pretrain", "backprop", "dataType", "backpropType")
    if block.get("backpropType") == "TruncatedBPTT":
        block |= root.pick(
            tBPTTForwardLength="tbpttFwdLength", tBPTTBackwardLength="tbpttBackLength"
        )
    if block.get("dataType") in ("HALF", "BFLOAT16"):
        root.mistakes.note(f"dataType {block.pop('dataType')} is read as FLOAT.")
    return block


def _shared_settings(root: Node) -> Block:
    """DL4J repeats the network's settings beside every layer."""
    first = _conf_settings(network_conf(root))
    for conf in filter(None, layer_confs(root)):
        settings = _conf_settings(conf)
        for key in sorted(first | settings):
            if first.get(key) != settings.get(key):
                conf.unsupported(f"a {key} that differs from the first layer's")
    return first | network_conf(root).pick("seed")


def _conf_settings(conf: Node) -> Block:
    block = conf.pick(
        "optimizationAlgo",
        "maxNumLineSearchIterations",
        "miniBatch",
        "minimize",
        "useDropConnect",
        iterations="numIterations",
        regularization="useRegularization",
        learningRateDecayPolicy="learningRatePolicy",
    )
    has_policy = block.get("learningRateDecayPolicy", "None") != "None"
    block |= {
        key: value for key, value in conf.pick(*_POLICY_NUMBERS).items() if value or has_policy
    }
    if step := conf["stepFunction"]:
        name = step.typed()[0].rpartition(".")[2]
        usual = ["negativedefault"]
        if block.get("optimizationAlgo") == "STOCHASTIC_GRADIENT_DESCENT":
            usual.append("negativegradient")
        if fold(name).removesuffix("stepfunction") not in usual:
            step.unsupported(f"the step function {name[:200]}")
    return block
