"""What the tests of convolutional and recurrent layers share."""

import torch

KINDS = ("LSTM", "GravesLSTM", "SimpleRnn")
SEQUENCES = {"type": "recurrent", "size": 3}
STEPS_OUT = {"type": "RnnOutput", "nOut": 3, "activation": "SOFTMAX"}


def network(*layers, input_type=SEQUENCES, **settings):
    shared = {"seed": 1, "dataType": "DOUBLE", "activation": "TANH", "setInputType": input_type}
    return shared | settings | {"layers": list(layers)}


def recurrent(kind="LSTM", **settings):
    return {"type": kind, "nOut": 4} | settings


def padding(*lengths):
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]


def normal(*shape):
    return torch.randn(shape, dtype=torch.float64)


def same(ours, theirs):
    torch.testing.assert_close(ours, theirs, atol=1e-12, rtol=0)
