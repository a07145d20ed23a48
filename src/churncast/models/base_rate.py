"""The same past churn rate for everyone: what any model must beat."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model, Training


@dataclass(frozen=True)
class FittedBaseRate(Fitted):
    rate: float

    def forecast(self, x: Floats) -> Forecast:
        return Forecast(np.full(len(x), self.rate, np.float32))


@dataclass(frozen=True)
class BaseRate(Model):
    def fit(self, data: Training) -> FittedBaseRate:
        examples = data.examples(100_000)
        churned = examples.churned[examples.active]
        return FittedBaseRate(Features(()), float((churned.sum() + 0.5) / (len(churned) + 1)))
