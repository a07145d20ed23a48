"""Fits log odds that are linear in some columns."""

from __future__ import annotations

import numpy as np

from churncast.core.arrays import Floats, sigmoid
from churncast.models.newton import Slopes, maximise

FAINT_RIDGE = 1e-6


def platt_targets(y: Floats) -> Floats:
    """Outcomes moved a little towards each other, so that a perfect split or a single class has a finite fit."""
    churners = y.sum(dtype=np.float64)
    return np.where(y > 0, (churners + 1) / (churners + 2), 1 / (len(y) - churners + 2))


def fit_logit(x: Floats, y: Floats, penalty: float = 0.0) -> Floats:
    """A weight for each column, then the intercept, by cross-entropy with Platt's targets plus penalty·‖weights‖²/2."""
    design, targets = np.column_stack([x, np.ones(len(x))]), platt_targets(y)

    def likelihood(weights: Floats) -> Slopes:
        odds = design @ weights
        p = sigmoid(odds)
        weighted = design * np.sqrt(p * (1 - p))[:, None]
        return targets @ odds - np.logaddexp(0, odds).sum(), (targets - p) @ design, -(weighted.T @ weighted)

    ridge = np.append(np.full(x.shape[1], penalty), 0) + FAINT_RIDGE
    return maximise(likelihood, np.zeros(design.shape[1]), ridge).point


def log_odds(weights: Floats, x: Floats) -> Floats:
    return x @ weights[:-1] + weights[-1]
