"""A layer's penalties and constraints, which DL4J 1.0 keeps in lists."""

import re
from typing import Any

from dl4py.config.layers import Layer, Piece, WeightedLayer
from dl4py.config.recurrent import GravesBidirectionalLSTM
from dl4py.config.spec import as_written, shown
from dl4py.formats.dl4j_json.node import Block, Node
from dl4py.formats.dl4j_json.vocabulary import CONSTRAINTS, FIXED_SCHEDULE, ND4J, read_schedule

_PACKAGE = f"{ND4J}.learning.regularization"
# For each of dl4py's keys: DL4J's class, and the field with its coefficient.
_PENALTIES = {
    "l1": (f"{_PACKAGE}.L1Regularization", "l1"),
    "l2": (f"{_PACKAGE}.L2Regularization", "l2"),
    "weightDecay": (f"{_PACKAGE}.WeightDecay", "coeff"),
}
# In the order that DL4J applies them.
_CONSTRAINED_ROLES = {
    "constrainAllParameters": ("weight", "bias"),
    "constrainWeights": ("weight",),
    "constrainBias": ("bias",),
    "constrainRecurrent": ("weight",),
    "constrainGamma": ("weight",),
    "constrainBeta": ("bias",),
}
_OF_BATCH_NORMALIZATION = {"gamma": "constrainGamma", "beta": "constrainBeta"}
_NAME_PARTS = {
    "weight": "W",
    "bias": "b",
    "gain": "g",
    "pointwise_weight": "pW",
    "recurrent_weight": "RW",
    "running_mean": "mean",
    "running_var": "var",
    "running_log10_std": "log10stdev",
    "visible_bias": "vb",
    "encoder": "e",
    "decoder": "d",
    "latent_mean": "pZXMean",
    "latent_log_variance": "pZXLogStd2",
    "decoded": "pXZ",
}


def parameter_name(layer: Layer, piece: Piece) -> str:
    """DL4J's key for a parameter array, such as `W` or `e0b`."""
    parts = piece.name.removeprefix("reverse.").split(".")
    name = "".join(_NAME_PARTS.get(part, part) for part in parts)
    direction = "b" if piece.name.startswith("reverse.") else "f"
    if isinstance(layer, GravesBidirectionalLSTM):
        return name + direction.upper()
    return direction + name if getattr(layer, "bidirectional", None) else name


def read(layer: Node) -> Block:
    block: Block = {}
    for ending in ("", "Bias"):
        for item in layer[f"regularization{ending}"].items:
            key, value = _read_penalty(item)
            earlier = block.get(key + ending)
            block[key + ending] = value if earlier is None else _combined(earlier, value, item)
    for item in layer["constraints"].items:
        if role := _constrained(item.typed()[1]["params"]):
            block.setdefault(role, []).append(CONSTRAINTS.read(item))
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


def _constrained(params: Node) -> str | None:
    names = [re.sub(r"^(R?W|b)[FB]$", r"\1", name.text) for name in params.items]
    if set(names) == {"RW"}:
        return "constrainRecurrent"
    if len(names) == 1 and names[0] in _OF_BATCH_NORMALIZATION:
        return _OF_BATCH_NORMALIZATION[names[0]]
    if names == ["pW"] or not all(re.search(r"[Wbg]$", name) for name in names):
        params.unsupported(f"a constraint on {shown(names)}")
    weights = [name.endswith(("W", "g")) for name in names]
    if not any(weights):
        return "constrainBias" if names else None
    return "constrainWeights" if all(weights) else "constrainAllParameters"


def write(layer: WeightedLayer) -> Block:
    block = as_written(layer)
    theirs: Block = {
        f"regularization{ending}": [
            _write_penalty(key, block[key + ending])
            for key in _PENALTIES
            if block.get(key + ending)
        ]
        for ending in ("", "Bias")
    }
    constraints = [
        CONSTRAINTS.write(constraint) | {"params": _constrained_names(layer, key)}
        for key in _CONSTRAINED_ROLES
        for constraint in block.get(key, ())
    ]
    return theirs | {"constraints": constraints or None}


def _constrained_names(layer: Layer, key: str) -> list[str]:
    if getattr(layer, "bidirectional", None):
        # Each direction has the constraints as its own.
        layer = layer.but(bidirectional=None)
    ending = "recurrent_weight" if key == "constrainRecurrent" else ""
    return [
        parameter_name(layer, piece)
        for piece in layer.pieces()
        if piece.role in _CONSTRAINED_ROLES[key] and piece.name.endswith(ending)
        # DL4J constrains no visible bias unless it is named here.
        if piece.name != "visible_bias"
    ]


def _write_penalty(key: str, value: Block | float) -> Block:
    name, field = _PENALTIES[key]
    options = value if isinstance(value, dict) else {field: value}
    return {"@class": name, **options, field: {"@class": FIXED_SCHEDULE, "value": options[field]}}
