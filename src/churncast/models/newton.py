"""Maximum likelihood by damped Newton steps, for models with a few parameters."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.parallel import blocks

Slopes = tuple[float, Floats, Floats]  # a log-likelihood, its gradient and its Hessian

LONGEST_STEP = 2.0  # parameters are logarithms, or coefficients of standardised columns
TOLERANCE = 1e-8  # a step that promises less than this share of the log-likelihood is the last
ROWS_A_BLOCK = 8192  # so that temporary arrays stay in the cache
MOST_EVALUATIONS = 200


class Peak(NamedTuple):
    point: Floats
    log_likelihood: float  # without the penalty
    covariance: Floats


def maximise(
    objective: Callable[[Floats], Slopes], start: Floats, ridge: float | Floats, tolerance: float = TOLERANCE
) -> Peak:
    """Climb from `start`. The ridge pulls back towards it, so that parameters left open by the data stay finite."""
    ridge = np.broadcast_to(ridge, start.shape)
    peak, best = Peak(start, -np.inf, np.eye(len(start))), -np.inf
    step, promised = np.zeros_like(start), 0.0
    for _ in range(MOST_EVALUATIONS):
        point = peak.point + step
        with np.errstate(all="ignore"):  # a step that overflows is simply too long
            value, gradient, hessian = objective(point)
        pull = ridge * (point - start)
        penalised = value - float(pull @ (point - start)) / 2
        if penalised > best and np.isfinite(hessian).all():
            peak, best = Peak(point, float(value), _positive_inverse(np.diag(ridge) - hessian)), penalised
            step = peak.covariance @ (gradient - pull)
            step /= max(1, np.abs(step).max(initial=0) / LONGEST_STEP)
            promised = float(step @ (gradient - pull))
        else:
            step, promised = step / 3, promised / 3
        if promised <= tolerance * (1 + abs(peak.log_likelihood)):
            break
    return Peak(peak.point + step, peak.log_likelihood + promised / 2, peak.covariance)


def summed(part: Callable[[slice], Slopes], rows: int, size: int = ROWS_A_BLOCK) -> Slopes:
    """The total of a log-likelihood that is computed for a block of rows at a time."""
    values, gradients, hessians = zip(*map(part, blocks(rows, size)), strict=True)
    return sum(values), np.sum(gradients, axis=0), np.sum(hessians, axis=0)


def _positive_inverse(curvature: Floats) -> Floats:
    """The inverse with every eigenvalue made positive, so that a step goes uphill even from a saddle."""
    values, vectors = np.linalg.eigh(curvature)
    return vectors / np.maximum(np.abs(values), 1e-8) @ vectors.T
