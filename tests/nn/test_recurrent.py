"""Recurrent layers and embeddings as a user meets them, with torch's layers as the yardstick."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

import dl4py
from dl4py.config import resolve, to_dict
from tests.nn.helpers import KINDS, STEPS_OUT, network, normal, padding, recurrent, same

WORDS = {"type": "EmbeddingSequence", "nIn": 7, "nOut": 3}
OUTPUT = {"type": "Output", "nOut": 3}

each_kind = pytest.mark.parametrize("kind", KINDS)


def translated(*layers, **settings):
    return dl4py.translate(network(*layers, **settings))


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (recurrent(nIn=5), r"nIn: is 5, but 3"),
        (recurrent(dataFormat="NWC"), r"dataFormat: is NWC, but NCW sequences"),
        (recurrent(bidirectional="SUM"), r"bidirectional: .*ADD"),
        (recurrent(lastTimeStep="last"), r"lastTimeStep: should be true, false or EACH_DIRECTION"),
        (recurrent(nOut=3, weightInit="IDENTITY"), r"weightInit: IDENTITY does not suit LSTM"),
        (recurrent("GravesBidirectionalLSTM", bidirectional=True), r"bidirectional: .*GravesLSTM"),
        (recurrent(constrainRecurrent={"type": "UnitNorm", "dimensions": [2]}), r"below 2"),
        ({"type": "Bidirectional"}, r"layer: should be a recurrent layer"),
        ({"type": "LastTimeStep", "layer": OUTPUT}, r"layer: LastTimeStep takes an LSTM"),
    ],
)
def test_a_mistake_is_reported_with_its_place(layer, message):
    with pytest.raises(dl4py.ConfigError, match=rf"^The network: layers\[0\].*{message}"):
        dl4py.read_config(network(layer))


def test_a_length_for_truncation_gets_a_notice_if_nothing_is_truncated(caplog):
    dl4py.read_config(network(recurrent(), tBPTTForwardLength=50))
    assert "ignored without `backpropType: TruncatedBPTT`" in caplog.text


def test_dl4js_wrappers_are_settings_of_their_layer():
    both = {"type": "Bidirectional", "mode": "ADD", "layer": recurrent()}
    wrapped = dl4py.read_config(network({"type": "LastTimeStep", "layer": both}))
    assert wrapped == dl4py.read_config(network(recurrent(bidirectional="ADD", lastTimeStep=True)))
    assert resolve(to_dict(wrapped)) == wrapped


@pytest.mark.parametrize(
    ("shape", "mask", "message"),
    [
        ((5, 3), None, r"\[5, 3\], but the network takes \[rows, 3, any\]"),
        ((5, 6, 3), None, r"\[5, 6, 3\], but the network takes \[rows, 3, any\]"),
        ((5, 3, 0), None, r"\[5, 3, 0\]; give it no empty axis"),
        ((5, 3, 6), (6, 5), r"give a mask of shape \[5, 6\]"),
    ],
)
def test_a_wrong_input_is_named(shape, mask, message):
    with pytest.raises(dl4py.ConfigError, match=message):
        translated(recurrent(), STEPS_OUT)(normal(*shape), mask=mask and torch.ones(mask))


@pytest.mark.parametrize("is_bidirectional", [False, True])
def test_an_lstm_is_torchs(is_bidirectional):
    net = translated(recurrent(bidirectional=is_bidirectional))
    theirs = nn.LSTM(3, 4, batch_first=True, bidirectional=is_bidirectional).double()
    state = net.layers[0].state_dict()
    names = {"weight_ih": "weight", "weight_hh": "recurrent_weight", "bias_ih": "bias"}
    for name, parameter in theirs.state_dict().items():
        ours = "reverse." * name.endswith("reverse") + names.get(name.split("_l0")[0], "bias")
        z, f, o, i = state[ours].chunk(4)
        parameter.copy_(torch.cat([i, f, z, o]) * (not name.startswith("bias_hh")))
    x = normal(5, 3, 6)
    same(net(x), theirs(x.mT)[0].mT)


@pytest.mark.parametrize(
    ("layer", "calls"),
    [
        (recurrent(), 1),
        (recurrent(lastTimeStep=True, dropOut=0.5), 1),
        (recurrent(bidirectional=True), 2),
        (recurrent(activation="SOFTSIGN"), 0),
        (recurrent("GravesLSTM"), 0),
    ],
)
def test_the_fused_lstm_is_used_where_it_computes_the_same(layer, calls, monkeypatch):
    fused, seen = torch.lstm, []
    monkeypatch.setattr(torch, "lstm", lambda *a, **options: seen.append(1) or fused(*a, **options))
    translated(layer)(normal(3, 3, 6), mask=padding(6, 4, 1))
    assert len(seen) == calls


def test_layer_normalization_treats_each_product_by_itself():
    net = translated(recurrent("SimpleRnn", hasLayerNorm=True, gainInit=1.5, biasInit=0.2))
    layer, x, h = net.layers[0], normal(5, 3, 2), 0

    def standardized(z):
        return (z - z.mean(1, keepdim=True)) / z.std(1, correction=0, keepdim=True)

    for step in range(2):
        fed_back = standardized(h @ layer.recurrent_weight.T) if step else 0
        h = (1.5 * (standardized(x[..., step] @ layer.weight.T) + fed_back) + 0.2).tanh()
    torch.testing.assert_close(net(x)[..., 1], h)


def test_an_output_layer_may_lack_its_bias():
    net, x = translated(STEPS_OUT | {"hasBias": False, "biasInit": 1}), normal(5, 3, 6)
    same(net.pre_output(x), net.layers[0].weight @ x)


@each_kind
@pytest.mark.parametrize("ends", [True, "EACH_DIRECTION"])
def test_the_last_step_of_a_padded_batch_is_that_of_each_sequence(kind, ends):
    net = translated(recurrent(kind, bidirectional=True, lastTimeStep=ends))
    x, lengths = normal(3, 3, 6), (6, 4, 1)
    alone = torch.cat([net(x[[row], :, :length]) for row, length in enumerate(lengths)])
    mask = padding(*lengths)
    same(net(x.where(mask[:, None], torch.nan), mask=mask), alone)


@each_kind
def test_stepping_gives_the_outputs_of_the_whole_sequence(kind):
    net, x = translated(recurrent(kind), recurrent(), STEPS_OUT), normal(5, 3, 6)
    start, single = net.rnn_time_step(x[..., :2]), net.rnn_time_step(x[..., 2].numpy())
    twin = copy.deepcopy(net)
    same(torch.cat([start, single[..., None], net.rnn_time_step(x[..., 3:])], 2), net.output(x))
    torch.testing.assert_close(twin.float().rnn_time_step(x[..., 3:]), net(x)[..., 3:].float())
    with pytest.raises(dl4py.ConfigError, match=r"layers\[0\].* 5 sequences, but 2 follow"):
        net.rnn_time_step(x[:2])
    net.rnn_clear_previous_state()
    same(net.rnn_time_step(x[:2]), net.output(x[:2]))


def test_a_bidirectional_layer_cannot_step():
    with pytest.raises(dl4py.ConfigError, match=r"layers\[0\]: .* needs each sequence whole"):
        translated(recurrent(bidirectional=True)).rnn_time_step(normal(5, 3))


def test_labels_for_each_step_may_be_class_indices():
    net, x, y = translated(recurrent(), STEPS_OUT), normal(3, 3, 6), torch.randint(3, (3, 6))
    mask, losses = padding(6, 4, 1), F.cross_entropy(net.pre_output(x), y, reduction="none")
    same(net.loss(x, y.where(mask, -100), mask), losses[mask].sum() / 3)
    with pytest.raises(dl4py.ConfigError, match=r"labels is \[3\].* or \[3, 6\]"):
        net.loss(x, y[:, 0])


@pytest.mark.parametrize("wrong", [-1, 7, 0.5, torch.nan])
def test_a_wrong_index_is_named_unless_it_is_padding(wrong):
    net, x = translated(WORDS, input_type=None), torch.tensor([[1.0, 6.0, wrong]])
    with pytest.raises(dl4py.ConfigError, match=rf"layers\[0\].* 0 to 6, but got {wrong};"):
        net(x)
    same(net(x, mask=torch.tensor([[1, 1, 0]]))[0], F.pad(net.layers[0].weight[:, [1, 6]], (0, 1)))


def test_one_hot_words_are_refused():
    with pytest.raises(dl4py.ConfigError, match=r"\[2, 7, 5\]"):
        translated(WORDS, input_type=None)(torch.zeros(2, 7, 5))


@pytest.fixture
def varied():
    layers = [recurrent(kind) for kind in KINDS[1:]]
    last = recurrent(bidirectional=True, lastTimeStep=True)
    return translated(WORDS, *layers, last, OUTPUT, input_type=None)


def gradient(net, output):
    parts = torch.autograd.grad(output[:, 0].sum(), list(net.parameters()))
    return torch.cat([part.flatten() for part in parts])


def test_checkpointing_gives_the_same_gradient(varied):
    x = torch.randint(7, (3, 6))
    same(gradient(varied, checkpoint(varied, x, use_reentrant=False)), gradient(varied, varied(x)))


def test_mixed_precision_is_close_to_full(varied):
    net, x, mask = varied.float(), torch.randint(7, (3, 6)), padding(6, 4, 1)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = net(x, mask=mask)
    assert mixed.dtype == torch.bfloat16
    found, full = gradient(net, mixed), gradient(net, net(x, mask=mask))
    assert (found - full).norm() < 0.05 * full.norm()


def test_a_pass_reads_no_value_and_stays_on_its_device(varied):
    """A tensor on the meta device has no values, and does not mix with one on the CPU."""
    x, y, mask = (each.to("meta") for each in (normal(3, 6), normal(3, 3), padding(6, 4, 1)))
    varied.to("meta").loss(x, y, None, mask).backward()
    assert all(parameter.grad.is_meta for parameter in varied.parameters())


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*KINDS, "words"])
def test_it_compiles_as_one_graph(kind, varied):
    net, x, mask = varied, torch.randint(7, (3, 3)), padding(3, 2, 1)
    if kind != "words":
        net, x = translated(recurrent(kind), dataType="FLOAT"), torch.randn(3, 3, 3)
    compiled = torch.compile(net, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(*(gradient(net, run(x, mask=mask)) for run in (compiled, net)))


@pytest.mark.slow
def test_an_export_takes_other_lengths(varied):
    free = {0: torch.export.Dim("rows"), 1: torch.export.Dim("steps")}
    example, x = torch.randint(7, (3, 6)), torch.randint(7, (4, 9))
    exported = torch.export.export(varied.eval(), (example,), dynamic_shapes=(free,))
    same(exported.module()(x), varied(x))
