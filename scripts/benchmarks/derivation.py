"""From dl4py's resolved config to the plain description that every peer builds its network from."""

from typing import Any

import dl4py
from benchmarks.jobs import Job
from benchmarks.task import Layer, Updater
from dl4py.config import to_dict

# What a peer trains at where dl4py follows a schedule.
UNSCHEDULED_RATE = 0.001


def network_of(job: Job) -> dict[str, Any]:
    """Every setting spelled out. All start from Xavier weights, and only an RBM is pretrained."""
    network = to_dict(dl4py.read_config(job.network))
    for layer in network["layers"]:
        if "weightInit" in layer:
            layer["weightInit"] = "XAVIER"
    return network | {"seed": 1, "pretrain": network["layers"][-1]["type"] == "RBM"}


def layers_of(network: dict[str, Any]) -> tuple[Layer, ...]:
    return tuple(_layer(layer, network["pretrain"]) for layer in network["layers"])


def _layer(layer: dict[str, Any], is_pretrained: bool) -> Layer:
    dense = ("Output",) if is_pretrained else ("Output", "RBM")
    kind = "Dense" if layer["type"] in dense else layer["type"]
    return Layer(
        "MaxPooling" if kind == "Subsampling" else kind,
        layer.get("nIn", 0),
        layer.get("nOut", 0),
        _name(layer.get("activation", "IDENTITY")),
        layer.get("kernelSize", [1])[0],
        layer.get("stride", [1])[0],
        layer.get("dropOut", {}).get("p", 1.0),
    )


def loss_of(network: dict[str, Any]) -> str:
    name = "" if network["pretrain"] else _name(network["layers"][-1]["lossFunction"])
    return name.replace("NEGATIVELOGLIKELIHOOD", "MCXENT")


def updater_of(network: dict[str, Any]) -> Updater:
    layer = network["layers"][-1]
    updater = layer["updater"]
    rate = updater["learningRate"]
    return Updater(
        updater["type"],
        rate if isinstance(rate, float) else UNSCHEDULED_RATE,
        updater.get("momentum", updater.get("rmsDecay", 0.0)),
        updater.get("epsilon", 0.0),
        layer["l2"],
        layer.get("weightDecay", {}).get("coeff", 0.0),
        network["optimizationAlgo"] == "LINE_GRADIENT_DESCENT",
    )


def _name(written: str | dict[str, Any]) -> str:
    return written if isinstance(written, str) else written["type"]
