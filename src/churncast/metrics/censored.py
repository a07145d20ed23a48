"""Grades forecast survival on one day against waits, some of which were cut short before their event."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Bools, Floats
from churncast.metrics.binary import Confusion, auc
from churncast.metrics.kaplan_meier import Steps


@dataclass(frozen=True)
class Status:
    """Who had had their event by a day. Those still followed stand in for those who were lost, by their weights."""

    case: Bools
    weight: Floats  # 1 over the chance of being followed for long enough, and 0 where the status is unknown

    @staticmethod
    def on(day: float, time: Floats, event: Bools) -> Status:
        if day > follow_up(time, event):
            raise ValueError(f"nobody was followed for {day} days")
        case = event & (time <= day)
        known = case | (time >= day)
        followed = Steps.of_censoring(time, event).before(np.minimum(time, day))
        return Status(case, known / followed)

    def brier(self, survival: Floats) -> float:
        return float(np.mean(self.weight * (survival.astype(np.float64) - ~self.case) ** 2))

    def auc(self, survival: Floats) -> float:
        """The cumulative/dynamic AUC: the chance that a case had a lower survival than a control."""
        return auc(self.case, -survival, self.weight)

    def median_rule(self, survival: Floats) -> Confusion:
        """Calls the event for the half with the lower survival, and counts without weights."""
        known = self.weight > 0
        return Confusion.of(self.case[known], (survival < np.median(survival))[known])


def follow_up(time: Floats, event: Bools) -> float:
    """The last day that can be graded. It has no limit if the longest waits all ended in their event."""
    return np.inf if event[time == time.max()].all() else float(time.max())


def integrated(days: Floats, scores: Floats) -> float:
    """The mean of a score over the time from the first of the days to the last."""
    return float(np.trapezoid(scores, days) / (days[-1] - days[0])) if len(days) > 1 else np.nan
