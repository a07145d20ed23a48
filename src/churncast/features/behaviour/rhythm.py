"""A customer's gaps between visits, and how the present silence compares with them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.parallel import kernel
from churncast.core.records import Records

COLUMNS = (
    Column("log_days_away", "silence"),
    Column("log_away_over_mean_gap", "silence"),
    Column("log_away_over_longest_gap", "silence"),
    Column("log_longer_gaps", "silence"),
    Column("log_longer_gaps_past_horizon", "silence"),
    Column("log_visits", "frequency"),
    Column("one_visit_only", "frequency"),
    Column("log_mean_gap", "frequency"),
    Column("log_longest_gap", "frequency"),
    Column("log_gap_spread", "frequency"),
    Column("log_churn_odds_so_far", "frequency"),
    Column("log_first_to_last", "tenure"),
    Column("log_gap_1_over_mean", "trend"),
    Column("log_gap_2_over_mean", "trend"),
    Column("log_gap_3_over_mean", "trend"),
)


@dataclass(frozen=True)
class Rhythm(Block):
    horizon: int
    gaps: int = 32  # how many of the latest gaps count

    @property
    def columns(self) -> tuple[Column, ...]:
        return COLUMNS

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        visits, x = records.log.visits, np.ones((len(pairs), len(COLUMNS)), np.float32)
        ends = visits.ends(pairs.who, pairs.day)
        _rhythm(visits.day, visits.offsets[pairs.who], ends, pairs.day, self.horizon, self.gaps, x)
        return np.log(x, out=x)


@kernel
def _rhythm(days: Ints, starts: Ints, ends: Ints, today: Ints, horizon: int, most: int, x: Floats) -> None:
    """Fills in each feature's exponential: one vectorised logarithm afterwards is far quicker."""
    for i in range(len(starts)):
        start, last = starts[i], ends[i] - 1
        if last < start:
            continue
        away, count = today[i] - days[last], min(last - start, most)
        longest, squares, longer, much_longer, churned_days = 0, 0.0, 0, 0, 0
        for row in range(last - count + 1, last + 1):
            gap = days[row] - days[row - 1]
            longest, squares = max(longest, gap), squares + float(gap) ** 2
            longer += gap >= away
            much_longer += gap >= away + horizon
            churned_days += max(0, gap - horizon)
        x[i, 0], x[i, 3], x[i, 4], x[i, 5] = away, 1 + longer, 1 + much_longer, 1 + last - start
        if not count:
            x[i, 6], x[i, 7], x[i, 8] = np.e, horizon, horizon
            continue
        covered = days[last] - days[last - count]
        mean = covered / count
        x[i, 1], x[i, 2], x[i, 7], x[i, 8] = away / mean, away / longest, mean, longest
        x[i, 9] = (max(0.0, squares / mean**2 - count) + 0.5) / count
        x[i, 10] = (churned_days + horizon / 2) / (covered - churned_days + horizon / 2)
        x[i, 11] = 1 + 4 * (days[last] - days[start]) / horizon
        for back in range(min(count, 3)):
            x[i, 12 + back] = (days[last - back] - days[last - back - 1]) / mean
