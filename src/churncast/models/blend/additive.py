"""Logistic regression in which the weightiest columns may bend at a few knots."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints, sigmoid
from churncast.core.saveable import Saveable
from churncast.metrics.binary import log_loss
from churncast.models.tabular.logit import platt_targets

MOST_COLUMNS, MOST_BENT = 160, 16
KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles
TAIL = 0.002  # the share of values at each end that is pulled in
PENALTIES = (3.0, 30.0, 100.0, 300.0, 1000.0), (3.0, 30.0, 300.0, 3000.0)  # on slopes, and on bends


@dataclass(frozen=True)
class Additive(Saveable):
    """A sum of ramps: weight × a column clipped to [low, high]. A slope spans the column, and a bend part of it."""

    column: Ints
    low: Floats
    high: Floats
    weight: Floats
    intercept: float

    def __call__(self, x: Floats) -> Floats:
        return np.clip(x[:, self.column], self.low, self.high) @ self.weight + self.intercept


def fit_additive(x: Floats, y: Floats, folds: list[Bools], order: Ints) -> tuple[Additive, Floats]:
    """The model, and each fold's rows' log odds without that fold. `order` lists the columns, weightiest first."""
    column, low, high, is_bend = _ramps(x, order[:MOST_COLUMNS])
    design = np.ones((len(x), len(column) + 1), np.float32)
    ramps = np.clip(x[:, column], low, high)
    mean, sd = ramps.mean(axis=0, dtype=np.float64), ramps.std(axis=0, dtype=np.float64)
    design[:, :-1] = (ramps - mean.astype(np.float32)) / sd.astype(np.float32)
    targets = platt_targets(y).astype(np.float32)
    ridges = [np.diag(np.append(np.where(is_bend, bend, slope), 1e-6)) for slope, bend in product(*PENALTIES)]
    pilot = _newton(design, targets, ridges[len(PENALTIES[1]) + 1], np.zeros(design.shape[1]))
    scores, tested = _without_folds(design, targets, folds, ridges, pilot), np.any(folds, axis=0)
    best = int(np.argmin([log_loss(y[tested], sigmoid(each[tested])) for each in scores]))
    weights = _newton(design, targets, ridges[best], pilot)
    weight = weights[:-1] / sd
    return Additive(column, low, high, weight, float(weights[-1] - weight @ mean)), scores[best]


def _ramps(x: Floats, columns: Ints) -> tuple[Ints, Floats, Floats, Bools]:
    """Each ramp's column, low and high, and whether it is a bend."""
    ramps, bent = [], 0
    for column in columns:
        low, *knots, high = np.quantile(x[:, column], [TAIL, *KNOTS, 1 - TAIL], method="nearest")
        if low == high:
            low, high = x[:, column].min(), x[:, column].max()
        ramps += [(column, low, high, False)] * bool(low < high)
        edges = np.unique([low, *knots, high])
        if len(edges) > 2 and bent < MOST_BENT:
            ramps += [(column, *pair, True) for pair in pairwise(edges)]
            bent += 1
    table = np.array(ramps, np.float32).reshape(-1, 4).T
    return table[0].astype(np.int32), table[1], table[2], table[3] > 0


def _quadratic(design: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood near `weights`, as A and b such that it peaks where A w = b."""
    p = sigmoid(design @ weights.astype(np.float32))
    weighted = design * np.sqrt(p * (1 - p))[:, None]
    curvature = (weighted.T @ weighted).astype(np.float64)
    return curvature, curvature @ weights + (targets - p) @ design


def _newton(design: Floats, targets: Floats, ridge: Floats, weights: Floats) -> Floats:
    for _ in range(25):
        curvature, pull = _quadratic(design, targets, weights)
        step = np.linalg.solve(curvature + ridge, pull) - weights
        weights = weights + step / max(1, np.abs(step).max())
        if step @ curvature @ step < 0.1:
            break
    return weights


def _without_folds(design: Floats, targets: Floats, folds: list[Bools], ridges: list[Floats], pilot: Floats) -> Floats:
    """Ridges × rows. One Newton step from the pilot stands for each refit, so the rows are gone over only twice."""
    curvature, pull = _quadratic(design, targets, pilot)
    scores = np.zeros((len(ridges), len(design)), np.float32)
    for test in folds:
        own_curvature, own_pull = _quadratic(design[test], targets[test], pilot)
        weights = [np.linalg.solve(curvature - own_curvature + ridge, pull - own_pull) for ridge in ridges]
        scores[:, test] = np.array(weights, np.float32) @ design[test].T
    return scores
