from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from support import random_log, training

from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model
from churncast.evaluate.tuning import candidates, tune

DATA = training(random_log())


@dataclass(frozen=True)
class FittedGuess(Fitted):
    churn_rate: float
    taught: frozenset

    def forecast(self, x):
        return Forecast(np.full(len(x), self.churn_rate))

    def predict(self, records, pairs, base):
        assert self.taught.isdisjoint(records.ids.text[pairs.who])
        return super().predict(records, pairs, base)


@dataclass(frozen=True)
class Guess(Model):
    """The same probability for everyone, but only for customers that it has not met."""

    rate: float = 0.9
    factor: float = 1.0

    grid: ClassVar = {"rate": (0.9, 0.3, 0.01), "factor": (1.0, 0.01)}

    def fit(self, data):
        return FittedGuess(Features(()), self.rate * self.factor, frozenset(data.records.ids.text))


def test_tuning_takes_the_best_candidate_on_unseen_customers():
    model, tried = tune(Guess(), DATA)
    assert model == Guess(0.3, 1.0)
    assert (len(tried), tried["settings"][0]) == (6, "rate=0.3, factor=1.0")
    assert tried["validation_log_loss"].is_sorted()


def test_a_setting_that_the_user_changed_is_not_tuned():
    assert candidates(Guess(rate=0.5)) == [{"factor": 1.0}, {"factor": 0.01}]
    assert tune(Guess(0.5, 0.5), DATA)[0] == Guess(0.5, 0.5)
