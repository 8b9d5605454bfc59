"""First weights and dropout of recurrent layers agree with DL4J's in distribution."""

import numpy as np
import pytest
import torch

import dl4py
from tests.conformance.checker import config_of, id_of, network_of
from tests.conformance.test_draws import is_drawn_from
from tests.reference import recordings


@pytest.mark.parametrize("record", recordings.records("recurrent_weights"), ids=id_of)
def test_first_weights(record):
    arrays = dl4py.translate(config_of(record)).arrays()
    for sample, array in zip(record.samples, arrays, strict=False):
        assert is_drawn_from(sample, array)


@pytest.mark.parametrize("record", recordings.records("recurrent_dropout"), ids=id_of)
def test_dropout(record):
    net = network_of(record, params=np.full(config_of(record).parameter_count, 0.5))
    assert is_drawn_from(
        record.sample, net(torch.full((record.rows, 1, 2), -2.0).double())[..., -1]
    )
