"""A replayed pass must be the pass itself, to the bit."""

import weakref

import pytest
import torch

import dl4py
from dl4py.optim import program, replaying
from dl4py.optim.batch import Batch
from dl4py.optim.recording import Recorder
from tests.networks import blobs, classifier, deep_belief_net, fitted
from tests.optim.gallery import NETWORKS, batches_for, first_phase, programs_of, train


@pytest.mark.parametrize("name", NETWORKS)
def test_replaying_changes_nothing(name, monkeypatch):
    eager, replayed = (dl4py.translate(NETWORKS[name]) for _ in range(2))
    phase, scores = train(replayed)
    assert programs_of(phase)
    monkeypatch.setattr(replaying, "MOST_RECORDINGS", 0)
    phase, expected = train(eager)
    assert not programs_of(phase)
    assert scores == expected
    assert torch.equal(replayed.flat_params(), eager.flat_params())


@pytest.mark.skipif(not program.ADOPTS, reason="this torch cannot hand one tensor's memory on")
@pytest.mark.parametrize("name", ["batch normalization", "LSTM"])
def test_taking_over_a_result_is_as_good_as_copying_it(name, monkeypatch):
    def trained(expected_call):
        net = dl4py.translate(NETWORKS[name])
        assert expected_call in {call.func for call in programs_of(train(net)[0])[0].calls}
        return net.flat_params()

    adopted = trained(program._run_and_adopt)
    monkeypatch.setattr(program, "ADOPTS", False)
    assert torch.equal(adopted, trained(program._run_and_copy))


@pytest.mark.parametrize("adopts", {False, program.ADOPTS})
def test_an_operator_may_have_a_list_among_its_results(adopts, monkeypatch):
    def like_cudnn(x):
        return x + 1, None, [x * 2, x * 3]

    like_cudnn.overloadpacket, like_cudnn.tags = like_cudnn, ()
    like_cudnn._schema = torch.ops.aten.neg.default._schema
    monkeypatch.setattr(program, "ADOPTS", adopts)
    x, noted = torch.ones(2), []
    result = like_cudnn(x)
    Recorder(most_bytes=100)._note(noted, like_cudnn, (x,), {}, result)
    replay = program.Program(noted, result[2])
    x.fill_(5)
    replay.run()
    assert [each.tolist() for each in result[2]] == [[10, 10], [15, 15]]


def test_what_was_kept_out_of_autocast_is_replayed_out_of_it():
    x = torch.rand(2, 3, 5, 5)
    with torch.autocast("cpu"):
        with Recorder(most_bytes=10**6) as recorder, torch.autocast("cpu", enabled=False):
            result = torch.conv2d(x, x)
        x.uniform_()
        program.Program(recorder.operations, [result]).run()
    assert torch.equal(result, torch.conv2d(x, x))


def test_a_hook_added_later_still_runs_on_every_batch():
    net, calls = dl4py.translate(classifier()), []
    phase, _ = train(net)
    net.layers[0].register_forward_hook(lambda *_: calls.append(1))
    phase.train([Batch(*blobs(25))] * 3)
    assert len(calls) == 3


def test_parameters_that_move_to_other_memory_are_followed():
    moved, unmoved = (dl4py.translate(classifier()) for _ in range(2))
    phases = [train(net)[0] for net in (moved, unmoved)]
    moved.double().float()
    for phase in phases:
        phase.train([Batch(*blobs(25))] * 3)
    assert torch.equal(moved.flat_params(), unmoved.flat_params())


def lay_out_by_columns(net):
    net.layers[0].weight.data = net.layers[0].weight.data.view(6, 8).T


EDITS = {
    "class weights": lambda net: setattr(net.layers[1].loss, "weights", (1, 2, 3)),
    "a slope": lambda net: net.layers[0].activation.options.update(alpha=0.5),
    "another loss": lambda net: setattr(net, "loss", lambda *given, old=net.loss: -old(*given)),
    "strides": lay_out_by_columns,
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_between_updates_takes_effect(edit):
    kept, renewed = (dl4py.translate(classifier(activation="LEAKYRELU")) for _ in range(2))
    phase, _ = train(kept)
    train(renewed)
    for net in (kept, renewed):
        EDITS[edit](net)
    assert phase.train(batches_for(kept)) == train(renewed)[1]


def test_the_layout_of_a_batch_makes_no_difference():
    """A refilled batch is always by rows, and noise is drawn in the order of memory."""
    x, y = blobs(25)
    phases = (first_phase(dl4py.translate(NETWORKS["dropout"])) for _ in range(2))
    assert next(phases).train([Batch(x, y)]) == next(phases).train([Batch(x.T.contiguous().T, y)])


def sequences_of(lengths):
    return [Batch(torch.ones(3, 2, length), torch.arange(3)) for length in lengths]


def test_of_many_lengths_only_the_frequent_ones_are_recorded():
    phase = first_phase(dl4py.translate(NETWORKS["SimpleRnn"]))
    phase.train(sequences_of(range(1, 12)) * 3)
    assert len(programs_of(phase)) == replaying.FEW_RECORDINGS
    phase.train(sequences_of([11]) * replaying.PASSES_PER_RECORDING)
    assert len(programs_of(phase)) == replaying.FEW_RECORDINGS + 1


def test_operators_count_against_the_memory_for_recordings(monkeypatch):
    monkeypatch.setattr(replaying, "ALL_RECORDINGS", 50_000)
    phase = first_phase(dl4py.translate(NETWORKS["SimpleRnn"]))
    phase.train(sequences_of([5, 6]) * 2)
    assert len(programs_of(phase)) == 1


def test_scheduled_dropout_is_never_frozen_into_a_recording():
    keep = {"type": "Map", "values": {0: 0.5, 2: 0.9}}
    phase, _ = train(dl4py.translate(classifier(dropOut={"type": "Dropout", "p": keep})))
    assert not programs_of(phase)


def test_a_pass_that_is_too_large_is_not_kept(monkeypatch):
    monkeypatch.setattr(replaying, "LARGEST_RECORDING", 1000)
    assert not programs_of(train(dl4py.translate(classifier()))[0])


@pytest.mark.parametrize("name", ["RELU", "contrastive divergence"])
def test_mixed_precision_sees_each_update(name):
    """Autocast's cache would go on serving the first weights."""
    at_once, one_by_one = (dl4py.translate(NETWORKS[name]) for _ in range(2))
    batches = batches_for(at_once)
    for net, blocks in ((at_once, [batches]), (one_by_one, [[batch] for batch in batches])):
        phase = first_phase(net)
        for block in blocks:
            with torch.autocast("cpu"):
                phase.train(block)
    assert torch.equal(at_once.flat_params(), one_by_one.flat_params())


def test_a_finished_fit_keeps_no_recording(monkeypatch):
    """Cycles hold its phases until the garbage collector comes, which can be many fits later."""
    made, build = [], program.Program

    def noted(*given):
        made.append(weakref.ref(built := build(*given)))
        return built

    monkeypatch.setattr(replaying, "Program", noted)
    fitted(deep_belief_net(), batch_size=30)
    assert made
    assert not any(each() for each in made)
