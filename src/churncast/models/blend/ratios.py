"""Ratios of columns that move together, such as this year's price and the market's. Trees cannot form them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.saveable import Saveable

MOST_RATIOS = 10
TOGETHER = 0.85, 0.9999  # correlations of the logarithms: related, but not copies
SAMPLE = 5000


@dataclass(frozen=True)
class Ratios(Saveable):
    above: Ints
    below: Ints

    @staticmethod
    def of(x: Floats, candidates: Ints) -> Ratios:
        """The closest pairs among the candidate columns whose values are positive and many."""
        sample = x[:: max(1, len(x) // SAMPLE)]
        usable = np.array([k for k in candidates if x[:, k].min() > 0 and len(np.unique(sample[:, k])) > 20], np.int32)
        if len(usable) < 2:
            return Ratios(usable[:0], usable[:0])
        above, below = np.triu_indices(len(usable), 1)
        closeness = np.corrcoef(np.log(sample[:, usable]), rowvar=False)[above, below]
        order = np.argsort(-closeness, kind="stable")
        order = order[(TOGETHER[0] < closeness[order]) & (closeness[order] < TOGETHER[1])][:MOST_RATIOS]
        return Ratios(usable[above[order]], usable[below[order]])

    def __call__(self, x: Floats) -> Floats:
        """The matrix with the log ratios as further columns."""
        if not len(self.above):
            return x
        above, below = (np.maximum(x[:, columns], 1e-12) for columns in (self.above, self.below))
        return np.hstack([x, np.log(above / below)])
