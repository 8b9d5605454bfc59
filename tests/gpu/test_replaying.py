"""On a GPU an update is replayed too, and the host never waits for it."""

import pytest
import torch

import dl4py
from dl4py.optim import replaying
from tests.optim.gallery import NETWORKS, batches_for, first_phase, programs_of, train

# A line search chooses its next trial by the last one's score.
UNWATCHED = [name for name in NETWORKS if name != "line search"]


@pytest.mark.parametrize("is_mixed", [False, True], ids=["float32", "bf16"])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_replay_gives_the_bits_of_the_pass_itself(name, is_mixed, monkeypatch):
    eager, replayed = (dl4py.translate(NETWORKS[name]).cuda() for _ in range(2))
    with torch.autocast("cuda", torch.bfloat16, enabled=is_mixed):
        phase, scores = train(replayed)
        monkeypatch.setattr(replaying, "MOST_RECORDINGS", 0)
        _, expected = train(eager)
    assert programs_of(phase)
    assert scores == expected
    assert torch.equal(replayed.flat_params(), eager.flat_params())


def forbidding_waits(batches):
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield from batches
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("name", UNWATCHED)
def test_no_update_waits_for_the_gpu(name):
    net = dl4py.translate(NETWORKS[name]).cuda()
    phase, batches = first_phase(net), batches_for(net, rows=1000)
    # The first updates record the pass, and check the range of an RBM's input.
    phase.train(batches)
    assert len(phase.train(forbidding_waits(batches))) == len(batches)


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_a_wait_would_be_noticed():
    net = dl4py.translate(NETWORKS["line search"]).cuda()
    batches = forbidding_waits(batches_for(net))
    with pytest.raises(RuntimeError, match="synchronizing"):
        first_phase(net).train(batches)
    batches.close()
