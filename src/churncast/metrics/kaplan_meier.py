"""The Kaplan–Meier estimate of a survival curve."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from churncast.core.arrays import Bools, Floats, Ints
from churncast.core.saveable import Saveable


@dataclass(frozen=True)
class Steps(Saveable):
    """A curve that starts from 1, drops at each of `times` and stays flat after the last."""

    times: Floats
    survival: Floats

    @staticmethod
    def of(time: Floats | Ints, event: Bools) -> Steps:
        times, events, _, at_risk = _tally(time, event)
        return _product(times, events, at_risk)

    @staticmethod
    def of_censoring(time: Floats | Ints, event: Bools) -> Steps:
        """The chance of still being followed. On a tied day the events leave the risk set first."""
        times, events, censored, at_risk = _tally(time, event)
        return _product(times, censored, at_risk - events)

    def at(self, time: ArrayLike) -> Floats:
        return np.append(1.0, self.survival)[np.searchsorted(self.times, time, side="right")]

    def before(self, time: ArrayLike) -> Floats:
        return np.append(1.0, self.survival)[np.searchsorted(self.times, time, side="left")]


def _tally(time: Floats | Ints, event: Bools) -> tuple[Floats, Ints, Ints, Ints]:
    """The distinct times, and at each the events, the censored rows and the rows at risk."""
    times, leaving = np.unique(time, return_counts=True)
    events = np.diff(np.searchsorted(np.sort(time[event]), times, side="right"), prepend=0)
    return times.astype(np.float64), events, leaving - events, leaving[::-1].cumsum()[::-1]


def _product(times: Floats, drops: Ints, at_risk: Ints) -> Steps:
    some = drops > 0
    return Steps(times[some], np.cumprod(1 - drops[some] / at_risk[some]))
