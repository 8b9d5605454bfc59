"""Convolution, pooling and normalization."""

from tests.conformance.excuses.terms import ALL, DROPPED, NEW, OURS, SCORES, TRAINING, unchecked

LIMITS = {
    "channels_last_score": unchecked(*SCORES),
    "local_response_gradient": unchecked("gradient", *TRAINING),
    "masked_average": unchecked(*ALL),
    "misplaced_bias_updater": unchecked(*TRAINING),
    "normalized_statistics": unchecked(*TRAINING),
}

UNCHECKED = {
    "Layers/BatchNormalization.constrainBeta": (NEW, DROPPED),
    "Layers/BatchNormalization.constrainGamma": (NEW, DROPPED),
    "Layers/Subsampling1D.dilation": OURS,
}

ELSEWHERE = {}

REMARKS = {
    "Layers/LocalResponseNormalization": "Its output; DL4J only approximates the gradient.",
}
