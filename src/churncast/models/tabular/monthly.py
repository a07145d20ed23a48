"""The baseline for the daily models: the same learner, but fed whole months and asked only on the 1st."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.errors import InputError
from churncast.core.examples import Examples, Pairs
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model, Training
from churncast.features.daily_months import MonthlyTotals, OnTheFirst, first_of_month
from churncast.features.daily_series import daily_channels
from churncast.features.static import static_blocks
from churncast.models.registry import model_class
from churncast.models.tabular.classifier import LIGHTER_EXAMPLES, Classifier

Learner = Literal[
    "logistic", "rfm-logistic", "stats-logistic", "forest", "rfm-forest", "stats-forest",
    "elm", "celm", "rnn", "lstm", "gru", "attention-lstm",
]  # fmt: skip

DAYS_A_MONTH = 30
MONTHS = 3


@dataclass(frozen=True)
class FittedMonthly(Fitted):
    model: Fitted
    rate: float  # for a customer who has come since the 1st

    def forecast(self, x: Floats) -> Forecast:
        return Forecast(np.where(x[:, -1] > 0, self.model.churn(x[:, :-1]), np.float32(self.rate)))

    def represent(self, x: Floats) -> Floats:
        return self.model.represent(x[:, :-1])

    def notes(self) -> tuple[str, ...]:
        return "Scores are as of the 1st of the month. Newer customers get the past churn rate.", *self.model.notes()

    def tables(self) -> dict[str, pl.DataFrame]:
        return self.model.tables()


@dataclass(frozen=True)
class Monthly(Model):
    learner: Learner = "stats-forest"
    examples: int = Classifier.examples
    select: Literal["none", "bgeo"] = "none"

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"learner": ("stats-logistic", "stats-forest", "celm")}

    def fit(self, data: Training) -> FittedMonthly:
        kind = cast(type[Classifier], model_class(self.learner, data.task.setting(data.records)))
        learner = kind(examples=self.examples, select=self.select)
        examples = _examples_on_firsts(data, self.examples)
        if not len(examples):
            raise InputError("No outcome is known for the 1st of a month. Give a longer history, or a daily model.")
        features = Features((MonthlyTotals(daily_channels(data.base), MONTHS), *static_blocks(data.records)))
        model = learner.fit_on(data, features, examples)
        return FittedMonthly(Features((OnTheFirst(model.features, data.task),)), model, float(examples.churned.mean()))

    def lighter(self) -> Self:
        return replace(self, examples=min(self.examples, LIGHTER_EXAMPLES))


def _examples_on_firsts(data: Training, size: int) -> Examples:
    """The 1sts among a month's worth of samples. Moving other days back would favour customers who came since."""
    keys = []
    for draw in range(DAYS_A_MONTH):
        drawn = replace(data, seed=data.seed + draw).examples(size)
        keys.append(np.stack([drawn.who, drawn.day])[:, drawn.day == first_of_month(drawn.day)])
    return data.task.label(data.records, Pairs.on(*np.unique(np.hstack(keys), axis=1)))
