"""The table of dense networks, and the groups of recordings that are not training cases."""

from dataclasses import replace

from tests.reference import jobs
from tests.reference.cases import (
    defaults,
    draws,
    faults,
    functions,
    layers,
    mnist,
    rejected,
    saved,
    statistics,
    steps,
    updaters,
)

TOPICS = {
    "defaults": defaults.cases,
    "activation": functions.activations,
    "loss": functions.losses,
    "updater": updaters.updaters,
    "rate": updaters.rates,
    "normalization": steps.normalizations,
    "penalty": steps.regularization,
    "constraint": steps.constraints,
    "solver": steps.solvers,
    "layer": layers.layers,
    "pretraining": layers.pretraining,
    "saved": saved.cases,
}
OTHER_GROUPS = [
    saved.models,
    draws.initializers,
    draws.noise,
    statistics.evaluations,
    statistics.normalizers,
    rejected.rejected,
    faults.faults,
    mnist.runs,
]


def other_jobs(old):
    for topic, table in TOPICS.items():
        for case in table(old):
            yield jobs.training("cases", replace(case, name=f"{topic}/{case.name}"), old)
    for table in OTHER_GROUPS:
        yield from table(old)
