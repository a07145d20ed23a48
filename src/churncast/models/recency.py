"""The simple rule: customers who have been silent equally long get the same forecast."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.intervals import interval_outcomes
from churncast.core.model import Fitted, Model, Training
from churncast.features.rfm import Rfm

CUSTOMERS = 20_000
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
    """A life table for each band of silence. Bands double in length, and forecasts run smoothly between them.

    Each interval is learned mostly from the latest date that shows all of it, and the horizon too.
    """

    def fit(self, data: Training) -> FittedRecency:
        features, days, horizon = Features((Rfm(),), keep=(2,)), data.task.curve_days, data.task.period
        data, as_of = replace(data, records=data.records.take(slice(CUSTOMERS))), data.records.as_of
        examples = data.examples_on(as_of - back for back in (horizon // 2, *days[days.index(horizon) :]))
        weight = np.exp(-4 * np.abs((as_of - examples.day)[:, None] - np.maximum(days, horizon)) / horizon)
        waiting, returned = (each * weight for each in interval_outcomes(examples, days, as_of))
        silence = np.log1p(data.matrix(features, examples)[:, 0])
        band = (silence / np.log(2) + 1e-6).astype(int)
        members = (band == np.unique(band)[:, None]).astype(np.float32)
        overall = (returned.sum(axis=0) + 0.1) / (waiting.sum(axis=0) + 1)
        hazard = (members @ returned + PRIOR_EXAMPLES * overall) / (members @ waiting + PRIOR_EXAMPLES)
        silences = members @ silence / members.sum(axis=1)
        return FittedRecency(features, silences, np.cumprod(1 - hazard, axis=1), days, horizon)
