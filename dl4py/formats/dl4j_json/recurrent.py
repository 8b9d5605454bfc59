"""DL4J's classes for recurrent, embedding and sequence output layers."""

from dl4py.config.recurrent import EACH_DIRECTION, Recurrent
from dl4py.formats.dl4j_json import vocabulary as words
from dl4py.formats.dl4j_json.family import Field
from dl4py.formats.dl4j_json.layer_class import (
    PACKAGE,
    UNUSED_FIELDS,
    LayerClass,
    Stored,
    WriteInner,
)
from dl4py.formats.dl4j_json.node import Block

_FORMAT: dict[str, Field | None] = {"dataFormat": Field("rnnDataFormat")}
_RECURRENT_FIELDS = {
    **_FORMAT,
    "gateActivationFunction": words.ACTIVATIONS.held_in("gateActivationFn"),
    "weightInitRecurrent": Field(
        "weightInitFnRecurrent", words.read_weight_init, words.write_weight_init
    ),
    **dict.fromkeys(
        ("bidirectional", "lastTimeStep", "constrainRecurrent", "recurrentWeightNoise")
    ),
}


def _read_recurrent(block: Block, stored: Stored) -> Block:
    """Before beta4 the recurrent weights' scheme was an enum, with its distribution beside it."""
    body = stored.body
    if body["weightInitRecurrent"].value == "DISTRIBUTION":
        return block | {"weightInitRecurrent": words.DISTRIBUTIONS.read(body["distRecurrent"])}
    return block | body.pick("weightInitRecurrent")


def _wrapped(theirs: Block, layer: Recurrent, write_inner: WriteInner) -> Block:
    def around(name: str, **fields: object) -> Block:
        # The name comes last, since DL4J hands it to the inner layers as it reads it.
        return {"@class": f"{PACKAGE}.recurrent.{name}", **fields, "layerName": theirs["layerName"]}

    if layer.last_time_step == EACH_DIRECTION and layer.bidirectional:
        theirs = around("LastTimeStep", underlying=theirs)
    if layer.bidirectional:
        theirs = around("Bidirectional", fwd=theirs, bwd=theirs, mode=layer.bidirectional)
    return around("LastTimeStep", underlying=theirs) if layer.last_time_step is True else theirs


def _recurrent(name: str) -> LayerClass:
    return LayerClass(name, fields=_RECURRENT_FIELDS, read=_read_recurrent, write=_wrapped)


def _read_bidirectional(block: Block, stored: Stored) -> Block:
    forward, backward = (stored.read_inner(stored.body[key]) for key in ("fwd", "bwd"))
    if forward | {"name": None} != backward | {"name": None}:
        stored.body["bwd"].unsupported("a backward layer that differs from the forward one")
    return _around(block, forward) | stored.body.pick("mode")


def _read_last_time_step(block: Block, stored: Stored) -> Block:
    return _around(block, stored.read_inner(stored.body["underlying"]))


def _around(wrapper: Block, inner: Block) -> Block:
    return {key: value for key, value in wrapper.items() if value} | {"layer": inner}


def _read_embedding(block: Block, stored: Stored) -> Block:
    """A file from before the field has a bias."""
    return {"hasBias": True} | block


_NOT_STORED: dict[str, Field | None] = {"vocabularyIsFanIn": None}

CLASSES = {
    "LSTM": _recurrent("LSTM"),
    "GravesLSTM": _recurrent("GravesLSTM"),
    "GravesBidirectionalLSTM": _recurrent("GravesBidirectionalLSTM"),
    "SimpleRnn": _recurrent("recurrent.SimpleRnn"),
    "Bidirectional": LayerClass("recurrent.Bidirectional", read=_read_bidirectional),
    "LastTimeStep": LayerClass("recurrent.LastTimeStep", read=_read_last_time_step),
    "Embedding": LayerClass("EmbeddingLayer", fields=_NOT_STORED, read=_read_embedding),
    "EmbeddingSequence": LayerClass(
        "EmbeddingSequenceLayer",
        fields={**_NOT_STORED, "dataFormat": Field("outputFormat")},
        constants={"inferInputLength": True},
    ),
    "RnnOutput": LayerClass("RnnOutputLayer", fields=_FORMAT),
    "RnnLoss": LayerClass("RnnLossLayer", fields=_FORMAT, constants=UNUSED_FIELDS),
}
