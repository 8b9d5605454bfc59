"""ComputationGraph and its vertices."""

from tests.conformance.excuses.terms import NEW, SCORES, TRAINING, unchecked

LIMITS = {
    "frozen_branch": unchecked("gradient", *TRAINING),
    "graph_pretraining": unchecked(*TRAINING),
    "l2_normalize_gradient": unchecked("gradient", *TRAINING),
    "stacked_score": unchecked(*SCORES),
    # The case is read from its source instead.
    "unsaved_eps": {},
}

UNCHECKED = {
    "Settings of a network or layer/topologicalOrder": (
        NEW,
        "A builder cannot set it. A recorded graph whose file states another order agrees.",
    ),
}

ELSEWHERE = {}

REMARKS = {}
