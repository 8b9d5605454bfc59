"""A layer's constraints. DL4J keeps them in one list, where each names the arrays it acts on."""

import re

from dl4py.config.layers import Layer, WeightedLayer
from dl4py.config.spec import as_written, shown
from dl4py.formats.dl4j_json.node import Block, Node
from dl4py.formats.dl4j_json.parameter_names import parameter_name
from dl4py.formats.dl4j_json.vocabulary import CONSTRAINTS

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


def read(layer: Node) -> Block:
    block: Block = {}
    for item in layer["constraints"].items:
        if key := _key_for(item.typed()[1]["params"]):
            block.setdefault(key, []).append(CONSTRAINTS.read(item))
    return block


def _key_for(params: Node) -> str | None:
    # GravesBidirectionalLSTM ends each name with its direction.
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
    constraints = [
        CONSTRAINTS.write(constraint) | {"params": _constrained_names(layer, key)}
        for key in _CONSTRAINED_ROLES
        for constraint in block.get(key, ())
    ]
    return {"constraints": constraints or None}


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
