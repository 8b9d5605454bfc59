"""The comparison can fail: a formula broken on purpose is caught."""

import math

import torch

from dl4py.nn import initializers
from dl4py.optim import descent, fused, rules
from tests.conformance.checker import disagreements, recorded
from tests.conformance.test_draws import first_weights, is_drawn_from


def test_adams_epsilon_in_torchs_place(monkeypatch):
    def step(u, config, mean, scale):
        root = scale.sqrt() / math.sqrt(u.unbiased(config.beta2)) + config.epsilon
        u.subtract(u.rate / u.unbiased(config.beta1), mean, root)

    monkeypatch.setattr(fused, "_KERNELS", {})
    assert not disagreements(recorded("1.0.0/updater/adam"))
    monkeypatch.setattr(rules, "_adam_step", step)
    assert "parameters" in disagreements(recorded("1.0.0/updater/adam"))


def test_l2_after_the_updater(monkeypatch):
    sound = descent.Descent._subtract

    def subtract(self, cohort, gradients, rows, targets):
        penalties = [learner.l2 * learner.parameter for learner in cohort.learners]
        sound(self, cohort, list(map(torch.sub, gradients, penalties)), rows, targets)
        for target, penalty, learner in zip(targets, penalties, cohort.learners, strict=True):
            target.sub_(learner.group["lr"] * penalty)

    monkeypatch.setattr(descent.Descent, "_subtract", subtract)
    assert not disagreements(recorded("1.0.0/penalty/l2")), "plain SGD cannot tell"
    assert "parameters" in disagreements(recorded("1.0.0/penalty/all_adam"))


def test_a_xavier_variance_a_fifth_too_large(monkeypatch):
    monkeypatch.setitem(initializers.SCHEMES, "XAVIER", lambda d: d.normal(1.2 / d.n_mean))
    record = recorded("1.0.0/xavier", "initializers")
    assert not is_drawn_from(record.sample, first_weights(record))
