"""Recurrent layers, embeddings and masks."""

from tests.conformance.excuses.terms import TRAINING, unchecked

LIMITS = {
    "leaking_mask": unchecked("gradient", *TRAINING),
    "truncated_gradient": unchecked(*TRAINING),
}

UNCHECKED = {}

ELSEWHERE = {}

REMARKS = {}
