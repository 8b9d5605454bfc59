"""DL4J's BackTrackLineSearch. It tries the whole step first, and only ever shortens it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# DL4J writes these constants as floats, and a search can magnify the difference.
SUFFICIENT_DECREASE = float(np.float32(1e-4))
LARGEST_CUT = float(np.float32(0.1))
SMALLEST_RELATIVE_STEP = float(np.float32(1e-7))


class Trial(NamedTuple):
    length: float
    score: float


def backtrack(
    score_at: Callable[[float], float],
    start_score: float,
    slope: float,
    is_within: Callable[[float], bool],
    most_trials: int,
) -> Trial:
    """The step length to take and the score there; a length of 0 if no trial helped.

    `is_within` tells whether the whole step moves every parameter by less than a share of its size.
    """
    standing_still = best = previous = Trial(0.0, start_score)
    length = 1.0
    for _ in range(most_trials):
        if is_within(SMALLEST_RELATIVE_STEP / length):
            return standing_still
        trial = Trial(length, score_at(length))
        if trial.score <= start_score + SUFFICIENT_DECREASE * length * slope:
            return trial
        if trial.score < best.score:
            best = trial
        length = max(_next_length(trial, previous, start_score, slope), LARGEST_CUT * length)
        previous = trial
    return best


def _next_length(trial: Trial, previous: Trial, start_score: float, slope: float) -> float:
    """The minimum of a parabola through the first trial, or of a cubic through the last two."""
    if not (math.isfinite(trial.score) and math.isfinite(previous.score)):
        return 0.2 * trial.length

    def curvature(point: Trial) -> float:
        return (point.score - start_score - point.length * slope) / point.length**2

    if not previous.length:
        return -slope / (2 * curvature(trial))
    gap = trial.length - previous.length
    cubic = (curvature(trial) - curvature(previous)) / gap
    square = (trial.length * curvature(previous) - previous.length * curvature(trial)) / gap
    discriminant = square * square - 3 * cubic * slope
    if cubic == 0:
        minimum = -slope / (2 * square)
    elif discriminant < 0:
        minimum = math.inf
    elif square <= 0:
        minimum = (math.sqrt(discriminant) - square) / (3 * cubic)
    else:
        minimum = -slope / (square + math.sqrt(discriminant))
    return min(minimum, trial.length / 2)
