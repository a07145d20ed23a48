"""Standardises a feature matrix."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.parallel import kernel
from churncast.core.saveable import Saveable


@dataclass(frozen=True)
class Scaler(Saveable):
    mean: Floats
    factor: Floats  # 1 / SD, and 0 for a column that was constant

    @staticmethod
    def of(x: Floats) -> Scaler:
        varies = x.min(axis=0) < x.max(axis=0)
        mean = x.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = x - mean
        sd = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / len(x))
        return Scaler(mean, np.divide(1, sd, out=np.zeros_like(sd), where=varies & (sd > 1e-30)).astype(np.float32))

    def __call__(self, x: Floats) -> Floats:
        scaled = x - self.mean
        scaled *= self.factor
        return scaled

    def within(self, x: Floats, low: Floats, high: Floats) -> Floats:
        """Standardised, and then kept between two rows."""
        return _within(np.ascontiguousarray(x), self.mean, self.factor, low, high)


@kernel
def _within(x: Floats, mean: Floats, factor: Floats, low: Floats, high: Floats) -> Floats:
    scaled = np.empty_like(x)
    for i in range(len(x)):
        for j in range(len(mean)):
            value = (x[i, j] - mean[j]) * factor[j]
            value = value if value > low[j] else low[j]
            scaled[i, j] = value if value < high[j] else high[j]
    return scaled
