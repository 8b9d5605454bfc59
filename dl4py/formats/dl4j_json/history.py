"""What a saved model's configuration tells about the training so far."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from dl4py.config import Mistakes, NetworkConfig
from dl4py.config.layers import Piece
from dl4py.formats.dl4j_json.layers import thawed
from dl4py.formats.dl4j_json.node import Node
from dl4py.formats.dl4j_json.old_settings import predates_1_0
from dl4py.formats.dl4j_json.parameter_names import parameter_name
from dl4py.formats.dl4j_json.structure import layer_confs, network_conf


class History(NamedTuple):
    iteration: int
    epoch: int
    rates: dict[str, float]
    """By parameter, where a 0.9 policy has compounded the rate to."""
    block_marks: dict[str, object] | None
    """As `updater_state.Layout` takes them."""


def read_history(tree: Any, config: NetworkConfig, source: str) -> History:
    root = Node(tree, Mistakes(source))
    confs = layer_confs(root)
    iteration, epoch = _count(root["iterationCount"]), _count(root["epochCount"])
    if not predates_1_0(network_conf(root)):
        return History(iteration, epoch, {}, None)
    parameters = [(f"layers.{i}.{piece.name}", i, piece) for i, piece in config.pieces()]
    marks = {name: _block_mark(config, i, piece, confs[i]) for name, i, piece in parameters}
    return History(iteration, epoch, dict(_rates(config, confs)), marks)


def _count(node: Node) -> int:
    if node and not (type(node.value) is int and 0 <= node.value < 2**63):
        node.refuse("should be a whole number")
    return node.value or 0


def _rates(config: NetworkConfig, confs: list[Node]) -> Iterator[tuple[str, float]]:
    if config.learning_rate_decay_policy in ("None", "Schedule"):
        return
    for index, piece in config.pieces():
        rate = confs[index]["learningRateByParam"][parameter_name(config.layers[index], piece)]
        if rate and piece.role != "statistic":
            if type(rate.value) not in (int, float) or not 0 <= rate.value < math.inf:
                rate.refuse("should be a learning rate")
            yield f"layers.{index}.{piece.name}", rate.value


def _block_mark(config: NetworkConfig, index: int, piece: Piece, conf: Node) -> object:
    """0.9 ends a block at another rate, even at a bias rate that it then ignores."""
    layer = thawed(conf["layer"])[0].typed()[1]
    policy = config.learning_rate_decay_policy
    # TorchStep compares the powers, which it does not use, and two unset ones are unequal NaNs.
    never_equal = policy == "Score" or (policy == "TorchStep" and config.lr_policy_power is None)
    # Blocks came with the updater objects.
    if never_equal or not layer["iupdater"]:
        return index, piece.name
    has_bias_rate = piece.role == "bias" and piece.name != "beta"
    rate = (has_bias_rate and layer["biasLearningRate"]) or layer["learningRate"]
    own = config.layers[index]
    return getattr(own, "updater", None), 0.0 if own.frozen else rate.value
