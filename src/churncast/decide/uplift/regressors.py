"""The two regressors that uplift is learned with. Each holds one model for every inner fold, fitted without it."""

from __future__ import annotations

from dataclasses import dataclass

import lightgbm as lgb
import numpy as np

from churncast.core.arrays import Floats, Ints, logit, sigmoid
from churncast.features.scaling import Scaler

INNER_FOLDS = 3
STEADY = {"verbose": -1, "deterministic": True, "force_col_wise": True, "num_threads": 1, "max_bin": 63}
MOST_ROUNDS, PATIENCE = 300, 10
# Priors on a slope, in SDs of the target for an SD of the feature: how wide it is, and how likely to be there at all.
WIDTH, PRESENCE = (grid.ravel() for grid in np.meshgrid(np.geomspace(0.003, 0.3, 7), [0.1, 0.3, 0.9]))
SWEEPS = 15


@dataclass(frozen=True)
class Trees:
    """Boosters that all stop where their held-out loss is lowest."""

    boosters: list[lgb.Booster]
    rounds: int

    @staticmethod
    def fit(x: Floats, y: Floats, weight: Floats | None, fold: Ints, settings: dict[str, object]) -> Trees:
        splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(INNER_FOLDS)]
        data, stop = lgb.Dataset(x, y, weight=weight), lgb.early_stopping(PATIENCE, verbose=False)
        result = lgb.cv(STEADY | settings, data, MOST_ROUNDS, splits, callbacks=[stop], return_cvbooster=True)
        found = result["cvbooster"]
        assert isinstance(found, lgb.CVBooster)
        return Trees(found.boosters, found.best_iteration)

    def __call__(self, x: Floats, fold: int) -> Floats:
        return np.asarray(self.boosters[fold].predict(x, num_iteration=self.rounds, num_threads=1))


@dataclass(frozen=True)
class Lines:
    """Linear regression under a spike-and-slab prior: few features change a treatment's effect, and most do not."""

    scaler: Scaler
    lines: list[tuple[Floats, float]]  # slopes and intercept

    @staticmethod
    def fit(x: Floats, y: Floats, weight: Floats, fold: Ints) -> Lines:
        scaler = Scaler.of(x)
        z = _bounded(scaler(x))
        return Lines(scaler, [_line(z[fold != k], y[fold != k], weight[fold != k]) for k in range(INNER_FOLDS)])

    def __call__(self, x: Floats, fold: int) -> Floats:
        slopes, intercept = self.lines[fold]
        return _bounded(self.scaler(x)) @ slopes + intercept


def _bounded(z: Floats) -> Floats:
    return np.clip(z, -4, 4).astype(np.float64)


def _line(z: Floats, y: Floats, weight: Floats) -> tuple[Floats, float]:
    weight = weight / weight.mean()
    centre, mean = weight @ z / len(y), weight @ y / len(y)
    sd = np.sqrt(weight @ (y - mean) ** 2 / len(y)) or 1.0
    weighted = (z - centre).T * weight
    slopes = sd * _sparse_slopes(weighted @ (z - centre), weighted @ (y - mean) / sd)
    return slopes, float(mean - centre @ slopes)


def _sparse_slopes(gram: Floats, pull: Floats) -> Floats:
    """Posterior means by variational Bayes (Carbonetto and Stephens, 2012), averaged over the priors by evidence."""
    own = np.diag(gram)[:, None]
    variance = 1 / (own + WIDTH**-2)  # features × priors, like the rest
    mean, present, slopes = np.zeros((3, *variance.shape))
    odds = logit(PRESENCE) + np.log(np.sqrt(variance) / WIDTH)
    for j in np.tile(np.argsort(-np.abs(pull), kind="stable"), SWEEPS):
        mean[j] = variance[j] * (pull[j] - gram[j] @ slopes + own[j] * slopes[j])
        present[j] = sigmoid(odds[j] + mean[j] ** 2 / (2 * variance[j]))
        slopes[j] = present[j] * mean[j]
    present, square = np.clip(present, 1e-12, 1 - 1e-12), variance + mean**2
    fit = slopes * (pull[:, None] - gram @ slopes / 2) - own * (present * square - slopes**2) / 2
    choice = present * np.log(present / PRESENCE) + (1 - present) * np.log((1 - present) / (1 - PRESENCE))
    size = present * (square / WIDTH**2 - 1 - np.log(variance / WIDTH**2)) / 2
    evidence = (fit - choice - size).sum(axis=0)
    return np.average(slopes, axis=1, weights=np.exp(evidence - evidence.max()))
