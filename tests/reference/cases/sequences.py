"""The phrases from which the recurrent cases are written."""

from tests.reference import jobs
from tests.reference.batches import Data, T
from tests.reference.cases.builder import SOFTMAX, TANH, Case, layer, output, updater

NCW, NWC = ".dataFormat(RNNFormat.NCW)", ".dataFormat(RNNFormat.NWC)"
LSTMS = {"lstm": "LSTM", "graves": "GravesLSTM", "graves_both": "GravesBidirectionalLSTM"}
WITH_SLOPE = {"want": [*jobs.PROBES, "score_slope"]}


def rnn(kind="LSTM", calls="", sizes=(3, 2)):
    return layer(kind, calls, sizes)


def steps_out(n_in=2, calls=SOFTMAX):
    return layer("RnnOutputLayer", calls, (n_in, 3))


def both_ways(inner, mode="CONCAT"):
    return f"new Bidirectional(Bidirectional.Mode.{mode}, {inner})"


def last(inner):
    return f"new LastTimeStep({inner})"


def truncated(forward, backward=None):
    lengths = f".tBPTTForwardLength({forward}).tBPTTBackwardLength({backward or forward})"
    return f".backpropType(BackpropType.TruncatedBPTT){lengths}"


def tagger(old, name, *layers, settings="", padding=None, **options):
    """Three features and three classes at each step, unless `options` say otherwise."""
    data = {"features": Data((3, T), mask=padding), "labels": Data((3, T), "one_hot", mask=padding)}
    end, builder = layers[-1], "RnnOutputLayer.Builder()"
    if not old and "tail" not in options and NWC not in end:
        # Where it has no input type, M2.1 checks a missing format's labels as if it were NWC.
        end = end.replace(builder, builder + NCW)
    settings = updater(old, "Adam", 0.05) + TANH + settings
    return Case(name, settings, [*layers[:-1], end], **data | options)


def classifier(name, first, width=2, padding=None, **options):
    """One class for each sequence."""
    data = {"features": Data((3, T), mask=padding), "labels": "one_hot"}
    return tagger(False, name, first, output(sizes=(width, 3)), **data | options)
