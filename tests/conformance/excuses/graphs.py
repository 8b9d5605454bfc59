"""ComputationGraph and its vertices."""

from tests.conformance.excuses.terms import SCORES, TRAINING, unchecked

LIMITS = {
    # DL4J is wrong.
    "frozen_branch": unchecked("gradient", *TRAINING),
    "graph_pretraining": unchecked(*TRAINING),
    "graph_truncation": unchecked(*TRAINING),
    "l2_normalize_gradient": unchecked("gradient", *TRAINING),
    "stacked_score": unchecked(*SCORES),
    "unsaved_eps": unchecked("gradient", *TRAINING),
    # The checker multiplies the mean gradient by the rows of the input, and not of the labels.
    "stacked_rows": unchecked("gradient"),
}

UNCHECKED = {}

ELSEWHERE = {}

REMARKS = {}
