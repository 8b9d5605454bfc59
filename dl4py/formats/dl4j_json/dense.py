"""DL4J's classes for feed-forward layers, the pretrainable ones among them."""

from typing import Any

from dl4py.formats.dl4j_json import vocabulary as words
from dl4py.formats.dl4j_json.family import Field
from dl4py.formats.dl4j_json.layer_class import UNUSED_FIELDS, LayerClass, Stored
from dl4py.formats.dl4j_json.node import Block, Node

# The builder's default is the float 0.3, widened to a double.
_DEFAULT_CORRUPTION = 0.30000001192092896


def _read_corruption(node: Node) -> Any:
    return 0.3 if node.value == _DEFAULT_CORRUPTION else node.value


def _without_activation(block: Block, stored: Stored) -> Block:
    """DL4J records one, but an RBM's output follows from its hidden units."""
    return {key: value for key, value in block.items() if key != "activation"}


_TIED = {
    # These name their loss by an enum.
    "lossFunction": Field(
        "lossFunction", write=lambda loss: loss if isinstance(loss, str) else loss["type"]
    ),
    "corruptionLevel": Field("corruptionLevel", _read_corruption),
    **dict.fromkeys(("sparsityCost", "chain", "sampleVisible")),
}

CLASSES = {
    "Dense": LayerClass("DenseLayer"),
    "Output": LayerClass("OutputLayer"),
    "Loss": LayerClass("LossLayer", constants=UNUSED_FIELDS),
    "Activation": LayerClass("ActivationLayer"),
    "Dropout": LayerClass("DropoutLayer", constants=UNUSED_FIELDS),
    "RBM": LayerClass("RBM", fields=_TIED, read=_without_activation),
    "AutoEncoder": LayerClass("AutoEncoder", fields=_TIED),
    "VariationalAutoencoder": LayerClass(
        "variational.VariationalAutoencoder",
        fields={
            "pzxActivationFunction": words.ACTIVATIONS.held_in("pzxActivationFn"),
            "reconstructionDistribution": Field(
                "outputDistribution", words.read_reconstruction, words.write_reconstruction
            ),
        },
    ),
}
