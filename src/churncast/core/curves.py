"""What can be read off survival curves, given as customers × days. The hazard is constant between two days."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from churncast.core.arrays import Floats

SMALLEST = 1e-30  # stands for a survival of 0, so that logarithms stay finite


def cumulative_hazard(survival: Floats) -> Floats:
    return -np.log(np.maximum(survival, SMALLEST))


def hazard(days: Sequence[float], survival: Floats) -> Floats:
    """Events a day, over the stretch that ends on each of the days."""
    return np.diff(cumulative_hazard(survival), axis=1, prepend=0) / np.diff(days, prepend=0)


def survival_at(days: Sequence[float], survival: Floats, wanted: Sequence[float]) -> Floats:
    """Customers × wanted days. Every curve starts from 1 on day 0, and is NaN past its last day."""
    knots, found = np.append(0, days), np.full((len(survival), len(wanted)), np.nan, survival.dtype)
    for column, day in enumerate(wanted):
        if 0 <= day <= knots[-1]:
            k = int(np.searchsorted(days, day))
            share = float((day - knots[k]) / (knots[k + 1] - knots[k]))
            found[:, column] = (survival[:, k - 1] if k else 1) ** (1 - share) * survival[:, k] ** share
    return found


def between(survival: Floats) -> Floats:
    """For each two neighbouring days, the chance that the event comes after the first and by the second."""
    return np.maximum(survival[:, :-1] - survival[:, 1:], 0)


def median_wait(days: Sequence[float], survival: Floats) -> Floats:
    """The time at which each curve falls to a half, or NaN if it has not by its last day."""
    knots, median = np.append(0, days).astype(survival.dtype), np.full(len(survival), np.nan, survival.dtype)
    rows = np.flatnonzero(survival[:, -1] <= 0.5)
    k = (survival <= 0.5).argmax(axis=1)[rows]
    before = np.where(k > 0, cumulative_hazard(survival[rows, k - 1]), 0)
    rise = np.maximum(cumulative_hazard(survival[rows, k]) - before, SMALLEST)
    median[rows] = knots[k] + np.diff(knots)[k] * np.clip((np.log(2) - before) / rise, 0, 1)
    return median
