"""ComputationGraph and its vertices."""

from tests.reference.batches import Data, T
from tests.reference.cases.builder import (
    SOFTMAX,
    TANH,
    Graph,
    activation,
    add_layer,
    add_vertex,
    dense,
    layer,
    loss,
    output,
    updater,
)
from tests.reference.cases.layers import vae


def cases(old):
    adam = updater(old, "Adam", 0.05) + TANH
    yield Graph(
        "two_by_two",
        adam,
        [
            add_layer("left", dense(sizes=(4, 2)), "a"),
            add_layer("right", dense(sizes=(3, 2)), "b"),
            add_vertex("both", "MergeVertex()", "left", "right"),
            add_layer("class", output(sizes=(4, 3)), "both"),
            add_layer("value", output(activation("IDENTITY") + loss("MSE"), (2, 2)), "right"),
        ],
        inputs=("a", "b"),
        outputs=("class", "value"),
        features=[Data((4,)), Data((3,))],
        labels=[Data((3,), "one_hot"), Data((2,), mask="rows")],
        saved=True,
    )
    yield Graph(
        "last_time_step",
        adam,
        [
            add_layer("lstm", layer("LSTM", sizes=(3, 2)), "in"),
            add_vertex("last", 'LastTimeStepVertex("in")', "lstm"),
            add_layer("out", output(SOFTMAX, (2, 3)), "last"),
        ],
        features=Data((3, T), mask="after"),
    )
    yield Graph(
        "pretraining",
        adam,
        [add_layer("vae", vae(), "in"), add_layer("out", output(sizes=(2, 3)), "vae")],
        phases=("vae", None, None),
        extra={"noise": {"draws": 1, "size": 2}},
    )
