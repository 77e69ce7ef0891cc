"""Logistic regression that starts from known odds, and leaves them as evidence grows."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_STEPS = 8
_LONGEST_STEP = 2.0


def chance(log_odds: Floats) -> Floats:
    """Above zero, however bad the odds."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(log_odds, -30))))


def fit(features: Floats, outcomes: Floats, offsets: Floats | float, firmness: float) -> Floats:
    """The likeliest weights under a Gaussian prior around zero, by Newton's method.

    Outcomes are 0 to 1. `offsets` are the log odds that hold without the weights.
    """
    weights = np.zeros(features.shape[1])
    for _ in range(_STEPS):
        expected = chance(offsets + features @ weights)
        slope = features.T @ (outcomes - expected) - firmness * weights
        curve = (features.T * expected * (1 - expected)) @ features
        step = np.linalg.solve(curve + firmness * np.eye(len(weights)), slope)
        weights = weights + step / max(1, np.abs(step).max() / _LONGEST_STEP)
    return weights
