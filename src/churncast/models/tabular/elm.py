"""ELM and CELM as churn models: on a log they see the daily RFM and statistics, and anywhere the static features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, get_args

import numpy as np

from churncast.core.arrays import Floats, sigmoid
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted
from churncast.features.daily import Daily, DailyRfm, DailyStatistics
from churncast.models.tabular.classifier import DailyClassifier
from churncast.models.tabular.lesson import Lesson
from churncast.models.tabular.machine import C_CHOICES, Activation, Machine


@dataclass(frozen=True)
class FittedElm(Fitted):
    machine: Machine

    def forecast(self, x: Floats) -> Forecast:
        return Forecast(sigmoid(self.machine.log_odds(x)).astype(np.float32))

    def represent(self, x: Floats) -> Floats:
        return self.machine.layer(x)[:, :-1]


@dataclass(frozen=True)
class Elm(DailyClassifier):
    units: int = 500
    activation: Activation = "sigmoid"

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"units": (100, 500), "activation": get_args(Activation)}

    def views(self) -> tuple[type[Daily], ...]:
        return DailyRfm, DailyStatistics

    def learn(self, features: Features, lesson: Lesson) -> FittedElm:
        return FittedElm(features, Machine.fit(lesson, self.units, self.activation))


@dataclass(frozen=True)
class Celm(Elm):
    c: float | None = None  # by default, the one of C_CHOICES that does best on held-out customers

    def learn(self, features: Features, lesson: Lesson) -> FittedElm:
        choices = C_CHOICES if self.c is None else (self.c,)
        return FittedElm(features, Machine.fit(lesson, self.units, self.activation, choices))
