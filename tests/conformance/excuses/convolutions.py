"""Convolution, pooling and normalization."""

from tests.conformance.excuses.terms import ALL, SCORES, TRAINING, unchecked

LIMITS = {
    "channels_last_score": unchecked(*SCORES),
    "local_response_gradient": unchecked("gradient", *TRAINING),
    "masked_average": unchecked(*ALL),
    "misplaced_bias_updater": unchecked(*TRAINING),
    "normalized_statistics": unchecked(*TRAINING),
}

UNCHECKED = {}

ELSEWHERE = {}

REMARKS = {}
