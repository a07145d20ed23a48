"""Logistic regression on standardised features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from churncast.core.arrays import Floats, sigmoid
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted
from churncast.features.daily import Daily, DailyRfm, DailyStatistics
from churncast.features.scaling import Scaler
from churncast.metrics.binary import log_loss
from churncast.models.tabular.classifier import Classifier, DailyClassifier
from churncast.models.tabular.lesson import Lesson, split
from churncast.models.tabular.logit import fit_logit, log_odds

PENALTIES = (1.0, 30.0, 1000.0)


@dataclass(frozen=True)
class FittedLogistic(Fitted):
    scaler: Scaler
    weights: Floats  # the intercept is last

    def forecast(self, x: Floats) -> Forecast:
        return Forecast(sigmoid(log_odds(self.weights, self.scaler(x))).astype("float32"))

    def tables(self) -> dict[str, pl.DataFrame]:
        table = pl.DataFrame({"feature": self.features.names, "log_odds_per_sd": self.weights[:-1]})
        return {"Coefficients": table.sort(-pl.col("log_odds_per_sd").abs(), maintain_order=True)}


@dataclass(frozen=True)
class Logistic(Classifier):
    penalty: float | None = None  # by default, the one of PENALTIES that does best on held-out customers

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"penalty": (1.0, 10.0, 100.0, 1000.0)}

    def learn(self, features: Features, lesson: Lesson) -> FittedLogistic:
        scaler = Scaler.of(lesson.x)
        x, y, (learn, check) = scaler(lesson.x), lesson.y, split(lesson.held_out)

        def held_out_loss(penalty: float) -> float:
            return log_loss(y[check], sigmoid(log_odds(fit_logit(x[learn], y[learn], penalty), x[check])))

        penalty = min(PENALTIES, key=held_out_loss) if self.penalty is None else self.penalty
        return FittedLogistic(features, scaler, fit_logit(x, y, penalty))


@dataclass(frozen=True)
class RfmLogistic(DailyClassifier, Logistic):
    def views(self) -> tuple[type[Daily], ...]:
        return (DailyRfm,)


@dataclass(frozen=True)
class StatsLogistic(DailyClassifier, Logistic):
    def views(self) -> tuple[type[Daily], ...]:
        return (DailyStatistics,)
