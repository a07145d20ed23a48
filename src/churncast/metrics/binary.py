"""Grades churn probabilities `p` against outcomes `y` of 0 and 1. A metric that needs a missing class is NaN."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from churncast.core.arrays import Bools, Floats

Outcomes = Floats | Bools
SMALLEST_CHANCE = 1e-15


class Confusion(NamedTuple):
    """Counts of yes-or-no calls against what happened."""

    tp: int
    fp: int
    fn: int
    tn: int

    @staticmethod
    def of(y: Outcomes, called: Bools) -> Confusion:
        tn, fp, fn, tp = np.bincount(2 * (y > 0) + called, minlength=4).tolist()
        return Confusion(tp, fp, fn, tn)

    @property
    def accuracy(self) -> float:
        return ratio(self.tp + self.tn, sum(self))

    @property
    def majority(self) -> float:
        """The accuracy of always calling the commoner outcome."""
        return ratio(max(self.tp + self.fn, self.fp + self.tn), sum(self))

    @property
    def sensitivity(self) -> float:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> float:
        return ratio(self.tn, self.tn + self.fp)

    @property
    def f1(self) -> float:
        return 2 * self.tp / max(1, 2 * self.tp + self.fp + self.fn)


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def confusion(y: Outcomes, p: Floats) -> Confusion:
    """Calls churn from a probability of one half."""
    return Confusion.of(y, p >= 0.5)


def log_losses(y: Outcomes, p: Floats) -> Floats:
    """Each row's share of the log loss."""
    p = np.asarray(p, np.float64)
    return -np.log(np.clip(np.where(y > 0, p, 1 - p), SMALLEST_CHANCE, 1 - SMALLEST_CHANCE))


def log_loss(y: Outcomes, p: Floats) -> float:
    return ratio(log_losses(y, p).sum(), len(y))


def roc_counts(y: Outcomes, p: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """How many others and how many churners score at least each distinct score, from the top down, after (0, 0)."""
    order = np.argsort(p)[::-1]
    ranked, churner = p[order], y[order] > 0
    weight = 1.0 if weights is None else weights[order]
    last_of_tie = np.append(ranked[1:] != ranked[:-1], True)[: len(p)]
    others, churners = (np.append(0.0, np.cumsum(kind * weight)[last_of_tie]) for kind in (~churner, churner))
    return others, churners


def auc(y: Outcomes, p: Floats, weights: Floats | None = None) -> float:
    """The chance that a churner outscores another customer. A tie counts as a half."""
    others, churners = roc_counts(y, p, weights)
    return ratio(float(np.trapezoid(churners, others)), others[-1] * churners[-1])


def lift(y: Outcomes, p: Floats, shares: Floats) -> Floats:
    """The churn rate in each top share of the list, over that of everyone. A tie across the cut counts pro rata."""
    others, churners = roc_counts(y, p)
    if not churners[-1]:
        return np.full(len(shares), np.nan)
    return np.interp(shares * len(y), others + churners, churners) / (shares * churners[-1])


def top_decile_lift(y: Outcomes, p: Floats) -> float:
    return float(lift(y, p, np.array([0.1]))[0])
