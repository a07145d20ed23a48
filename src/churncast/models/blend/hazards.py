"""Survival curves from boosted trees: a constant hazard between each two times of the curve."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from churncast.core.arrays import Bools, Floats
from churncast.core.examples import Examples
from churncast.core.saveable import Saveable
from churncast.models.blend.trees import Boosting, Trees

MOST_CUSTOMERS = 30_000
SHORTEST = 0.01  # of an interval: the exposure of someone who left at its very start


@dataclass(frozen=True)
class Hazards(Saveable):
    times: tuple[int, ...]
    trees: Trees  # the log hazard, from the features and the interval's number

    @staticmethod
    def fit(x: Floats, examples: Examples, times: tuple[int, ...], held_out: Bools, boosting: Boosting) -> Hazards:
        """A row for each interval that a customer entered."""
        time, event = examples.time[:MOST_CUSTOMERS], examples.event[:MOST_CUSTOMERS]
        starts, widths = np.array([0, *times[:-1]]), np.diff([0, *times])
        last = np.searchsorted(times, time)
        who, interval = np.nonzero(np.arange(len(times)) <= last[:, None])
        exposure = np.clip(time[who] - starts[interval], SHORTEST * widths[interval], widths[interval])
        left = event[who] & (interval == last[who])
        rows = np.column_stack([x[who], interval]).astype(np.float32)
        boosting = replace(boosting, objective="poisson", rate=max(boosting.rate, 0.15))
        return Hazards(times, boosting.fit(rows, left / exposure, [held_out[who]], exposure)[0])

    def survival(self, x: Floats) -> Floats:
        rows = np.column_stack([x, np.zeros(len(x), np.float32)])
        hazards = np.empty((len(x), len(self.times)))
        for interval in range(len(self.times)):
            rows[:, -1] = interval
            hazards[:, interval] = np.exp(self.trees(rows))
        return np.exp(-np.cumsum(hazards * np.diff([0, *self.times]), axis=1)).astype(np.float32)
