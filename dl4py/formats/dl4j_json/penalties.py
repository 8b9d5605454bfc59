"""A layer's l1, l2 and weight decay, which DL4J 1.0 keeps in lists."""

from typing import Any

from dl4py.config.layers import WeightedLayer
from dl4py.config.spec import as_written
from dl4py.formats.dl4j_json.node import Block, Node
from dl4py.formats.dl4j_json.vocabulary import FIXED_SCHEDULE, ND4J, read_schedule

_PACKAGE = f"{ND4J}.learning.regularization"
# For each of dl4py's keys: DL4J's class, and the field with its coefficient.
_PENALTIES = {
    "l1": (f"{_PACKAGE}.L1Regularization", "l1"),
    "l2": (f"{_PACKAGE}.L2Regularization", "l2"),
    "weightDecay": (f"{_PACKAGE}.WeightDecay", "coeff"),
}


def read(layer: Node) -> Block:
    block: Block = {}
    for ending in ("", "Bias"):
        for item in layer[f"regularization{ending}"].items:
            key, value = _read_penalty(item)
            earlier = block.get(key + ending)
            block[key + ending] = value if earlier is None else _combined(earlier, value, item)
    return block


def _combined(earlier: Any, later: Any, item: Node) -> Block:
    """M2.1's builder gives each layer the network's weightDecay twice, and both are applied."""
    if not isinstance(later, dict) or earlier.get("applyLR") != later.get("applyLR"):
        item.unsupported("a second penalty of one kind on a layer")
    if not all(type(each["coeff"]) in (int, float) for each in (earlier, later)):
        item.refuse("should have a number as its coeff")
    item.mistakes.note("DL4J recorded weightDecay twice on a layer, and so the two add up.")
    return later | {"coeff": earlier["coeff"] + later["coeff"]}


def _read_penalty(item: Node) -> tuple[str, object]:
    tag, body = item.typed()
    key = next((key for key, (name, _) in _PENALTIES.items() if name == tag), None)
    if key is None:
        item.unsupported(f"the regularization {tag[:200]}")
    coefficient = read_schedule(body[_PENALTIES[key][1]])
    if isinstance(coefficient, dict):
        item.unsupported(f"a schedule for {key}")
    decay = {"coeff": coefficient, **body.pick("applyLR")}
    return key, decay if key == "weightDecay" else coefficient


def write(layer: WeightedLayer) -> Block:
    block = as_written(layer)
    return {
        f"regularization{ending}": [
            _write_penalty(key, block[key + ending])
            for key in _PENALTIES
            if block.get(key + ending)
        ]
        for ending in ("", "Bias")
    }


def _write_penalty(key: str, value: Block | float) -> Block:
    name, field = _PENALTIES[key]
    options = value if isinstance(value, dict) else {field: value}
    return {"@class": name, **options, field: {"@class": FIXED_SCHEDULE, "value": options[field]}}
