"""Every recorded case, replayed in dl4py."""

import numpy as np
import pytest
import torch

import dl4py
from dl4py.formats.yaml_text import parse_yaml
from tests.conformance.checker import (
    as_array,
    batch_of,
    config_of,
    disagreements,
    distance,
    distances,
    id_of,
    network_of,
    recorded,
)
from tests.conformance.excuses import LIMITS
from tests.reference import recordings
from tests.reference.batches import BATCH_ROWS
from tests.sampling import one_in

CASES = recordings.cases()
THROUGH_THE_API = [
    "0.9.1/penalty/all_adam",
    "0.9.1/rate/momentum_after_with_policy",
    "1.0.0/rate/rate_and_momentum",
    "1.0.0/penalty/no_minibatch_adam",
    "1.0.0/constraint/max_norm",
]


@pytest.mark.parametrize("case", CASES, ids=id_of)
def test_a_case_agrees_with_dl4j(case):
    assert disagreements(case, torch.float64) == {}


@pytest.mark.parametrize("case", one_in(3, CASES))
def test_a_case_agrees_with_dl4j_in_float32(case):
    assert disagreements(case, torch.float32) == {}


@pytest.mark.parametrize("fault", [fault for fault, limits in LIMITS.items() if limits])
def test_no_excuse_is_idle(fault):
    measured = (distances(case) for case in CASES if fault in case.differs)
    assert any(found[thing] > 1e-9 for found in measured for thing in LIMITS[fault])


@pytest.mark.parametrize("name", [*THROUGH_THE_API, "0.9.1/solver/line_search_iterations_adam"])
def test_fit_agrees_with_dl4j(name):
    case = recorded(name)
    net, epoch = network_of(case), case.steps[: len(BATCH_ROWS)]
    x, y = (np.concatenate([step[part] for step in epoch]) for part in ("features", "labels"))
    history = dl4py.fit(net, x, y, epochs=3, batch_size=BATCH_ROWS[0], shuffle=False)
    assert distance(history.scores, np.concatenate([step.scores for step in case.steps])) < 1e-9
    assert distance(net.flat_params(), case.steps[-1].params) < 1e-9


@pytest.mark.parametrize("name", THROUGH_THE_API)
def test_a_loop_with_the_updater_agrees_with_dl4j(name):
    case = recorded(name)
    net = network_of(case)
    updater = dl4py.Updater(net)
    for count, step in enumerate(case.steps, 1):
        updater.zero_grad()
        net.loss(*batch_of(step)).backward()
        updater.step()
        assert distance(net.flat_params(), step.params) < 1e-9
        if count % len(BATCH_ROWS) == 0:
            updater.end_epoch()


@pytest.mark.parametrize("case", [case for case in CASES if case.own_params], ids=id_of)
def test_biases_and_gains_start_as_in_dl4j(case):
    ours, theirs = dl4py.translate(config_of(case)), network_of(case)
    for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        assert mine.ndim >= 2 or distance(mine, other) < 1e-7


@pytest.mark.parametrize("arguments", ["defaults", "tuned"])
def test_adabelief_agrees_with_dl4js_updater_class(arguments):
    tuned = {"learningRate": 0.03, "beta1": 0.7, "beta2": 0.9, "epsilon": 0.01}
    layer = {"type": "Dense", "nIn": 3, "nOut": 1, "hasBias": False}
    updater = {"type": "AdaBelief"} | (tuned if arguments == "tuned" else {})
    net = dl4py.translate({"dataType": "DOUBLE", "updater": updater, "layers": [layer]})
    optimizer = dl4py.Updater(net)
    for i, update in enumerate(recorded(f"1.0.0/adabelief_alone_{arguments}", "faults").array):
        before = as_array(net.flat_params())
        net.layers[0].weight.grad = torch.tensor(
            np.array([[np.sin(i + 1), np.cos(2 * i), 0.01 * i]])
        )
        optimizer.step()
        assert distance(before - as_array(net.flat_params()), update) < 1e-9


# A YAML twin states what its Java states, and leaves the rest to dl4py's own defaults.
HIDDEN, LAST = "type: Dense, nIn: 4, nOut: 5", "type: Output, nOut: 3"
TWINS = {
    "0.9.1/defaults/nothing_set": ("", "", ""),
    "1.0.0/defaults/nothing_set": ("", "", ""),
    "0.9.1/defaults/output_and_global_activation": ("activation: tanh", "", "lossFunction: MSE"),
    "1.0.0/defaults/output_and_global_activation": (
        "activation: tanh, updater: {type: Sgd, learningRate: 0.1}", "", "lossFunction: MSE",
    ),
    "0.9.1/defaults/rate_in_sgd_object": ("updater: {type: Sgd, learningRate: 0.5}", "", None),
    "0.9.1/defaults/l2_without_regularization": ("l2: 0.1, l1: 0.05", "", None),
    "0.9.1/defaults/layer_l2_zero": ("regularization: true, l2: 0.1", "l2: 0", None),
    "1.0.0/defaults/layer_l2_zero": ("learningRate: 0.1, l2: 0.1", "l2: 0", ""),
    "1.0.0/defaults/layer_l1_global_l2": ("learningRate: 0.1, l2: 0.1", "l1: 0.02", ""),
    "0.9.1/defaults/layer_momentum_wins": (
        "updater: Nesterovs, momentum: 0.5", "momentum: 0.7", None,
    ),
    "0.9.1/updater/bias_rate_adam": (
        "updater: Adam, learningRate: 0.05, biasLearningRate: 0.3", "", None,
    ),
    "1.0.0/defaults/global_bias_updater_layer_updater": (
        "learningRate: 0.1, biasUpdater: {type: Sgd, learningRate: 0.3}",
        "updater: Adam, learningRate: 0.001", "",
    ),
    **{
        f"{release}/updater/{name.lower()}": (f"updater: {name}", "", None)
        for release in recordings.RELEASES
        for name in ["Nesterovs", "AdaGrad", "RmsProp", "AdaDelta", "Adam", "AdaMax", "Nadam"]
    },
}  # fmt: skip


@pytest.mark.parametrize("name", TWINS)
def test_a_yaml_twin_resolves_to_the_json_that_dl4j_wrote(name):
    case, (shared, hidden, last) = recorded(name), TWINS[name]
    last = "activation: SOFTMAX" if last is None else last
    rules = f"dl4j: {case.release}, seed: 123, dataType: {config_of(case).data_type}"
    text = f"{{{rules}, layers: [{{{HIDDEN}, {hidden}}}, {{{LAST}, {last}}}], {shared}}}"
    assert dl4py.read_config(parse_yaml(text, name)) == config_of(case)
