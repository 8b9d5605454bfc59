"""Tensors on the meta device have no values, so an update that reads one there fails."""

import pytest
import torch

import dl4py
from dl4py.nn.products import tuned_products
from tests.optim.gallery import NETWORKS, batches_for, first_phase


def update_without_values(name):
    net = dl4py.translate(NETWORKS[name]).to("meta")
    phase, (batch, *_) = first_phase(net), batches_for(net)
    with phase.active(), torch.no_grad(), tuned_products():
        return list(phase.solver.updates(batch))


@pytest.mark.parametrize("name", sorted(NETWORKS.keys() - {"line search"}))
def test_an_update_stays_on_its_device_and_reads_no_value(name):
    assert [score.device.type for score in update_without_values(name)] == ["meta"]


def test_a_line_search_does_read_its_scores():
    with pytest.raises(RuntimeError, match="meta"):
        update_without_values("line search")
