"""Learns each treatment's effect on each customer, as a blend of three estimates.

One is the contrast of an outcome model that sees the arm (an S-learner). The other two regress what that model leaves
unexplained on the treatment (R-learners; Nie and Wager, 2021), so that all their capacity goes into the effect.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints
from churncast.decide.uplift.regressors import INNER_FOLDS, Lines, Trees

OUTCOME_TREES = {"objective": "binary", "max_depth": 3, "learning_rate": 0.2, "extra_trees": True}
EFFECT_TREES = {"objective": "l2", "num_leaves": 3, "learning_rate": 0.1, "feature_fraction_bynode": 0.6}
LEAST_DOUBT = 0.01
BLEND_PRIOR_SD = 0.2  # about equal weights: only clear evidence moves them


@dataclass(frozen=True)
class Rows:
    """Customers of an experiment, in random order. Arm 0 is the control."""

    x: Floats
    arm: Ints
    good: Floats  # 1 where the outcome went the wanted way
    chance: Floats  # customers × arms: the chance of being put in each

    def __getitem__(self, chosen: Bools) -> Rows:
        return Rows(self.x[chosen], self.arm[chosen], self.good[chosen], self.chance[chosen])

    def folds(self, count: int) -> Ints:
        """Each arm is dealt evenly."""
        fold = np.empty(len(self.arm), np.int64)
        fold[np.argsort(self.arm, kind="stable")] = np.arange(len(fold)) % count
        return fold


@dataclass(frozen=True)
class Response:
    """One treatment against the control."""

    arm: int
    lines: Lines  # the effect on the log odds
    trees: Trees
    blend: Floats  # the weights of the contrast, the lines and the trees

    @staticmethod
    def fit(arm: int, rows: Rows, outcomes: Floats, fold: Ints, seed: int) -> Response:
        """From the rows of these two arms, and their held-out chances of the wanted outcome in every arm."""
        treated = rows.chance[:, arm] / (rows.chance[:, 0] + rows.chance[:, arm])
        contrast, surprise = outcomes[:, arm] - outcomes[:, 0], (rows.arm == arm) - treated
        effect, weight = (rows.good - outcomes[:, 0] - treated * contrast) / surprise, surprise**2
        x, doubt = _with_doubt(rows.x, outcomes)
        lines = Lines.fit(x, effect / doubt, weight * doubt**2, fold)
        trees = Trees.fit(x, effect, weight, fold, EFFECT_TREES | {"seed": seed, "min_data_in_leaf": 20 + len(x) // 50})
        unblended, held_out = Response(arm, lines, trees, np.full(3, 1 / 3)), np.empty((len(x), 3))
        for k in range(INNER_FOLDS):
            held_out[fold == k] = unblended.estimates(rows.x[fold == k], outcomes[fold == k], k)
        return replace(unblended, blend=_blend(held_out, effect, weight))

    def estimates(self, x: Floats, outcomes: Floats, fold: int) -> Floats:
        x, doubt = _with_doubt(x, outcomes)
        contrast = outcomes[:, self.arm] - outcomes[:, 0]
        return np.column_stack([contrast, doubt * self.lines(x, fold), self.trees(x, fold)])


@dataclass(frozen=True)
class Learner:
    outcome: Trees
    responses: list[Response]

    @staticmethod
    def fit(rows: Rows, seed: int) -> Learner:
        arms, fold = rows.chance.shape[1], rows.folds(INNER_FOLDS)
        outcome = Trees.fit(_with_arm(rows.x, rows.arm, arms), rows.good, None, fold, OUTCOME_TREES | {"seed": seed})
        held_out = np.empty(rows.chance.shape)
        for k in range(INNER_FOLDS):
            held_out[fold == k] = _outcomes(outcome, rows.x[fold == k], arms, k)
        pairs = {arm: np.isin(rows.arm, (0, arm)) for arm in range(1, arms)}
        responses = [Response.fit(arm, rows[own], held_out[own], fold[own], seed) for arm, own in pairs.items()]
        return Learner(outcome, responses)

    def predict(self, x: Floats) -> Floats:
        """Customers × arms: the chance of the wanted outcome if untreated, then each treatment's effect on it."""

        def by(fold: int) -> Floats:
            outcomes = _outcomes(self.outcome, x, 1 + len(self.responses), fold)
            effects = (each.estimates(x, outcomes, fold) @ each.blend for each in self.responses)
            return np.column_stack([outcomes[:, 0], *effects])

        mean = np.mean([by(fold) for fold in range(INNER_FOLDS)], axis=0)
        mean[:, 1:] = mean[:, 1:].clip(-mean[:, :1], 1 - mean[:, :1])  # a chance stays between 0 and 1
        return mean


def _outcomes(model: Trees, x: Floats, arms: int, fold: int) -> Floats:
    return np.column_stack([model(_with_arm(x, np.full(len(x), arm), arms), fold) for arm in range(arms)])


def _with_arm(x: Floats, arm: Ints, arms: int) -> Floats:
    """The control has a column too, so that treatments can share what they have in common."""
    return np.column_stack([x, arm[:, None] == np.arange(arms)]).astype(np.float32, copy=False)


def _with_doubt(x: Floats, outcomes: Floats) -> tuple[Floats, Floats]:
    """Doubt, p(1 − p), turns an effect on the log odds into one on the chance. It is a feature too."""
    doubt = (outcomes * (1 - outcomes)).mean(axis=1) + LEAST_DOUBT
    return np.column_stack([x, doubt.astype(np.float32)]), doubt


def _blend(estimates: Floats, effect: Floats, weight: Floats) -> Floats:
    """Weights that sum to 1, by least squares about equal ones."""
    equal = estimates.mean(axis=1)
    apart, miss = estimates - equal[:, None], effect - equal
    penalty = (weight @ miss**2 / len(miss) + 1e-9) / BLEND_PRIOR_SD**2 * np.eye(estimates.shape[1])
    shift = np.linalg.solve((apart.T * weight) @ apart + penalty, apart.T @ (weight * miss))
    weights = np.maximum(1 / len(shift) + shift, 0)
    return weights / weights.sum()
