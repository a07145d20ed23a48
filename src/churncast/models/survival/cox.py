"""Cox's proportional hazards, with Efron's rule for ties and Breslow's baseline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Training
from churncast.features.scaling import Scaler
from churncast.metrics.kaplan_meier import Steps
from churncast.models.newton import Peak, Slopes, maximise
from churncast.models.survival.clock import Clock
from churncast.models.survival.regression import Regression, linear, ratio_table, variances


class PartialLikelihood:
    """Rows are sorted latest first, and events last within a tie, so every risk set is a running total.

    Time and memory therefore grow with the rows alone, however many times and ties there are.
    """

    def __init__(self, x: Floats, time: Floats, event: Bools) -> None:
        self.order = np.lexsort((event, -time))
        self.columns = np.ascontiguousarray(x[self.order].T)
        self.events = np.flatnonzero(event[self.order])
        negated, first, ties = np.unique(-time[self.order[self.events]], return_index=True, return_counts=True)
        self.times, self.ties = -negated, ties
        self.tie = np.repeat(np.arange(len(ties)), ties)  # of each event
        self.start, self.stop = self.events[first], self.events[first] + ties  # the rows of each tie
        self.left = (np.arange(len(self.events)) + 1 - first[self.tie]) / ties[self.tie]  # of its tie, still at risk

    def __call__(self, beta: Floats) -> Slopes:
        eta, risk, at_risk = self._risks(beta)
        exposure = risk * self._over_risk_sets(1 / at_risk)
        means = self._means(risk, at_risk)
        observed = np.bincount(self.events, minlength=len(risk))
        value = eta[self.events].sum() - np.log(at_risk).sum()
        return value, self.columns @ (observed - exposure), means @ means.T - (self.columns * exposure) @ self.columns.T

    def maximise(self, ridge: float) -> Peak:
        return maximise(self, np.zeros(len(self.columns)), ridge)

    def baseline(self, beta: Floats) -> Steps:
        """The survival curve of a row of zeros."""
        at_risk = np.exp(beta @ self.columns).cumsum()[self.stop - 1]
        return Steps(self.times[::-1].astype(np.float64), np.exp(-(self.ties / at_risk)[::-1].cumsum()))

    def scores(self, beta: Floats) -> Floats:
        """Each row's part in the gradient, as rows × columns in the order given."""
        _, risk, at_risk = self._risks(beta)
        scores, exposure = np.empty(self.columns.T.shape), self._over_risk_sets(1 / at_risk)
        for k, (column, mean) in enumerate(zip(self.columns, self._means(risk, at_risk), strict=True)):
            score = risk * (self._over_risk_sets(mean / at_risk) - column * exposure)
            score[self.events] += column[self.events] - (np.bincount(self.tie, mean) / self.ties)[self.tie]
            scores[self.order, k] = score
        return scores

    def _risks(self, beta: Floats) -> tuple[Floats, Floats, Floats]:
        eta = beta @ self.columns
        eta -= eta.max()
        risk = np.exp(eta)
        return eta, risk, self._at_risk(risk)

    def _means(self, risk: Floats, at_risk: Floats) -> Floats:
        """Columns × events: the mean over each event's risk set."""
        means = np.empty((len(self.columns), len(self.events)))
        for mean, column in zip(means, self.columns, strict=True):
            mean[:] = self._at_risk(column * risk) / at_risk
        return means

    def _at_risk(self, values: Floats) -> Floats:
        """For each event, the total over its risk set, in which its tied events count by the share left."""
        running = np.append(0, values.cumsum())
        others, tied = running[self.start], running[self.stop] - running[self.start]
        return others[self.tie] + self.left * tied[self.tie]

    def _over_risk_sets(self, values: Floats) -> Floats:
        """The transpose of `_at_risk`: for each row, the total over the events whose risk sets hold it."""
        ends: Floats = np.zeros(len(self.order) + 1)
        ends[self.start] = np.bincount(self.tie, values * (1 - self.left))
        ends[self.stop] += np.bincount(self.tie, values * self.left)
        return ends[:0:-1].cumsum()[::-1]


@dataclass(frozen=True)
class FittedCox(Fitted):
    scaler: Scaler
    beta: Floats
    variance: Floats
    baseline: Floats  # the survival of an average customer on each day of the clock
    clock: Clock

    def forecast(self, x: Floats) -> Forecast:
        risk = np.exp(linear(self.scaler(x), self.beta))
        return self.clock.forecast(self.baseline ** risk[:, None], relative_hazard=risk)

    def represent(self, x: Floats) -> Floats:
        return self.scaler(x)

    def tables(self) -> dict[str, pl.DataFrame]:
        ratios = ratio_table("hazard_ratio", self.features, self.scaler, self.beta, self.variance)
        return {f"Hazard ratios for {self.clock.event}": ratios}


@dataclass(frozen=True)
class Cox(Regression):
    def fit(self, data: Training) -> FittedCox:
        features, scaler, x, waits = self.design(data)
        likelihood, clock = PartialLikelihood(x, waits.time, waits.event), Clock.of(data.task)
        beta, _, covariance = likelihood.maximise(self.ridge)
        variance = variances(covariance, self.ridge, likelihood.scores(beta), waits.who)
        return FittedCox(features, scaler, beta, variance, likelihood.baseline(beta).at(clock.days), clock)
