"""Recurrent layers, embeddings, masks, truncated backpropagation and stepping."""

from tests.reference.batches import Data, T, tokens
from tests.reference.cases.builder import SOFTMAX, TANH, Case, layer, updater


def cases(old):
    adam = updater(old, "Adam", 0.05) + TANH
    layers = [layer("LSTM", sizes=(3, 2)), layer("RnnOutputLayer", SOFTMAX, (2, 3))]
    whole = {"features": Data((3, T)), "labels": Data((3, T), "one_hot")}
    padded = {
        "features": Data((3, T), mask="after"),
        "labels": Data((3, T), "one_hot", mask="after"),
    }
    yield Case("lstm", adam, layers, time_steps=(2, None, 3), saved=True, **whole)
    yield Case("lstm_masked", adam, layers, **padded)
    truncated = (
        ".backpropType(BackpropType.TruncatedBPTT).tBPTTForwardLength(2).tBPTTBackwardLength(2)"
    )
    yield Case("truncated", adam, layers, tail=truncated, **padded)
    if not old:
        embedding = layer("EmbeddingSequenceLayer", sizes=(7, 3))
        words = Data((T,), tokens(7), mask="before")
        labels = Data((3, T), "one_hot", mask="before")
        # With no input type, M2.1 takes an output layer's missing format for channels last.
        last = layer("RnnOutputLayer", ".dataFormat(RNNFormat.NCW)" + SOFTMAX, (3, 3))
        yield Case("embedding_sequence", adam, [embedding, last], features=words, labels=labels)
