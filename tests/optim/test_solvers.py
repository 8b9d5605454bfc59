import numpy as np
import pytest
import torch

import dl4py
from dl4py.optim.backtracking import backtrack
from dl4py.optim.line import Line
from tests.networks import blobs, classifier, fitted
from tests.optim.gallery import on_sequences


def linear_regression(**settings):
    layer = {"type": "Output", "nIn": 6, "nOut": 1, "activation": "identity", "lossFunction": "MSE"}
    return {"seed": 1, "dataType": "double", "layers": [layer]} | settings


def least_squares_problem():
    x = blobs()[0].double()
    y = x @ torch.arange(6.0).double() + 0.1 * torch.randn(len(x), dtype=torch.float64)
    design = np.c_[x, np.ones(len(x))]
    return x, y, design, np.linalg.lstsq(design, y)[1][0] / len(x)


def test_backtracking_on_a_narrow_valley():
    """f = (x² + 100y²)/2 from (1, 1) at a rate of 0.3, worked out from DL4J's description."""
    step, tried = np.array([0.3, 30]), []

    def score_at(length):
        tried.append(length)
        x, y = 1 - length * step
        return (x**2 + 100 * y**2) / 2

    found = backtrack(score_at, 50.5, -step @ step, lambda share: False, 5)
    assert tried == pytest.approx([1, 0.1, 0.019978], abs=1e-6)
    assert 1 - found.length * step == pytest.approx([0.994007, 0.400662], abs=1e-6)


def test_a_line_search_that_finds_nothing_stays_put():
    assert backtrack(lambda length: float("nan"), 1.0, -1.0, lambda share: False, 5) == (0, 1.0)


@pytest.mark.parametrize("size", [1e-3, 1e9, float("inf")])
def test_the_weights_survive_a_step_that_is_taken_back(size):
    start = torch.randn(50)
    weights = start.clone()
    line = Line([weights], [size * torch.randn(50)])
    for length in (1, 0.1, 0):
        line.go_to(length)
    torch.testing.assert_close(weights, start, atol=1e-6, rtol=0)


def test_better_directions_get_nearer_to_the_least_squares_optimum():
    x, y, _, optimum = least_squares_problem()
    excess = {}
    for solver in ("LINE_GRADIENT_DESCENT", "CONJUGATE_GRADIENT", "LBFGS"):
        network = linear_regression(optimizationAlgo=solver, iterations=60, learningRate=5)
        scores = fitted(network, x, y, batch_size=len(x))[1].scores
        assert scores == sorted(scores, reverse=True)
        excess[solver] = scores[-1] - optimum
    assert excess["LBFGS"] == pytest.approx(0, abs=1e-7)
    assert excess["CONJUGATE_GRADIENT"] < excess["LINE_GRADIENT_DESCENT"] / 2


def matlab_traingdx(design, y, w, lr, epochs):
    """The toolbox's rule on a linear network, with the gradient in closed form."""

    def error(w):
        return np.mean((design @ w - y) ** 2)

    def gradient(w):
        return 2 * design.T @ (design @ w - y) / len(y)

    step, rejections = -lr * gradient(w), 0
    for _ in range(epochs):
        step = 0.9 * step - 0.1 * lr * gradient(w)
        if error(w + step) / error(w) > 1.04:
            lr, rejections = 0.7 * lr, rejections + 1
            step = -lr * gradient(w)
        else:
            lr *= 1.05 if error(w + step) < error(w) else 1
            w = w + step
    return w, rejections


def test_traingdx_follows_the_toolbox_through_rejected_steps():
    x, y, design, _ = least_squares_problem()
    network = linear_regression(optimizationAlgo={"type": "traingdx", "lr": 0.5})
    start = dl4py.translate(network).flat_params().numpy()
    expected, rejections = matlab_traingdx(design, y.numpy(), start, 0.5, 40)
    assert rejections > 2
    np.testing.assert_allclose(fitted(network, x, y, epochs=40)[0].flat_params(), expected, 1e-9)


def test_traingdx_stops_at_its_goal():
    x, y, _, _ = least_squares_problem()
    network = linear_regression(optimizationAlgo={"type": "traingdx", "goal": 1.0})
    net, history = fitted(network, x, y, epochs=1000)
    assert min(history.scores) > 1.0 >= net.loss(x, y)


def own_loop(net, updater, batches):
    for x, y in batches:
        updater.zero_grad()
        net.loss(x, y).backward()
        updater.step()


@pytest.mark.parametrize("rules", ["0.9", "1.0"])
@pytest.mark.parametrize("shape", [(6,), (2, 3)], ids=["rows", "sequences"])
def test_the_updater_in_your_own_loop_equals_fit_and_resumes(rules, shape):
    network = classifier() if shape == (6,) else on_sequences("GravesLSTM")
    network |= {"dl4j": rules, "learningRate": 0.02, "l2": 0.01, "regularization": True}
    x, y = blobs()
    x = x.view(-1, *shape)
    batches = list(zip(x.split(50), y.split(50), strict=True))
    net = dl4py.translate(network)
    updater = dl4py.Updater(net)
    own_loop(net, updater, batches)

    resumed = dl4py.translate(network)
    resumed.load_state_dict(net.state_dict())
    second = dl4py.Updater(resumed)
    second.load_state_dict(updater.state_dict())
    own_loop(resumed, second, batches)

    expected, _ = fitted(network, x, y, epochs=2, batch_size=50, shuffle=False)
    torch.testing.assert_close(resumed.flat_params(), expected.flat_params())


def test_torch_schedulers_drive_the_updater():
    ours, theirs = (dl4py.translate(classifier(updater="Sgd", learningRate=0.5)) for _ in range(2))
    for net, optimizer in (
        (ours, dl4py.Updater(ours)),
        (theirs, torch.optim.SGD(theirs.parameters(), 0.5)),
    ):
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
        for _ in range(3):
            own_loop(net, optimizer, [blobs()])
            scheduler.step()
    torch.testing.assert_close(ours.flat_params(), theirs.flat_params())


def test_the_cosine_schedule_is_torchs():
    rate = {"type": "Cosine", "initialValue": 0.3, "finalValue": 0.01, "maxIter": 9}
    schedule = dl4py.read_config(classifier(learningRate=rate)).layers[0].updater.learning_rate
    optimizer = torch.optim.SGD([torch.zeros(1)], 0.3)
    reference = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 9, 0.01)
    for iteration in range(10):
        assert schedule.at(iteration, 0) == pytest.approx(reference.get_last_lr()[0])
        optimizer.step()
        reference.step()
