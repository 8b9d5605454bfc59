"""Training with masks, truncation and running statistics: replayed, resumed and done by hand."""

import pytest
import torch

import dl4py
from dl4py.optim import replaying
from dl4py.optim.batch import Batch
from dl4py.optim.phases import FineTuning
from tests.nn.helpers import KINDS, STEPS_OUT, network, padding, recurrent, same
from tests.optim.gallery import programs_of

TRUNCATED = {"backpropType": "TruncatedBPTT", "tBPTTForwardLength": 3, "tBPTTBackwardLength": 2}
WORDS = {"type": "EmbeddingSequence", "nIn": 7, "nOut": 3}
NORMALIZED = [{"type": "Convolution1D", "nOut": 4, "kernelSize": 3}, {"type": "BatchNormalization"}]


def tagger(*layers, **settings):
    shared = {"dataType": "FLOAT", "updater": "Adam", "convolutionMode": "Same", "dropOut": 0.9}
    return network(*layers, STEPS_OUT, **shared | settings)


NETWORKS = {
    "truncated": tagger(*map(recurrent, KINDS), **TRUNCATED),
    "bidirectional": tagger(recurrent("GravesBidirectionalLSTM"), recurrent(bidirectional=True)),
    "normalized": tagger(*NORMALIZED, recurrent(), **TRUNCATED),
    "words": tagger(WORDS, recurrent(), input_type=None),
}
each_network = pytest.mark.parametrize("name", NETWORKS)


def sequences(net):
    """Twelve of up to seven steps."""
    generator, mask = torch.Generator().manual_seed(0), padding(*[7, 3, 5] * 4).to(net.dtype)
    x = torch.randint(7, (12, net.config.input_shape[0], 7), generator=generator).to(net.dtype)
    return Batch(x, torch.randint(3, (12, 7), generator=generator), mask, mask)


def minibatches(net):
    return list(map(Batch, *(part.split(3) for part in sequences(net))))


@each_network
def test_replaying_changes_nothing(name, monkeypatch):
    def trained():
        net = dl4py.translate(NETWORKS[name])
        phase = FineTuning(net)
        return phase.train(minibatches(net)), net.flat_params().tolist(), bool(programs_of(phase))

    *replayed, was_replayed = trained()
    monkeypatch.setattr(replaying, "MOST_RECORDINGS", 0)
    assert was_replayed
    assert trained() == (*replayed, False)


@pytest.mark.parametrize("position", [1, 3], ids=["while recording", "in a replay"])
def test_a_wrong_index_is_named(position):
    net = dl4py.translate(NETWORKS["words"])
    batches = minibatches(net)
    batches[position].x[0, 0, 0] = 2.5
    with pytest.raises(dl4py.ConfigError, match=r"layers\[0\].* but got 2.5"):
        FineTuning(net).train(batches)


@each_network
def test_a_saved_run_goes_on_to_the_bit(name, tmp_path):
    def fitted(net, epochs):
        x, y, mask, _ = sequences(net)
        options = {"mask": mask, "feature_mask": mask, "enable_progress_bar": False}
        dl4py.fit(net, x, y, epochs=epochs, batch_size=5, **options)
        return net

    whole = fitted(dl4py.translate(NETWORKS[name]), 2)
    dl4py.save(fitted(dl4py.translate(NETWORKS[name]), 1), tmp_path / "half.ckpt")
    resumed = fitted(dl4py.load(tmp_path / "half.ckpt"), 1)
    assert torch.equal(resumed.flat_params(), whole.flat_params())


def test_a_simple_rnn_constrains_its_recurrent_weights_and_nothing_else():
    def after_one_step(**settings):
        net = dl4py.translate(network(recurrent("SimpleRnn", **settings), STEPS_OUT))
        FineTuning(net).train([sequences(net)])
        return net.state_dict()

    expected = after_one_step()
    # Axis 0 of DL4J's matrix runs over a unit's incoming weights, which are a row of torch's.
    weights = expected["layers.0.recurrent_weight"]
    weights /= weights.norm(dim=1, keepdim=True)
    same(after_one_step(constrainRecurrent={"type": "UnitNorm", "dimensions": [0]}), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_truncation_is_a_step_of_descent_for_each_segment(kind):
    config = network(recurrent(kind), STEPS_OUT, learningRate=0.1)
    truncated = dl4py.translate(config | TRUNCATED | {"tBPTTBackwardLength": 3})
    by_hand, batch, state = dl4py.translate(config), sequences(truncated), {}
    FineTuning(truncated).train([batch])
    optimizer = torch.optim.SGD(by_hand.parameters(), 0.1)
    for segment in zip(*(part.split(3, -1) for part in batch), strict=True):
        optimizer.zero_grad()
        by_hand.loss(*segment, state=state).backward()
        optimizer.step()
    same(truncated.flat_params(), by_hand.flat_params())
