"""Whether today's active customers still look like those whom the model was fitted on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.examples import Pairs
from churncast.core.model import Fitted, Training
from churncast.core.saveable import Saveable

SAMPLE = 4096
DECILES = np.arange(1, 10) / 10
NOTABLE_SHIFT = 0.2
CHANCE_SHIFT = 2.2  # Kolmogorov's statistic that two samples of one population pass about once in 10,000
RISK = "churn probability"


@dataclass(frozen=True)
class Profile(Saveable):
    """The spread of the churn probability and of each feature among active customers, on the day of the fit."""

    customers: int
    deciles: Floats  # deciles × columns
    shares: Floats  # of customers below each decile, then of those at or below it

    @staticmethod
    def of(fitted: Fitted, data: Training) -> Profile:
        x = _columns(fitted, data)
        if not len(x):
            return Profile(0, x, x)
        deciles = np.quantile(x, DECILES, axis=0, method="lower")
        return Profile(len(x), deciles, _shares(x, deciles))

    def drift(self, fitted: Fitted, today: Training) -> pl.DataFrame:
        """For each idea, the largest share of customers that has crossed one of its features' deciles."""
        x = _columns(fitted, today)
        shifts, notable = np.full(x.shape[1], np.nan), NOTABLE_SHIFT
        if len(x) and self.customers:
            shifts = np.abs(_shares(x, self.deciles) - self.shares).max(axis=0)
            notable = max(notable, CHANCE_SHIFT * np.sqrt(1 / len(x) + 1 / self.customers))
        ideas = [RISK, *(column.idea for column in fitted.features.columns)]
        return (
            pl.DataFrame({"idea": ideas, "shift": shifts})
            .filter(~pl.col("idea").is_in(["", "season"]), pl.col("shift").is_not_nan())
            .group_by("idea")
            .max()
            .sort("shift", "idea", descending=[True, False])
            .with_columns(drifted=pl.col("shift") > notable)
        )


def _columns(fitted: Fitted, data: Training) -> Floats:
    standing = data.task.standing(data.records)
    who = np.flatnonzero(standing.active & np.isnan(standing.settled))[:SAMPLE]
    x = data.matrix(fitted.features, Pairs.on(who, data.records.as_of))
    return np.column_stack([fitted.churn(x).astype(np.float32), x])


def _shares(x: Floats, deciles: Floats) -> Floats:
    return np.array([below(x, row).mean(axis=0) for below in (np.less, np.less_equal) for row in deciles], np.float32)
