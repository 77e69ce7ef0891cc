"""Logistic regression that starts from known odds, and departs from them as evidence grows."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_STEPS = 8
"""Steps of Newton's method. More are slower, and hardly move the weights."""
_LONGEST_STEP = 2.0
"""The most that one step changes a weight. A longer step may overshoot."""


def chance(log_odds: Floats) -> Floats:
    """Return the logistic function, which here stays above zero however bad the odds are."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(log_odds, -30))))


def fit(
    features: Floats, outcomes: Floats, offsets: Floats | float, regularization: float
) -> Floats:
    """Return the likeliest weights under a Gaussian prior around zero, by Newton's method.

    Outcomes are 0 to 1. `offsets` are the log odds that hold without the weights.
    """
    weights = np.zeros(features.shape[1])
    for _ in range(_STEPS):
        expected = chance(offsets + features @ weights)
        slope = features.T @ (outcomes - expected) - regularization * weights
        curve = (features.T * expected * (1 - expected)) @ features
        step = np.linalg.solve(curve + regularization * np.eye(len(weights)), slope)
        weights = weights + step / max(1, np.abs(step).max() / _LONGEST_STEP)
    return weights
