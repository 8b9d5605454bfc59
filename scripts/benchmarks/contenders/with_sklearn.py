"""scikit-learn's MLPClassifier and BernoulliRBM, in float32 and with input checks off."""

import numpy as np
import sklearn
from scipy.special import expit
from sklearn.neural_network import BernoulliRBM, MLPClassifier

from benchmarks.task import Answer, Clock, Task, UnsupportedError

ACTIVATIONS = {"RELU": "relu", "SIGMOID": "logistic", "TANH": "tanh"}
STAND_IN_RATE = 0.02

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def train(task: Task, clock: Clock) -> Answer:
    task.require_dense()
    return _rbm(task, clock) if task.is_rbm else _classifier(task, clock)


def _classifier(task: Task, clock: Clock) -> Answer:
    hidden, updater = task.layers[:-1], task.updater
    activation, *others = {layer.activation for layer in hidden} or {"RELU"}
    if task.loss != "MCXENT" or others or activation not in ACTIVATIONS:
        raise UnsupportedError("MLPClassifier lacks this loss or these activations")
    solver = {"solver": "sgd", "learning_rate_init": updater.rate, "momentum": updater.momentum}
    if updater.type == "Adam":
        solver["solver"] = "adam"
    elif updater.type not in ("Sgd", "Nesterovs"):
        clock.notes.append(f"has no {updater.type}, and uses Nesterov momentum")
        solver |= {"learning_rate_init": STAND_IN_RATE, "momentum": 0.9}
    model = MLPClassifier(
        [layer.n_out for layer in hidden],
        ACTIVATIONS[activation],
        alpha=updater.l2 * task.batch,
        batch_size=task.batch,
        random_state=np.random.RandomState(0),
        **solver,
    )
    x, y, classes = task.load("x"), task.load("y"), np.arange(task.layers[-1].n_out)
    for _ in clock.laps():
        model.partial_fit(x, y, classes=classes)
    return model.predict_proba


def _rbm(task: Task, clock: Clock) -> Answer:
    clock.notes.append("has persistent CD only, which samples the visible units too")
    x, random = task.load("x"), np.random.default_rng(0)
    model = BernoulliRBM(
        task.layers[0].n_out,
        learning_rate=task.updater.rate,
        batch_size=task.batch,
        n_iter=1,
        random_state=0,
    )
    # `fit` starts the weights in float32, but does not shuffle.
    model.fit(x[: task.batch])
    for _ in clock.laps():
        for rows in random.permutation(len(x)).reshape(-1, task.batch):
            model.partial_fit(x[rows])
    return lambda rows: expit(model.transform(rows) @ model.components_ + model.intercept_visible_)
