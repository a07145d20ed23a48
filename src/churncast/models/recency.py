"""The simple rule: customers who have been silent equally long get the same forecast."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.intervals import interval_outcomes
from churncast.core.model import Fitted, Model, Training
from churncast.features.rfm import Rfm

EXAMPLES = 30_000
PRIOR_EXAMPLES = 10  # how far a thin band of silence leans on all the bands together


@dataclass(frozen=True)
class FittedRecency(Fitted):
    silences: Floats  # the mean ln(1 + silent days) of each band
    curves: Floats  # bands × days
    days: tuple[int, ...]
    horizon: int

    def forecast(self, x: Floats) -> Forecast:
        silence = np.log1p(x[:, 0])
        survival = np.column_stack([np.interp(silence, self.silences, curve) for curve in self.curves.T])
        return Forecast.of_waits(survival, self.days, self.horizon)


@dataclass(frozen=True)
class Recency(Model):
    """A life table for each band of silence. Bands double in length, and forecasts run smoothly between them."""

    def fit(self, data: Training) -> FittedRecency:
        features, days = Features((Rfm(),), keep=(2,)), data.task.curve_days
        examples = data.examples(EXAMPLES, partial=True)
        waiting, returned = interval_outcomes(examples, days, data.records.as_of)
        silence = np.log1p(data.matrix(features, examples)[:, 0])
        band = (silence / np.log(2) + 1e-6).astype(int)
        members = (band == np.unique(band)[:, None]).astype(np.float32)
        overall = (returned.sum(axis=0) + 0.1) / (waiting.sum(axis=0) + 1)
        hazard = (members @ returned + PRIOR_EXAMPLES * overall) / (members @ waiting + PRIOR_EXAMPLES)
        silences = members @ silence / members.sum(axis=1)
        return FittedRecency(features, silences, np.cumprod(1 - hazard, axis=1), days, data.task.period)
