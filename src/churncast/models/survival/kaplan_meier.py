"""One observed curve for everyone: of the gaps in a log, or of the durations in a table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model, Training
from churncast.features.gaps import Gaps, gaps_after_visits
from churncast.metrics.kaplan_meier import Steps
from churncast.models.survival.clock import Clock

MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class FittedKaplanMeier(Fitted):
    """The clock of a gap starts at the last activity, so a silence of e days gives the curve S(e + t) / S(e)."""

    steps: Steps
    clock: Clock

    def forecast(self, x: Floats) -> Forecast:
        if self.clock.follow_up:
            return self.clock.forecast(np.tile(self.steps.at(self.clock.days), (len(x), 1)))
        now, later = self.steps.at(x), self.steps.at(x + self.clock.days)
        survival = np.divide(later, now, out=np.ones_like(later), where=now > 0)
        return self.clock.forecast(survival, survival_at_silence=now[:, 0])


@dataclass(frozen=True)
class KaplanMeier(Model):
    def fit(self, data: Training) -> FittedKaplanMeier:
        clock = Clock.of(data.task)
        if clock.follow_up:
            examples = data.examples(MOST_ROWS, partial=True)
            return FittedKaplanMeier(Features(()), Steps.of(examples.time, examples.event), clock)
        return FittedKaplanMeier(Features((Gaps(0),)), Steps.of(*gaps_after_visits(data.records)), clock)
