"""DL4J's faults in recurrent layers show in a recording, and dl4py gives the mathematics."""

import pytest
import torch

from dl4py.nn.recurrent import Recurrent
from tests.conformance.checker import (
    TOLERANCES,
    batch_of,
    config_of,
    distance,
    distances,
    id_of,
    mean_gradient,
    network_of,
    output_of,
    recorded,
    train,
)
from tests.reference import recordings

TOLERANCE = TOLERANCES[torch.float64]


def meeting(fault):
    cases = [case for case in recordings.cases(table="recurrent") if fault in case.differs]
    assert cases
    return pytest.mark.parametrize("case", cases, ids=id_of)


def fault(name):
    return recorded(f"1.0.0/{name}", "recurrent_faults")


@meeting("leaking_mask")
def test_gradient_is_the_slope_of_dl4js_own_score(case):
    batch = batch_of(case.steps[0])
    assert distance(mean_gradient(network_of(case), batch), case.score_slope) < 1e-7
    assert distance(case.gradient / batch.rows, case.score_slope) > 1e-3


@meeting("truncated_gradient")
def test_dl4j_differentiates_a_segment_as_if_it_began_at_rest(case, monkeypatch):
    assert distances(case)["parameters"] > 1e-3
    going_on = Recurrent._going_on

    def faulty(layer, x, mask, context):
        at_rest = layer._one_way(layer, x, mask)
        return going_on(layer, x, mask, context).detach() + (at_rest - at_rest.detach())

    monkeypatch.setattr(Recurrent, "_going_on", faulty)
    assert max(distances(case).values()) < TOLERANCE


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("layer_norm", "Indices are out of range"),
        ("layer_norm_output", "Indices are out of range"),
        ("no_bias", "NullPointerException"),
        ("last_stepped", "not a matrix"),
        ("both_of_last", "cannot get size of dimension 2"),
        ("nwc_loss", "must have equal shapes"),
        ("nwc_truncated", "must match layer nIn"),
    ],
)
def test_what_dl4j_throws_on(name, error):
    assert error in fault(name).error


def test_the_last_step_of_each_direction_agrees_where_dl4j_can_run_it():
    case = fault("both_of_last_output")
    assert distance(output_of(network_of(case), case.steps[0]), case.output) < TOLERANCE


def test_dl4j_drops_the_constraints_of_a_simple_rnn():
    case = fault("simple_constraints")
    assert case.steps[-1].params[:10].min() < 0
    config = config_of(case, from_source=True)
    *_, (_, params) = train(network_of(case, config=config), case.steps)
    assert params[:10].min() >= 0
