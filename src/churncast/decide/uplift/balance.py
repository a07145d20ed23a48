"""Checks each column against the groups. Under randomisation, nothing known beforehand tells them apart."""

from __future__ import annotations

import numpy as np
import polars as pl
from scipy.special import chdtrc

from churncast.core.arrays import Floats, Ints

FALSE_ALARM = 0.001  # for the whole table
BINS = 5
MOST_LEVELS = 50
FEWEST_EXPECTED = 5  # in a cell of a chi-square test
LEAST_CHANCE = 0.01  # of an arm, so that no customer stands in for thousands


def unbalanced(columns: pl.DataFrame, arm: Ints) -> list[str]:
    """The columns that differ between the arms by more than chance allows."""
    least = FEWEST_EXPECTED * len(arm) // np.bincount(arm).min()
    chances = {column.name: _chance_of_imbalance(_levels(column, least), arm) for column in columns}
    return [name for name, chance in chances.items() if chance * len(chances) < FALSE_ALARM]


def chances_of_arms(x: Floats, arm: Ints) -> Floats:
    """Customers × arms: the chance of each arm, given the columns that decided it. With none, the arms' shares."""
    arms = arm[:, None] == np.arange(arm.max() + 1)
    if not x.shape[1]:
        return np.broadcast_to(arms.mean(axis=0), arms.shape)
    from sklearn.tree import DecisionTreeClassifier

    cells = DecisionTreeClassifier(max_leaf_nodes=16, min_samples_leaf=max(30, len(x) // 50), random_state=0)
    return np.maximum(cells.fit(x, arm).predict_proba(x), LEAST_CHANCE)


def _chance_of_imbalance(levels: Ints, arm: Ints) -> float:
    """The p-value of a chi-square test, without the levels that are too rare for one."""
    arms = int(arm.max()) + 1
    seen = np.bincount(levels * arms + arm, minlength=(levels.max() + 1) * arms).reshape(-1, arms)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(arm)
    usable = expected.min(axis=1) >= FEWEST_EXPECTED
    if usable.sum() < 2:
        return 1.0
    return float(chdtrc((usable.sum() - 1) * (arms - 1), ((seen - expected)[usable] ** 2 / expected[usable]).sum()))


def _levels(column: pl.Series, least: int) -> Ints:
    """A code for each row: its category, or its fifth of the order. Blanks have their own; rare ones share one."""
    if column.dtype != pl.String and column.n_unique() > MOST_LEVELS:
        column = (column.rank("min").cast(pl.Int64) - 1) * BINS // column.count()
    codes = column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return np.where(np.bincount(codes)[codes] >= least, codes + 1, 0)
