"""DL4J's keys for a layer's parameter arrays."""

from dl4py.config.layers import Layer, Piece
from dl4py.config.recurrent import GravesBidirectionalLSTM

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
