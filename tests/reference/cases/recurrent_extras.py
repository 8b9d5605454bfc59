"""Recurrent runs that cannot be replayed: random draws, and those that show a fault."""

import numpy as np

from tests.reference import jobs
from tests.reference.batches import Data, T
from tests.reference.cases.builder import SOFTMAX, TANH, Case, input_type, layer
from tests.reference.cases.draws import summary
from tests.reference.cases.sequences import (
    NWC,
    both_ways,
    classifier,
    last,
    rnn,
    steps_out,
    tagger,
    truncated,
)

ROWS = 4000


def other_jobs(old):
    yield from _first_weights(old)
    if not old:
        yield from _dropout()
        for case in _faults():
            yield jobs.training("recurrent_faults", case, old, may_fail=True)


def _first_weights(old):
    """A sample of the input weights, and one of the `recurrent` values that follow them."""

    def job(name, built, inputs, recurrent=0):
        source = Case(name, "", [built]).source(old)

        def finish(result):
            parts = np.split(result.params, [inputs, inputs + recurrent])[:2]
            samples = [summary(part) for part in parts if part.size]
            return {"source": source, "json": result.json, "samples": samples}

        return jobs.Job("recurrent_weights", name, {"kind": "train", "source": source}, finish)

    sizes = (150, 50)
    for scheme in ("XAVIER", "XAVIER_LEGACY", "RELU"):
        built = rnn("GravesLSTM", f".weightInit(WeightInit.{scheme})", sizes)
        yield job(f"graves_{scheme.lower()}", built, 150 * 200, 50 * 203)
    yield job("lstm", rnn(sizes=sizes), 150 * 200, 50 * 200)
    yield job("graves_both", rnn("GravesBidirectionalLSTM", sizes=sizes), 150 * 200, 50 * 203)
    yield job("embedding", layer("EmbeddingLayer", sizes=(400, 50)), 400 * 50)
    if not old:
        own = ".weightInitRecurrent(new UniformDistribution(-0.5, 2))"
        yield job("lstm_own", rnn(calls=own, sizes=sizes), 150 * 200, 50 * 200)
        yield job("simple", rnn("SimpleRnn", sizes=(300, 100)), 300 * 100, 100 * 100)
        yield job("embedding_sequence", layer("EmbeddingSequenceLayer", sizes=(400, 50)), 400 * 50)


def _dropout():
    """Every input is -2 and every parameter 0.5, so that the outputs vary by the noise alone."""

    def job(name, built, size):
        source = Case(name, TANH, [built]).source(False)
        fields = {"kind": "train", "source": source, "want": ["forward", "training_activations"]}
        fields |= {
            "params": np.full(size, 0.5),
            "batches": [{"features": np.full((ROWS, 1, 2), -2.0)}],
        }

        def finish(result):
            sample = summary(result.training_activations[-1][..., -1])
            return {"source": source, "json": result.json, "rows": ROWS, "sample": sample}

        return jobs.Job("recurrent_dropout", name, fields, finish)

    for kind, size in {"LSTM": 12, "GravesLSTM": 15, "SimpleRnn": 3}.items():
        yield job(kind.lower(), rnn(kind, ".dropOut(0.7)", (1, 1)), size)
    yield job("both", both_ways(rnn("SimpleRnn", ".dropOut(0.7)", (1, 1)), "ADD"), 6)


def _faults():
    forward_only = {"extra": {"want": ["forward"]}}
    normalized = rnn("SimpleRnn", ".hasLayerNorm(true)", (3, 4))
    yield tagger(False, "layer_norm", normalized, steps_out(4))
    yield tagger(False, "layer_norm_output", normalized, steps_out(4), **forward_only)
    yield tagger(False, "no_bias", rnn(), steps_out(calls=".hasBias(false)"))
    yield classifier("last_stepped", last(rnn()), time_steps=(2, 1))
    # DL4J's settings do not reach a layer that lies this deep.
    own = TANH + ".weightInit(WeightInit.XAVIER).updater(new Adam(0.05))"
    ends = both_ways(last(rnn(calls=own)))
    yield classifier("both_of_last", ends, 4)
    yield classifier("both_of_last_output", ends, 4, "gaps", **forward_only)
    constrained = rnn("SimpleRnn", ".constrainWeights(new NonNegativeConstraint())")
    yield tagger(False, "simple_constraints", constrained, steps_out(), phases=(None,))
    data = {"features": Data((T, 3)), "labels": Data((T, 3), "one_hot", axis=-1)}
    typed = input_type("recurrent(3, RNNFormat.NWC)")
    scored = [rnn(sizes=(3, 3)), layer("RnnLossLayer", SOFTMAX + NWC)]
    yield tagger(False, "nwc_loss", *scored, tail=typed, **data)
    yield tagger(False, "nwc_truncated", rnn(), steps_out(), tail=typed + truncated(2), **data)
